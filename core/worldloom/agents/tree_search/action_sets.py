"""The actions that a node's edges stand for: all actions, or a sample from the network's policy."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.networks.action_selection import one_hot
from worldloom.agents.networks.network import Network
from worldloom.search.mcts.batched_tree import Indices
from worldloom.worlds.protocol import Floats

_MIN_LOG_STD = -3.0
_MAX_MEAN = 2.5
"""The bound on a mean before the tanh. Beyond it, every sample would be the same action."""


def gaussian_parameters(network: Network, logits: Tensor) -> tuple[Tensor, Tensor]:
    """Return the means and log standard deviations from which continuous actions are sampled, before their tanh."""
    assert network.gaussian_head is not None
    return _MAX_MEAN * (logits / _MAX_MEAN).tanh(), network.gaussian_head.log_std.clamp(_MIN_LOG_STD, 0.5)


def encode_actions(network: Network, actions: Tensor) -> Tensor:
    """Encode actions as the dynamics read them: one-hot, or squashed to between -1 and 1."""
    return actions.tanh() if network.gaussian_head else one_hot(actions, network.spec.num_actions)


class ActionSet:
    """The full action set: every action has an edge, whose slot is the action's index."""

    sampled_actions: NDArray[Any] | None = None
    """For [node, tree, slot], the sampled action's index, or its values before the tanh. None if none are sampled."""

    def __init__(self, network: Network) -> None:
        self._network, self._action_indices = network, np.arange(network.spec.num_actions)

    def priors(self, node: int, logits: Tensor) -> Floats:
        """Return the priors of a new node in each tree, from logits [B, A] in which masked actions are -inf."""
        return logits.softmax(1).numpy(force=True)

    def actions_at(self, nodes: Indices | int, slots: Indices) -> NDArray[Any]:
        """Return the action of one edge in each tree."""
        slots = np.maximum(slots, 0)
        return slots if self.sampled_actions is None else self.sampled_actions[nodes, np.arange(len(slots)), slots]

    def encoded_actions_at(self, nodes: Indices | int, slots: Indices) -> Floats:
        """Return the action of one edge in each tree, encoded as by `encode_actions`."""
        actions = self.actions_at(nodes, slots)
        return np.tanh(actions) if actions.ndim > 1 else (actions[:, None] == self._action_indices).astype(np.float32)


class SampledActionSet(ActionSet):
    """Sampled MuZero's action set (Hubert et al., 2021): each node samples K actions from the policy.

    An action's prior is its fraction of the samples, as its probability would count the policy twice.
    """

    sampled_actions: NDArray[Any]

    def __init__(self, network: Network, size: tuple[int, int, int], rng: np.random.Generator, noise_rows: int) -> None:
        """`size` is (nodes, trees, K). With one row of noise for all trees, none depends on its index in the batch."""
        super().__init__(network)
        self._rng, self._noise_shape = rng, (noise_rows, size[2])
        self.sampled_actions = network.action_head.action_spec.zeros(*size)

    def priors(self, node: int, logits: Tensor) -> Floats:
        num_samples = self._noise_shape[1]
        if self._network.gaussian_head:
            means, log_std = (part.numpy(force=True) for part in gaussian_parameters(self._network, logits))
            noise = self._rng.standard_normal((*self._noise_shape, len(log_std)), np.float32)
            self.sampled_actions[node] = means[:, None] + noise * np.exp(log_std)
            return np.full((len(means), num_samples), 1 / num_samples, np.float32)
        cumulative = logits.softmax(1).cpu().double().cumsum(1)
        points = torch.from_numpy((np.arange(num_samples) + 1 - self._rng.random(self._noise_shape)) / num_samples)
        self.sampled_actions[node] = sampled = torch.searchsorted(cumulative, points * cumulative[:, -1:]).clamp_(
            max=logits.shape[1] - 1
        )
        is_same = (sampled[:, :, None] == sampled[:, None]).numpy()
        return (is_same.sum(2) * (is_same.argmax(2) == np.arange(num_samples)) / num_samples).astype(np.float32)
