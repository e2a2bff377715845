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
from worldloom_studio.bench.window.measure import run_until, start_qt
from worldloom_studio.bench.window.random_user import RandomUser, ScratchPrompts, dismiss_popups
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.studio import Studio
from worldloom_studio.ui.shell.main_window import MainWindow

_HEARTBEAT_MILLISECONDS = 10
_MAX_STALLS = 200


@dataclass
class SoakResult:
    actions: int = 0
    errors: list[str] = field(default_factory=list)
    """The program's crashes. A refusal with a reason does not count."""
    stalls: list[tuple[float, str]] = field(default_factory=list)
    """The event loop's longest stalls in seconds, longest first, each with the action before it."""
    resident_bytes: list[int] = field(default_factory=list)
    """The process's resident memory after each action."""
    actions_in_training: int = 0

    @property
    def fraction_in_training(self) -> float:
        return self.actions_in_training / self.actions

    def resident_mb(self, quarter: int) -> float:
        """Return the median resident memory in one quarter of the test, numbered from 0."""
        length = len(self.resident_bytes) // 4
        return statistics.median(self.resident_bytes[quarter * length :][:length]) / 1e6


def soak_window(
    pack: str,
    seed: int,
    *,
    seconds: float,
    max_actions: int | None = None,
    rest_seconds: float = 0.4,
    engine: EngineLoader | None = None,
) -> SoakResult:
    """Run the soak test, pausing `rest_seconds` after each action. Everything that it writes is discarded."""
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        universe = load(pack)
        universe.source.write(copy := Path(scratch, "pack", universe.name))
        studio = Studio(copy, runs_dir=Path(scratch, "runs"), engine=engine)
        window, result = MainWindow(studio, ScratchPrompts(Path(scratch))), SoakResult()
        try:
            window.resize(1440, 900)
            window.show()
            window.commands.training.train.trigger()
            run_until(window, lambda: studio.live_preview.playback is not None and studio.training.snapshot is not None)
            user, deadline = RandomUser(window, seed), time.monotonic() + seconds
            with _monitoring(window, user, result):
                while time.monotonic() < deadline and result.actions != max_actions:
                    _act_once(user, rest_seconds)
                    result.actions += 1
                    result.actions_in_training += studio.training.is_training
                    result.resident_bytes.append(psutil.Process().memory_info().rss)
        finally:
            window.hide()
            jobs = studio.jobs.pending
            studio.close()
            for job in jobs:
                job.wait()
            window.deleteLater()
    return result


def _act_once(user: RandomUser, rest_seconds: float) -> None:
    loop = QEventLoop()

    def act() -> None:
        try:
            user.act()
        finally:
            QTimer.singleShot(round(1000 * rest_seconds), loop.quit)

    QTimer.singleShot(0, act)
    loop.exec()


@contextmanager
def _monitoring(window: MainWindow, user: RandomUser, result: SoakResult) -> Iterator[None]:
    last_heartbeat, last_notice = time.monotonic(), None

    def heartbeat() -> None:
        nonlocal last_heartbeat, last_notice
        now, notice = time.monotonic(), window.studio.workspace.notice
        if len(result.stalls) < _MAX_STALLS or now - last_heartbeat > result.stalls[-1][0]:
            result.stalls = heapq.nlargest(_MAX_STALLS, [*result.stalls, (now - last_heartbeat, user.last_action)])
        if notice and notice is not last_notice and notice.detail:
            result.errors.append(f"after {user.last_action}: {notice.detail}")
        last_heartbeat, last_notice = now, notice
        dismiss_popups()

    def record_exception(_kind: object, error: BaseException, _trace: object) -> None:
        result.errors.append(f"after {user.last_action}: {''.join(traceback.format_exception(error))}")

    timer, url_handler, previous_hook = QTimer(interval=_HEARTBEAT_MILLISECONDS), _NullUrlHandler(), sys.excepthook
    timer.timeout.connect(heartbeat)
    timer.start()
    sys.excepthook = record_exception
    QDesktopServices.setUrlHandler("file", url_handler, "ignore")  # type: ignore[arg-type]
    try:
        yield
    finally:
        QDesktopServices.unsetUrlHandler("file")
        sys.excepthook = previous_hook
        timer.stop()


class _NullUrlHandler(QObject):
    """A URL handler that keeps "Show the folder" from opening a file manager."""

    @Slot(QUrl)
    def ignore(self, url: QUrl) -> None: ...
