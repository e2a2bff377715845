"""A read-only copy of one search tree, for inspecting and displaying it."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from worldloom.jit.tables import Table
from worldloom.search.mcts.arrays import UNVISITED, SearchConfig
from worldloom.search.mcts.batched_tree import BatchedTree, Expansion, Indices
from worldloom.worlds.protocol import Floats


@dataclass(frozen=True)
class Branch:
    """A valid edge of a node, and the child that it leads to if it was ever visited."""

    slot: int
    prior: float
    node: int | None = None
    visits: int = 0
    q_value: float | None = None
    """The edge's Q-value, for the player who takes it."""


@dataclass(frozen=True, eq=False)
class Tree:
    """One tree, copied out of a `BatchedTree`."""

    config: SearchConfig
    nodes: Table  # [N]
    edges: Table  # [N, K]
    key: np.uint64
    gumbel: Floats  # [K]
    best_slot: int | None
    """The slot of the root's best edge; None before the first simulation."""

    @classmethod
    def of(cls, batch: BatchedTree, index: int = 0) -> Self:
        best_slot = int(batch.output().slots[index]) if batch.simulations else None
        nodes, edges, gumbel = (each[index].copy() for each in (batch.nodes, batch.edges, batch.gumbel))
        return cls(batch.config, nodes, edges, batch.headers["key"][index], gumbel, best_slot)

    @property
    def simulations(self) -> int:
        return int(self.nodes["visits"][0]) - 1

    def value(self, node: int = 0) -> float:
        """Return a node's mean value, for the player to move there."""
        return float(self.nodes["value_sum"][node] / self.nodes["visits"][node])

    def branches(self, node: int = 0) -> list[Branch]:
        """Return a node's valid edges, best first: the root's chosen one, and then by visit count and by prior."""
        branches = [self._branch(node, slot) for slot in np.flatnonzero(self.edges["prior"][node] > 0).tolist()]
        return sorted(branches, key=lambda each: (node != 0 or each.slot != self.best_slot, -each.visits, -each.prior))

    def principal_variation(self) -> list[int]:
        """Return the nodes along the best line of play, without the root."""
        line = [0]
        while (branches := self.branches(line[-1])) and (node := branches[0].node):
            line.append(node)
        return line[1:]

    def path(self, node: int) -> list[int]:
        """Return the nodes from the root down to `node`, without the root."""
        upwards = [node]
        while upwards[-1]:
            upwards.append(int(self.nodes["parent"][upwards[-1]]))
        return upwards[-2::-1]

    def after(self, simulations: int) -> "Tree":
        """Return the tree as it was after so many simulations, by searching again with this tree as the model."""
        batch = BatchedTree(self.config, self.expand(0), keys=self.key, gumbel=self.gumbel)
        for _ in islice(batch.search_steps(self), simulations):
            pass
        return Tree.of(batch)

    def expand(self, node: int, parents: Indices | None = None, slots: Indices | None = None) -> Expansion:
        """Return a stored node as a model's output, so that a tree is also a `SearchModel`."""
        outputs = (self.nodes[name][node] for name in ("raw_value", "reward", "discount", "is_chance", "is_terminal"))
        return Expansion(self.edges["prior"][node, None], *outputs)

    def _branch(self, node: int, slot: int) -> Branch:
        prior, child = self.edges[node, slot].tolist()
        if child == UNVISITED:
            return Branch(slot, prior)
        reached = self.nodes[child]
        return Branch(
            slot, prior, child, int(reached.visits), float(reached.reward + reached.discount * self.value(child))
        )
