"""The network that maps observations to one score per action.

Nothing here draws from torch's global random stream, which other trainers in the process would disturb.
"""

import itertools
import math
from collections.abc import Callable
from typing import Self

import torch
from pydantic import BaseModel, ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.normalisers import InputNormaliser
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Activation, Feedforward

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "swish": functional.silu,
    "tanh": torch.tanh,
    "elu": functional.elu,
}
_HEAD_GAIN = 0.01
"""Small, so that at first no action is preferred and every value is near 0."""


class Blueprint(BaseModel):
    """All that is needed to build a network again, so that a policy loads without its universe."""

    model_config = ConfigDict(frozen=True)

    observation_size: int
    inputs: int
    """How many of the observation's entries can vary."""
    actions: int
    critic: bool
    """Whether the scores are followed by one more output, the value of the state."""
    layers: Feedforward


class _Linear(nn.Linear):
    def reset_parameters(self) -> None:
        """Leave the weights for `initialise` or a checkpoint to fill."""

    def initialise(self, gain: float, generator: torch.Generator) -> None:
        nn.init.normal_(self.weight, std=gain / math.sqrt(max(1, self.in_features)), generator=generator)
        nn.init.zeros_(self.bias)


class _Layer(nn.Module):
    def __init__(self, inputs: int, outputs: int, settings: Feedforward) -> None:
        super().__init__()
        self.linear = _Linear(inputs, outputs)
        self.norm = nn.LayerNorm(outputs) if settings.layer_norm else None
        self._activation = _ACTIVATIONS[settings.activation]
        self._kept = 1 - settings.dropout

    def forward(self, inputs: Tensor, dropout: torch.Generator | None) -> Tensor:
        outputs = self.linear(inputs)
        outputs = self._activation(self.norm(outputs) if self.norm else outputs)
        if dropout is None or self._kept == 1:
            return outputs
        return outputs * torch.empty_like(outputs).bernoulli_(self._kept, generator=dropout) / self._kept


class Network(nn.Module):
    """A feed-forward network, together with the normaliser that prepares its inputs."""

    def __init__(self, blueprint: Blueprint) -> None:
        """A network whose weights are yet to be loaded."""
        super().__init__()
        self.blueprint = blueprint
        widths = [blueprint.inputs, *blueprint.layers.hidden_layers]
        self.normaliser = InputNormaliser(torch.zeros(blueprint.inputs, dtype=torch.int64))
        self.layers = nn.ModuleList(_Layer(*shape, blueprint.layers) for shape in itertools.pairwise(widths))
        self.head = _Linear(widths[-1], blueprint.actions + blueprint.critic)

    @classmethod
    def untrained(cls, universe: Universe, layers: Feedforward, generator: torch.Generator, *, critic: bool) -> Self:
        """A network for a universe, on the generator's device."""
        columns = torch.tensor(universe.observation.varies).nonzero().flatten()
        blueprint = Blueprint(
            observation_size=universe.observation.size,
            inputs=len(columns),
            actions=len(universe.action_names),
            critic=critic,
            layers=layers,
        )
        network = cls(blueprint).to(generator.device)
        network.normaliser.columns.copy_(columns)
        for module in network.modules():
            if isinstance(module, _Linear):
                module.initialise(_HEAD_GAIN if module is network.head else 1.0, generator)
        return network

    def forward(self, inputs: Tensor, dropout: torch.Generator | None = None) -> Tensor:
        """Normalised inputs [B, I] to outputs [B, A] or [B, A + 1]. Dropout acts only when given its random stream."""
        for layer in self.layers:
            inputs = layer(inputs, dropout)
        return self.head(inputs)

    def prepare(self, observations: Tensor) -> Tensor:
        """Observations [B, O] to normalised inputs [B, I]."""
        return self.normaliser(self.normaliser.select(observations))

    def frozen_copy(self) -> "Network":
        """An independent copy on the CPU, which takes no gradients."""
        copy = Network(self.blueprint).requires_grad_(False)
        copy.load_state_dict(self.state_dict())
        return copy
