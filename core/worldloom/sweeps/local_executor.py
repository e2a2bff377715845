"""Run a sweep's trials in worker processes on this machine, which train each run in its own folder."""

import os
import sys
import threading
from collections import Counter
from dataclasses import asdict
from pathlib import Path

import psutil

from worldloom.processes import ChildProcess, ProcessDied, is_stop_requested, report
from worldloom.sweeps.devices import RUNS_PER_GPU
from worldloom.sweeps.spec import DeviceName
from worldloom.sweeps.trials import Trial, TrialResult, WorkerLost, run_trial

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
            worker.process.request_stop()
        for worker in self._workers:
            worker.process.close()

    def _least_busy_gpu(self) -> str | None:
        workers = Counter(worker.gpu for worker in self._workers if worker.process.is_alive)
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
        self.process = ChildProcess(
            f"{__name__}:_report_trial",
            environment=None if gpu is None else {_VISIBLE_DEVICES: gpu},
            grace_seconds=_EXIT_TIMEOUT_SECONDS,
        )

    def run(self, trial: Trial, folder: Path) -> TrialResult:
        try:
            (result,) = self.process.call(trial.model_dump_json(), str(folder))
        except ProcessDied as error:
            raise WorkerLost(str(error)) from None
        return TrialResult(**result)


def _report_trial(trial: str, folder: str) -> None:
    """In a worker, run a trial. If the sweep is stopped or killed meanwhile, save the run and report no score."""
    report(asdict(run_trial(Trial.model_validate_json(trial), Path(folder), is_stop_requested)))
