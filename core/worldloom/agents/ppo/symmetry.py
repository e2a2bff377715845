"""The mirror symmetry loss, with which a policy learns each skill for both sides of a body, and does not limp."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from worldloom.agents.networks.network import Network
from worldloom.universe import Universe

_SUBSAMPLE_STRIDE = 4
"""The loss uses one sample in this many. That is enough, and each costs a second pass through the network."""


def mirror_loss(actions: Tensor, mirrored_actions: Tensor, *, permutation: Tensor, signs: Tensor) -> Tensor:
    """The mirror symmetry loss (Yu et al., 2018), from actions [B, A] in a state and in its mirror image to [B].

    permutation, signs: [A], the action that each becomes in the mirror, and the factor on it.
    """
    return (mirrored_actions - actions[:, permutation] * signs).square().mean(1)


@dataclass(frozen=True)
class MirrorLoss:
    """A universe's left-right symmetry, as permutations and signs of a network's inputs and actions.

    It mirrors normalised inputs, so the normaliser's means and standard deviations must be symmetric too.
    """

    network: Network
    input_permutation: Tensor
    input_signs: Tensor
    action_permutation: Tensor
    action_signs: Tensor

    @classmethod
    def from_universe(cls, universe: Universe, network: Network) -> Self | None:
        """Return None if the universe has no such symmetry, or the network is recurrent and so has no mirrored past."""
        symmetry = next((each for each in universe.symmetries if each.action_signs is not None), None)
        if symmetry is None or network.lstm:
            return None
        columns = network.normaliser.columns
        inputs, input_signs, actions, action_signs = (
            torch.tensor(array, device=columns.device)
            for array in (symmetry.inputs, symmetry.input_signs, symmetry.actions, symmetry.action_signs)
        )
        return cls(network, columns.argsort()[inputs[columns]], input_signs[columns], actions, action_signs)

    def loss(self, inputs: Tensor, means: Tensor) -> Tensor:
        """Return the mean loss for a batch of inputs [B, I] and the policy's mean actions [B, A] for them."""
        subsample, num_actions = slice(0, None, _SUBSAMPLE_STRIDE), len(self.action_permutation)
        mirrored, _ = self.network(inputs[subsample, self.input_permutation] * self.input_signs)
        errors = mirror_loss(
            means[subsample],
            mirrored[:, :num_actions],
            permutation=self.action_permutation,
            signs=self.action_signs,
        )
        return errors.mean()
