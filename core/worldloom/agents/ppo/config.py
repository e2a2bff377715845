"""PPO's section of brain.yaml, and its hyperparameters with their tuned defaults."""

import math
from typing import Self

from worldloom.agents.config import LearnerSettings, feedforward, separate_actor_critic
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture, Loss, Optimizer

_LOCOMOTION_STEPS = 1000
"""Continuous control with episodes this long is taken for locomotion, in which a fall has its cause far back."""

_GPU_DEFAULTS = {
    "most_worlds": 16_384,
    "batch_size": 512,
    "network": feedforward(128, 128, activation="swish"),
    "value_weight": 2.0,
    "entropy_weight": 0.015,
}
"""A wider network and more updates cost a GPU little, and many worlds explore enough with less entropy."""
_LOCOMOTION_DEFAULTS = {
    "worlds": 16,
    "network": separate_actor_critic(64, 64, activation="tanh"),
    "optimizer": Optimizer(learning_rate=1e-3),
    "horizon": 128,
    "epochs": 8,
    "gamma": 0.99,
    "gae_lambda": 0.97,
    "entropy_weight": 0.005,
    "target_kl": 0.03,
    "initial_spread": 0.5,
}
_RAGDOLL_DEFAULTS = {
    "worlds": 128,
    "network": separate_actor_critic(128, 128, activation="swish"),
    "optimizer": Optimizer(learning_rate=1e-3),
    "horizon": 32,
    "epochs": 4,
    "gamma": 0.97,
    "gae_lambda": 0.9,
    "entropy_weight": 0.0,
    "target_kl": 0.03,
    "initial_spread": 0.17,
    "least_spread": 0.3,
    "mirror_weight": 4.0,
    "averaged_updates": 100,
    "evaluation_episodes": 100,
}


class PPOSettings(LearnerSettings):
    """PPO's hyperparameters, with their defaults. The keys under `ppo` in brain.yaml have the same names."""

    has_critic = True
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
        if universe.kind == "ragdoll":
            return self._updated(**_RAGDOLL_DEFAULTS)
        if universe.kind != "gym":
            return self._updated(**_GPU_DEFAULTS) if on_gpu else self
        settings = self._updated(worlds=32, batch_size=256, epochs=4, entropy_weight=0.0)
        if universe.action_bounds is not None and universe.lifespan >= _LOCOMOTION_STEPS:
            return settings._updated(**_LOCOMOTION_DEFAULTS)
        if universe.action_bounds is not None:
            return settings._updated(horizon=32, gamma=0.95)
        network = feedforward(64, 64, activation="tanh")
        return settings._updated(horizon=16, gamma=0.99, gae_lambda=0.8, network=network)

    def _with_own_section(self, universe: Universe) -> Self:
        # With few worlds each must go further, or a rollout would not fill a single batch.
        min_horizon = math.ceil(self.batch_size / self.worlds) * self.steps_per_sample
        return self._updated(horizon=max(self.horizon, min_horizon))._updated(**dict(universe.brain.ppo))

    def _observations_kept(self) -> int:
        return self.worlds * self.rollout_length

    def _halved(self) -> Self:
        return self._updated(worlds=max(1, self.worlds // 2), batch_size=max(16, self.batch_size // 2))


class ImitationPPOSettings(PPOSettings):
    network: Architecture = feedforward(128, 128)
    batch_size: int = 512
    optimizer: Optimizer = Optimizer(learning_rate=3e-3, adam_eps=1e-3)
    """A policy that imitates well has tiny gradients. With Adam's usual epsilon, its steps would not shrink."""
    reinforcing_rate: float = 0.3
    """The factor on the learning rate once reinforcement learning begins."""
