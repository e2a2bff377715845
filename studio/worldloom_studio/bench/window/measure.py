"""Measure the real window's frame rate, paint time and memory while it trains."""

import os
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from worldloom.errors import WorldloomError
from worldloom.universe import PackReference, PackSource, load
from worldloom_studio.display import has_display, require_window_system
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.render import Frame
from worldloom_studio.ui.shell.main_window import MainWindow
from worldloom_studio.ui.world.world_view import WorldView

__all__ = ["WindowMeasurements", "measure_window", "run_until", "start_qt"]

_SIZE = (1440, 900)


@dataclass(frozen=True)
class WindowMeasurements:
    frames_per_second: float
    """The rate of repaints in which the world view showed a new frame."""
    median_paint_ms: float
    p99_paint_ms: float
    """A paint is all that the window repaints at once: the world, and the plots and labels that changed."""
    peak_resident_mb: float
    """The peak memory of this whole process, so measure in a fresh one."""
    steps_per_second: float
    """Training steps per second of wall-clock time."""
    seconds_to_close: float


class _TimedWindow(MainWindow):
    def __init__(self, studio: Studio) -> None:
        self.paint_seconds: list[float] = []
        self.frames = 0
        self._last_frame: Frame | None = None
        super().__init__(studio)

    def event(self, event: QEvent) -> bool:
        is_frame, start = event.type() == QEvent.Type.UpdateRequest, time.perf_counter()
        handled = super().event(event)
        if is_frame:
            self.paint_seconds.append(time.perf_counter() - start)
            if (view := self.area.findChild(WorldView)) and view.frame is not self._last_frame:
                self._last_frame = view.frame
                self.frames += 1
        return handled


def measure_window(reference: PackReference | PackSource, seconds: float, *, trains: bool = True) -> WindowMeasurements:
    """Train a pack, or only watch it, in the window, which is offscreen if there is no display. No run is kept."""
    universe = load(reference)
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        # Opening a copy keeps a run that was named as the pack from being trained further.
        universe.source.write(pack := Path(scratch, "pack", universe.name))
        studio = Studio(pack, runs_dir=Path(scratch, "runs"))
        studio.doctor.set_automatic(False)
        window = _TimedWindow(studio)
        try:
            return _measure(window, seconds, trains=trains)
        finally:
            studio.close()
            window.deleteLater()


def start_qt() -> None:
    """Create the `QApplication` if there is none, offscreen if there is no display."""
    if QApplication.instance() is None:
        if not has_display():
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        require_window_system()
        QApplication(["Worldloom"])


def run_until(window: MainWindow, condition: Callable[[], bool]) -> None:
    """Run the event loop until `condition` holds. Raises the first error that the window shows."""
    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(loop.quit)
    timer.start()
    while not condition():
        if not window.isVisible():
            raise WorldloomError("The window was closed too early.")
        if window.studio.workspace.notice and window.studio.workspace.notice.is_error:
            raise WorldloomError(window.studio.workspace.notice.detail or window.studio.workspace.notice.text)
        loop.exec()


def _measure(window: _TimedWindow, seconds: float, *, trains: bool) -> WindowMeasurements:
    studio, process, resident = window.studio, psutil.Process(), [0]
    window.resize(*_SIZE)
    window.show()
    window.show_perspective("Train")
    if trains:
        window.commands.training.train.trigger()
    run_until(window, lambda: studio.live_preview.playback is not None and not (trains and _is_starting(studio)))

    def is_over() -> bool:
        resident.append(process.memory_info().rss)
        if studio.live_preview.playback and studio.live_preview.playback.scene.ending:
            studio.live_preview.playback.next_episode()  # An ending is held still, which needs no frames.
        return time.perf_counter() - start >= seconds or studio.training.is_training != trains

    start, first_step, first_frame = time.perf_counter(), _steps(studio), window.frames
    window.paint_seconds.clear()
    run_until(window, is_over)
    end, steps, paints = time.perf_counter(), _steps(studio) - first_step, window.paint_seconds or [0.0]
    window.close()
    studio.close()
    return WindowMeasurements(
        frames_per_second=(window.frames - first_frame) / (end - start),
        median_paint_ms=1000 * float(np.median(paints)),
        p99_paint_ms=1000 * float(np.percentile(paints, 99)),
        peak_resident_mb=max(resident) / 1e6,
        steps_per_second=steps / (end - start),
        seconds_to_close=time.perf_counter() - end,
    )


def _is_starting(studio: Studio) -> bool:
    return studio.training.session is None or studio.training.session.phase is SessionPhase.STARTING


def _steps(studio: Studio) -> float:
    return studio.training.snapshot.steps if studio.training.snapshot else 0
