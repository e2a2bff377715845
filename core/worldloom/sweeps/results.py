"""Summarise a sweep's results: the scores of each setting, and its curves averaged over its seeds."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.ownership import SWEEP_CURVES, SWEEP_RESULTS
from worldloom.runs import compare
from worldloom.runs.exports.csv_export import csv_writer, escape_formula
from worldloom.sweeps.spec import ScoreMetric, SweepRun
from worldloom.sweeps.sweep import Sweep
from worldloom.universe import Universe, load


@dataclass(frozen=True)
class SettingResult:
    """One setting of a sweep, with its runs and the statistics of their scores."""

    setting: int
    values: tuple[str, ...]
    runs: tuple[SweepRun, ...]
    """The setting's runs, by seed."""
    stats: compare.SampleStats | None
    """The statistics of the runs' latest scores; None until one has a score."""


def setting_results(sweep: Sweep) -> list[SettingResult]:
    """Return the result of each setting, the best first."""
    found = []
    for setting, group in groupby(sorted(sweep.runs, key=attrgetter("setting")), attrgetter("setting")):
        sweep_runs = tuple(group)
        found.append(
            SettingResult(
                setting,
                sweep_runs[0].values,
                sweep_runs,
                compare.sample_stats(sweep_run.score for sweep_run in sweep_runs),
            )
        )
    return sorted(found, key=lambda row: -row.stats.mean if row.stats else math.inf)


def metric_for_score(score: ScoreMetric, universe: Universe, logged: Collection[str]) -> str:
    """Return the logged metric that comes closest to a score. A run's evaluations are closer than its episodes."""
    ending = f"ending/{universe.endings[universe.success].label}"
    names = {"return": ("evaluation", "return"), "survival": ("survival",), "success": ("evaluation_success", ending)}
    return next((name for name in names[score] if name in logged), names[score][-1])


def write_results(sweep: Sweep) -> None:
    """Write the scores and the averaged curves as CSV files in the sweep's folder."""
    addresses = [axis.address for axis in sweep.spec.axes]
    _write_csv(
        sweep.path / SWEEP_RESULTS,
        ["setting", *addresses, "seed", sweep.spec.score, "run", "error"],
        _score_rows(sweep),
    )
    _write_csv(
        sweep.path / SWEEP_CURVES, ["setting", "metric", "step", "mean", "low", "high", "runs"], _curve_rows(sweep)
    )


def _score_rows(sweep: Sweep) -> Iterator[Iterable[object]]:
    for row in setting_results(sweep):
        for sweep_run in row.runs:
            values = map(escape_formula, sweep_run.values)
            yield row.setting, *values, sweep_run.seed, sweep_run.score, sweep_run.name, escape_formula(sweep_run.error)


def _curve_rows(sweep: Sweep) -> Iterator[Iterable[object]]:
    universe = load(sweep.pack)
    for row in setting_results(sweep):
        logs = []
        for sweep_run in row.runs:
            with suppress(WorldloomError):  # A damaged run leaves a gap, which the count of runs shows.
                logs += [run.read_metrics()[0]] if (run := sweep.open_run(sweep_run)) else []
        metric = metric_for_score(sweep.spec.score, universe, {name for log in logs for name in log})
        band = compare.band(log[metric] for log in logs if metric in log)
        for step, mean, margin, count in zip(band.steps, band.mean, band.margin, band.counts, strict=True):
            yield row.setting, escape_formula(metric), int(step), mean, mean - margin, mean + margin, count


def _write_csv(path: Path, heading: list[str], lines: Iterable[Iterable[object]]) -> None:
    with csv_writer(path) as table:
        table.writerow(heading)
        table.writerows(lines)
