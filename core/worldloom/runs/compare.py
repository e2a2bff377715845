"""Compare runs: group those that differ only in seed, and give each group's mean and standard deviation."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from worldloom.runs.conditions import RunConditions
from worldloom.runs.metrics.log import Curve
from worldloom.runs.run import Run

__all__ = ["Band", "SampleStats", "band", "group_by_seed", "sample_stats"]

_MAX_POINTS = 2000
_DEGREES_OF_FREEDOM = np.array([np.inf, 30, 15, 10, 7, 6, 5, 4, 3, 2, 1])
_T_QUANTILES = (1.96, 2.042, 2.131, 2.228, 2.365, 2.447, 2.571, 2.776, 3.182, 4.303, 12.706)
"""The 97.5th percentile of Student's t at those degrees of freedom. Between them it is near linear in their inverse."""


@dataclass(frozen=True)
class SampleStats:
    """The mean, standard deviation and size of a sample, such as the scores of several seeds."""

    mean: float
    deviation: float
    """The sample standard deviation; 0 for a single value."""
    count: int

    @property
    def margin(self) -> float:
        """Half the width of the mean's 95% confidence interval; 0 for a single value."""
        return float(_confidence_margin(self.deviation, self.count))


@dataclass(frozen=True, eq=False)
class Band:
    """One metric's mean and standard deviation over several runs. At each step, only the runs that reach it count."""

    steps: NDArray[np.float64]
    mean: NDArray[np.float64]
    deviation: NDArray[np.float64]
    """The sample standard deviation; 0 where there is a single run."""
    counts: NDArray[np.int64]

    @property
    def margin(self) -> NDArray[np.float64]:
        """Half the width of the mean's 95% confidence band."""
        return _confidence_margin(self.deviation, self.counts)

    @property
    def low(self) -> NDArray[np.float64]:
        return self.mean - self.deviation

    @property
    def high(self) -> NDArray[np.float64]:
        return self.mean + self.deviation


def sample_stats(values: Iterable[float | None]) -> SampleStats | None:
    """Return the statistics of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    return SampleStats(float(np.mean(known)), float(np.std(known, ddof=1)) if known[1:] else 0.0, len(known))


def band(curves: Iterable[Curve]) -> Band:
    """Average some curves, interpolating each linearly at the steps of all, or at 2,000 of those steps."""
    present = [(steps, values) for steps, values in curves if len(steps)]
    grid = np.unique(np.concatenate([np.empty(0), *(_downsample(steps) for steps, _ in present)]))
    grid = _downsample(grid)
    rows = np.array([np.interp(grid, *curve, left=np.nan, right=np.nan) for curve in present], ndmin=2)
    counts = np.isfinite(rows).sum(0)
    mean = np.nansum(rows, 0) / np.maximum(counts, 1)
    return Band(grid, mean, np.sqrt(np.nansum((rows - mean) ** 2, 0) / np.maximum(counts - 1, 1)), counts)


def group_by_seed(runs: Iterable[Run]) -> list[list[Run]]:
    """Group the runs that differ in nothing but their seeds, in the order given. No seed is twice in a group."""
    groups: list[list[tuple[Run, RunConditions]]] = []
    for run in runs:
        conditions = RunConditions.of(run)
        for group in groups:
            if all(member.seed != run.seed and conditions.matches(others) for member, others in group):
                group.append((run, conditions))
                break
        else:
            groups.append([(run, conditions)])
    return [[run for run, _ in group] for group in groups]


def _confidence_margin(std: ArrayLike, count: ArrayLike) -> NDArray[np.float64]:
    degrees = np.maximum(np.subtract(count, 1), 1)
    t = np.interp(1 / degrees, 1 / _DEGREES_OF_FREEDOM, _T_QUANTILES)
    return t * np.asarray(std, float) / np.sqrt(degrees + 1)


def _downsample(steps: NDArray[np.generic]) -> NDArray[np.float64]:
    """Return at most `_MAX_POINTS` of the steps, evenly chosen, with the first and the last."""
    chosen = np.linspace(0, len(steps) - 1, min(len(steps), _MAX_POINTS)).round().astype(np.int64)
    return steps[chosen].astype(np.float64)
