"""MuZero's dynamics networks, which map a latent state and an action to the next latent state and the reward."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.blueprint import Blueprint, Lookahead
from worldloom.agents.layers import Layer, Linear, LstmCell, Tower
from worldloom.agents.planning.values import Appraisal, Estimate
from worldloom.universe.schema.brain import Residual

HEAD_WIDTH = 64
_PROJECTION = 64
_CONTROL_PLANES = 4


class Unrolled(NamedTuple):
    """What the dynamics predict for K consecutive actions."""

    latents: Tensor  # [K, B, D]: after each action
    rewards: Tensor  # [K, B, bins]: of each reward, or of the value prefix
    afterstates: Tensor | None = None  # [K, B, D]


class FlatStep(nn.Module):
    """A residual update of a latent vector by an action (one-hot or continuous), or by a one-hot chance outcome."""

    def __init__(self, width: int, controls: int) -> None:
        super().__init__()
        self.mixing, self.change, self.norm = _layer(width + controls, width), Linear(width, width), nn.LayerNorm(width)

    def forward(self, latents: Tensor, controls: Tensor) -> Tensor:
        change, norm = self.change, self.norm
        changed = functional.linear(self.mixing(torch.cat([latents, controls], 1)), change.weight, change.bias)
        return torch.layer_norm(changed + latents, norm.normalized_shape, norm.weight, norm.bias).relu()


class ImageStep(nn.Module):
    """A residual update of a latent image. The action is embedded as a few extra planes by a learned layer."""

    def __init__(self, image: tuple[int, ...], controls: int, settings: Residual) -> None:
        super().__init__()
        channels, *sides = image
        self.planes = Linear(controls, _CONTROL_PLANES * math.prod(sides))
        self.tower = Tower((channels + _CONTROL_PLANES, *sides), settings)
        self._boost = math.sqrt(controls)

    def forward(self, latents: Tensor, controls: Tensor) -> Tensor:
        changed = self.tower(torch.cat([latents, self.planes(controls * self._boost)], 1)) + latents
        return torch.layer_norm(changed, changed.shape[1:]).relu()


class Projector(nn.Module):
    """The SimSiam projection and prediction heads (Chen and He, 2021) of the consistency loss."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Sequential(_layer(width, _PROJECTION), Linear(_PROJECTION, _PROJECTION))
        self.prediction = nn.Sequential(_layer(_PROJECTION, _PROJECTION), Linear(_PROJECTION, _PROJECTION))

    def project(self, latents: Tensor) -> Tensor:
        """Project latent states, and standardise them over the batch, so that a constant output cannot win."""
        centred = (projected := self.projection(latents)) - projected.mean(0)
        return centred * (centred.square().mean(0) + 1e-5).rsqrt()


class Dynamics(nn.Module):
    """MuZero's dynamics function (Schrittwieser et al., 2020). `reading` is the reward head's hidden layer."""

    def __init__(self, blueprint: Blueprint, lookahead: Lookahead, latent: tuple[int, ...]) -> None:
        super().__init__()
        self.step = _step(blueprint, latent, blueprint.actions)
        self.reading, self.reward = _layer(math.prod(latent), HEAD_WIDTH), Estimate(HEAD_WIDTH, lookahead.support)
        self.projector = Projector(math.prod(latent))

    def unroll(self, latent: Tensor, controls: Tensor, codes: Tensor | None = None) -> Unrolled:
        """Unroll from latent states [B, D] through actions [K, B, A] and one-hot chance outcomes [K, B, C]."""
        latents = []
        for control in controls:
            latents.append(latent := self.step(_with_half_gradient(latent), control))
        return Unrolled(stacked := torch.stack(latents), self.rewards(stacked))

    def rewards(self, latents: Tensor) -> Tensor:
        """Return the reward logits [K, B, bins], from the latent states [K, B, D] that the steps led to."""
        return self.reward.logits(self.reading(latents))


class PrefixDynamics(Dynamics):
    """EfficientZero's dynamics (Ye et al., 2021). An LSTM predicts the value prefix, the sum of the rewards so far,
    which tolerates a reward that is predicted a step too early or too late."""

    def __init__(self, blueprint: Blueprint, lookahead: Lookahead, latent: tuple[int, ...]) -> None:
        super().__init__(blueprint, lookahead, latent)
        self.lstm = LstmCell(HEAD_WIDTH, HEAD_WIDTH)

    def rewards(self, latents: Tensor) -> Tensor:
        memory, outputs = None, []
        for read in self.reading(latents):
            memory = self.lstm(read, memory)
            outputs.append(memory[0])
        return self.sums(torch.stack(outputs))

    def sums(self, outputs: Tensor) -> Tensor:
        """Return the value prefix's logits. The LSTM's outputs start too small to learn from, so are normalised."""
        return self.reward.logits(torch.layer_norm(outputs, [HEAD_WIDTH]))


class ChanceDynamics(Dynamics):
    """Stochastic MuZero's dynamics (Antonoglou et al., 2022).

    `step` maps a state and an action to an afterstate, and `fall` maps that and a chance code to the next state.
    `foreseeing` and `odds` are the afterstate prediction function, and `coder` is the encoder of chance codes.
    """

    def __init__(self, blueprint: Blueprint, lookahead: Lookahead, latent: tuple[int, ...]) -> None:
        super().__init__(blueprint, lookahead, latent)
        codes = lookahead.chance_codes
        self.fall = _step(blueprint, latent, codes)
        self.foreseeing, self.odds = (
            _layer(math.prod(latent), HEAD_WIDTH),
            Appraisal(HEAD_WIDTH, codes, lookahead.support),
        )
        coder = [_layer(2 * blueprint.inputs, HEAD_WIDTH), Linear(HEAD_WIDTH, codes)]
        self.coder = nn.Sequential(*coder) if lookahead.learns_chance_codes else None

    def unroll(self, latent: Tensor, controls: Tensor, codes: Tensor | None = None) -> Unrolled:
        assert codes is not None
        latents, afterstates = [], []
        for control, code in zip(controls, codes, strict=True):
            afterstates.append(self.step(_with_half_gradient(latent), control))
            latents.append(latent := self.fall(afterstates[-1], code))
        return Unrolled(stacked := torch.stack(latents), self.rewards(stacked), torch.stack(afterstates))

    def foresee(self, afterstates: Tensor) -> tuple[Tensor, Tensor]:
        """Return the logits of the chance outcomes, and those of the afterstate's value."""
        return self.odds.logits(self.foreseeing(afterstates))

    def encode(self, inputs: Tensor, next_inputs: Tensor) -> tuple[Tensor, Tensor]:
        """Encode the chance outcome between two observations, as straight-through one-hot codes and probabilities."""
        assert self.coder is not None
        chances = self.coder(torch.cat([inputs, next_inputs], -1)).softmax(-1)
        codes = one_hot(chances.argmax(-1), chances.shape[-1])
        return codes + (chances - chances.detach()), chances


def dynamics_for(blueprint: Blueprint, latent: tuple[int, ...]) -> Dynamics | None:
    lookahead, kinds = blueprint.search, {"latent": Dynamics, "prefix": PrefixDynamics, "chance": ChanceDynamics}
    return kinds[lookahead.model](blueprint, lookahead, latent) if lookahead and lookahead.model in kinds else None


def one_hot(numbers: Tensor, count: int) -> Tensor:
    """Encode indices [...] as floats [..., num_classes]. torch's own returns integers, and may sync to check them."""
    return numbers.new_zeros(*numbers.shape, count, dtype=torch.float32).scatter_(-1, numbers[..., None], 1)


def _step(blueprint: Blueprint, latent: tuple[int, ...], controls: int) -> FlatStep | ImageStep:
    if len(latent) == 1:
        return FlatStep(latent[0], controls)
    settings = blueprint.architecture.block
    assert isinstance(settings, Residual)
    return ImageStep(latent, controls, settings)


def _layer(inputs: int, outputs: int) -> Layer:
    return Layer(inputs, outputs, "relu", layer_norm=True, dropout=0)


def _with_half_gradient(latent: Tensor) -> Tensor:
    """Scale the gradient by a half, so that it does not grow with the length of the unroll."""
    return torch.lerp(latent, latent.detach(), 0.5)
