"""A sweep's specification, and the runs that it expands to. A setting is one value for each varied address."""

import itertools
import math
from functools import cached_property
from random import Random
from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict

from worldloom.errors import WorldloomError
from worldloom.sweeps.axes import ChoiceAxis, SweepAxis, parse_axis, refuse_decimal_commas

ScoreMetric = Literal["return", "survival", "success"]
SCORE_METRICS: tuple[ScoreMetric, ...] = get_args(ScoreMetric)
DeviceName = Literal["auto", "cpu", "cuda", "mps"]
DEVICE_ADDRESS = "training.training.device"
MAX_RUNS = 1000


class SweepSpec(BaseModel):
    """What a sweep varies, how it samples settings, and how each run is trained and scored."""

    model_config = ConfigDict(frozen=True)

    vary: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    """Overrides for every run. Unlike the pack's own settings, they count where `algo` chooses another learner."""
    seeds: int = 1
    first_seed: int = 0
    samples: int | None = None
    """The number of settings to draw at random, in place of the whole grid."""
    rounds: int | None = None
    """The rounds of population-based training, between which weak runs become copies of strong ones."""
    algo: str | None = None
    teacher: bool = False
    device: DeviceName | None = None
    """The device of every run. Creating a sweep resolves None and auto, so only an older sweep stores None."""
    steps: int | None = None
    seconds: float | None = None
    episodes: int | None = None
    """Each run's budget, in steps, seconds or episodes."""
    score: ScoreMetric = "return"
    scored_episodes: int = 100

    @cached_property
    def axes(self) -> tuple[SweepAxis, ...]:
        return tuple(map(parse_axis, self.vary))

    @property
    def trials_per_run(self) -> int:
        """How many times each run is trained and scored."""
        return self.rounds or 1

    def overrides(self, values: tuple[str, ...]) -> list[str]:
        return [*self.fixed, *(f"{axis.address}={value}" for axis, value in zip(self.axes, values, strict=True))]

    def run_count(self) -> int:
        """Return the number of runs. Raises WorldloomError if the spec is invalid."""
        for text in self.vary:
            refuse_decimal_commas(text)
        addresses = [axis.address for axis in self.axes]
        if duplicate := next((address for address in addresses if addresses.count(address) > 1), None):
            raise WorldloomError(f"{duplicate} is varied twice; give all its values at once")
        if self.samples and not addresses:
            raise WorldloomError("random settings and populations need something to vary")
        if self.rounds and ((self.samples or 0) < 2 or self.seeds > 1):
            raise WorldloomError("a population needs two runs or more, and each has one seed of its own")
        count = self.seeds * (self.samples or math.prod(len(values) for values in self._grid()))
        if count > MAX_RUNS:
            raise WorldloomError(f"that makes {count:,} runs, and a sweep may have {MAX_RUNS:,}")
        return self.seeds * len(set(self._sample_settings())) if self.samples and not self.rounds else count

    def make_runs(self, stem: str) -> list["SweepRun"]:
        """Return the sweep's runs. Every setting gets one seed before any gets a second, for an early comparison."""
        self.run_count()
        settings = self._sample_settings() if self.samples else list(itertools.product(*self._grid()))
        if self.rounds:
            return [
                SweepRun(name=f"{stem}-{number}", setting=number, values=values, seed=self.first_seed + number - 1)
                for number, values in enumerate(settings, 1)
            ]
        return [
            SweepRun(name=f"{stem}-{number}-seed-{seed}", setting=number, values=values, seed=seed)
            for seed in range(self.first_seed, self.first_seed + self.seeds)
            for number, values in enumerate(dict.fromkeys(settings), 1)
        ]

    def _grid(self) -> list[tuple[str, ...]]:
        if range_axis := next((axis for axis in self.axes if not isinstance(axis, ChoiceAxis)), None):
            raise WorldloomError(
                f"a grid needs a list of values for {range_axis.address}; a range is for random settings"
            )
        return [axis.values_to_check for axis in self._distinct_axes()]

    def _distinct_axes(self) -> list[SweepAxis]:
        return [axis.distinct() if isinstance(axis, ChoiceAxis) else axis for axis in self.axes]

    def _sample_settings(self) -> list[tuple[str, ...]]:
        """Sample a Latin hypercube: each axis is cut into one slice for each sample, and each slice is used once."""
        rng, count = Random(self.first_seed), self.samples or 0
        columns = [
            [axis.value_at((part + rng.random()) / count) for part in rng.sample(range(count), count)]
            for axis in self._distinct_axes()
        ]
        return list(zip(*columns, strict=True))


class SweepRun(BaseModel):
    """One run of a sweep, and how far it has come."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    name: str
    setting: int
    """The number of its setting, from 1. Runs that differ only in seed share it."""
    values: tuple[str, ...]
    seed: int
    scores: list[float | None] = []
    """The score of each finished trial; None where it failed."""
    error: str = ""
    """Why its last trial failed."""
    retries: int = 0
    """How often a worker died while training it."""
    copied: dict[int, str] = {}
    """The runs that it became a copy of, by the round after which it did."""
    awaits_copy: bool = False

    @property
    def score(self) -> float | None:
        return self.scores[-1] if self.scores else None
