"""The model of the Sweep tool. A sweep runs in a child process, and is read from its folder."""

import time
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from worldloom.errors import WorldloomError
from worldloom.processes import ChildProcess, ProcessDied, is_stop_requested
from worldloom.runs.run import reserved_run_path
from worldloom.runs.storage.folder_tracker import FolderTracker
from worldloom.runs.storage.lock import is_locked
from worldloom.sweeps import SettingResult, Sweep, SweepSpec, metric_for_score, run_sweep, setting_results
from worldloom.universe import Universe, load
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.metric_history import MetricHistory
from worldloom_studio.models.sweeps.formatting import axis_names

_POLL_SECONDS = 0.5
_STOP_SECONDS = 60
"""How long a sweep that is stopped may take to have its runs saved."""
_MAX_CURVES = 60
"""The most runs whose curves are held in memory, taken from the best settings."""


@dataclass(frozen=True, eq=False)
class SweepSnapshot:
    sweep: Sweep
    universe: Universe
    rows: list[SettingResult]
    histories: Mapping[str, MetricHistory]
    """The metrics of each run, by its name."""
    fraction_done: float
    is_running: bool

    def plotted_rows(self, limit: int) -> list[SettingResult]:
        """Return the best rows, in the order of their numbers, so that a change of rank does not swap their colours."""
        return sorted(self.rows[:limit], key=lambda row: row.setting)

    def chart(self, colors: tuple[str, ...]) -> Chart:
        spec, logged = self.sweep.spec, {name for history in self.histories.values() for name in history.curves}
        metric, lines = metric_for_score(spec.score, self.universe, logged), []
        for row, color in zip(self.plotted_rows(len(colors)), colors, strict=False):
            histories = (self.histories.get(sweep_run.name, MetricHistory()) for sweep_run in row.runs)
            if curves := tuple(curve for history in histories if (curve := history.metric(metric))):
                label = ", ".join(row.values) if len(axis_names(spec)) in (1, 2) and not spec.rounds else ""
                lines.append(ChartLine(f"#{row.setting} {label}".strip(), color, curves, shows_confidence=True))
        legend_note = f"the best {len(colors)} of {len(self.rows)}" if len(self.rows) > len(colors) else ""
        return Chart(metric, tuple(lines), has_legend=True, legend_note=legend_note)


class SweepModel:
    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self._job: Job[SweepSnapshot] | None = None
        self._owns_process = False

    @property
    def snapshot(self) -> SweepSnapshot | None:
        return self._job.latest if self._job else None

    @property
    def error(self) -> Exception | None:
        return self._job.error if self._job else None

    @property
    def is_running_here(self) -> bool:
        """Whether this window is running the sweep, and so can stop it."""
        return self._owns_process and self._job is not None and not self._job.done

    def start(self, parent: Path, universe: Universe, spec: SweepSpec, ray: str) -> None:
        """Create a sweep in a new folder inside `parent`, and run it."""
        self._start_job(_create_and_run(parent, universe, spec, ray), owns_process=True)

    def resume(self, folder: Path, ray: str) -> None:
        self._start_job(_run_process(folder, ray), owns_process=True)

    def open(self, folder: Path) -> None:
        """Open a sweep, and keep reading it for as long as another process runs it."""
        self._start_job(_watch_folder(Sweep.open(folder).path), owns_process=False)

    def stop(self) -> None:
        if self._job:
            self._job.cancel()

    def _start_job(self, work: Generator[SweepSnapshot, None, None], *, owns_process: bool) -> None:
        self.stop()
        self._job, self._owns_process = self._jobs.add(Job(work)), owns_process


def _create_and_run(
    parent: Path, universe: Universe, spec: SweepSpec, ray: str
) -> Generator[SweepSnapshot, None, None]:
    with reserved_run_path(parent, universe) as folder:
        sweep = Sweep.create(folder, universe, spec, for_cluster=bool(ray))
    yield from _run_process(sweep.path, ray)


def _run_process(folder: Path, ray: str) -> Generator[SweepSnapshot, None, None]:
    snapshot, failure = None, None
    with (
        ChildProcess(f"{__name__}:_run_until_stopped", grace_seconds=_STOP_SECONDS) as process,
        closing(FolderTracker(folder, process.pid)) as tracker,
    ):
        try:
            for _ in process.call(str(folder), ray, poll_seconds=_POLL_SECONDS):
                with suppress(WorldloomError):  # The folder may move. If it is gone, the process ends.
                    snapshot = _read_snapshot(folder := tracker.current_path(), snapshot)
                if snapshot:
                    yield snapshot
        except ProcessDied as error:
            failure = WorldloomError(f"the sweep stopped: {error}")
        except WorldloomError as error:
            failure = error
    yield _read_snapshot(folder, snapshot)
    if failure:
        raise failure


def _run_until_stopped(folder: str, ray: str) -> None:
    """In a child process, run a sweep until it is finished or the window stops it."""
    with closing(run_sweep(Path(folder), ray=ray or None)) as states:
        for _ in states:
            if is_stop_requested():
                return


def _watch_folder(folder: Path) -> Generator[SweepSnapshot, None, None]:
    yield (snapshot := _read_snapshot(folder, None))
    while snapshot.is_running:
        time.sleep(_POLL_SECONDS)
        yield (snapshot := _read_snapshot(folder, snapshot))


def _read_snapshot(folder: Path, previous: SweepSnapshot | None) -> SweepSnapshot:
    is_running = is_locked(folder)  # Asked first, so that the last snapshot of a sweep is of its end.
    sweep, histories = Sweep.open(folder), {}
    ranked = setting_results(sweep)
    for sweep_run in [sweep_run for row in ranked for sweep_run in row.runs][:_MAX_CURVES]:
        histories[sweep_run.name] = (
            previous.histories.get(sweep_run.name, MetricHistory()) if previous else MetricHistory()
        )
        with suppress(WorldloomError):  # A run may be in the middle of being replaced.
            if run := sweep.open_run(sweep_run):
                # A run of a population may have become another run, whose metrics are numbered anew.
                is_same = previous and sweep_run in previous.sweep.runs
                known = MetricHistory() if sweep_run.copied and not is_same else histories[sweep_run.name]
                histories[sweep_run.name] = known.updated(run)
    universe = previous.universe if previous else load(sweep.pack)
    return SweepSnapshot(sweep, universe, ranked, histories, sweep.fraction_done(), is_running)
