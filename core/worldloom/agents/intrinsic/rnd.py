"""Random network distillation (RND; Burda et al., 2019)."""

import torch
from torch import Tensor

from worldloom.agents.config import LearnerSettings
from worldloom.agents.intrinsic.base import (
    BatchAccumulator,
    ErrorNormaliser,
    InputScaler,
    IntrinsicReward,
    ReluMLP,
    squared_error,
)
from worldloom.agents.optimiser import Optimiser
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer

_HIDDEN = (256, 128)


class RND(IntrinsicReward):
    """Rewards a predictor's error in matching a fixed random network, which is largest in rarely visited states."""

    saved = {
        "_target_network": "target_network",
        "_predictor": "predictor",
        "_optimiser": "optimizer",
        "_error_normaliser": "error_stats",
        "_accumulator": "batch",
    }

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        config = universe.intrinsic.rnd_config
        self._scaler = InputScaler(universe.observation, device)
        self.size = feature_dim = config.feature_dim or universe.training.exploration.embed_dim
        widths = self._scaler.size, *_HIDDEN, feature_dim
        self._target_network = ReluMLP(widths, generator).requires_grad_(False).to(device)
        self._predictor = ReluMLP(widths, generator).to(device)
        optimizer = Optimizer(learning_rate=config.learning_rate)
        self._optimiser = Optimiser(self._predictor, optimizer, settings.max_grad_norm)
        self._error_normaliser = ErrorNormaliser(device)
        self._accumulator = BatchAccumulator(self._scaler.size, settings.worlds, settings.batch_size, device)

    @property
    def updates_next_call(self) -> bool:
        return self._accumulator.is_last_step

    def __call__(self, actions: Tensor, next_observations: Tensor) -> Tensor:
        inputs = self._scaler(next_observations)
        with torch.no_grad():
            rewards = self._error_normaliser(self._prediction_errors(inputs))
        if (batch := self._accumulator.add(inputs)) is not None:
            self._optimiser.minimise(self._prediction_errors(batch).mean())
        return rewards

    @torch.no_grad()
    def evaluate(self, observations: Tensor, actions: Tensor, next_observations: Tensor) -> Tensor:
        return self._error_normaliser.normalise(self._prediction_errors(self._scaler(observations)))

    def _prediction_errors(self, inputs: Tensor) -> Tensor:
        return squared_error(self._predictor(inputs), self._target_network(inputs))
