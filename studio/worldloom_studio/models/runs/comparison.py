"""Compare other runs with the open one: read their curves, group them by seed, and list how they differ."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs import Run, compare
from worldloom.runs.conditions import RunConditions
from worldloom.universe.diff import diff_packs
from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.plots.metric_history import MetricHistory
from worldloom_studio.models.runs.run_list import RunEntry

_POLL_SECONDS = 0.3
_MAX_DIFFERENCES = 100


@dataclass(frozen=True)
class RunGroup:
    """Runs that are plotted as one line."""

    label: str
    paths: tuple[Path, ...]
    histories: tuple[MetricHistory, ...]


@dataclass(frozen=True)
class _ComparisonResult:
    groups: tuple[RunGroup, ...] = ()
    differences: str = ""


class RunComparison:
    def __init__(self) -> None:
        self.selected: list[Path] = []
        self.groups_seeds = True
        self._request: object = None
        self._job: Job[_ComparisonResult] | None = None
        self._result = _ComparisonResult()

    @property
    def groups(self) -> tuple[RunGroup, ...]:
        """The groups to plot, the open run's first. Empty if there is nothing to compare it with."""
        return self._result.groups

    @property
    def differences(self) -> str:
        return self._result.differences

    def toggle(self, path: Path) -> None:
        if path in self.selected:
            self.selected.remove(path)
        else:
            self.selected.append(path)

    def on_run_renamed(self, old: Path, new: Path) -> None:
        self.selected = [new if path == old else path for path in self.selected]

    def poll(self, open_run: Run | None, entries: Sequence[RunEntry]) -> None:
        listed = {entry.run.path: entry for entry in entries}
        others = [listed[path].run for path in self.selected if path in listed and path != (open_run and open_run.path)]
        runs = [open_run, *others] if open_run and others else others
        progress = [(listed[run.path].steps, listed[run.path].summary) for run in runs if run.path in listed]
        if (request := (runs, progress, self.groups_seeds)) != self._request:
            self._request = request
            self.close()
            self._job = Job(_poll_runs(runs, self.groups_seeds, self.groups)) if runs else None
        if not self._job:
            self._result = _ComparisonResult()
        elif self._job.error:
            error, self._job = self._job.error, None
            raise error
        else:
            self._result = self._job.latest or self._result

    def close(self) -> Job[_ComparisonResult] | None:
        """Cancel the background job and return it, as it may still be ending."""
        if self._job:
            self._job.cancel()
        return self._job


def _poll_runs(
    runs: list[Run], groups_seeds: bool, previous_groups: Sequence[RunGroup]
) -> Generator[_ComparisonResult, None, None]:
    histories = {
        path: history for group in previous_groups for path, history in zip(group.paths, group.histories, strict=True)
    }
    try:
        groups = compare.group_by_seed(runs) if groups_seeds else [[run] for run in runs]
        text = "\n\n".join(_describe_differences(groups))
    except WorldloomError as error:
        groups, text = [[run] for run in runs], f"The packs cannot be compared: {error}"
    while True:
        for run in runs:
            if run.path.exists():  # One that was moved or deleted leaves the comparison in a moment.
                histories[run.path] = histories.get(run.path, MetricHistory()).updated(run)
        yield _ComparisonResult(tuple(_group(group_runs, histories) for group_runs in groups), text)
        time.sleep(_POLL_SECONDS)


def _group(group_runs: list[Run], histories: dict[Path, MetricHistory]) -> RunGroup:
    paths = tuple(run.path for run in group_runs)
    return RunGroup(_label(group_runs), paths, tuple(histories.get(path, MetricHistory()) for path in paths))


def _label(group_runs: list[Run]) -> str:
    """Return a group's label, such as "village-1, 2, 3" or "baseline"."""
    names = sorted((run.name for run in group_runs), key=lambda name: (len(name), name))
    stem = names[0].rstrip("0123456789")
    suffixes = [name.removeprefix(stem) for name in names[1:]]
    return ", ".join([names[0], *(suffixes if all(map(str.isdecimal, suffixes)) else names[1:])])


def _describe_differences(groups: list[list[Run]]) -> Iterator[str]:
    """Yield a paragraph for each group but the first, saying how it differs from the first."""
    (base, *_), *others = groups
    if not others:
        if len(groups[0]) > 1:
            yield f"{_label(groups[0])} differ only in their seeds."
        return
    universe, conditions = base.universe(), RunConditions.of(base)
    for group_runs in others:
        run = group_runs[0]
        lines = [str(difference) for difference in diff_packs(universe, run.universe())]
        own = RunConditions.of(run)
        lines += conditions.describe_changes(own)
        lines += [phrase for phrase in own.history if phrase not in conditions.history]
        lines += [f"only {base.name}: {phrase}" for phrase in conditions.history if phrase not in own.history]
        if run.manifest.pack != base.manifest.pack:
            lines.insert(0, f"pack {base.manifest.pack} → {run.manifest.pack}")
        if run.seed != base.seed and len(group_runs) == len(groups[0]) == 1:
            lines.append(f"seed {base.seed} → {run.seed}")
        listed = join_truncated([f"• {line}" for line in lines], _MAX_DIFFERENCES, "\n") or "The same pack and learner."
        yield f"{_label(groups[0])} → {_label(group_runs)}\n{listed}"
