"""Action selection for MCTS: pUCT, Gumbel sequential halving, the improved policy, and chance nodes."""

import math
from typing import Any

import numpy as np

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import splitmix64
from worldloom.jit.tables import Table
from worldloom.search.mcts.arrays import UNVISITED, InteriorSelection, RootSelection

_PB_C_BASE = 19_652
"""The visit count at which pUCT's weight on the prior has grown by ln 2."""
_MIN_Q_RANGE = 0.01
_MAXVISIT_INIT, _VALUE_SCALE = 50, 0.1
"""c_visit and c_scale of Danihelka et al. (2022), which scale the completed Q-values."""


@jit_only
def select_action(
    config: Any, header: Any, nodes: Table, edges: Table, node_index: int, gumbel: Table, scratch: Table
) -> int:
    """Return the slot that a simulation takes from a node, by the rule that `config` chooses."""
    if nodes[node_index].is_chance:
        return _chance_selection(nodes, edges[node_index])
    if node_index == 0 and config.root == RootSelection.SEQUENTIAL_HALVING:
        required_visits = considered_visit(
            min(config.considered, _num_valid_actions(edges[0])), config.simulations, nodes[0].visits - 1
        )
        return gumbel_root_selection(nodes, edges, required_visits, gumbel, scratch)
    if config.child == InteriorSelection.IMPROVED_POLICY:
        return _gumbel_interior_selection(nodes, edges, node_index, scratch)
    return _puct_selection(config, header, nodes, edges, node_index)


@jit_only
def qvalue(node: Any) -> float:
    """Return the Q-value of the edge that leads to a node, for the player who takes that edge."""
    return node.reward + node.discount * node.value_sum / node.visits


@jit_only
def visit_count(nodes: Table, edge: Any) -> int:
    return 0 if edge.child == UNVISITED else nodes[edge.child].visits


@jit_only
def _puct_selection(config: Any, header: Any, nodes: Table, edges: Table, node_index: int) -> int:
    """Select by pUCT. An unvisited edge is given its parent's value, or 0 (a draw) where values are bounded."""
    visits = nodes[node_index].visits
    prior_scale = math.sqrt(visits) * (config.exploration + math.log((visits + _PB_C_BASE + 1) / _PB_C_BASE))
    is_bounded, q_range = config.child == InteriorSelection.BOUNDED_PUCT, max(header.max_q - header.min_q, _MIN_Q_RANGE)
    unvisited_q = 0.0 if is_bounded else nodes[node_index].value_sum / visits
    count = edges.shape[1]
    # The scan starts at a random slot, so that ties are broken at random.
    first = np.int64(splitmix64(header.key, np.uint64(visits * len(nodes) + node_index)) >> np.uint64(33)) % count
    chosen, best_score = -1, -np.inf
    for offset in range(count):
        slot = first + offset - count * (first + offset >= count)
        edge = edges[node_index, slot]
        if edge.prior > 0:
            q = unvisited_q if edge.child == UNVISITED else qvalue(nodes[edge.child])
            q = q if is_bounded else min(max((q - header.min_q) / q_range, 0.0), 1.0) if visits > 1 else 0.0
            score = q + prior_scale * edge.prior / (1 + visit_count(nodes, edge))
            if score > best_score or chosen < 0:
                chosen, best_score = slot, score
    return chosen


@jit_only
def _chance_selection(nodes: Table, edges: Table) -> int:
    """Select the chance outcome whose visits lag furthest behind its probability."""
    chosen, best_score = 0, 0.0
    for slot in range(len(edges)):
        score = edges[slot].prior / (1 + visit_count(nodes, edges[slot]))
        if score > best_score:
            chosen, best_score = slot, score
    return chosen


@jit_only
def _gumbel_interior_selection(nodes: Table, edges: Table, node_index: int, scratch: Table) -> int:
    """Select the action whose fraction of the visits lags furthest behind the improved policy."""
    improved_policy(nodes, edges, node_index, scratch)
    chosen, best_score = -1, -np.inf
    for slot in range(edges.shape[1]):
        score = scratch[slot] - visit_count(nodes, edges[node_index, slot]) / nodes[node_index].visits
        if edges[node_index, slot].prior > 0 and (score > best_score or chosen < 0):
            chosen, best_score = slot, score
    return chosen


@jit_only
def gumbel_root_selection(nodes: Table, edges: Table, required_visits: int, gumbel: Table, scratch: Table) -> int:
    """Select by Gumbel noise plus log prior plus completed Q, among root edges with exactly `required_visits`."""
    _completed_qvalues(nodes, edges, 0, scratch)
    chosen, best_score = -1, -np.inf
    for slot in range(edges.shape[1]):
        if edges[0, slot].prior > 0 and visit_count(nodes, edges[0, slot]) == required_visits:
            score = gumbel[slot] + math.log(edges[0, slot].prior) + scratch[slot]
            if score > best_score or chosen < 0:
                chosen, best_score = slot, score
    return chosen


@jit_only
def considered_visit(num_considered: int, num_simulations: int, simulation_index: int) -> int:
    """Return the visit count that an action must have for sequential halving to visit it in this simulation."""
    if num_considered == 1:
        return simulation_index
    rounds, remaining, visits = 1, num_considered, 0
    while 1 << rounds < num_considered:
        rounds += 1
    while True:
        visits_each = max(1, num_simulations // (rounds * remaining))
        if simulation_index < visits_each * remaining:
            return visits + simulation_index // remaining
        simulation_index, visits, remaining = (
            simulation_index - visits_each * remaining,
            visits + visits_each,
            max(2, remaining // 2),
        )


@jit_only
def improved_policy(nodes: Table, edges: Table, node_index: int, out: Table) -> None:
    """Write the improved policy to `out`: the softmax of the log prior plus the scaled completed Q-values."""
    max_q, total = _completed_qvalues(nodes, edges, node_index, out), 0.0
    for slot in range(len(out)):
        out[slot] = (
            edges[node_index, slot].prior * math.exp(out[slot] - max_q) if edges[node_index, slot].prior > 0 else 0
        )
        total += out[slot]
    for slot in range(len(out)):
        out[slot] /= total


@jit_only
def _completed_qvalues(nodes: Table, edges: Table, node_index: int, out: Table) -> float:
    """Write each edge's completed Q-value to `out`, rescaled by min, max and visit count, and return the largest.

    An unvisited edge gets the mixed value, as in mctx's `qtransform_completed_by_mix_value`.
    """
    max_visits, weighted_q, sum_probs = 0, 0.0, 0.0
    for edge in edges[node_index]:
        if edge.child != UNVISITED:
            max_visits = max(max_visits, nodes[edge.child].visits)
            weighted_q, sum_probs = weighted_q + edge.prior * qvalue(nodes[edge.child]), sum_probs + edge.prior
    sum_visits = nodes[node_index].visits - 1
    mixed_value = (nodes[node_index].raw_value + (sum_visits * weighted_q / sum_probs if sum_probs else 0.0)) / (
        1 + sum_visits
    )
    min_q, max_q = np.inf, -np.inf
    for slot in range(len(out)):
        child = edges[node_index, slot].child
        out[slot] = mixed_value if child == UNVISITED else qvalue(nodes[child])
        if edges[node_index, slot].prior > 0:
            min_q, max_q = min(min_q, out[slot]), max(max_q, out[slot])
    scale = (_MAXVISIT_INIT + max_visits) * _VALUE_SCALE / max(max_q - min_q, _MIN_Q_RANGE)
    for slot in range(len(out)):
        out[slot] = (out[slot] - min_q) * scale
    return (max_q - min_q) * scale


@jit_only
def _num_valid_actions(edges: Table) -> int:
    count = 0
    for edge in edges:
        count += edge.prior > 0
    return count
