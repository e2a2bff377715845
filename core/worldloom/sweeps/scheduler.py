"""The sweep's scheduler: hand trials to an executor, round by round, and keep the sweep's folder up to date."""

from collections import Counter
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

from worldloom.errors import WorldloomError
from worldloom.runs.storage.folder_tracker import FolderTracker
from worldloom.runs.storage.lock import writer_lock
from worldloom.sweeps import population
from worldloom.sweeps.devices import require_device, resolve_device
from worldloom.sweeps.local_executor import LocalExecutor
from worldloom.sweeps.ray_executor import RayExecutor
from worldloom.sweeps.replace_run import finish_replacement
from worldloom.sweeps.results import write_results
from worldloom.sweeps.spec import DEVICE_ADDRESS, SweepRun
from worldloom.sweeps.sweep import Sweep
from worldloom.sweeps.trials import Trial, TrialResult, WorkerLost
from worldloom.universe import Universe

MAX_ATTEMPTS = 3
"""The most times that one trial is started, if its workers keep dying."""

_POLL_SECONDS = 0.5


class TrialExecutor(Protocol):
    """A pool of workers that run trials."""

    max_workers: int

    def run(self, trial: Trial, folder: Path) -> TrialResult:
        """Run a trial to its end. Up to `max_workers` threads may call this at once. Raises WorkerLost."""

    def shutdown(self) -> None:
        """Stop every trial, keeping what can be kept of its work."""


def run_sweep(path: Path, *, ray: str | None = None, workers: int | None = None) -> Generator[Sweep, None, None]:
    """Train what is left of a sweep, and yield it twice a second. Closing the generator stops the workers.

    Runs whose last trial failed are tried again. If the folder is moved meanwhile, the sweep's `path` follows it.
    """
    if Sweep.open(path).is_running:
        raise WorldloomError(f"the sweep in {path} is running already")
    with ExitStack() as stack:
        stack.enter_context(writer_lock(path))
        sweep = Sweep.open(path)
        tracker = stack.enter_context(closing(FolderTracker(sweep.path)))
        universe = sweep.universe()
        for sweep_run in sweep.runs:
            finish_replacement(sweep.folder_of(sweep_run))
            if sweep_run.error and len(sweep_run.scores) > sweep.selections:
                sweep_run.scores, sweep_run.error = sweep_run.scores[:-1], ""
        yield sweep
        sweep.path = tracker.current_path()
        if not sweep.is_finished:
            _resolve_missing_device(sweep, universe)
            device = sweep.spec.device
            if not ray:
                require_device(universe, device)
            executor: TrialExecutor = RayExecutor(ray, workers, device) if ray else LocalExecutor(workers, device)
            threads = stack.enter_context(ThreadPoolExecutor(executor.max_workers))
            stack.callback(executor.shutdown)
        while not sweep.is_finished:
            population.copy_selected_runs(sweep)
            yield from _run_round(sweep, tracker, executor, threads)
            sweep.path = tracker.current_path()
            if not sweep.is_finished:
                population.exploit_and_explore(sweep)
        write_results(sweep)
    yield sweep


def _resolve_missing_device(sweep: Sweep, universe: Universe) -> None:
    """Give a device to a sweep that was stored without one, unless the device is what it varies."""
    spec = sweep.spec
    if spec.device is None and all(axis.address != DEVICE_ADDRESS for axis in spec.axes):
        sweep.spec = spec.model_copy(update={"device": resolve_device(universe, spec)})
        sweep.save()


def _run_round(
    sweep: Sweep, tracker: FolderTracker, executor: TrialExecutor, threads: ThreadPoolExecutor
) -> Generator[Sweep, None, None]:
    """Run this round's trial of every run that still needs it, yielding the sweep twice a second."""
    number, pack, attempts = sweep.selections + 1, sweep.pack, Counter[str]()
    waiting = [sweep_run for sweep_run in reversed(sweep.runs) if len(sweep_run.scores) < number]
    running: dict[Future[TrialResult], SweepRun] = {}
    while waiting or running:
        sweep.path = tracker.current_path()
        while waiting and len(running) < executor.max_workers:
            sweep_run = waiting.pop()
            attempts[sweep_run.name] += 1
            trial = Trial(spec=sweep.spec, pack=pack, values=sweep_run.values, seed=sweep_run.seed, number=number)
            running[threads.submit(executor.run, trial, sweep.folder_of(sweep_run))] = sweep_run
        done = wait(running, _POLL_SECONDS, FIRST_COMPLETED).done
        sweep.path = tracker.current_path()
        for future in done:
            sweep_run = running.pop(future)
            try:
                result = future.result()
            except WorkerLost as error:
                is_last_attempt = attempts[sweep_run.name] >= MAX_ATTEMPTS
                result = TrialResult(error=f"its worker died {MAX_ATTEMPTS} times: {error}" if is_last_attempt else "")
            if result.is_final:
                sweep_run.scores, sweep_run.error = [*sweep_run.scores, result.score], result.error
            else:
                sweep_run.retries += 1
                waiting.append(sweep_run)
            sweep.save()
        yield sweep
