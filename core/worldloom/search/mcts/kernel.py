"""The two numba kernels of MCTS: `advance` runs one simulation in every tree, and `finalise` reads the results."""

from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from worldloom.search.mcts.arrays import (
    DISCOUNT,
    IS_CHANCE,
    IS_FINAL,
    NO_PARENT,
    NO_SLOT,
    REWARD,
    UNEXPANDED,
    VALUE,
    Backup,
    Root,
)
from worldloom.search.mcts.backup import back_up
from worldloom.search.mcts.selection import best_by_gumbel, improve_policy, q_of, select, visits_of
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import OPTIONS, part
from worldloom.worlds.editions import edition_of

_PROOF = 2**32
"""Added to a proven win's score and taken from a proven loss's. It outweighs any visit count."""


@part
def advance_tree(
    style: Any, head: Any, nodes: Table, edges: Table, gumbel: Table, new: int, facts: Table, priors: Table
) -> None:
    """Expand the pending leaf as node `new_index`, back it up, and select the next leaf. Overwrites `priors`."""
    is_new = head.slot != NO_SLOT
    if is_new:
        _attach(head, nodes, edges, new, facts, priors)
    back_up(style, head, nodes, edges, new if is_new else head.parent)
    if new < style.simulations:
        _descend(style, head, nodes, edges, gumbel, priors)


@part
def _attach(head: Any, nodes: Table, edges: Table, new: int, facts: Table, priors: Table) -> None:
    node = nodes[new]
    node.parent, node.slot = head.parent, head.slot
    node.reward, node.discount, node.guess = facts[REWARD], facts[DISCOUNT], facts[VALUE]
    node.is_chance, node.is_final, node.is_settled = facts[IS_CHANCE] != 0, facts[IS_FINAL] != 0, facts[IS_FINAL] != 0
    for slot in range(0 if node.is_final else len(priors)):
        edges[new, slot].prior = priors[slot]
    if head.parent != NO_PARENT:
        edges[head.parent, head.slot].child = new


@part
def _descend(style: Any, head: Any, nodes: Table, edges: Table, gumbel: Table, scratch: Table) -> None:
    """Descend from the root to an unvisited edge or a solved node, and store where it stopped in `header`."""
    at = 0
    while True:
        slot = max(0, select(style, head, nodes, edges, at, gumbel, scratch))  # NaN priors leave no valid action.
        head.parent, head.slot = at, slot
        at = edges[at, slot].child
        if at == UNEXPANDED:
            return
        if nodes[at].is_settled:
            head.parent, head.slot = at, NO_SLOT
            return


@part
def conclude_tree(style: Any, nodes: Table, edges: Table, gumbel: Table, policy: Table) -> int:
    """Fill in the policy target, and return the root's best slot. A proven win or loss outweighs visit counts."""
    most = 0
    for slot, edge in enumerate(edges[0]):
        most = max(most, visits_of(nodes, edge))
        policy[slot] = visits_of(nodes, edge) / max(1, nodes[0].visits - 1)
    survivor = NO_SLOT
    if style.root == Root.HALVING:
        survivor = best_by_gumbel(nodes, edges, most, gumbel, policy)
        improve_policy(nodes, edges, 0, policy)
    chosen, best = 0, -np.inf
    for slot, edge in enumerate(edges[0]):
        visits = visits_of(nodes, edge)
        merit = visits + (slot == survivor) + edge.prior / 2
        if style.backup == Backup.PROVING and visits and nodes[edge.child].is_settled:
            q = q_of(nodes[edge.child])
            merit += _PROOF if q > 0 else -_PROOF if q < 0 else 0
        if edge.prior > 0 and merit > best:
            chosen, best = slot, merit
    return chosen


def _compile() -> tuple[Any, Any]:
    edition = edition_of(*map(Path(__file__).with_name, ("arrays.py", "selection.py", "backup.py")))
    kernel = njit(nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)

    @kernel
    def advance(
        style: Table, heads: Table, nodes: Table, edges: Table, gumbel: Table, new: int, facts: Table, priors: Table
    ) -> None:
        edition  # noqa: B018
        for b in range(len(heads)):
            advance_tree(style[0], heads[b], nodes[b], edges[b], gumbel[b], new, facts[b], priors[b])

    @kernel
    def conclude(style: Table, nodes: Table, edges: Table, gumbel: Table, slots: Table, policies: Table) -> None:
        edition  # noqa: B018
        for b in range(len(nodes)):
            slots[b] = conclude_tree(style[0], nodes[b], edges[b], gumbel[b], policies[b])

    return advance, conclude


advance, conclude = _compile()
