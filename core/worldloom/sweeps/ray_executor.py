"""Run a sweep's trials as Ray tasks. No disk is shared: the pack and the run go with each task, and the run returns."""

import io
import logging
import math
import os
import socket
import tempfile
import threading
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zipfile import ZipFile

import worldloom
from worldloom.errors import WorldloomError
from worldloom.ownership import CHECKPOINTS
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.own_files import list_own_files
from worldloom.sweeps.devices import RUNS_PER_GPU
from worldloom.sweeps.replace_run import replacing_run
from worldloom.sweeps.spec import DeviceName
from worldloom.sweeps.trials import Trial, TrialResult, WorkerLost, run_trial

LOCAL = "local"
SYNC_SECONDS = 120.0
"""A run is copied back from the cluster this often, which is the most that a lost machine can cost it."""

_POLL_SECONDS = 0.2
_CONNECT_TIMEOUT_SECONDS = 10
_LOCAL_OBJECT_STORE_BYTES = 2**30
_GPU_RESOLUTION = 10_000
"""The parts that Ray divides a GPU into. A task's fraction is rounded down, or the last would not fit."""


class RayExecutor:
    """A `TrialExecutor` whose tasks each reserve a CPU and, on CUDA, an equal fraction of the cluster's GPUs."""

    def __init__(self, address: str, max_workers: int | None, device: DeviceName | None = None) -> None:
        self._ray = ray = _connect(address, max_workers)
        resources = ray.cluster_resources()
        cpus, gpus = int(resources.get("CPU", 0)) or 1, int(resources.get("GPU", 0)) if device == "cuda" else 0
        if device == "cuda" and not gpus:  # Its tasks would wait for ever.
            ray.shutdown()
            raise WorldloomError(
                f"the sweep's runs are to train on cuda, but the Ray cluster at {address} has no GPU\n"
                "hint: add a machine that has one, or start a sweep with --device cpu"
            )
        self.max_workers: int = max_workers or min(cpus, RUNS_PER_GPU * gpus or cpus)
        gpu_fraction = _GPU_RESOLUTION // math.ceil(self.max_workers / gpus) / _GPU_RESOLUTION if gpus else 0
        self._task = ray.remote(num_cpus=1, num_gpus=gpu_fraction, max_retries=0)(_run_remote_trial)
        self._stopping = threading.Event()
        self._slots = threading.Semaphore(self.max_workers)

    def run(self, trial: Trial, folder: Path) -> TrialResult:
        result = TrialResult()
        with self._slots:
            while not (result.is_final or self._stopping.is_set()):
                result, zipped_run = self._await(self._task.remote(trial, _zip_run(folder), worldloom.__version__))
                if zipped_run:
                    with replacing_run(folder) as draft:
                        _unzip_run(zipped_run, draft)
        return result

    def shutdown(self) -> None:
        self._stopping.set()
        for _ in range(self.max_workers):  # Ray would start afresh for any call that came after its end.
            self._slots.acquire()
        self._ray.shutdown()

    def _await(self, task: Any) -> tuple[TrialResult, bytes]:
        ray = self._ray
        try:
            while not ray.wait([task], timeout=_POLL_SECONDS)[0]:
                if self._stopping.is_set():
                    ray.cancel(task, force=True)
                    return TrialResult(), b""
            return ray.get(task)
        except ray.exceptions.RayError as error:
            raise WorkerLost(str(getattr(error, "cause", error)).strip().partition("\n")[0]) from None
        except ConnectionError as error:
            raise WorldloomError(f"the Ray cluster no longer answers: {error}") from None


def _connect(address: str, max_workers: int | None) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, Ray then listens on loopback alone.
    try:
        import ray
    except ImportError:
        raise WorldloomError('a sweep on Ray needs the cluster extra: pip install "worldloom[cluster]"') from None
    local_options = {
        "num_cpus": max_workers,
        "include_dashboard": False,
        "object_store_memory": _LOCAL_OBJECT_STORE_BYTES,
    }
    try:
        if (url := urlsplit(address if "://" in address else f"//{address}")).port:
            # Ray would retry for many minutes at a port where nothing listens.
            socket.create_connection((url.hostname, url.port), _CONNECT_TIMEOUT_SECONDS).close()
        ray.init(
            address, logging_level=logging.ERROR, log_to_driver=False, **(local_options if address == LOCAL else {})
        )
    except (OSError, ValueError, RuntimeError) as error:
        raise WorldloomError(
            f"cannot reach Ray at {address}: {error}\n"
            "hint: give local, HOST:6379 on one of the cluster's machines, or ray://HOST:10001 from outside it"
        ) from None
    return ray


def _run_remote_trial(trial: Trial, zipped_run: bytes, version: str) -> tuple[TrialResult, bytes]:
    """Continue a zipped run on a Ray worker for up to `SYNC_SECONDS`. Return the result and the run, zipped."""
    if version != worldloom.__version__:
        return TrialResult(error=f"the cluster has Worldloom {worldloom.__version__}, and this machine {version}"), b""
    started: float | None = None

    def is_sync_due() -> bool:
        nonlocal started
        started = started or time.monotonic()
        return time.monotonic() - started > SYNC_SECONDS

    with tempfile.TemporaryDirectory() as scratch:
        _unzip_run(zipped_run, folder := Path(scratch, "run"))
        return run_trial(trial, folder, is_sync_due), _zip_run(folder)


def _zip_run(folder: Path) -> bytes:
    """Return a zip of the run's own files, or no bytes if there is no run yet."""
    files, buffer = list_own_files(folder) if list_checkpoints(folder / CHECKPOINTS) else [], io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return buffer.getvalue() if files else b""


def _unzip_run(zipped_run: bytes, folder: Path) -> None:
    if zipped_run:
        with ZipFile(io.BytesIO(zipped_run)) as archive:
            archive.extractall(folder)
