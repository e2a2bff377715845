"""Advantage actor-critic. It is PPO with one update from each short round, at which the clipping never acts."""

from dataclasses import replace
from typing import Self

from pydantic import PositiveFloat

from worldloom.extend import PPO, LearnerSection, PPOSettings, Transition, Universe


class A2CSection(LearnerSection):
    """Settings of A2C."""

    reward_clip: PositiveFloat | None = None
    """Rewards are clipped to between minus this and this before A2C learns from them."""


class A2CSettings(PPOSettings):
    sections = {"a2c": A2CSection}

    reward_clip: float = 10.0

    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        return self.updated(worlds=64, horizon=8, batch_size=64 * 8, epochs=1, gamma=0.95)


class A2C(PPO):
    settings_type = A2CSettings
    settings: A2CSettings

    def observe(self, transition: Transition) -> None:
        limit = self.settings.reward_clip
        super().observe(replace(transition, rewards=transition.rewards.clamp(-limit, limit)))
