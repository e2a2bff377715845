"""The two numba kernels of MCTS: `advance` runs one simulation in every tree, and `finalise` reads the results."""

from typing import Any

import numpy as np

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import jit_kernel, jit_only
from worldloom.jit.tables import Table
from worldloom.search.mcts.action_selection import (
    gumbel_root_selection,
    improved_policy,
    qvalue,
    select_action,
    visit_count,
)
from worldloom.search.mcts.arrays import (
    DISCOUNT,
    IS_CHANCE,
    IS_TERMINAL,
    NO_PARENT,
    NO_SLOT,
    REWARD,
    UNVISITED,
    VALUE,
    BackupRule,
    RootSelection,
)
from worldloom.search.mcts.backup import backup

_SOLVED_BONUS = 2**32
"""Added to a proven win's score and taken from a proven loss's. It outweighs any visit count."""


@jit_only
def advance_tree(
    config: Any, header: Any, nodes: Table, edges: Table, gumbel: Table, new_index: int, outputs: Table, priors: Table
) -> None:
    """Expand the pending leaf as node `new_index`, back it up, and select the next leaf. Overwrites `priors`."""
    is_new = header.slot != NO_SLOT
    if is_new:
        _expand(header, nodes, edges, new_index, outputs, priors)
    backup(config, header, nodes, edges, new_index if is_new else header.parent)
    if new_index < config.simulations:
        _simulate(config, header, nodes, edges, gumbel, priors)


@jit_only
def _expand(header: Any, nodes: Table, edges: Table, new_index: int, outputs: Table, priors: Table) -> None:
    node = nodes[new_index]
    node.parent, node.slot = header.parent, header.slot
    node.reward, node.discount, node.raw_value = outputs[REWARD], outputs[DISCOUNT], outputs[VALUE]
    node.is_chance, node.is_terminal, node.is_solved = (
        outputs[IS_CHANCE] != 0,
        outputs[IS_TERMINAL] != 0,
        outputs[IS_TERMINAL] != 0,
    )
    for slot in range(0 if node.is_terminal else len(priors)):
        edges[new_index, slot].prior = priors[slot]
    if header.parent != NO_PARENT:
        edges[header.parent, header.slot].child = new_index


@jit_only
def _simulate(config: Any, header: Any, nodes: Table, edges: Table, gumbel: Table, scratch: Table) -> None:
    """Descend from the root to an unvisited edge or a solved node, and store where it stopped in `header`."""
    node_index = 0
    while True:
        # NaN priors leave no valid action, and slot 0 is taken.
        slot = max(0, select_action(config, header, nodes, edges, node_index, gumbel, scratch))
        header.parent, header.slot = node_index, slot
        node_index = edges[node_index, slot].child
        if node_index == UNVISITED:
            return
        if nodes[node_index].is_solved:
            header.parent, header.slot = node_index, NO_SLOT
            return


@jit_only
def finalise_tree(config: Any, nodes: Table, edges: Table, gumbel: Table, action_weights: Table) -> int:
    """Fill in the policy target, and return the root's best slot. A proven win or loss outweighs visit counts."""
    max_visits = 0
    for slot, edge in enumerate(edges[0]):
        max_visits = max(max_visits, visit_count(nodes, edge))
        action_weights[slot] = visit_count(nodes, edge) / max(1, nodes[0].visits - 1)
    halving_winner = NO_SLOT
    if config.root == RootSelection.SEQUENTIAL_HALVING:
        halving_winner = gumbel_root_selection(nodes, edges, max_visits, gumbel, action_weights)
        improved_policy(nodes, edges, 0, action_weights)
    chosen, best_score = 0, -np.inf
    for slot, edge in enumerate(edges[0]):
        visits = visit_count(nodes, edge)
        score = visits + (slot == halving_winner) + edge.prior / 2
        if config.backup == BackupRule.SOLVER and visits and nodes[edge.child].is_solved:
            q = qvalue(nodes[edge.child])
            score += _SOLVED_BONUS if q > 0 else -_SOLVED_BONUS if q < 0 else 0
        if edge.prior > 0 and score > best_score:
            chosen, best_score = slot, score
    return chosen


def _compile() -> tuple[Any, Any]:
    source_digest = source_hash(__name__)

    @jit_kernel
    def advance(
        config: Table,
        headers: Table,
        nodes: Table,
        edges: Table,
        gumbel: Table,
        new_index: int,
        outputs: Table,
        priors: Table,
    ) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        for b in range(len(headers)):
            advance_tree(config[0], headers[b], nodes[b], edges[b], gumbel[b], new_index, outputs[b], priors[b])

    @jit_kernel
    def finalise(config: Table, nodes: Table, edges: Table, gumbel: Table, slots: Table, action_weights: Table) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        for b in range(len(nodes)):
            slots[b] = finalise_tree(config[0], nodes[b], edges[b], gumbel[b], action_weights[b])

    return advance, finalise


advance, finalise = _compile()
