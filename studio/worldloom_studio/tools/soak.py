"""The soak test: train in the real window under a random user, and record errors, stalls and memory."""

import heapq
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QObject, QTimer, QUrl, Slot
from PySide6.QtGui import QDesktopServices

from worldloom.universe import load
from worldloom_studio.models.engine import Engine
from worldloom_studio.models.studio import Studio
from worldloom_studio.tools.monkey import Monkey, ScratchPrompts, dismiss_popups
from worldloom_studio.tools.window_bench import run_until, start_qt
from worldloom_studio.window import Window

_PULSE_MILLISECONDS = 10
_STALLS_KEPT = 200


@dataclass
class Soaked:
    deeds: int = 0
    errors: list[str] = field(default_factory=list)
    """The program's crashes. A refusal with a reason does not count."""
    stalls: list[tuple[float, str]] = field(default_factory=list)
    """The event loop's longest stalls in seconds, longest first, each with the action before it."""
    resident: list[int] = field(default_factory=list)
    """The process's resident memory after each action."""
    deeds_in_training: int = 0

    @property
    def share_in_training(self) -> float:
        return self.deeds_in_training / self.deeds

    def resident_mb(self, quarter: int) -> float:
        """Return the median resident memory in one quarter of the test, numbered from 0."""
        length = len(self.resident) // 4
        return statistics.median(self.resident[quarter * length :][:length]) / 1e6


def soak_window(
    pack: str,
    seed: int,
    *,
    seconds: float,
    most_deeds: int | None = None,
    rest: float = 0.4,
    engine: Engine | None = None,
) -> Soaked:
    """Run the soak test, pausing `rest_seconds` after each action. Everything that it writes is discarded."""
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        universe = load(pack)
        universe.source.write(copy := Path(scratch, "pack", universe.name))
        studio = Studio(copy, runs=Path(scratch, "runs"), engine=engine)
        window, soaked = Window(studio, ScratchPrompts(Path(scratch))), Soaked()
        try:
            window.resize(1440, 900)
            window.show()
            window.commands.train.trigger()
            run_until(window, lambda: studio.playback is not None and studio.snapshot is not None)
            monkey, deadline = Monkey(window, seed), time.monotonic() + seconds
            with _watching(window, monkey, soaked):
                while time.monotonic() < deadline and soaked.deeds != most_deeds:
                    _do_one(monkey, rest)
                    soaked.deeds += 1
                    soaked.deeds_in_training += studio.is_training
                    soaked.resident.append(psutil.Process().memory_info().rss)
        finally:
            window.hide()
            jobs = studio.errands.jobs
            studio.close()
            for job in jobs:
                job.wait()
            window.deleteLater()
    return soaked


def _do_one(monkey: Monkey, rest: float) -> None:
    loop = QEventLoop()

    def act() -> None:
        try:
            monkey.act()
        finally:
            QTimer.singleShot(round(1000 * rest), loop.quit)

    QTimer.singleShot(0, act)
    loop.exec()


@contextmanager
def _watching(window: Window, monkey: Monkey, soaked: Soaked) -> Iterator[None]:
    last_pulse, last_notice = time.monotonic(), None

    def pulse() -> None:
        nonlocal last_pulse, last_notice
        now, notice = time.monotonic(), window.studio.notice
        if len(soaked.stalls) < _STALLS_KEPT or now - last_pulse > soaked.stalls[-1][0]:
            soaked.stalls = heapq.nlargest(_STALLS_KEPT, [*soaked.stalls, (now - last_pulse, monkey.deed)])
        if notice and notice is not last_notice and notice.detail:
            soaked.errors.append(f"after {monkey.deed}: {notice.detail}")
        last_pulse, last_notice = now, notice
        dismiss_popups()

    def note(_kind: object, error: BaseException, _trace: object) -> None:
        soaked.errors.append(f"after {monkey.deed}: {''.join(traceback.format_exception(error))}")

    timer, desktop, usual_hook = QTimer(interval=_PULSE_MILLISECONDS), _NoDesktop(), sys.excepthook
    timer.timeout.connect(pulse)
    timer.start()
    sys.excepthook = note
    QDesktopServices.setUrlHandler("file", desktop, "ignore")  # type: ignore[arg-type]
    try:
        yield
    finally:
        QDesktopServices.unsetUrlHandler("file")
        sys.excepthook = usual_hook
        timer.stop()


class _NoDesktop(QObject):
    """A URL handler that keeps "Show the folder" from opening a file manager."""

    @Slot(QUrl)
    def ignore(self, url: QUrl) -> None: ...
