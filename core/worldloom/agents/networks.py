"""The network that maps observations to one score per action.

Every kind is the same four stages, of which it may lack the first two: encoders, an LSTM, layers and a head.
"""

import math
from typing import Self

import torch
from torch import Generator, Tensor, nn

from worldloom.agents.blueprint import Blueprint, Sense
from worldloom.agents.layers import Box, Filters, Layer, Output, Recurrence, Stack, Streams, Vision, initialise
from worldloom.agents.normalisers import InputNormaliser
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Dueling, Recurrent, Structured


class Network(nn.Module):
    """A network, together with the normaliser that prepares its inputs. It keeps no memory: callers pass theirs."""

    def __init__(self, blueprint: Blueprint) -> None:
        """A network whose weights are yet to be loaded."""
        super().__init__()
        self.blueprint = blueprint
        block, width = blueprint.architecture.block, blueprint.inputs
        self.normaliser = InputNormaliser(torch.zeros(width, dtype=torch.int64))
        self.encoders: nn.ModuleDict | None = None
        self.lstm: Recurrence | None = None
        if isinstance(block, Structured | Recurrent):
            encoders = {sense.name: _encoder(sense, block) for sense in blueprint.senses}
            self.encoders, width = nn.ModuleDict(encoders), sum(encoder.width for encoder in encoders.values())
        if isinstance(block, Recurrent):
            self.lstm = Recurrence(width, block.lstm)
            self.layers = Stack(self.lstm.width, block.q_head.hidden_sizes, block.q_head.activation, layer_norm=True)
        else:
            widths = block.shared_layers if isinstance(block, Dueling) else block.hidden_layers
            self.layers = Stack(width, widths, block.activation, block.layer_norm, block.dropout)
        self.head = (
            Streams(self.layers.width, blueprint.actions, block, blueprint.critic)
            if isinstance(block, Dueling)
            else Output(self.layers.width, blueprint.actions + blueprint.critic)
        )
        self.box = Box(blueprint.actions) if blueprint.continuous else None

    @classmethod
    def untrained(cls, universe: Universe, architecture: Architecture, generator: Generator, *, critic: bool) -> Self:
        """A network for a universe, on the generator's device."""
        blueprint = Blueprint.of(universe, architecture, critic=critic)
        network = cls(blueprint)
        columns = {name: column for column, name in enumerate(universe.observation.names)}
        network.normaliser.columns.copy_(torch.tensor([columns[name] for name in blueprint.input_names]))
        if network.box and universe.action_bounds:
            network.box.set_bounds(*(torch.tensor(bound, dtype=torch.float32) for bound in universe.action_bounds))
        initialise(network.to(generator.device), generator)
        return network

    def forward(
        self, inputs: Tensor, memory: Tensor | None = None, dropout: Generator | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """One step: normalised inputs [B, I] to outputs [B, A] or [B, A + 1], and the memory for the next step."""
        features = self._encode(inputs, dropout)
        if self.lstm:
            features, memory = self.lstm(features[None], memory, dropout=dropout)
            features = features[0]
        return self.head(self.layers(features, dropout)), memory

    def unroll(
        self, inputs: Tensor, memory: Tensor | None, ended: Tensor | None = None, dropout: Generator | None = None
    ) -> Tensor:
        """T steps: inputs [T, B, I] to outputs [T × B, ...], time first. It forgets after a step that `ended`."""
        features = self._encode(inputs.flatten(0, 1), dropout)
        if self.lstm:
            features = self.lstm(features.unflatten(0, inputs.shape[:2]), memory, ended, dropout)[0].flatten(0, 1)
        return self.head(self.layers(features, dropout))

    def prepare(self, observations: Tensor) -> Tensor:
        """Observations [B, O] to normalised inputs [B, I]."""
        return self.normaliser(self.normaliser.select(observations))

    def blank_memory(self, count: int) -> Tensor | None:
        """What `count` agents remember as an episode begins; None without an LSTM."""
        if self.lstm is None:
            return None
        return self.normaliser.mean.new_zeros(count, 2 * len(self.lstm.cells), self.lstm.width)

    def frozen_copy(self) -> "Network":
        """An independent copy on the CPU, which takes no gradients."""
        copy = Network(self.blueprint).requires_grad_(False)
        copy.load_state_dict(self.state_dict())
        return copy

    def activation_count(self) -> int:
        """About how many numbers it computes for one step of one agent."""
        count = self.blueprint.actions
        for module in self.modules():
            match module:
                case Layer():
                    count += module.linear.out_features
                case Filters():
                    count += math.prod(module.shape)
                case nn.LSTMCell():
                    count += 6 * module.hidden_size
        return count

    def _encode(self, inputs: Tensor, dropout: Generator | None) -> Tensor:
        if self.encoders is None:
            return inputs
        parts = inputs.split([sense.size for sense in self.blueprint.senses], dim=1)
        return torch.cat([encode(part, dropout) for encode, part in zip(self.encoders.values(), parts, strict=True)], 1)


def _encoder(sense: Sense, block: Structured | Recurrent) -> Stack | Vision:
    if isinstance(block, Structured):
        return Stack(sense.size, block.group_layers, block.activation, block.layer_norm, block.dropout)
    if sense.image:
        return Vision(sense.image, block.vision_encoder)
    by_group = {"spatial": block.position_encoder, "bars": block.meter_encoder, "affordance": block.affordance_encoder}
    settings = by_group.get(sense.group, block.other_encoder)
    return Stack(sense.size, settings.hidden_sizes, settings.activation)
