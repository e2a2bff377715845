"""PPO's section of brain.yaml, and its hyperparameters with their tuned defaults."""

import math
from typing import Annotated, Self

from pydantic import Field

from worldloom.agents.config import LearnerSettings, feedforward
from worldloom.universe import Universe
from worldloom.universe.schema.base import Count, Fraction, NonNegative, Positive
from worldloom.universe.schema.brain import Architecture, Loss, Optimizer
from worldloom.universe.schema.learners import LearnerSection
from worldloom.universe.schema.markers import TypicalRange, UsedIf

_GPU_DEFAULTS = {
    "max_worlds": 16_384,
    "batch_size": 512,
    "network": feedforward(128, 128, activation="swish"),
    "value_weight": 2.0,
    "entropy_weight": 0.015,
}
"""A wider network and more updates cost a GPU little, and many worlds explore enough with less entropy."""
_KIND_MAY_BE_CONTINUOUS = UsedIf(lambda _, pack: pack.kind.may_have("continuous_actions"))
_KIND_MAY_BE_SYMMETRIC = UsedIf(lambda _, pack: pack.kind.may_have("symmetries"))
_IS_CONTINUOUS = UsedIf(lambda _, pack: bool(pack.universe.action_spec.axes), needs_universe=True)


class Ppo(LearnerSection):
    """Settings of PPO."""

    gamma: Fraction | None = None
    """The discount per step."""
    gae_lambda: Fraction | None = None
    """The λ of generalised advantage estimation, from one-step TD errors (0) to whole returns (1)."""
    horizon: Count | None = None
    """The rollout length: steps that each world takes between two updates."""
    epochs: Count | None = None
    """Passes over the rollout in each update."""
    clip_range: Positive | None = None
    """How far the ratio of an action's new and old probability may move from 1 before the objective clips it."""
    entropy_weight: NonNegative | None = None
    """The coefficient of the entropy bonus, which keeps several actions likely."""
    value_weight: NonNegative | None = None
    """The coefficient of the value loss."""
    target_kl: NonNegative | None = None
    """The learning rate falls below its setting while a rollout's KL divergence exceeds this, and recovers otherwise.
    With 0 it stays as it is set."""
    initial_spread: Annotated[
        Annotated[Positive, TypicalRange(0.05, 1)] | None, _KIND_MAY_BE_CONTINUOUS, _IS_CONTINUOUS
    ] = None
    """The initial standard deviation of continuous actions, as a share of half their range. Training narrows it.
    A stage or an edit that changes this setting begins again from the new value."""
    least_spread: Annotated[Annotated[float, Field(ge=0.05, le=1)] | None, _KIND_MAY_BE_CONTINUOUS, _IS_CONTINUOUS] = (
        None
    )
    """Each world explores continuous actions with between this share of the standard deviation and all of it. The less
    noisy worlds keep the policy from relying on its own noise, which it lacks once it is trained."""
    mirror_weight: Annotated[NonNegative | None, _KIND_MAY_BE_CONTINUOUS, _KIND_MAY_BE_SYMMETRIC] = None
    """The coefficient of the symmetry loss between a ragdoll's actions and those of its mirror image."""
    evaluation_episodes: Annotated[int, Field(ge=0, le=1024)] | None = None
    """How many episodes are played now and then without noise. If any, they judge the stages and the checkpoints."""


class PPOSettings(LearnerSettings):
    """PPO's hyperparameters, with their defaults. The keys under `ppo` in brain.yaml have the same names."""

    learner = "worldloom.agents.ppo.learner:PPO"
    action_forms = ("discrete", "multi-discrete", "continuous")
    sections = {"ppo": Ppo}
    derived_fields = ("horizon",)
    size_keys = ("ppo.horizon",)
    fixed_fields = (*LearnerSettings.fixed_fields, "horizon", "has_evaluator", "least_spread")

    worlds: int = 256
    batch_size: int = 1024
    network: Architecture = feedforward(64, 64)
    optimizer: Optimizer = Optimizer(learning_rate=3e-3)
    loss: Loss = Loss(type="mse")
    max_grad_norm: float = 0.5
    gamma: float = 0.997
    gae_lambda: float = 0.95
    horizon: int = 64
    epochs: int = 1
    clip_range: float = 0.2
    entropy_weight: float = 0.025
    value_weight: float = 0.5
    target_kl: float = 0.0
    initial_spread: float = 1.0
    least_spread: float = 1.0
    mirror_weight: float = 0.0

    @property
    def rollout_length(self) -> int:
        """The steps per world in one rollout: the horizon, rounded up to whole sequences."""
        return math.ceil(self.horizon / self.steps_per_sample) * self.steps_per_sample

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        return self.updated(**(_GPU_DEFAULTS if on_gpu else {}) | self.kind_defaults(universe, "ppo"))

    def with_pack_values(self, universe: Universe) -> Self:
        # With few worlds each must go further, or a rollout would not fill a single batch.
        min_horizon = math.ceil(self.batch_size / self.worlds) * self.steps_per_sample
        return self.updated(horizon=max(self.horizon, min_horizon)).updated(**self.section_values(universe.brain))

    def observations_kept(self) -> int:
        return self.worlds * self.rollout_length

    def halved(self) -> Self:
        return self.updated(worlds=max(1, self.worlds // 2), batch_size=max(16, self.batch_size // 2))


class ImitationPPOSettings(PPOSettings):
    """PPO's hyperparameters in a run that imitates."""

    network: Architecture = feedforward(128, 128)
    batch_size: int = 512
    optimizer: Optimizer = Optimizer(learning_rate=3e-3, adam_eps=1e-3)
    """A policy that imitates well has tiny gradients. With Adam's usual epsilon, its steps would not shrink."""
    reinforcing_rate: float = 0.3
    """The factor on the learning rate once reinforcement learning begins."""
