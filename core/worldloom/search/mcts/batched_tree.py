"""The search loop: grow a batch of trees together, so that each simulation calls the model once for all of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.search.mcts import kernel
from worldloom.search.mcts.arrays import (
    DISCOUNT,
    EDGE,
    IS_CHANCE,
    IS_TERMINAL,
    NODE,
    OUTPUT_COLUMNS,
    REWARD,
    VALUE,
    SearchConfig,
    new_headers,
)
from worldloom.ui_priority import ui_priority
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
    is_terminal: ArrayLike = False
    """Whether the node is terminal. It is never expanded, and each visit backs up its value again."""

    def write(self, outputs: Floats, priors: Floats) -> None:
        """Fill the arrays that a kernel reads: `outputs` [B, OUTPUT_COLUMNS] and `priors` [B, K]."""
        outputs[:, REWARD], outputs[:, DISCOUNT], outputs[:, VALUE] = self.rewards, self.discounts, self.values
        outputs[:, IS_CHANCE], outputs[:, IS_TERMINAL] = self.is_chance, self.is_terminal
        edge_count = self.priors.shape[1]
        priors[:, :edge_count], priors[:, edge_count:] = self.priors, 0


class SearchModel(Protocol):
    """The dynamics that a search expands nodes with: a true simulator or a learned model."""

    def expand(self, node: int, parents: Indices, slots: Indices) -> Expansion:
        """Take edge `slots[b]` of node `parents[b]` in each tree, and store the new state as `node`.

        This is mctx's `recurrent_fn`. Where a slot is negative, the output for that tree is ignored.
        """


@dataclass(frozen=True, eq=False)
class SearchOutput:
    """The result of a search of B trees, like mctx's `PolicyOutput`."""

    slots: Indices  # [B]: the best of the root's edges
    action_weights: Floats  # [B, K]: the policy target


class BatchedTree:
    """B search trees that grow together. Each depends only on its own root, key and noise."""

    def __init__(
        self, config: SearchConfig, roots: Expansion, max_edges: int = 0, keys: ArrayLike = 0, gumbel: ArrayLike = 0
    ):
        """Create trees that have only their roots.

        `max_edges` is needed if a node can have more edges than the roots. `keys` [B] seed the tie-breaks, and `gumbel`
        [B, K] is the noise of sequential halving.
        """
        batch_size, max_edges = len(roots.priors), max(max_edges, roots.priors.shape[1])
        self.config, self._config_record = config, config.to_record()
        self.headers = new_headers(batch_size, keys)
        self.nodes = np.zeros((batch_size, config.simulations + 1), NODE)
        self.edges = np.zeros((batch_size, config.simulations + 1, max_edges), EDGE)
        self.gumbel = np.zeros((batch_size, max_edges), np.float32)
        self.gumbel[:, : roots.priors.shape[1]] = gumbel
        self._outputs, self._priors = (
            np.zeros((batch_size, OUTPUT_COLUMNS), np.float32),
            np.zeros((batch_size, max_edges), np.float32),
        )
        self.simulations = 0
        self._advance(roots)

    def search_steps(self, model: SearchModel) -> Iterator[None]:
        """Run the remaining simulations, yielding after each."""
        parents, slots = self.headers["parent"], self.headers["slot"]
        while self.simulations < self.config.simulations:
            self.simulations += 1
            self._advance(model.expand(self.simulations, parents, slots))
            yield

    def search(self, model: SearchModel) -> SearchOutput:
        """Run the remaining simulations, and return the result."""
        for _ in self.search_steps(model):
            ui_priority.yield_to_ui()
        return self.output()

    def output(self) -> SearchOutput:
        """Return each tree's best action and policy target. At least one simulation must have run."""
        output = SearchOutput(np.empty(len(self.headers), np.int64), np.empty_like(self._priors))
        kernel.finalise(self._config_record, self.nodes, self.edges, self.gumbel, output.slots, output.action_weights)
        return output

    def _advance(self, expansion: Expansion) -> None:
        outputs, priors = self._outputs, self._priors
        expansion.write(outputs, priors)
        kernel.advance(
            self._config_record, self.headers, self.nodes, self.edges, self.gumbel, self.simulations, outputs, priors
        )
