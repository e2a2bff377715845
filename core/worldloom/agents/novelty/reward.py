"""The exploration bonus: an intrinsic reward, weighted and annealed as the pack asks."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.graphs import Graphs, on_host, scalar
from worldloom.agents.novelty.counts import Visits
from worldloom.agents.novelty.icm import Curiosity
from worldloom.agents.novelty.measure import Measure
from worldloom.agents.novelty.rnd import Distillation
from worldloom.agents.settings import LearnerSettings
from worldloom.agents.state import Stateful
from worldloom.universe import Universe

_MEASURES: dict[str, Callable[..., Measure]] = {
    "rnd": Distillation,
    "adaptive_rnd": Distillation,
    "icm": Curiosity,
    "count_based": Visits,
}
_LEAST_EPISODES = 10


class NoveltyReward(Stateful):
    """The intrinsic reward × `base_weight` × the exploration weight × the listed modifiers; 0 at termination."""

    saved = {
        "measure": "model",
        "_faded": "weight_scale",
        "_lengths": "episode_lengths",
        "_paid": "reward_sums",
        "_steps": "steps",
    }

    def __init__(self, universe: Universe, settings: LearnerSettings, seed: int, device: torch.device) -> None:
        self._intrinsic, self._exploration = universe.intrinsic, universe.training.exploration
        self._lifespan = universe.full_length
        self._columns = [universe.reward_factors.index(name) for name in self._intrinsic.apply_modifiers]
        generator = torch.Generator().manual_seed(seed)
        self.measure: Measure = _MEASURES[self._intrinsic.strategy](universe, settings, generator, device)
        self._graphs = Graphs(device)
        self._faded = 1.0
        self._lengths: list[int] = []
        self._paid = torch.zeros(settings.worlds, device=device)
        self._steps = 0

    @property
    def weight(self) -> float:
        """The exploration weight, which `adaptive_rnd` anneals."""
        initial = self._exploration.initial_intrinsic_weight
        return max(initial * self._faded, min(initial, self._intrinsic.adaptive_config.min_weight))

    def take_over(self, earlier: "NoveltyReward") -> None:
        """Keep what was learned before an edit of the pack, unless the edit changed the model's type or size."""
        self._paid, self._steps = earlier._paid, earlier._steps
        if type(earlier.measure) is type(self.measure) and earlier.measure.size == self.measure.size:
            self.measure.take_over(earlier.measure)
        if self._intrinsic.strategy == "adaptive_rnd":
            self._faded, self._lengths = earlier._faded, earlier._lengths

    def __call__(self, actions: Tensor, reached: Tensor, factors: Tensor, terminated: Tensor) -> Tensor:
        """Return the bonus [W] for a step. `model.before_step` must have been called before that step."""
        on_host(self._count_step)
        return self._graphs.run(self._pay, actions, reached, factors, terminated, variant=self.measure.learns_next)

    def note_episodes(self, lengths: NDArray[np.int64]) -> None:
        """With `adaptive_rnd`, decay the weight once for each episode that ends while survival is long and steady."""
        if self._intrinsic.strategy != "adaptive_rnd":
            return
        exploration = self._exploration
        self._lengths = recent = [*self._lengths, *lengths.tolist()][-exploration.survival_window :]
        enough = max(2, min(_LEAST_EPISODES, exploration.survival_window))
        is_steady = len(recent) >= enough and np.var(recent, ddof=1) < exploration.variance_threshold
        if is_steady and np.mean(recent) > math.floor(exploration.min_survival_fraction * self._lifespan):
            self._faded *= self._intrinsic.adaptive_config.decay_rate ** len(lengths)

    def take_metrics(self) -> dict[str, float]:
        paid = self._paid.mean().item() / max(1, self._steps)
        self._paid.zero_()
        self._steps = 0
        return {"reward/novelty": paid, "novelty_weight": self._intrinsic.base_weight * self.weight}

    def take_notices(self) -> list[str]:
        return self._graphs.take_notices()

    def non_finite(self) -> str | None:
        return None if self._paid.isfinite().all() else "the novelty reward"

    def _count_step(self) -> None:
        self._steps += 1

    def _pay(self, actions: Tensor, reached: Tensor, factors: Tensor, terminated: Tensor) -> Tensor:
        reward = self.measure(actions, reached).mul_(scalar(lambda: self._intrinsic.base_weight * self.weight))
        for column in self._columns:
            reward *= factors[:, column]
        self._paid += reward.masked_fill_(terminated, 0)
        return reward
