"""The search loop: grow a batch of trees together, so that each simulation calls the model once for all of them."""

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
    """A model's output for one new node in each of B trees, like mctx's `RootFnOutput` and `RecurrentFnOutput`.

    Every field but the priors is [B], or one number for all trees.
    """

    priors: Floats  # [B, K or fewer]: 0 marks an invalid action; only a terminal node may have none valid
    values: ArrayLike
    """The value estimates, for the player to move at the new node."""
    rewards: ArrayLike = 0
    """The rewards, for the player who moved."""
    discounts: ArrayLike = 1
    """The discounts: negative where the player changes, and 0 at a terminal state."""
    is_chance: ArrayLike = False
    """Whether the node is a chance node, whose edges are outcomes and whose priors are their probabilities."""
    is_final: ArrayLike = False
    """Whether the node is terminal. It is never expanded, and each visit backs up its value again."""

    def write(self, facts: Floats, priors: Floats) -> None:
        """Fill the arrays that a kernel reads: `outputs` [B, OUTPUT_COLUMNS] and `priors` [B, K]."""
        facts[:, REWARD], facts[:, DISCOUNT], facts[:, VALUE] = self.rewards, self.discounts, self.values
        facts[:, IS_CHANCE], facts[:, IS_FINAL] = self.is_chance, self.is_final
        given = self.priors.shape[1]
        priors[:, :given], priors[:, given:] = self.priors, 0


class Model(Protocol):
    """The dynamics that a search expands nodes with: a true simulator or a learned model."""

    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        """Take edge `slots[b]` of node `parents[b]` in each tree, and store the new state as `node`.

        This is mctx's `recurrent_fn`. Where a slot is negative, the output for that tree is ignored.
        """


@dataclass(frozen=True, eq=False)
class Verdict:
    """The result of a search of B trees, like mctx's `PolicyOutput`."""

    slots: Indices  # [B]: the best of the root's edges
    policies: Floats  # [B, K]: the policy target


class Forest:
    """B search trees that grow together. Each depends only on its own root, key and noise."""

    def __init__(self, style: Style, roots: Expansion, width: int = 0, keys: ArrayLike = 0, gumbel: ArrayLike = 0):
        """Create trees that have only their roots.

        `max_edges` is needed if a node can have more edges than the roots. `keys` [B] seed the tie-breaks, and `gumbel`
        [B, K] is the noise of sequential halving.
        """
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
        """Run the remaining simulations, yielding after each."""
        parents, slots = self.heads["parent"], self.heads["slot"]
        while self.simulations < self.style.simulations:
            self.simulations += 1
            self._add(model.expand(self.simulations, parents, slots))
            yield

    def grow(self, model: Model) -> Verdict:
        """Run the remaining simulations, and return the result."""
        for _ in self.growing(model):
            right_of_way.give()
        return self.verdict()

    def verdict(self) -> Verdict:
        """Return each tree's best action and policy target. At least one simulation must have run."""
        verdict = Verdict(np.empty(len(self.heads), np.int64), np.empty_like(self._priors))
        kernel.conclude(self._style, self.nodes, self.edges, self.gumbel, verdict.slots, verdict.policies)
        return verdict

    def _add(self, new: Expansion) -> None:
        facts, priors = self._facts, self._priors
        new.write(facts, priors)
        kernel.advance(self._style, self.heads, self.nodes, self.edges, self.gumbel, self.simulations, facts, priors)
