"""Load the simulation, the learners and the planner behind a window that is already open."""

import threading
from collections.abc import Generator
from importlib import import_module

from worldloom import precompile
from worldloom.errors import WorldloomError
from worldloom.processes import ChildProcess, ProcessDied
from worldloom_studio.models.jobs.gc_pause import gc_paused
from worldloom_studio.models.jobs.job import Job

DEFAULT_UNIVERSE = "village"

_POLL_SECONDS = 0.05


class EngineLoader(Job[None]):
    """A job that imports torch and loads or compiles the kernels. Once it has succeeded, `worldloom.training` and
    `open_world` are quick enough for the UI thread."""

    def __init__(self, start_event: threading.Event | None = None) -> None:
        """Wait for `start_event`, if given, since loading would slow down a window that is being built."""
        self._compile_jobs: list[Job[bool]] = []
        self._planner_job: Job[bool] | None = None
        self._lock = threading.Lock()
        super().__init__(_load(self._compile_jobs, start_event))

    @property
    def is_compiling(self) -> bool:
        return any(job.latest for job in self._compile_jobs)

    @property
    def is_compiling_planner(self) -> bool:
        return bool(self._planner_job and self._planner_job.latest and not self._planner_job.done)

    def planner_job(self) -> Job[bool]:
        """Return the job that loads the planner's kernel, starting it if need be. Any thread may call this. Once the
        job has succeeded, a `Planner` can be made without compiling."""
        with self._lock:
            job = self._planner_job
            if job is None or (job.done and not job.succeeded and not job.error):
                job = self._planner_job = Job(_load_planner(self))
            return job

    def await_planner(self) -> Generator[None, None, None]:
        """Yield until the planner is loaded, for a job to `yield from`. Raises the error of a load that failed."""
        while not (job := self.planner_job()).succeeded:
            if job.error:
                raise job.error
            job.wait(_POLL_SECONDS)
            yield

    def cancel(self) -> None:
        """Stop loading, and wait for the compiling processes to end. An import in progress cannot be interrupted."""
        super().cancel()
        for job in filter(None, (*self._compile_jobs, self._planner_job)):
            job.cancel()
            job.wait()


def _compile(kernels: list[str], noun: str, *, low_priority: bool = False) -> Generator[bool, None, None]:
    """Fill numba's cache from a subprocess, because compiling holds the GIL. Yields whether it is still running."""
    with ChildProcess("worldloom.precompile:load_kernels", low_priority=low_priority) as process:
        try:
            for name in kernels:
                yield True
                yield from (True for _ in process.call(name, poll_seconds=_POLL_SECONDS))
        except WorldloomError as error:
            reason = f"\n{error.log}" if isinstance(error, ProcessDied) and error.log else f" {error}"
            raise WorldloomError(f"The {noun} could not be compiled:{reason}") from None
    yield False


def _load(compile_jobs: list[Job[bool]], start_event: threading.Event | None) -> Generator[None, None, None]:
    """Load the kernels and torch, adding to `compile_jobs` a job for each group of kernels that the cache lacks."""
    while start_event and not start_event.wait(_POLL_SECONDS):
        yield
    uncached = []
    try:
        for kernels in precompile.kernel_groups():
            with gc_paused():
                missing = [name for name in kernels if not precompile.load_if_cached(name)]
            yield
            compile_jobs += [Job(_compile(missing, "simulation"))] if missing else []
            uncached += missing
        with gc_paused():
            import_module("worldloom.training")
        for job in compile_jobs:
            while not job.wait(_POLL_SECONDS):
                yield
            if job.error:
                raise job.error
    finally:
        for job in compile_jobs:
            job.cancel()
    for name in uncached:
        yield
        with gc_paused():
            precompile.load_kernels(name)


def _load_planner(engine: EngineLoader) -> Generator[bool, None, None]:
    while not engine.wait(_POLL_SECONDS):
        yield False
    if engine.error:
        raise engine.error
    if not precompile.load_if_cached(precompile.PLANNER):
        yield from _compile([precompile.PLANNER], "planner", low_priority=True)
        precompile.load_kernels(precompile.PLANNER)
