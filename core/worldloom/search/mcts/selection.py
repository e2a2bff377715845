"""Action selection for MCTS: pUCT, Gumbel sequential halving, the improved policy, and chance nodes."""

import math
from typing import Any

import numpy as np

from worldloom.search.mcts.arrays import UNEXPANDED, Child, Root
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.town.chance import mix

_PATIENCE = 19_652
"""The visit count at which pUCT's weight on the prior has grown by ln 2."""
_LEAST_RANGE = 0.01
_C_VISIT, _C_SCALE = 50, 0.1
"""c_visit and c_scale of Danihelka et al. (2022), which scale the completed Q-values."""


@part
def select(style: Any, head: Any, nodes: Table, edges: Table, at: int, gumbel: Table, scratch: Table) -> int:
    """Return the slot that a simulation takes from a node, by the rule that `config` chooses."""
    if nodes[at].is_chance:
        return _by_quota(nodes, edges[at])
    if at == 0 and style.root == Root.HALVING:
        due = visits_due(min(style.considered, _allowed(edges[0])), style.simulations, nodes[0].visits - 1)
        return best_by_gumbel(nodes, edges, due, gumbel, scratch)
    if style.child == Child.IMPROVED:
        return _by_improved_policy(nodes, edges, at, scratch)
    return _by_puct(style, head, nodes, edges, at)


@part
def q_of(node: Any) -> float:
    """Return the Q-value of the edge that leads to a node, for the player who takes that edge."""
    return node.reward + node.discount * node.total / node.visits


@part
def visits_of(nodes: Table, edge: Any) -> int:
    return 0 if edge.child == UNEXPANDED else nodes[edge.child].visits


@part
def _by_puct(style: Any, head: Any, nodes: Table, edges: Table, at: int) -> int:
    """Select by pUCT. An unvisited edge is given its parent's value, or 0 (a draw) where values are bounded."""
    visits = nodes[at].visits
    weight = math.sqrt(visits) * (style.exploration + math.log((visits + _PATIENCE + 1) / _PATIENCE))
    is_bounded, spread = style.child == Child.BOUNDED_PUCT, max(head.high - head.low, _LEAST_RANGE)
    untried = 0.0 if is_bounded else nodes[at].total / visits
    count = edges.shape[1]
    first = np.int64(mix(head.key, np.uint64(visits * len(nodes) + at)) >> np.uint64(33)) % count  # It wins a tie.
    chosen, best = -1, -np.inf
    for offset in range(count):
        slot = first + offset - count * (first + offset >= count)
        edge = edges[at, slot]
        if edge.prior > 0:
            q = untried if edge.child == UNEXPANDED else q_of(nodes[edge.child])
            q = q if is_bounded else min(max((q - head.low) / spread, 0.0), 1.0) if visits > 1 else 0.0
            score = q + weight * edge.prior / (1 + visits_of(nodes, edge))
            if score > best or chosen < 0:
                chosen, best = slot, score
    return chosen


@part
def _by_quota(nodes: Table, edges: Table) -> int:
    """Select the chance outcome whose visits lag furthest behind its probability."""
    chosen, best = 0, 0.0
    for slot in range(len(edges)):
        claim = edges[slot].prior / (1 + visits_of(nodes, edges[slot]))
        if claim > best:
            chosen, best = slot, claim
    return chosen


@part
def _by_improved_policy(nodes: Table, edges: Table, at: int, scratch: Table) -> int:
    """Select the action whose fraction of the visits lags furthest behind the improved policy."""
    improve_policy(nodes, edges, at, scratch)
    chosen, best = -1, -np.inf
    for slot in range(edges.shape[1]):
        lack = scratch[slot] - visits_of(nodes, edges[at, slot]) / nodes[at].visits
        if edges[at, slot].prior > 0 and (lack > best or chosen < 0):
            chosen, best = slot, lack
    return chosen


@part
def best_by_gumbel(nodes: Table, edges: Table, visits: int, gumbel: Table, scratch: Table) -> int:
    """Select by Gumbel noise plus log prior plus completed Q, among root edges with exactly `required_visits`."""
    _weigh_values(nodes, edges, 0, scratch)
    chosen, best = -1, -np.inf
    for slot in range(edges.shape[1]):
        if edges[0, slot].prior > 0 and visits_of(nodes, edges[0, slot]) == visits:
            score = gumbel[slot] + math.log(edges[0, slot].prior) + scratch[slot]
            if score > best or chosen < 0:
                chosen, best = slot, score
    return chosen


@part
def visits_due(considered: int, simulations: int, done: int) -> int:
    """Return the visit count that an action must have for sequential halving to visit it in this simulation."""
    if considered == 1:
        return done
    rounds, remaining, visits = 1, considered, 0
    while 1 << rounds < considered:
        rounds += 1
    while True:
        each = max(1, simulations // (rounds * remaining))
        if done < each * remaining:
            return visits + done // remaining
        done, visits, remaining = done - each * remaining, visits + each, max(2, remaining // 2)


@part
def improve_policy(nodes: Table, edges: Table, at: int, out: Table) -> None:
    """Write the improved policy to `out`: the softmax of the log prior plus the scaled completed Q-values."""
    top, total = _weigh_values(nodes, edges, at, out), 0.0
    for slot in range(len(out)):
        out[slot] = edges[at, slot].prior * math.exp(out[slot] - top) if edges[at, slot].prior > 0 else 0
        total += out[slot]
    for slot in range(len(out)):
        out[slot] /= total


@part
def _weigh_values(nodes: Table, edges: Table, at: int, out: Table) -> float:
    """Write each edge's completed Q-value to `out`, rescaled by min, max and visit count, and return the largest.

    An unvisited edge gets the mixed value, as in mctx's `qtransform_completed_by_mix_value`.
    """
    most, weighed, weights = 0, 0.0, 0.0
    for edge in edges[at]:
        if edge.child != UNEXPANDED:
            most = max(most, nodes[edge.child].visits)
            weighed, weights = weighed + edge.prior * q_of(nodes[edge.child]), weights + edge.prior
    tried = nodes[at].visits - 1
    mixed = (nodes[at].guess + (tried * weighed / weights if weights else 0.0)) / (1 + tried)
    low, high = np.inf, -np.inf
    for slot in range(len(out)):
        child = edges[at, slot].child
        out[slot] = mixed if child == UNEXPANDED else q_of(nodes[child])
        if edges[at, slot].prior > 0:
            low, high = min(low, out[slot]), max(high, out[slot])
    scale = (_C_VISIT + most) * _C_SCALE / max(high - low, _LEAST_RANGE)
    for slot in range(len(out)):
        out[slot] = (out[slot] - low) * scale
    return (high - low) * scale


@part
def _allowed(edges: Table) -> int:
    count = 0
    for edge in edges:
        count += edge.prior > 0
    return count
