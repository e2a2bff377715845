"""MuZero's dynamics networks, which map a latent state and an action to the next latent state and the reward."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.networks.action_selection import one_hot
from worldloom.agents.networks.layers import DenseLayer, Linear, LstmCell, ResidualTower
from worldloom.agents.networks.prediction import PredictionHead, ScalarHead
from worldloom.agents.networks.spec import NetworkSpec, SearchSpec
from worldloom.universe.schema.brain import Residual

HEAD_WIDTH = 64
_PROJECTION_WIDTH = 64
_ACTION_PLANES = 4


class UnrollOutput(NamedTuple):
    """What the dynamics predict for K consecutive actions."""

    latents: Tensor  # [K, B, D]: after each action
    reward_logits: Tensor  # [K, B, bins]: of each reward, or of the value prefix
    afterstates: Tensor | None = None  # [K, B, D]


class VectorTransition(nn.Module):
    """A residual update of a latent vector by an action (one-hot or continuous), or by a one-hot chance outcome."""

    def __init__(self, width: int, action_dim: int) -> None:
        super().__init__()
        self.hidden = _dense_layer(width + action_dim, width)
        self.output = Linear(width, width)
        self.norm = nn.LayerNorm(width)

    def forward(self, latents: Tensor, actions: Tensor) -> Tensor:
        output, norm = self.output, self.norm
        changed = functional.linear(self.hidden(torch.cat([latents, actions], 1)), output.weight, output.bias)
        return torch.layer_norm(changed + latents, norm.normalized_shape, norm.weight, norm.bias).relu()


class ImageTransition(nn.Module):
    """A residual update of a latent image. The action is embedded as a few extra planes by a learned layer."""

    def __init__(self, image_shape: tuple[int, ...], action_dim: int, settings: Residual) -> None:
        super().__init__()
        channels, *sides = image_shape
        self.planes = Linear(action_dim, _ACTION_PLANES * math.prod(sides))
        self.tower = ResidualTower((channels + _ACTION_PLANES, *sides), settings)
        self._action_scale = math.sqrt(action_dim)

    def forward(self, latents: Tensor, actions: Tensor) -> Tensor:
        changed = self.tower(torch.cat([latents, self.planes(actions * self._action_scale)], 1)) + latents
        return torch.layer_norm(changed, changed.shape[1:]).relu()


class Projector(nn.Module):
    """The SimSiam projection and prediction heads (Chen and He, 2021) of the consistency loss."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Sequential(
            _dense_layer(width, _PROJECTION_WIDTH), Linear(_PROJECTION_WIDTH, _PROJECTION_WIDTH)
        )
        self.prediction = nn.Sequential(
            _dense_layer(_PROJECTION_WIDTH, _PROJECTION_WIDTH), Linear(_PROJECTION_WIDTH, _PROJECTION_WIDTH)
        )

    def project(self, latents: Tensor) -> Tensor:
        """Project latent states, and standardise them over the batch, so that a constant output cannot win."""
        centred = (projected := self.projection(latents)) - projected.mean(0)
        return centred * (centred.square().mean(0) + 1e-5).rsqrt()


class Dynamics(nn.Module):
    """MuZero's dynamics function (Schrittwieser et al., 2020)."""

    def __init__(self, spec: NetworkSpec, search_spec: SearchSpec, latent_shape: tuple[int, ...]) -> None:
        super().__init__()
        self.step = _build_transition(spec, latent_shape, spec.num_actions)
        self.reward_layer = _dense_layer(math.prod(latent_shape), HEAD_WIDTH)
        self.reward = ScalarHead(HEAD_WIDTH, search_spec.support)
        self.projector = Projector(math.prod(latent_shape))

    def unroll(self, latent: Tensor, actions: Tensor, codes: Tensor | None = None) -> UnrollOutput:
        """Unroll from latent states [B, D] through actions [K, B, A] and one-hot chance outcomes [K, B, C]."""
        latents = []
        for action in actions:
            latents.append(latent := self.step(_halve_gradient(latent), action))
        return UnrollOutput(stacked := torch.stack(latents), self.reward_logits(stacked))

    def reward_logits(self, latents: Tensor) -> Tensor:
        """Return the reward logits [K, B, bins], from the latent states [K, B, D] that the steps led to."""
        return self.reward.logits(self.reward_layer(latents))


class ValuePrefixDynamics(Dynamics):
    """EfficientZero's dynamics (Ye et al., 2021). An LSTM predicts the value prefix, the sum of the rewards so far,
    which tolerates a reward that is predicted a step too early or too late."""

    def __init__(self, spec: NetworkSpec, search_spec: SearchSpec, latent_shape: tuple[int, ...]) -> None:
        super().__init__(spec, search_spec, latent_shape)
        self.lstm = LstmCell(HEAD_WIDTH, HEAD_WIDTH)

    def reward_logits(self, latents: Tensor) -> Tensor:
        lstm_state, outputs = None, []
        for features in self.reward_layer(latents):
            lstm_state = self.lstm(features, lstm_state)
            outputs.append(lstm_state[0])
        return self.value_prefix_logits(torch.stack(outputs))

    def value_prefix_logits(self, outputs: Tensor) -> Tensor:
        """Return the value prefix's logits. The LSTM's outputs start too small to learn from, so are normalised."""
        return self.reward.logits(torch.layer_norm(outputs, [HEAD_WIDTH]))


class StochasticDynamics(Dynamics):
    """Stochastic MuZero's dynamics (Antonoglou et al., 2022).

    `step` maps a state and an action to an afterstate, and `chance_step` maps that and a chance code to the next state.
    """

    def __init__(self, spec: NetworkSpec, search_spec: SearchSpec, latent_shape: tuple[int, ...]) -> None:
        super().__init__(spec, search_spec, latent_shape)
        num_codes = search_spec.chance_codes
        self.chance_step = _build_transition(spec, latent_shape, num_codes)
        self.afterstate_layer = _dense_layer(math.prod(latent_shape), HEAD_WIDTH)
        self.afterstate_head = PredictionHead(HEAD_WIDTH, num_codes, search_spec.support)
        layers = [_dense_layer(2 * spec.num_inputs, HEAD_WIDTH), Linear(HEAD_WIDTH, num_codes)]
        self.chance_encoder = nn.Sequential(*layers) if search_spec.learns_chance_codes else None

    def unroll(self, latent: Tensor, actions: Tensor, codes: Tensor | None = None) -> UnrollOutput:
        assert codes is not None
        latents, afterstates = [], []
        for action, code in zip(actions, codes, strict=True):
            afterstates.append(self.step(_halve_gradient(latent), action))
            latents.append(latent := self.chance_step(afterstates[-1], code))
        return UnrollOutput(stacked := torch.stack(latents), self.reward_logits(stacked), torch.stack(afterstates))

    def predict_afterstate(self, afterstates: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the chance outcomes, and those of the afterstate's value."""
        return self.afterstate_head.logits(self.afterstate_layer(afterstates))

    def encode_chance(self, inputs: Tensor, next_inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Encode the chance outcome between two observations, as straight-through one-hot codes and probabilities."""
        assert self.chance_encoder is not None
        probabilities = self.chance_encoder(torch.cat([inputs, next_inputs], -1)).softmax(-1)
        codes = one_hot(probabilities.argmax(-1), probabilities.shape[-1])
        return codes + (probabilities - probabilities.detach()), probabilities


def build_dynamics(spec: NetworkSpec, latent_shape: tuple[int, ...]) -> Dynamics | None:
    search_spec, classes = (
        spec.search,
        {"latent": Dynamics, "prefix": ValuePrefixDynamics, "chance": StochasticDynamics},
    )
    return (
        classes[search_spec.model](spec, search_spec, latent_shape)
        if search_spec and search_spec.model in classes
        else None
    )


def _build_transition(
    spec: NetworkSpec, latent_shape: tuple[int, ...], action_dim: int
) -> VectorTransition | ImageTransition:
    if len(latent_shape) == 1:
        return VectorTransition(latent_shape[0], action_dim)
    settings = spec.architecture.block
    assert isinstance(settings, Residual)
    return ImageTransition(latent_shape, action_dim, settings)


def _dense_layer(inputs: int, outputs: int) -> DenseLayer:
    return DenseLayer(inputs, outputs, "relu", layer_norm=True, dropout=0)


def _halve_gradient(latent: Tensor) -> Tensor:
    """Scale the gradient by a half, so that it does not grow with the length of the unroll."""
    return torch.lerp(latent, latent.detach(), 0.5)
