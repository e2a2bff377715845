"""The network that all learners share, which maps observations to logits, Q-values or action means.

Every architecture has the same four parts, of which the first two are optional: encoders, an LSTM, an MLP and a head. A
plug-in's encoder takes the place of the built-in ones. A network that searches without the true simulator also has
learned dynamics.
"""

import math
from functools import partial
from itertools import islice
from typing import Self

import torch
from torch import Generator, Tensor, nn

from worldloom.agents.networks.action_heads import ActionHead, GaussianHead, build_action_head
from worldloom.agents.networks.dynamics import Dynamics, build_dynamics
from worldloom.agents.networks.encoder_check import require_trainable
from worldloom.agents.networks.layers import (
    MLP,
    ConvEncoder,
    ConvLayer,
    DenseLayer,
    DuelingHead,
    OutputLayer,
    ResidualTower,
    StackedLstm,
    initialise,
)
from worldloom.agents.networks.normalisers import InputNormaliser
from worldloom.agents.networks.plugin_encoder import PluginEncoder, draw_seed
from worldloom.agents.networks.prediction import PredictionHead
from worldloom.agents.networks.spec import InputGroup, NetworkSpec, SearchSpec
from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.flatten_observation import MAX_PIXEL, image_input_order
from worldloom.universe.schema.brain import Architecture, Dueling, Recurrent, Residual, Structured


class Network(nn.Module):
    """A network with its input normaliser. It keeps no recurrent state: callers pass their own."""

    action_head: ActionHead

    def __init__(self, spec: NetworkSpec, encoder_seed: int = 0) -> None:
        """Build a network whose weights are yet to be initialised or loaded. A plug-in encoder initialises itself."""
        super().__init__()
        self.spec = spec
        block, width = spec.architecture.block, spec.num_inputs
        plugin = _build_plugin_encoder(spec, encoder_seed) if spec.architecture.encoder else None
        self.normaliser = InputNormaliser(
            torch.zeros(width, dtype=torch.int64),
            may_be_tiny=spec.scales_tiny_inputs,
            is_raw=plugin is not None and plugin.reads_raw_inputs,
        )
        self.encoder = plugin
        self.encoders: nn.ModuleDict | None = None
        self.lstm: StackedLstm | None = None
        if plugin:
            width = plugin.width
        elif isinstance(block, Residual) and not any(group.image for group in spec.input_groups):
            raise WorldloomError("a residual network needs a board, a map or a picture among its inputs")
        elif isinstance(block, Structured | Recurrent | Residual):
            encoders = {group.name: _build_encoder(group, block) for group in spec.input_groups}
            self.encoders, width = nn.ModuleDict(encoders), sum(encoder.width for encoder in encoders.values())
        if isinstance(block, Recurrent):
            self.lstm = StackedLstm(width, block.lstm)
            self.layers = MLP(self.lstm.width, block.q_head.hidden_sizes, block.q_head.activation, layer_norm=True)
        else:
            widths = block.shared_layers if isinstance(block, Dueling) else block.hidden_layers
            self.layers = MLP(width, widths, block.activation, block.layer_norm, block.dropout)
        self.head = _build_head(self.layers.width, spec)
        # Only a Gaussian head has weights. It is registered once, under the name that they are stored by.
        vars(self)["action_head"] = action_head = build_action_head(spec.action_spec())
        self.gaussian_head = action_head if isinstance(action_head, GaussianHead) else None
        if self.gaussian_head:
            self.gaussian_head.squashes = bool(spec.search)
        self._representation_depth, latent_shape = self._latent_layout()
        self.latent_size = math.prod(latent_shape)
        self.dynamics: Dynamics | None = build_dynamics(spec, latent_shape)

    @classmethod
    def untrained(
        cls,
        universe: Universe,
        architecture: Architecture,
        generator: Generator,
        *,
        critic: bool,
        search_spec: SearchSpec | None = None,
    ) -> Self:
        """Return a freshly initialised network for a universe, on the generator's device."""
        spec = NetworkSpec.from_universe(universe, architecture, critic=critic, search_spec=search_spec)
        if architecture.encoder:
            require_trainable(partial(_build_plugin_encoder, spec))
        network = cls(spec, draw_seed(generator) if architecture.encoder else 0)
        columns = {name: column for column, name in enumerate(universe.observation.names)}
        network.normaliser.columns.copy_(torch.tensor([columns[name] for name in spec.input_names]))
        if (known_statistics := universe.observation.usual) is not None:
            network.normaliser.freeze_statistics(*network.normaliser.select(torch.from_numpy(known_statistics)))
        if network.gaussian_head:
            network.gaussian_head.set_bounds(universe.action_spec.axes)
        initialise(network.to(generator.device), generator)
        return network

    def forward(
        self, inputs: Tensor, recurrent_state: Tensor | None = None, dropout: Generator | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """Map normalised inputs [B, I] to outputs [B, A], or [B, A + 1] with a value, and the next recurrent state."""
        features = self._encode(inputs, dropout)
        if self.lstm:
            features, recurrent_state = self.lstm(features[None], recurrent_state, dropout=dropout)
            features = features[0]
        return self.head(self.layers(features, dropout)), recurrent_state

    def unroll(
        self,
        inputs: Tensor,
        recurrent_state: Tensor | None,
        ended: Tensor | None = None,
        dropout: Generator | None = None,
    ) -> Tensor:
        """Map inputs [T, B, I] to outputs [T × B, ...], time first. The recurrent state is zeroed where `ended`."""
        return self.head(self.unroll_features(inputs, recurrent_state, ended, dropout))

    def unroll_features(
        self,
        inputs: Tensor,
        recurrent_state: Tensor | None,
        ended: Tensor | None = None,
        dropout: Generator | None = None,
    ) -> Tensor:
        """Like `unroll`, but return what the head reads: the features [T × B, `feature_size`]."""
        features = self._encode(inputs.flatten(0, 1), dropout)
        if self.lstm:
            features = self.lstm(features.unflatten(0, inputs.shape[:2]), recurrent_state, ended, dropout)[0].flatten(
                0, 1
            )
        return self.layers(features, dropout)

    @property
    def feature_size(self) -> int:
        """The width of the features that a loss term gets: the last shared layer's, or a search's latent state's."""
        return self.latent_size if self.spec.search else self.layers.width

    def represent(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        """MuZero's representation function: normalised inputs [B, I] to latent states [B, D]."""
        latents = self._encode(inputs, dropout)
        for layer in islice(self.layers, self._representation_depth):
            latents = layer(latents, dropout)
        return latents

    def predict(self, latents: Tensor, dropout: Generator | None = None) -> tuple[Tensor, Tensor]:
        """MuZero's prediction function: latent states [B, D] to policy logits [B, A] and value logits [B, bins]."""
        for layer in islice(self.layers, self._representation_depth, None):
            latents = layer(latents, dropout)
        return self.prediction_head.logits(latents)

    @property
    def prediction_head(self) -> PredictionHead:
        assert isinstance(self.head, PredictionHead), "only a network that searches has one"
        return self.head

    @property
    def capturable(self) -> bool:
        """Whether its passes may be captured as CUDA graphs. A plug-in encoder must say so."""
        return self.encoder is None or self.encoder.capturable

    def finite_tensors(self) -> dict[str, Tensor]:
        """Return the tensors that are finite unless training diverges: all but an encoder's attention mask, say."""
        exempt = {f"encoder.{name}" for name in self.encoder.infinite_buffers} if self.encoder else set()
        return {name: tensor for name, tensor in self.state_dict().items() if name not in exempt}

    def preprocess(self, observations: Tensor) -> Tensor:
        """Select and normalise the inputs [B, I] from observations [B, O]."""
        return self.normaliser(self.normaliser.select(observations))

    def pixel_limit(self) -> float:
        """Return the pixel value above which a row is taken to hold raw bytes (0 to 255), and not scaled inputs.

        It is 1, unless every byte seen so far was 0 or 1: then a pixel of 1 is such a byte, and not white.
        """
        members, normaliser = self.spec.observation_members, self.normaliser
        if not any(member.is_image for member in members):
            return 1.0
        is_pixel = torch.from_numpy(image_input_order(members)[1]).to(normaliser.mean.device)[normaliser.columns]
        mean, variance = normaliser.mean[is_pixel], normaliser.variance[is_pixel]
        # The square of an input equals the input over BRIGHTEST for those two bytes, and is greater for any other.
        return 0.5 if (variance + mean.square()).sum() < 1.01 * mean.sum() / MAX_PIXEL else 1.0

    def initial_recurrent_state(self, count: int) -> Tensor | None:
        """Return the zero recurrent state with which `count` episodes begin; None without an LSTM."""
        if self.lstm is None:
            return None
        return self.normaliser.mean.new_zeros(count, 2 * len(self.lstm.cells), self.lstm.width)

    def frozen_copy(self) -> "Network":
        """Return an independent copy on the CPU, which takes no gradients."""
        copy = Network(self.spec).requires_grad_(False)
        copy.load_state_dict(self.state_dict())
        return copy

    def activation_count(self) -> int:
        """Estimate the number of activations in a forward pass of one sample."""
        count = self.spec.num_actions
        for module in self.modules():
            match module:
                case DenseLayer():
                    count += module.linear.out_features
                case ConvLayer():
                    count += math.prod(module.shape)
                case PluginEncoder():
                    count += module.width + sum(layer.output.numel() for layer in module.layers.values())
                case nn.LSTMCell():
                    count += 6 * module.hidden_size
        return count

    def multiplication_count(self) -> int:
        """Estimate the multiplications in a forward pass of one sample. A filter counts at each position."""
        convs = (module for module in self.modules() if isinstance(module, ConvLayer))
        reused = sum(conv.convolution.weight.numel() * (math.prod(conv.shape[1:]) - 1) for conv in convs)
        for layer in self.encoder.layers.values() if self.encoder else ():
            reused += layer.parameter_count * (layer.output[0].numel() - 1)
        return reused + sum(weights.numel() for weights in self.parameters())

    def _latent_layout(self) -> tuple[int, tuple[int, ...]]:
        """Return how many of the MLP's layers belong to the representation function, and the latent state's shape.

        If the only encoder is a residual tower, its feature maps are the latent state.
        """
        first, *others = [*self.encoders.values()] if self.encoders else [None]
        if isinstance(first, ResidualTower) and not others:
            return 0, first.shape
        depth = max(1, len(self.layers) - 1)
        return depth, (self.layers.widths[depth - 1] if self.layers else self.layers.width,)

    def _encode(self, inputs: Tensor, dropout: Generator | None) -> Tensor:
        if self.encoders is None:
            return inputs if self.encoder is None else self.encoder(inputs, dropout)
        parts = inputs.split([group.size for group in self.spec.input_groups], dim=1)
        return torch.cat([encode(part, dropout) for encode, part in zip(self.encoders.values(), parts, strict=True)], 1)


def _build_head(width: int, spec: NetworkSpec) -> OutputLayer | DuelingHead | PredictionHead:
    if spec.search:
        return PredictionHead(width, spec.num_actions, spec.search.support)
    if isinstance(block := spec.architecture.block, Dueling):
        return DuelingHead(width, spec.num_actions, block, spec.critic)
    return OutputLayer(width, spec.num_actions + spec.critic)


def _build_plugin_encoder(spec: NetworkSpec, seed: int) -> PluginEncoder:
    if not (spec.architecture.encoder and spec.encoder_layout):
        raise ValueError("the spec lacks its encoder's layout")
    return PluginEncoder(spec.architecture.encoder, spec.encoder_layout.with_names(spec.input_names), seed)


def _build_encoder(group: InputGroup, block: Structured | Recurrent | Residual) -> MLP | ConvEncoder | ResidualTower:
    if isinstance(block, Residual):
        return ResidualTower(group.image, block) if group.image else MLP(group.size, [block.channels], block.activation)
    if isinstance(block, Structured):
        return MLP(group.size, block.group_layers, block.activation, block.layer_norm, block.dropout)
    if group.image:
        return ConvEncoder(group.image, block.vision_encoder)
    by_group = {"spatial": block.position_encoder, "bars": block.meter_encoder, "affordance": block.affordance_encoder}
    settings = by_group.get(group.group, block.other_encoder)
    return MLP(group.size, settings.hidden_sizes, settings.activation)
