"""The backup phase of MCTS: carry a leaf's value up to the root of one tree."""

import math
from typing import Any

import numpy as np

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.search.mcts.action_selection import qvalue
from worldloom.search.mcts.arrays import NO_PARENT, UNVISITED, BackupRule


@jit_only
def backup(config: Any, header: Any, nodes: Table, edges: Table, leaf_index: int) -> None:
    """Update values and visit counts from a leaf to the root. A signed discount covers two players and terminals."""
    node_index, leaf_value = leaf_index, np.float64(nodes[leaf_index].raw_value)
    while True:
        node = nodes[node_index]
        if node.is_solved and node.visits:
            leaf_value = node.value_sum / node.visits
        elif config.backup == BackupRule.SOLVER and node_index != leaf_index:
            proven = _proven_value(nodes, edges[node_index])
            if not math.isnan(proven):
                leaf_value, node.value_sum, node.is_solved = proven, proven * node.visits, True
        node.value_sum += leaf_value
        node.visits += 1
        if node.parent == NO_PARENT:
            return
        header.min_q, header.max_q = min(header.min_q, qvalue(node)), max(header.max_q, qvalue(node))
        node_index, leaf_value = int(node.parent), node.reward + node.discount * leaf_value


@jit_only
def _proven_value(nodes: Table, edges: Table) -> float:
    """Return a node's proven value, or NaN if it is unsolved. Only a win pays, so one winning child proves it."""
    best, has_unsolved = -np.inf, False
    for edge in edges:
        if edge.child != UNVISITED and nodes[edge.child].is_solved:
            best = max(best, qvalue(nodes[edge.child]))
        elif edge.prior > 0:
            has_unsolved = True
    return np.nan if has_unsolved and best <= 0 else best
