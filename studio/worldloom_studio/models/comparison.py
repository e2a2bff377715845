"""Compare other runs with the open one: read their curves, group them by seed, and list how they differ."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs import Run, compare
from worldloom.runs.conditions import Conditions
from worldloom.universe.differences import differences
from worldloom_studio.models.history import History
from worldloom_studio.models.job import Job
from worldloom_studio.models.run_list import Entry
from worldloom_studio.models.wording import some_of

_READ_SECONDS = 0.3
_MOST_DIFFERENCES = 100


@dataclass(frozen=True)
class Group:
    """Runs that are plotted as one line."""

    label: str
    paths: tuple[Path, ...]
    histories: tuple[History, ...]


@dataclass(frozen=True)
class _Findings:
    groups: tuple[Group, ...] = ()
    differences: str = ""


class Comparison:
    def __init__(self) -> None:
        self.chosen: list[Path] = []
        self.groups_seeds = True
        self._asked: object = None
        self._job: Job[_Findings] | None = None
        self._findings = _Findings()

    @property
    def groups(self) -> tuple[Group, ...]:
        """The groups to plot, the open run's first. Empty if there is nothing to compare it with."""
        return self._findings.groups

    @property
    def differences(self) -> str:
        return self._findings.differences

    def toggle(self, path: Path) -> None:
        if path in self.chosen:
            self.chosen.remove(path)
        else:
            self.chosen.append(path)

    def follow_rename(self, old: Path, new: Path) -> None:
        self.chosen = [new if path == old else path for path in self.chosen]

    def poll(self, open_run: Run | None, entries: Sequence[Entry]) -> None:
        listed = {entry.run.path: entry for entry in entries}
        others = [listed[path].run for path in self.chosen if path in listed and path != (open_run and open_run.path)]
        runs = [open_run, *others] if open_run and others else others
        standings = [(listed[run.path].steps, listed[run.path].standing) for run in runs if run.path in listed]
        if (asked := (runs, standings, self.groups_seeds)) != self._asked:
            self._asked = asked
            self.close()
            self._job = Job(_read(runs, self.groups_seeds, self.groups)) if runs else None
        if not self._job:
            self._findings = _Findings()
        elif self._job.error:
            error, self._job = self._job.error, None
            raise error
        else:
            self._findings = self._job.latest or self._findings

    def close(self) -> Job[_Findings] | None:
        """Cancel the background job and return it, as it may still be ending."""
        if self._job:
            self._job.cancel()
        return self._job


def _read(runs: list[Run], groups_seeds: bool, earlier: Sequence[Group]) -> Generator[_Findings, None, None]:
    histories = {path: history for group in earlier for path, history in zip(group.paths, group.histories, strict=True)}
    try:
        groups = compare.group_by_seed(runs) if groups_seeds else [[run] for run in runs]
        text = "\n\n".join(_describe(groups))
    except WorldloomError as error:
        groups, text = [[run] for run in runs], f"The packs cannot be compared: {error}"
    while True:
        for run in runs:
            if run.path.exists():  # One that was moved or deleted leaves the comparison in a moment.
                histories[run.path] = histories.get(run.path, History()).updated(run)
        yield _Findings(tuple(_group(members, histories) for members in groups), text)
        time.sleep(_READ_SECONDS)


def _group(members: list[Run], histories: dict[Path, History]) -> Group:
    paths = tuple(run.path for run in members)
    return Group(_label(members), paths, tuple(histories.get(path, History()) for path in paths))


def _label(members: list[Run]) -> str:
    """Return a group's label, such as "village-1, 2, 3" or "baseline"."""
    names = sorted((run.name for run in members), key=lambda name: (len(name), name))
    stem = names[0].rstrip("0123456789")
    rests = [name.removeprefix(stem) for name in names[1:]]
    return ", ".join([names[0], *(rests if all(map(str.isdecimal, rests)) else names[1:])])


def _describe(groups: list[list[Run]]) -> Iterator[str]:
    """Yield a paragraph for each group but the first, saying how it differs from the first."""
    (base, *_), *others = groups
    if not others:
        if len(groups[0]) > 1:
            yield f"{_label(groups[0])} differ only in their seeds."
        return
    universe, conditions = base.universe(), Conditions.of(base)
    for members in others:
        run = members[0]
        lines = [str(difference) for difference in differences(universe, run.universe())]
        own = Conditions.of(run)
        lines += conditions.changes_in(own)
        lines += [phrase for phrase in own.history if phrase not in conditions.history]
        lines += [f"only {base.name}: {phrase}" for phrase in conditions.history if phrase not in own.history]
        if run.manifest.pack != base.manifest.pack:
            lines.insert(0, f"pack {base.manifest.pack} → {run.manifest.pack}")
        if run.seed != base.seed and len(members) == len(groups[0]) == 1:
            lines.append(f"seed {base.seed} → {run.seed}")
        listed = some_of([f"• {line}" for line in lines], _MOST_DIFFERENCES, "\n") or "The same pack and learner."
        yield f"{_label(groups[0])} → {_label(members)}\n{listed}"
