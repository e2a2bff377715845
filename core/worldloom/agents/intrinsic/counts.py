"""Count-based exploration, by hashing (Tang et al., 2017)."""

import torch
from torch import Tensor

from worldloom.agents.config import LearnerSettings
from worldloom.agents.intrinsic.base import InputScaler, IntrinsicReward
from worldloom.universe import Universe

_NUM_BUCKETS = 1_048_573
"""The size of the hash table, a prime. Memory stays fixed; with about this many states, some share a count."""


class HashCounts(IntrinsicReward):
    """Rewards a state by a negative power of the number of visits to its hash bucket."""

    saved = {"_hash_coefficients": "hash_coefficients", "_counts": "counts"}

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        self._config = universe.intrinsic.count_config
        self.size = self._config.resolution
        self._scaler = InputScaler(universe.observation, device)
        self._hash_coefficients = torch.randint(1, _NUM_BUCKETS, (self._scaler.size,), generator=generator).to(device)
        self._counts = torch.zeros(_NUM_BUCKETS, device=device)

    def __call__(self, actions: Tensor, next_observations: Tensor) -> Tensor:
        buckets = self._hash(next_observations)
        self._counts.index_add_(0, buckets, self._counts.new_ones(len(buckets)))
        return self._counts[buckets].pow_(-self._config.exponent)

    def evaluate(self, observations: Tensor, actions: Tensor, next_observations: Tensor) -> Tensor:
        return (self._counts[self._hash(observations)] + 1).pow_(-self._config.exponent)

    def _hash(self, observations: Tensor) -> Tensor:
        cells = self._scaler(observations).div_(self._config.resolution).round_().long()
        return (cells * self._hash_coefficients).sum(1) % _NUM_BUCKETS
