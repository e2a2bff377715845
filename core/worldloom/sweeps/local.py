"""Run a sweep's trials in worker processes on this machine, which train each run in its own folder."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from worldloom.sweeps.devices import RUNS_PER_GPU
from worldloom.sweeps.legs import Leg, Outcome, WorkerLost
from worldloom.sweeps.plan import Device

_SECONDS_TO_SAVE = 15
_VISIBLE = "CUDA_VISIBLE_DEVICES"
_BYTES_PER_RUN = 3 * 2**30
"""The GPU memory to allow for each run: a process's CUDA context, and a learner at its defaults."""


class LocalCrew:
    """A `TrialExecutor` that by default has a process for each core, or fewer if the GPUs have no room for them."""

    def __init__(self, size: int | None, device: Device | None = None) -> None:
        cores = (len(psutil.Process().cpu_affinity()) if sys.platform != "darwin" else psutil.cpu_count()) or 1
        self._room = _room_on_gpus() if device == "cuda" else {}
        room = RUNS_PER_GPU if device == "mps" else sum(self._room.values()) or cores
        self.size: int = size or min(cores, room)
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._is_dismissed, self._lock = False, threading.Lock()

    def run(self, leg: Leg, folder: Path) -> Outcome:
        with self._lock:
            if self._is_dismissed:
                return Outcome()
            if not self._idle:
                self._all.append(hired := _Worker(self._least_busy_gpu()))
                self._idle.append(hired)
            worker = self._idle.pop()
        outcome = worker.run(leg, folder)
        self._idle.append(worker)
        return outcome

    def dismiss(self) -> None:
        with self._lock:
            self._is_dismissed = True
        for worker in self._all:
            worker.hang_up()
        for worker in self._all:
            worker.bury()

    def _least_busy_gpu(self) -> str | None:
        workers = Counter(worker.gpu for worker in self._all if worker.is_alive)
        return min(self._room, key=lambda gpu: workers[gpu] / self._room[gpu], default=None)


def _room_on_gpus() -> dict[str, int]:
    """Return how many runs each GPU should take at once, keyed by its name in CUDA_VISIBLE_DEVICES."""
    import torch

    indices = range(torch.cuda.device_count())
    names = os.environ[_VISIBLE].replace(" ", "").split(",") if _VISIBLE in os.environ else map(str, indices)
    fitting = (torch.cuda.get_device_properties(index).total_memory // _BYTES_PER_RUN for index in indices)
    return {name: max(1, min(RUNS_PER_GPU, runs)) for name, runs in zip(names, fitting, strict=False)}


class _Worker:
    """A child process that runs many trials in turn, since importing torch takes longer than a short trial."""

    def __init__(self, gpu: str | None) -> None:
        """Start the process, which sees only `gpu` if that is given."""
        self.gpu = gpu
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "worldloom.sweeps.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=None if gpu is None else os.environ | {_VISIBLE: gpu},
            start_new_session=True,  # Ctrl-C is for the scheduler, which then lets each worker save.
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, leg: Leg, folder: Path) -> Outcome:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders
        assert answers
        try:
            print(json.dumps([leg.model_dump_json(), str(folder)]), file=orders, flush=True)
            return Outcome(**json.loads(answers.readline()))
        except (OSError, ValueError):
            raise WorkerLost(self._last_words()) from None

    def hang_up(self) -> None:
        """Close the process's input, which tells it to save its run and exit."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def bury(self) -> None:
        """Wait for the process to exit, and kill it if it takes too long."""
        with self._process, self._log:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_SAVE)
            self._process.kill()

    def _last_words(self) -> str:
        status = self._process.wait()
        with suppress(ValueError):  # The log is closed once the executor is shut down.
            self._log.seek(0)
            if status > 0 and (lines := self._log.read().strip().splitlines()):
                return lines[-1]
        return f"it ended with status {status}"
