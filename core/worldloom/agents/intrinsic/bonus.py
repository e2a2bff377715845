"""The exploration bonus: an intrinsic reward, weighted and annealed as the pack asks."""

import math
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.config import LearnerSettings
from worldloom.agents.cuda_graphs import CudaGraphCache, graph_scalar, increment_on_host
from worldloom.agents.intrinsic.base import IntrinsicReward
from worldloom.agents.intrinsic.counts import HashCounts
from worldloom.agents.intrinsic.icm import ICM
from worldloom.agents.intrinsic.rnd import RND
from worldloom.agents.state import Stateful
from worldloom.universe import Universe

_STRATEGIES: dict[str, Callable[..., IntrinsicReward]] = {
    "rnd": RND,
    "adaptive_rnd": RND,
    "icm": ICM,
    "count_based": HashCounts,
}
_MIN_EPISODES = 10
NOVELTY_REWARD = "the novelty reward"
"""What `non_finite` calls the bonus."""


class ExplorationBonus(Stateful):
    """The intrinsic reward × `base_weight` × the exploration weight × the listed modifiers; 0 at termination."""

    saved = {
        "model": "model",
        "_weight_scale": "weight_scale",
        "_episode_lengths": "episode_lengths",
        "_reward_sums": "reward_sums",
        "_steps": "steps",
    }

    def __init__(self, universe: Universe, settings: LearnerSettings, seed: int, device: torch.device) -> None:
        self._intrinsic, self._exploration = universe.intrinsic, universe.training.exploration
        self._lifespan = universe.full_length
        self._factor_columns = [universe.reward_factors.index(name) for name in self._intrinsic.apply_modifiers]
        generator = torch.Generator().manual_seed(seed)
        self.model: IntrinsicReward = _STRATEGIES[self._intrinsic.strategy](universe, settings, generator, device)
        self._graphs = CudaGraphCache(device)
        self._weight_scale = 1.0
        self._episode_lengths: list[int] = []
        self._reward_sums = torch.zeros(settings.worlds, device=device)
        self._steps = 0

    @property
    def weight(self) -> float:
        """The exploration weight, which `adaptive_rnd` anneals."""
        initial = self._exploration.initial_intrinsic_weight
        return max(initial * self._weight_scale, min(initial, self._intrinsic.adaptive_config.min_weight))

    def copy_from(self, other: "ExplorationBonus") -> None:
        """Keep what was learned before an edit of the pack, unless the edit changed the model's type or size."""
        self._reward_sums, self._steps = other._reward_sums, other._steps
        if type(other.model) is type(self.model) and other.model.size == self.model.size:
            self.model.copy_from(other.model)
        if self._intrinsic.strategy == "adaptive_rnd":
            self._weight_scale, self._episode_lengths = other._weight_scale, other._episode_lengths

    def __call__(self, actions: Tensor, next_observations: Tensor, factors: Tensor, terminated: Tensor) -> Tensor:
        """Return the bonus [W] for a step. `model.before_step` must have been called before that step."""
        increment_on_host(self, "_steps")
        return self._graphs.run(
            self._compute, actions, next_observations, factors, terminated, variant=self.model.updates_next_call
        )

    def record_episodes(self, lengths: NDArray[np.int64]) -> None:
        """With `adaptive_rnd`, decay the weight once for each episode that ends while survival is long and steady."""
        if self._intrinsic.strategy != "adaptive_rnd":
            return
        exploration = self._exploration
        self._episode_lengths = recent = [*self._episode_lengths, *lengths.tolist()][-exploration.survival_window :]
        min_episodes = max(2, min(_MIN_EPISODES, exploration.survival_window))
        is_steady = len(recent) >= min_episodes and np.var(recent, ddof=1) < exploration.variance_threshold
        if is_steady and np.mean(recent) > math.floor(exploration.min_survival_fraction * self._lifespan):
            self._weight_scale *= self._intrinsic.adaptive_config.decay_rate ** len(lengths)

    def take_metrics(self) -> dict[str, float]:
        mean_reward = self._reward_sums.mean().item() / max(1, self._steps)
        self._reward_sums.zero_()
        self._steps = 0
        return {"reward/novelty": mean_reward, "novelty_weight": self._intrinsic.base_weight * self.weight}

    def take_notices(self) -> list[str]:
        return self._graphs.take_notices()

    def non_finite(self) -> str | None:
        return None if self._reward_sums.isfinite().all() else NOVELTY_REWARD

    def _compute(self, actions: Tensor, next_observations: Tensor, factors: Tensor, terminated: Tensor) -> Tensor:
        reward = self.model(actions, next_observations).mul_(
            graph_scalar(lambda: self._intrinsic.base_weight * self.weight)
        )
        for column in self._factor_columns:
            reward *= factors[:, column]
        self._reward_sums += reward.masked_fill_(terminated, 0)
        return reward
