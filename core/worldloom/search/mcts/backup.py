"""The backward pass of MCTS: back a leaf's value up to the root of one tree."""

import math
from typing import Any

import numpy as np

from worldloom.search.mcts.arrays import NO_PARENT, UNEXPANDED, Backup
from worldloom.search.mcts.selection import q_of
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part


@part
def back_up(style: Any, head: Any, nodes: Table, edges: Table, leaf: int) -> None:
    """Update values and visit counts from a leaf to the root. A signed discount covers two players and terminals."""
    at, gain = leaf, np.float64(nodes[leaf].guess)
    while True:
        node = nodes[at]
        if node.is_settled and node.visits:
            gain = node.total / node.visits
        elif style.backup == Backup.PROVING and at != leaf:
            proven = _proven_value(nodes, edges[at])
            if not math.isnan(proven):
                gain, node.total, node.is_settled = proven, proven * node.visits, True
        node.total += gain
        node.visits += 1
        if node.parent == NO_PARENT:
            return
        head.low, head.high = min(head.low, q_of(node)), max(head.high, q_of(node))
        at, gain = int(node.parent), node.reward + node.discount * gain


@part
def _proven_value(nodes: Table, edges: Table) -> float:
    """Return a node's proven value, or NaN if it is unsolved. Only a win pays, so one winning child proves it."""
    best, is_open = -np.inf, False
    for edge in edges:
        if edge.child != UNEXPANDED and nodes[edge.child].is_settled:
            best = max(best, q_of(nodes[edge.child]))
        elif edge.prior > 0:
            is_open = True
    return np.nan if is_open and best <= 0 else best
