"""Hold a policy to the symmetry of a body, so that it learns each thing for both sides at once, and does not limp."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from worldloom.agents import losses
from worldloom.agents.networks import Network
from worldloom.universe import Universe

_SAMPLED = 4
"""One step in this many is enough, and each costs a second pass through the network."""


@dataclass(frozen=True)
class Mirror:
    """It works on normalised inputs, whose centres and spreads must therefore be symmetrical too."""

    network: Network
    inputs: Tensor
    input_signs: Tensor
    actions: Tensor
    action_signs: Tensor

    @classmethod
    def of(cls, universe: Universe, network: Network) -> Self | None:
        """None without such a symmetry, and for a network with memory, which has none of the mirrored past."""
        symmetry = next((each for each in universe.symmetries if each.action_signs is not None), None)
        if symmetry is None or network.lstm:
            return None
        columns = network.normaliser.columns
        inputs, input_signs, actions, action_signs = (
            torch.tensor(array, device=columns.device)
            for array in (symmetry.inputs, symmetry.input_signs, symmetry.actions, symmetry.action_signs)
        )
        return cls(network, columns.argsort()[inputs[columns]], input_signs[columns], actions, action_signs)

    def loss(self, inputs: Tensor, outputs: Tensor) -> Tensor:
        """A scalar, for a batch of inputs [B, I] and the network's outputs for them."""
        some, actions = slice(0, None, _SAMPLED), len(self.actions)
        mirrored, _ = self.network(inputs[some, self.inputs] * self.input_signs)
        errors = losses.mirror_loss(
            outputs[some, :actions], mirrored[:, :actions], places=self.actions, signs=self.action_signs
        )
        return errors.mean()
