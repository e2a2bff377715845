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
from worldloom.sweeps.spec import DeviceName
from worldloom.sweeps.trials import Trial, TrialResult, WorkerLost

_EXIT_TIMEOUT_SECONDS = 15
_VISIBLE_DEVICES = "CUDA_VISIBLE_DEVICES"
_BYTES_PER_RUN = 3 * 2**30
"""The GPU memory to allow for each run: a process's CUDA context, and a learner at its defaults."""


class LocalExecutor:
    """A `TrialExecutor` that by default has a process for each core, or fewer if the GPUs have no room for them."""

    def __init__(self, max_workers: int | None, device: DeviceName | None = None) -> None:
        cores = (len(psutil.Process().cpu_affinity()) if sys.platform != "darwin" else psutil.cpu_count()) or 1
        self._gpu_capacity = _capacity_by_gpu() if device == "cuda" else {}
        capacity = RUNS_PER_GPU if device == "mps" else sum(self._gpu_capacity.values()) or cores
        self.max_workers: int = max_workers or min(cores, capacity)
        self._workers: list[_WorkerProcess] = []
        self._idle: list[_WorkerProcess] = []
        self._is_shut_down, self._lock = False, threading.Lock()

    def run(self, trial: Trial, folder: Path) -> TrialResult:
        with self._lock:
            if self._is_shut_down:
                return TrialResult()
            if not self._idle:
                self._workers.append(new_worker := _WorkerProcess(self._least_busy_gpu()))
                self._idle.append(new_worker)
            worker = self._idle.pop()
        result = worker.run(trial, folder)
        self._idle.append(worker)
        return result

    def shutdown(self) -> None:
        with self._lock:
            self._is_shut_down = True
        for worker in self._workers:
            worker.request_stop()
        for worker in self._workers:
            worker.join()

    def _least_busy_gpu(self) -> str | None:
        workers = Counter(worker.gpu for worker in self._workers if worker.is_alive)
        return min(self._gpu_capacity, key=lambda gpu: workers[gpu] / self._gpu_capacity[gpu], default=None)


def _capacity_by_gpu() -> dict[str, int]:
    """Return how many runs each GPU should take at once, keyed by its name in CUDA_VISIBLE_DEVICES."""
    import torch

    indices = range(torch.cuda.device_count())
    names = (
        os.environ[_VISIBLE_DEVICES].replace(" ", "").split(",")
        if _VISIBLE_DEVICES in os.environ
        else map(str, indices)
    )
    fitting = (torch.cuda.get_device_properties(index).total_memory // _BYTES_PER_RUN for index in indices)
    return {name: max(1, min(RUNS_PER_GPU, runs)) for name, runs in zip(names, fitting, strict=False)}


class _WorkerProcess:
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
            env=None if gpu is None else os.environ | {_VISIBLE_DEVICES: gpu},
            start_new_session=True,  # Ctrl-C is for the scheduler, which then lets each worker save.
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def run(self, trial: Trial, folder: Path) -> TrialResult:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        try:
            print(json.dumps([trial.model_dump_json(), str(folder)]), file=requests, flush=True)
            return TrialResult(**json.loads(replies.readline()))
        except (OSError, ValueError):
            raise WorkerLost(self._exit_reason()) from None

    def request_stop(self) -> None:
        """Close the process's input, which tells it to save its run and exit."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def join(self) -> None:
        """Wait for the process to exit, and kill it if it takes too long."""
        with self._process, self._log:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_EXIT_TIMEOUT_SECONDS)
            self._process.kill()

    def _exit_reason(self) -> str:
        status = self._process.wait()
        with suppress(ValueError):  # The log is closed once the executor is shut down.
            self._log.seek(0)
            if status > 0 and (lines := self._log.read().strip().splitlines()):
                return lines[-1]
        return f"it ended with status {status}"
