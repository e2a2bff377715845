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
from worldloom.runs.table import as_text, writing_csv
from worldloom.sweeps.folder import Sweep
from worldloom.sweeps.plan import Member, Score
from worldloom.universe import Universe, load


@dataclass(frozen=True)
class Row:
    """One setting of a sweep, with its runs and the statistics of their scores."""

    setting: int
    values: tuple[str, ...]
    members: tuple[Member, ...]
    """The setting's runs, by seed."""
    spread: compare.Spread | None
    """The statistics of the runs' latest scores; None until one has a score."""


def rows(sweep: Sweep) -> list[Row]:
    """Return the result of each setting, the best first."""
    found = []
    for setting, group in groupby(sorted(sweep.members, key=attrgetter("setting")), attrgetter("setting")):
        members = tuple(group)
        found.append(Row(setting, members[0].values, members, compare.spread(member.score for member in members)))
    return sorted(found, key=lambda row: -row.spread.mean if row.spread else math.inf)


def curve_of(score: Score, universe: Universe, logged: Collection[str]) -> str:
    """Return the logged metric that comes closest to a score. A run's evaluations are closer than its episodes."""
    ending = f"ending/{universe.endings[universe.success].label}"
    names = {"return": ("evaluation", "return"), "survival": ("survival",), "success": ("evaluation_success", ending)}
    return next((name for name in names[score] if name in logged), names[score][-1])


def write_results(sweep: Sweep) -> None:
    """Write the scores and the averaged curves as CSV files in the sweep's folder."""
    addresses = [axis.address for axis in sweep.plan.axes]
    _write(
        sweep.path / SWEEP_RESULTS, ["setting", *addresses, "seed", sweep.plan.score, "run", "error"], _scores(sweep)
    )
    _write(sweep.path / SWEEP_CURVES, ["setting", "metric", "step", "mean", "low", "high", "runs"], _bands(sweep))


def _scores(sweep: Sweep) -> Iterator[Iterable[object]]:
    for row in rows(sweep):
        for member in row.members:
            values = map(as_text, member.values)
            yield row.setting, *values, member.seed, member.score, member.name, as_text(member.error)


def _bands(sweep: Sweep) -> Iterator[Iterable[object]]:
    universe = load(sweep.pack)
    for row in rows(sweep):
        logs = []
        for member in row.members:
            with suppress(WorldloomError):  # A damaged run leaves a gap, which the count of runs shows.
                logs += [run.read_metrics()[0]] if (run := sweep.run_of(member)) else []
        metric = curve_of(sweep.plan.score, universe, {name for log in logs for name in log})
        band = compare.band(log[metric] for log in logs if metric in log)
        for step, mean, margin, count in zip(band.steps, band.mean, band.margin, band.counts, strict=True):
            yield row.setting, as_text(metric), int(step), mean, mean - margin, mean + margin, count


def _write(path: Path, heading: list[str], lines: Iterable[Iterable[object]]) -> None:
    with writing_csv(path) as table:
        table.writerow(heading)
        table.writerows(lines)
