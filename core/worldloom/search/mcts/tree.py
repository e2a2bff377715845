"""A read-only copy of one search tree, for inspecting and displaying it."""

from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from worldloom.search.mcts.arrays import UNEXPANDED, Style
from worldloom.search.mcts.forest import Expansion, Forest, Indices
from worldloom.universe.town.rules import Table
from worldloom.worlds.protocol import Floats


@dataclass(frozen=True)
class Branch:
    """A valid edge of a node, and the child that it leads to if it was ever visited."""

    slot: int
    prior: float
    node: int | None = None
    visits: int = 0
    value: float | None = None
    """The edge's Q-value, for the player who takes it."""


@dataclass(frozen=True, eq=False)
class Tree:
    """One tree, copied out of a `BatchedTree`."""

    style: Style
    nodes: Table  # [N]
    edges: Table  # [N, K]
    key: np.uint64
    gumbel: Floats  # [K]
    choice: int | None
    """The slot of the root's best edge; None before the first simulation."""

    @classmethod
    def of(cls, forest: Forest, index: int = 0) -> Self:
        choice = int(forest.verdict().slots[index]) if forest.simulations else None
        nodes, edges, gumbel = (each[index].copy() for each in (forest.nodes, forest.edges, forest.gumbel))
        return cls(forest.style, nodes, edges, forest.heads["key"][index], gumbel, choice)

    @property
    def simulations(self) -> int:
        return int(self.nodes["visits"][0]) - 1

    def value(self, node: int = 0) -> float:
        """Return a node's mean value, for the player to move there."""
        return float(self.nodes["total"][node] / self.nodes["visits"][node])

    def branches(self, node: int = 0) -> list[Branch]:
        """Return a node's valid edges, best first: the root's chosen one, and then by visit count and by prior."""
        found = [self._branch(node, slot) for slot in np.flatnonzero(self.edges["prior"][node] > 0).tolist()]
        return sorted(found, key=lambda each: (node != 0 or each.slot != self.choice, -each.visits, -each.prior))

    def best_line(self) -> list[int]:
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
        forest = Forest(self.style, self.expand(0), keys=self.key, gumbel=self.gumbel)
        for _ in islice(forest.growing(self), simulations):
            pass
        return Tree.of(forest)

    def expand(self, node: int, parents: Indices | None = None, slots: Indices | None = None) -> Expansion:
        """Return a stored node as a model's output, so that a tree is also a `SearchModel`."""
        facts = (self.nodes[name][node] for name in ("guess", "reward", "discount", "is_chance", "is_final"))
        return Expansion(self.edges["prior"][node, None], *facts)

    def _branch(self, node: int, slot: int) -> Branch:
        prior, child = self.edges[node, slot].tolist()
        if child == UNEXPANDED:
            return Branch(slot, prior)
        reached = self.nodes[child]
        return Branch(
            slot, prior, child, int(reached.visits), float(reached.reward + reached.discount * self.value(child))
        )
