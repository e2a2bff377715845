"""Load the simulation, the learners and the planner behind a window that is already open."""

import threading
from collections.abc import Generator
from importlib import import_module

from worldloom.search import warm
from worldloom_studio.models.job import Job
from worldloom_studio.models.loading import loading
from worldloom_studio.models.process import run_module

STARTER = "village"

_GLANCE_SECONDS = 0.05
_SIDE_BY_SIDE = (["towns", "trees"], ["games", "ragdolls"])


class Engine(Job[None]):
    """A job that imports torch and loads or compiles the kernels. Once it has succeeded, `worldloom.training` and
    `open_world` are quick enough for the UI thread."""

    def __init__(self, go_ahead: threading.Event | None = None) -> None:
        """Wait for `start_event`, if given, since loading would slow down a window that is being built."""
        self._compilers: list[Job[bool]] = []
        self._planner: Job[bool] | None = None
        self._lock = threading.Lock()
        super().__init__(_load(self._compilers, go_ahead))

    @property
    def is_compiling(self) -> bool:
        return any(compiler.latest for compiler in self._compilers)

    @property
    def is_compiling_planner(self) -> bool:
        return bool(self._planner and self._planner.latest and not self._planner.done)

    def planner(self) -> Job[bool]:
        """Return the job that loads the planner's kernel, starting it if need be. Any thread may call this. Once the
        job has succeeded, a `Planner` can be made without compiling."""
        with self._lock:
            job = self._planner
            if job is None or (job.done and not job.succeeded and not job.error):
                job = self._planner = Job(_load_planner(self))
            return job

    def await_planner(self) -> Generator[None, None, None]:
        """Yield until the planner is loaded, for a job to `yield from`. Raises the error of a load that failed."""
        while not (job := self.planner()).succeeded:
            if job.error:
                raise job.error
            job.wait(_GLANCE_SECONDS)
            yield

    def cancel(self) -> None:
        """Stop loading, and wait for the compiling processes to end. An import in progress cannot be interrupted."""
        super().cancel()
        for job in filter(None, (*self._compilers, self._planner)):
            job.cancel()
            job.wait()


def _compile(kernels: list[str], noun: str, *, gives_way: bool = False) -> Generator[bool, None, None]:
    """Fill numba's cache from a subprocess, because compiling holds the GIL. Yields whether it is still running."""
    return run_module(warm.__name__, kernels, f"The {noun} could not be compiled", gives_way=gives_way)


def _load(compilers: list[Job[bool]], go_ahead: threading.Event | None) -> Generator[None, None, None]:
    """Load the kernels and torch, adding to `compile_jobs` a job for each group of kernels that the cache lacks."""
    while go_ahead and not go_ahead.wait(_GLANCE_SECONDS):
        yield
    uncached = []
    try:
        for kernels in _SIDE_BY_SIDE:
            with loading():
                missing = [name for name in kernels if not warm.load_if_cached(name)]
            yield
            compilers += [Job(_compile(missing, "simulation"))] if missing else []
            uncached += missing
        with loading():
            import_module("worldloom.training")
        for compiler in compilers:
            while not compiler.wait(_GLANCE_SECONDS):
                yield
            if compiler.error:
                raise compiler.error
    finally:
        for compiler in compilers:
            compiler.cancel()
    for name in uncached:
        yield
        with loading():
            warm.KERNELS[name]()


def _load_planner(engine: Engine) -> Generator[bool, None, None]:
    while not engine.wait(_GLANCE_SECONDS):
        yield False
    if engine.error:
        raise engine.error
    if not warm.load_if_cached("planner"):
        yield from _compile(["planner"], "planner", gives_way=True)
        warm.planner()
