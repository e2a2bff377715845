"""Workers as processes on this machine, which train each run where it lies."""

import json
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from worldloom.sweeps.legs import Leg, Outcome, WorkerLost

_SECONDS_TO_SAVE = 15


class LocalCrew:
    def __init__(self, size: int | None) -> None:
        usable = len(psutil.Process().cpu_affinity()) if sys.platform != "darwin" else psutil.cpu_count()
        self.size: int = size or usable or 1
        self._all: list[_Worker] = []
        self._idle: list[_Worker] = []
        self._is_dismissed, self._lock = False, threading.Lock()

    def run(self, leg: Leg, folder: Path) -> Outcome:
        with self._lock:
            if self._is_dismissed:
                return Outcome()
            if not self._idle:
                self._all.append(hired := _Worker())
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


class _Worker:
    """It serves many legs, since importing torch takes longer than a short one."""

    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "worldloom.sweeps.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            start_new_session=True,  # Ctrl-C is for the conductor, which then lets each worker save.
        )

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
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()

    def bury(self) -> None:
        with self._process, self._log:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_SAVE)
            self._process.kill()

    def _last_words(self) -> str:
        status = self._process.wait()
        with suppress(ValueError):  # The log is closed once the crew is dismissed.
            self._log.seek(0)
            if status > 0 and (lines := self._log.read().strip().splitlines()):
                return lines[-1]
        return f"it ended with status {status}"
