"""The actions that a node's edges stand for: all actions, or a sample from the network's policy."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.planning.dynamics import one_hot
from worldloom.search.mcts.forest import Indices
from worldloom.worlds.protocol import Floats

_LEAST_LOG_SPREAD = -3.0
_WIDEST_MEAN = 2.5
"""The bound on a mean before the tanh. Beyond it, every sample would be the same action."""


def gaussian_of(network: Network, scores: Tensor) -> tuple[Tensor, Tensor]:
    """Return the means and log standard deviations from which continuous actions are sampled, before their tanh."""
    assert network.gaussian_head is not None
    return _WIDEST_MEAN * (scores / _WIDEST_MEAN).tanh(), network.gaussian_head.log_std.clamp(_LEAST_LOG_SPREAD, 0.5)


def controls_of(network: Network, moves: Tensor) -> Tensor:
    """Encode actions as the dynamics read them: one-hot, or squashed to between -1 and 1."""
    return moves.tanh() if network.gaussian_head else one_hot(moves, network.blueprint.actions)


class Menu:
    """The full action set: every action has an edge, whose slot is the action's index."""

    moves: NDArray[Any] | None = None
    """For [node, tree, slot], the sampled action's index, or its values before the tanh. None if none are sampled."""

    def __init__(self, network: Network) -> None:
        self._network, self._actions = network, np.arange(network.blueprint.actions)

    def priors(self, node: int, scores: Tensor) -> Floats:
        """Return the priors of a new node in each tree, from logits [B, A] in which masked actions are -inf."""
        return scores.softmax(1).numpy(force=True)

    def moves_at(self, nodes: Indices | int, slots: Indices) -> NDArray[Any]:
        """Return the action of one edge in each tree."""
        slots = np.maximum(slots, 0)
        return slots if self.moves is None else self.moves[nodes, np.arange(len(slots)), slots]

    def controls_at(self, nodes: Indices | int, slots: Indices) -> Floats:
        """Return the action of one edge in each tree, encoded as by `encode_actions`."""
        moves = self.moves_at(nodes, slots)
        return np.tanh(moves) if moves.ndim > 1 else (moves[:, None] == self._actions).astype(np.float32)


class SampledMenu(Menu):
    """Sampled MuZero's action set (Hubert et al., 2021): each node samples K actions from the policy.

    An action's prior is its fraction of the samples, as its probability would count the policy twice.
    """

    moves: NDArray[Any]

    def __init__(self, network: Network, size: tuple[int, int, int], random: np.random.Generator, rows: int) -> None:
        """`size` is (nodes, trees, K). With one row of noise for all trees, none depends on its index in the batch."""
        super().__init__(network)
        self._random, self._draws = random, (rows, size[2])
        actions = network.blueprint.actions
        self.moves = np.zeros((*size, actions), np.float32) if network.gaussian_head else np.zeros(size, np.int64)

    def priors(self, node: int, scores: Tensor) -> Floats:
        samples = self._draws[1]
        if self._network.gaussian_head:
            means, log_spread = (part.numpy(force=True) for part in gaussian_of(self._network, scores))
            noise = self._random.standard_normal((*self._draws, len(log_spread)), np.float32)
            self.moves[node] = means[:, None] + noise * np.exp(log_spread)
            return np.full((len(means), samples), 1 / samples, np.float32)
        totals = scores.softmax(1).cpu().double().cumsum(1)
        points = torch.from_numpy((np.arange(samples) + 1 - self._random.random(self._draws)) / samples)
        self.moves[node] = drawn = torch.searchsorted(totals, points * totals[:, -1:]).clamp_(max=scores.shape[1] - 1)
        is_same = (drawn[:, :, None] == drawn[:, None]).numpy()
        return (is_same.sum(2) * (is_same.argmax(2) == np.arange(samples)) / samples).astype(np.float32)
