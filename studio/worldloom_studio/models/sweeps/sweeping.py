"""The model of the Sweep tool. A sweep runs as a `worldloom sweep` process, and is read from its folder."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.runs.lock import is_locked
from worldloom.runs.run import reserved_run_path
from worldloom.runs.whereabouts import Whereabouts
from worldloom.sweeps import Plan, Row, Sweep, curve_of, rows
from worldloom.universe import Universe, load
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.history import History
from worldloom_studio.models.job import Job
from worldloom_studio.models.sweeps.wording import axis_names

_READ_SECONDS = 0.5
_MOST_CURVES = 60
"""The most runs whose curves are held in memory, taken from the best settings."""


@dataclass(frozen=True, eq=False)
class Reading:
    sweep: Sweep
    universe: Universe
    rows: list[Row]
    histories: Mapping[str, History]
    """The metrics of each run, by its name."""
    share_done: float
    is_running: bool

    def plotted(self, most: int) -> list[Row]:
        """Return the best rows, in the order of their numbers, so that a change of rank does not swap their colours."""
        return sorted(self.rows[:most], key=lambda row: row.setting)

    def chart(self, colors: tuple[str, ...]) -> Chart:
        plan, logged = self.sweep.plan, {name for history in self.histories.values() for name in history.curves}
        metric, lines = curve_of(plan.score, self.universe, logged), []
        for row, color in zip(self.plotted(len(colors)), colors, strict=False):
            histories = (self.histories.get(member.name, History()) for member in row.members)
            if curves := tuple(curve for history in histories if (curve := history.metric(metric))):
                label = ", ".join(row.values) if len(axis_names(plan)) in (1, 2) and not plan.rounds else ""
                lines.append(Line(f"#{row.setting} {label}".strip(), color, curves, shows_confidence=True))
        remark = f"the best {len(colors)} of {len(self.rows)}" if len(self.rows) > len(colors) else ""
        return Chart(metric, tuple(lines), has_legend=True, remark=remark)


class Sweeping:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._job: Job[Reading] | None = None
        self._conducts = False

    @property
    def reading(self) -> Reading | None:
        return self._job.latest if self._job else None

    @property
    def error(self) -> Exception | None:
        return self._job.error if self._job else None

    @property
    def is_conducting(self) -> bool:
        """Whether this window is running the sweep, and so can stop it."""
        return self._conducts and self._job is not None and not self._job.done

    def start(self, parent: Path, universe: Universe, plan: Plan, ray: str) -> None:
        """Create a sweep in a new folder inside `parent`, and run it."""
        self._take(_start(parent, universe, plan, ray), conducts=True)

    def resume(self, folder: Path, ray: str) -> None:
        self._take(_conduct(folder, ray), conducts=True)

    def show(self, folder: Path) -> None:
        """Open a sweep, and keep reading it for as long as another process runs it."""
        self._take(_follow(Sweep.open(folder).path), conducts=False)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()

    def _take(self, work: Generator[Reading, None, None], *, conducts: bool) -> None:
        self.stop()
        self._job, self._conducts = self._errands.add(Job(work)), conducts


def _start(parent: Path, universe: Universe, plan: Plan, ray: str) -> Generator[Reading, None, None]:
    with reserved_run_path(parent, universe) as folder:
        sweep = Sweep.create(folder, universe, plan, for_cluster=bool(ray))
    yield from _conduct(sweep.path, ray)


def _conduct(folder: Path, ray: str) -> Generator[Reading, None, None]:
    command = [sys.executable, "-P", "-m", "worldloom_studio.cli", "sweep", f"--resume={folder}", "--json"]
    command += [f"--ray={ray}"] if ray else []
    with tempfile.TemporaryFile() as answer, tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=answer, stderr=log) as process:
            try:
                reading = None
                with closing(Whereabouts(folder, process.pid)) as whereabouts:
                    while process.poll() is None:
                        with suppress(WorldloomError):  # The folder may move. If it is gone, the process ends.
                            reading = _read(folder := whereabouts.find(), reading)
                        if reading:
                            yield reading
                        time.sleep(_READ_SECONDS)
            finally:
                process.terminate()
        yield _read(folder, reading)
        answer.seek(0)
        log.seek(0)
        try:
            error = json.load(answer).get("error")
        except ValueError:
            error = ": ".join(["the sweep's process died", *log.read().strip().splitlines()[-1:]])
        if error:
            raise WorldloomError(error)


def _follow(folder: Path) -> Generator[Reading, None, None]:
    yield (reading := _read(folder, None))
    while reading.is_running:
        time.sleep(_READ_SECONDS)
        yield (reading := _read(folder, reading))


def _read(folder: Path, earlier: Reading | None) -> Reading:
    is_running = is_locked(folder)  # Asked first, so that the last snapshot of a sweep is of its end.
    sweep, histories = Sweep.open(folder), {}
    ranked = rows(sweep)
    for member in [member for row in ranked for member in row.members][:_MOST_CURVES]:
        histories[member.name] = earlier.histories.get(member.name, History()) if earlier else History()
        with suppress(WorldloomError):  # A run may be in the middle of being replaced.
            if run := sweep.run_of(member):
                # A run of a population may have become another run, whose metrics are numbered anew.
                is_same = earlier and member in earlier.sweep.members
                known = History() if member.copied and not is_same else histories[member.name]
                histories[member.name] = known.updated(run)
    universe = earlier.universe if earlier else load(sweep.pack)
    return Reading(sweep, universe, ranked, histories, sweep.share_done(), is_running)
