"""Load the simulation and the learners behind a window that is already open."""

import gc
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from importlib import import_module

from worldloom.errors import WorldloomError
from worldloom.universe import load
from worldloom.worlds import open_world
from worldloom_studio.models.job import Job

STARTER = "village"

_CACHED_SECONDS = 6.0
"""A kernel that takes longer than this is being compiled, not read from the cache."""


class Engine(Job[None]):
    """Once it has succeeded, `worldloom.training` and `open_world` are quick enough for the window's thread."""

    def __init__(self) -> None:
        self._compiler = Job(_compile_kernel())
        super().__init__(_load(self._compiler))

    @property
    def is_compiling(self) -> bool:
        return bool(self._compiler.latest)

    def cancel(self) -> None:
        """The compiling process is gone on return. An import that is under way cannot be interrupted."""
        super().cancel()
        self._compiler.cancel()
        self._compiler.wait()


def _compile_kernel() -> Generator[bool, None, None]:
    """Fill numba's cache from another process, because compiling holds the GIL. Yields whether it is taking long."""
    began = time.monotonic()
    # -P keeps a file in the working folder, say numba.py, from being imported.
    command = [sys.executable, "-P", "-m", "worldloom.worlds.warm"]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True) as compiler:
            try:
                while compiler.poll() is None:
                    yield time.monotonic() - began > _CACHED_SECONDS
                    time.sleep(0.05)
            finally:
                compiler.kill()
        if compiler.returncode:
            log.seek(0)
            raise WorldloomError(f"The simulation could not be compiled:\n{log.read().strip()[-600:]}")
    yield False


def _load(compiler: Job[bool]) -> Generator[None, None, None]:
    for module in ("worldloom.training", "numba"):
        import_module(module)
        yield
    while not compiler.wait(0.05):
        yield
    if compiler.error:
        raise compiler.error
    yield
    open_world(load(STARTER)).scene()
    # torch and numba keep a great many objects for good; scanning them in each collection would drop frames.
    gc.freeze()
