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
from worldloom.runs.contents import own_files
from worldloom.sweeps.devices import RUNS_PER_GPU
from worldloom.sweeps.legs import Leg, Outcome, WorkerLost, run_leg
from worldloom.sweeps.plan import Device
from worldloom.sweeps.swapping import swapped_in

LOCAL = "local"
SECONDS_AWAY = 120.0
"""A run is copied back from the cluster this often, which is the most that a lost machine can cost it."""

_GLANCE_SECONDS = 0.2
_SECONDS_TO_ANSWER = 10
_OWN_STORE_BYTES = 2**30
_GPU_PARTS = 10_000
"""The parts that Ray divides a GPU into. A task's fraction is rounded down, or the last would not fit."""


class RayCrew:
    """A `TrialExecutor` whose tasks each reserve a CPU and, on CUDA, an equal fraction of the cluster's GPUs."""

    def __init__(self, address: str, size: int | None, device: Device | None = None) -> None:
        self._ray = ray = _connect(address, size)
        resources = ray.cluster_resources()
        cpus, gpus = int(resources.get("CPU", 0)) or 1, int(resources.get("GPU", 0)) if device == "cuda" else 0
        if device == "cuda" and not gpus:  # Its tasks would wait for ever.
            ray.shutdown()
            raise WorldloomError(
                f"the sweep's runs are to train on cuda, but the Ray cluster at {address} has no GPU\n"
                "hint: add a machine that has one, or start a sweep with --device cpu"
            )
        self.size: int = size or min(cpus, RUNS_PER_GPU * gpus or cpus)
        share = _GPU_PARTS // math.ceil(self.size / gpus) / _GPU_PARTS if gpus else 0
        self._task = ray.remote(num_cpus=1, num_gpus=share, max_retries=0)(_train_away)
        self._dismissed = threading.Event()
        self._calls = threading.Semaphore(self.size)

    def run(self, leg: Leg, folder: Path) -> Outcome:
        outcome = Outcome()
        with self._calls:
            while not (outcome.is_final or self._dismissed.is_set()):
                outcome, parcel = self._await(self._task.remote(leg, _packed(folder), worldloom.__version__))
                if parcel:
                    with swapped_in(folder) as draft:
                        _unpack(parcel, draft)
        return outcome

    def dismiss(self) -> None:
        self._dismissed.set()
        for _ in range(self.size):  # Ray would start afresh for any call that came after its end.
            self._calls.acquire()
        self._ray.shutdown()

    def _await(self, task: Any) -> tuple[Outcome, bytes]:
        ray = self._ray
        try:
            while not ray.wait([task], timeout=_GLANCE_SECONDS)[0]:
                if self._dismissed.is_set():
                    ray.cancel(task, force=True)
                    return Outcome(), b""
            return ray.get(task)
        except ray.exceptions.RayError as error:
            raise WorkerLost(str(getattr(error, "cause", error)).strip().partition("\n")[0]) from None
        except ConnectionError as error:
            raise WorldloomError(f"the Ray cluster no longer answers: {error}") from None


def _connect(address: str, size: int | None) -> Any:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == LOCAL:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, Ray then listens on loopback alone.
    try:
        import ray
    except ImportError:
        raise WorldloomError('a sweep on Ray needs the cluster extra: pip install "worldloom[cluster]"') from None
    own = {"num_cpus": size, "include_dashboard": False, "object_store_memory": _OWN_STORE_BYTES}
    try:
        if (place := urlsplit(address if "://" in address else f"//{address}")).port:
            # Ray would retry for many minutes at a port where nothing listens.
            socket.create_connection((place.hostname, place.port), _SECONDS_TO_ANSWER).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **(own if address == LOCAL else {}))
    except (OSError, ValueError, RuntimeError) as error:
        raise WorldloomError(
            f"cannot reach Ray at {address}: {error}\n"
            "hint: give local, HOST:6379 on one of the cluster's machines, or ray://HOST:10001 from outside it"
        ) from None
    return ray


def _train_away(leg: Leg, parcel: bytes, version: str) -> tuple[Outcome, bytes]:
    """Continue a zipped run on a Ray worker for up to `SYNC_SECONDS`. Return the result and the run, zipped."""
    if version != worldloom.__version__:
        return Outcome(error=f"the cluster has Worldloom {worldloom.__version__}, and this machine {version}"), b""
    began: float | None = None

    def is_due_home() -> bool:
        nonlocal began
        began = began or time.monotonic()
        return time.monotonic() - began > SECONDS_AWAY

    with tempfile.TemporaryDirectory() as scratch:
        _unpack(parcel, folder := Path(scratch, "run"))
        return run_leg(leg, folder, is_due_home), _packed(folder)


def _packed(folder: Path) -> bytes:
    """Return a zip of the run's own files, or no bytes if there is no run yet."""
    files, buffer = own_files(folder) if list_checkpoints(folder / CHECKPOINTS) else [], io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        for file in files:
            archive.write(file, file.relative_to(folder))
    return buffer.getvalue() if files else b""


def _unpack(parcel: bytes, folder: Path) -> None:
    if parcel:
        with ZipFile(io.BytesIO(parcel)) as archive:
            archive.extractall(folder)
