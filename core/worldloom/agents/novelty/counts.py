"""Count-based exploration, by hashing (Tang et al., 2017)."""

import torch
from torch import Tensor

from worldloom.agents.novelty.measure import Inputs, Measure
from worldloom.agents.settings import LearnerSettings
from worldloom.universe import Universe

_BUCKETS = 1_048_573
"""The size of the hash table, a prime. Memory stays fixed; with about this many states, some share a count."""


class Visits(Measure):
    """Rewards a state by a negative power of the number of visits to its hash bucket."""

    saved = {"_factors": "hash_coefficients", "_counts": "counts"}

    def __init__(
        self, universe: Universe, settings: LearnerSettings, generator: torch.Generator, device: torch.device
    ) -> None:
        self._config = universe.intrinsic.count_config
        self.size = self._config.resolution
        self._inputs = Inputs(universe.observation, device)
        self._factors = torch.randint(1, _BUCKETS, (self._inputs.size,), generator=generator).to(device)
        self._counts = torch.zeros(_BUCKETS, device=device)

    def __call__(self, actions: Tensor, reached: Tensor) -> Tensor:
        buckets = self._buckets(reached)
        self._counts.index_add_(0, buckets, self._counts.new_ones(len(buckets)))
        return self._counts[buckets].pow_(-self._config.exponent)

    def peek(self, states: Tensor, actions: Tensor, reached: Tensor) -> Tensor:
        return (self._counts[self._buckets(states)] + 1).pow_(-self._config.exponent)

    def _buckets(self, states: Tensor) -> Tensor:
        cells = self._inputs(states).div_(self._config.resolution).round_().long()
        return (cells * self._factors).sum(1) % _BUCKETS
