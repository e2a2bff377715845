"""The network that all learners share, which maps observations to logits, Q-values or action means.

Every architecture has the same four parts, of which the first two are optional: encoders, an LSTM, an MLP and a head. A
network that searches without the true simulator also has learned dynamics.
"""

import math
from itertools import islice
from typing import Self

import torch
from torch import Generator, Tensor, nn

from worldloom.agents.blueprint import Blueprint, Lookahead, Sense
from worldloom.agents.layers import Box, Filters, Layer, Output, Recurrence, Stack, Streams, Tower, Vision, initialise
from worldloom.agents.normalisers import InputNormaliser
from worldloom.agents.planning.dynamics import Dynamics, dynamics_for
from worldloom.agents.planning.values import Appraisal
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.members import BRIGHTEST, image_order
from worldloom.universe.schema.brain import Architecture, Dueling, Recurrent, Residual, Structured


class Network(nn.Module):
    """A network with its input normaliser. It keeps no recurrent state: callers pass their own."""

    def __init__(self, blueprint: Blueprint) -> None:
        """Build a network whose weights are yet to be initialised or loaded."""
        super().__init__()
        self.blueprint = blueprint
        block, width = blueprint.architecture.block, blueprint.inputs
        self.normaliser = InputNormaliser(
            torch.zeros(width, dtype=torch.int64), may_be_tiny=blueprint.scales_tiny_inputs
        )
        self.encoders: nn.ModuleDict | None = None
        self.lstm: Recurrence | None = None
        if isinstance(block, Residual) and not any(sense.image for sense in blueprint.input_groups):
            raise WorldloomError("a residual network needs a board, a map or a picture among its inputs")
        if isinstance(block, Structured | Recurrent | Residual):
            encoders = {sense.name: _encoder(sense, block) for sense in blueprint.input_groups}
            self.encoders, width = nn.ModuleDict(encoders), sum(encoder.width for encoder in encoders.values())
        if isinstance(block, Recurrent):
            self.lstm = Recurrence(width, block.lstm)
            self.layers = Stack(self.lstm.width, block.q_head.hidden_sizes, block.q_head.activation, layer_norm=True)
        else:
            widths = block.shared_layers if isinstance(block, Dueling) else block.hidden_layers
            self.layers = Stack(width, widths, block.activation, block.layer_norm, block.dropout)
        self.head = _head(self.layers.width, blueprint)
        self.gaussian_head = Box(blueprint.actions, squashes=bool(blueprint.search)) if blueprint.continuous else None
        self._representing, latent = self._latent()
        self.latent_size = math.prod(latent)
        self.dynamics: Dynamics | None = dynamics_for(blueprint, latent)

    @classmethod
    def untrained(
        cls,
        universe: Universe,
        architecture: Architecture,
        generator: Generator,
        *,
        critic: bool,
        lookahead: Lookahead | None = None,
    ) -> Self:
        """Return a freshly initialised network for a universe, on the generator's device."""
        blueprint = Blueprint.of(universe, architecture, critic=critic, lookahead=lookahead)
        network = cls(blueprint)
        columns = {name: column for column, name in enumerate(universe.observation.names)}
        network.normaliser.columns.copy_(torch.tensor([columns[name] for name in blueprint.input_names]))
        if (usual := universe.observation.usual) is not None:
            network.normaliser.assume(*network.normaliser.select(torch.from_numpy(usual)))
        if network.gaussian_head and universe.action_bounds:
            network.gaussian_head.set_bounds(
                *(torch.tensor(bound, dtype=torch.float32) for bound in universe.action_bounds)
            )
        initialise(network.to(generator.device), generator)
        return network

    def forward(
        self, inputs: Tensor, memory: Tensor | None = None, dropout: Generator | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """Map normalised inputs [B, I] to outputs [B, A], or [B, A + 1] with a value, and the next recurrent state."""
        features = self._encode(inputs, dropout)
        if self.lstm:
            features, memory = self.lstm(features[None], memory, dropout=dropout)
            features = features[0]
        return self.head(self.layers(features, dropout)), memory

    def unroll(
        self, inputs: Tensor, memory: Tensor | None, ended: Tensor | None = None, dropout: Generator | None = None
    ) -> Tensor:
        """Map inputs [T, B, I] to outputs [T × B, ...], time first. The recurrent state is zeroed where `ended`."""
        features = self._encode(inputs.flatten(0, 1), dropout)
        if self.lstm:
            features = self.lstm(features.unflatten(0, inputs.shape[:2]), memory, ended, dropout)[0].flatten(0, 1)
        return self.head(self.layers(features, dropout))

    def represent(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        """MuZero's representation function: normalised inputs [B, I] to latent states [B, D]."""
        latents = self._encode(inputs, dropout)
        for layer in islice(self.layers, self._representing):
            latents = layer(latents, dropout)
        return latents

    def predict(self, latents: Tensor, dropout: Generator | None = None) -> tuple[Tensor, Tensor]:
        """MuZero's prediction function: latent states [B, D] to policy logits [B, A] and value logits [B, bins]."""
        for layer in islice(self.layers, self._representing, None):
            latents = layer(latents, dropout)
        return self.appraisal.logits(latents)

    @property
    def appraisal(self) -> Appraisal:
        assert isinstance(self.head, Appraisal), "only a network that searches has one"
        return self.head

    def prepare(self, observations: Tensor) -> Tensor:
        """Select and normalise the inputs [B, I] from observations [B, O]."""
        return self.normaliser(self.normaliser.select(observations))

    def pixel_limit(self) -> float:
        """Return the pixel value above which a row is taken to hold raw bytes (0 to 255), and not scaled inputs.

        It is 1, unless every byte seen so far was 0 or 1: then a pixel of 1 is such a byte, and not white.
        """
        members, normaliser = self.blueprint.observation_members, self.normaliser
        if not any(member.is_image for member in members):
            return 1.0
        is_pixel = torch.from_numpy(image_order(members)[1]).to(normaliser.mean.device)[normaliser.columns]
        mean, variance = normaliser.mean[is_pixel], normaliser.variance[is_pixel]
        # The square of an input equals the input over BRIGHTEST for those two bytes, and is greater for any other.
        return 0.5 if (variance + mean.square()).sum() < 1.01 * mean.sum() / BRIGHTEST else 1.0

    def blank_memory(self, count: int) -> Tensor | None:
        """Return the zero recurrent state with which `count` episodes begin; None without an LSTM."""
        if self.lstm is None:
            return None
        return self.normaliser.mean.new_zeros(count, 2 * len(self.lstm.cells), self.lstm.width)

    def frozen_copy(self) -> "Network":
        """Return an independent copy on the CPU, which takes no gradients."""
        copy = Network(self.blueprint).requires_grad_(False)
        copy.load_state_dict(self.state_dict())
        return copy

    def activation_count(self) -> int:
        """Estimate the number of activations in a forward pass of one sample."""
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

    def multiplication_count(self) -> int:
        """Estimate the multiplications in a forward pass of one sample. A filter counts at each position."""
        filters = (module for module in self.modules() if isinstance(module, Filters))
        reused = sum(each.convolution.weight.numel() * (math.prod(each.shape[1:]) - 1) for each in filters)
        return reused + sum(weights.numel() for weights in self.parameters())

    def _latent(self) -> tuple[int, tuple[int, ...]]:
        """Return how many of the MLP's layers belong to the representation function, and the latent state's shape.

        If the only encoder is a residual tower, its feature maps are the latent state.
        """
        first, *others = [*self.encoders.values()] if self.encoders else [None]
        if isinstance(first, Tower) and not others:
            return 0, first.shape
        count = max(1, len(self.layers) - 1)
        return count, (self.layers.widths[count - 1] if self.layers else self.layers.width,)

    def _encode(self, inputs: Tensor, dropout: Generator | None) -> Tensor:
        if self.encoders is None:
            return inputs
        parts = inputs.split([sense.size for sense in self.blueprint.input_groups], dim=1)
        return torch.cat([encode(part, dropout) for encode, part in zip(self.encoders.values(), parts, strict=True)], 1)


def _head(width: int, blueprint: Blueprint) -> Output | Streams | Appraisal:
    if blueprint.search:
        return Appraisal(width, blueprint.actions, blueprint.search.support)
    if isinstance(block := blueprint.architecture.block, Dueling):
        return Streams(width, blueprint.actions, block, blueprint.critic)
    return Output(width, blueprint.actions + blueprint.critic)


def _encoder(sense: Sense, block: Structured | Recurrent | Residual) -> Stack | Vision | Tower:
    if isinstance(block, Residual):
        return Tower(sense.image, block) if sense.image else Stack(sense.size, [block.channels], block.activation)
    if isinstance(block, Structured):
        return Stack(sense.size, block.group_layers, block.activation, block.layer_norm, block.dropout)
    if sense.image:
        return Vision(sense.image, block.vision_encoder)
    by_group = {"spatial": block.position_encoder, "bars": block.meter_encoder, "affordance": block.affordance_encoder}
    settings = by_group.get(sense.group, block.other_encoder)
    return Stack(sense.size, settings.hidden_sizes, settings.activation)
