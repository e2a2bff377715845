"""Advantage actor-critic. It is PPO with one update from each short round, at which the clipping never acts."""

from typing import Self

from worldloom.extend import PPO, PPOSettings, Universe


class A2CSettings(PPOSettings):
    def tuned_for(self, universe: Universe, *, on_gpu: bool) -> Self:
        return self.model_copy(update={"worlds": 64, "horizon": 8, "batch_size": 64 * 8, "epochs": 1, "gamma": 0.95})


class A2C(PPO):
    settings_type = A2CSettings
