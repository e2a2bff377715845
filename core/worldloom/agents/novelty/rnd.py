"""Random network distillation (RND; Burda et al., 2019)."""

import torch
from torch import Tensor

from worldloom.agents.novelty.measure import Inputs, Measure, Spread, Stack, Waiting, squared_error
from worldloom.agents.optimiser import Optimiser
from worldloom.agents.settings import LearnerSettings
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Optimizer

_HIDDEN = (256, 128)


class Distillation(Measure):
    """Rewards a predictor's error in matching a fixed random network, which is largest in rarely visited states."""

    saved = {
        "_target": "target_network",
        "_predictor": "predictor",
        "_optimiser": "optimizer",
        "_spread": "error_stats",
        "_waiting": "batch",
    }

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        config = universe.intrinsic.rnd_config
        self._inputs = Inputs(universe.observation, device)
        self.size = features = config.feature_dim or universe.training.exploration.embed_dim
        widths = self._inputs.size, *_HIDDEN, features
        self._target = Stack(widths, generator).requires_grad_(False).to(device)
        self._predictor = Stack(widths, generator).to(device)
        optimizer = Optimizer(learning_rate=config.learning_rate)
        self._optimiser = Optimiser(self._predictor, optimizer, settings.max_grad_norm)
        self._spread = Spread(device)
        self._waiting = Waiting(self._inputs.size, settings.worlds, settings.batch_size, device)

    @property
    def learns_next(self) -> bool:
        return self._waiting.lacks_one

    def __call__(self, actions: Tensor, reached: Tensor) -> Tensor:
        inputs = self._inputs(reached)
        with torch.no_grad():
            novelty = self._spread(self._errors(inputs))
        if (batch := self._waiting.add(inputs)) is not None:
            self._optimiser.minimise(self._errors(batch).mean())
        return novelty

    @torch.no_grad()
    def peek(self, states: Tensor, actions: Tensor, reached: Tensor) -> Tensor:
        return self._spread.scaled(self._errors(self._inputs(states)))

    def _errors(self, inputs: Tensor) -> Tensor:
        return squared_error(self._predictor(inputs), self._target(inputs))
