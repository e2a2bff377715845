"""Grow a batch of trees together, so that each simulation asks the model once for all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.right_of_way import right_of_way
from worldloom.search.mcts import kernel
from worldloom.search.mcts.arrays import (
    DISCOUNT,
    EDGE,
    FACTS,
    IS_CHANCE,
    IS_FINAL,
    NODE,
    REWARD,
    VALUE,
    Style,
    new_heads,
)
from worldloom.worlds.protocol import Floats

Indices = NDArray[np.int64]


class Expansion(NamedTuple):
    """A new node for each of B trees. All but the priors are [B], or one number for all."""

    priors: Floats  # [B, K or fewer]: 0 forbids an edge, and a node that is not final allows one
    values: ArrayLike
    """For the player who is to move there."""
    rewards: ArrayLike = 0
    """For the player who moved."""
    discounts: ArrayLike = 1
    """Negative where the mover changes, and 0 at an ending."""
    is_chance: ArrayLike = False
    """Whether its edges are outcomes, and its priors their chances."""
    is_final: ArrayLike = False
    """Whether nothing follows. It is never expanded, and each visit backs up its value again."""

    def write(self, facts: Floats, priors: Floats) -> None:
        """Fill the arrays that a kernel reads: [B, FACTS] and [B, K]."""
        facts[:, REWARD], facts[:, DISCOUNT], facts[:, VALUE] = self.rewards, self.discounts, self.values
        facts[:, IS_CHANCE], facts[:, IS_FINAL] = self.is_chance, self.is_final
        given = self.priors.shape[1]
        priors[:, :given], priors[:, given:] = self.priors, 0


class Model(Protocol):
    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        """Take an edge of an earlier node in each tree, and remember where it leads as `node`.

        Where the slot is negative, nothing is asked, and whatever is answered is ignored.
        """


@dataclass(frozen=True, eq=False)
class Verdict:
    slots: Indices  # [B]: the best of the root's edges
    policies: Floats  # [B, K]: what the prior should have been


class Forest:
    """A tree's result depends on its own root, key and noise, and never on its neighbours."""

    def __init__(self, style: Style, roots: Expansion, width: int = 0, keys: ArrayLike = 0, gumbel: ArrayLike = 0):
        """`width` is the most edges that a node has, if that is more than the roots'. `keys` [B] break ties, and
        `gumbel` [B, K] is the noise of sequential halving."""
        count, width = len(roots.priors), max(width, roots.priors.shape[1])
        self.style, self._style = style, style.record()
        self.heads = new_heads(count, keys)
        self.nodes = np.zeros((count, style.simulations + 1), NODE)
        self.edges = np.zeros((count, style.simulations + 1, width), EDGE)
        self.gumbel = np.zeros((count, width), np.float32)
        self.gumbel[:, : roots.priors.shape[1]] = gumbel
        self._facts, self._priors = np.zeros((count, FACTS), np.float32), np.zeros((count, width), np.float32)
        self.simulations = 0
        self._add(roots)

    def growing(self, model: Model) -> Iterator[None]:
        """Yields after each simulation."""
        parents, slots = self.heads["parent"], self.heads["slot"]
        while self.simulations < self.style.simulations:
            self.simulations += 1
            self._add(model.expand(self.simulations, parents, slots))
            yield

    def grow(self, model: Model) -> Verdict:
        for _ in self.growing(model):
            right_of_way.give()
        return self.verdict()

    def verdict(self) -> Verdict:
        """After at least one simulation."""
        verdict = Verdict(np.empty(len(self.heads), np.int64), np.empty_like(self._priors))
        kernel.conclude(self._style, self.nodes, self.edges, self.gumbel, verdict.slots, verdict.policies)
        return verdict

    def _add(self, new: Expansion) -> None:
        facts, priors = self._facts, self._priors
        new.write(facts, priors)
        kernel.advance(self._style, self.heads, self.nodes, self.edges, self.gumbel, self.simulations, facts, priors)
