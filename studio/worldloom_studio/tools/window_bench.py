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
from worldloom_studio.models.session import Phase
from worldloom_studio.models.studio import Studio
from worldloom_studio.panels.scene_view import SceneView
from worldloom_studio.render import Frame
from worldloom_studio.window import Window

__all__ = ["WindowFigures", "measure_window", "run_until", "start_qt"]

_SIZE = (1440, 900)


@dataclass(frozen=True)
class WindowFigures:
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


class _TimedWindow(Window):
    def __init__(self, studio: Studio) -> None:
        self.paint_seconds: list[float] = []
        self.frames = 0
        self._painted: Frame | None = None
        super().__init__(studio)

    def event(self, event: QEvent) -> bool:
        is_frame, began = event.type() == QEvent.Type.UpdateRequest, time.perf_counter()
        handled = super().event(event)
        if is_frame:
            self.paint_seconds.append(time.perf_counter() - began)
            if (view := self.area.findChild(SceneView)) and view.frame is not self._painted:
                self._painted = view.frame
                self.frames += 1
        return handled


def measure_window(reference: PackReference | PackSource, seconds: float, *, trains: bool = True) -> WindowFigures:
    """Train a pack, or only watch it, in the window, which is offscreen if there is no display. No run is kept."""
    universe = load(reference)
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        # Opening a copy keeps a run that was named as the pack from being trained further.
        universe.source.write(pack := Path(scratch, "pack", universe.name))
        studio = Studio(pack, runs=Path(scratch, "runs"))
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


def run_until(window: Window, condition: Callable[[], bool]) -> None:
    """Run the event loop until `condition` holds. Raises the first error that the window shows."""
    loop, timer = QEventLoop(), QTimer(interval=50)
    timer.timeout.connect(loop.quit)
    timer.start()
    while not condition():
        if not window.isVisible():
            raise WorldloomError("The window was closed too early.")
        if window.studio.notice and window.studio.notice.is_error:
            raise WorldloomError(window.studio.notice.detail or window.studio.notice.text)
        loop.exec()


def _measure(window: _TimedWindow, seconds: float, *, trains: bool) -> WindowFigures:
    studio, process, resident = window.studio, psutil.Process(), [0]
    window.resize(*_SIZE)
    window.show()
    window.show_perspective("Train")
    if trains:
        window.commands.train.trigger()
    run_until(window, lambda: studio.playback is not None and not (trains and _is_starting(studio)))

    def is_over() -> bool:
        resident.append(process.memory_info().rss)
        if studio.playback and studio.playback.scene.ending:
            studio.playback.next_episode()  # An ending is held still, which needs no frames.
        return time.perf_counter() - began >= seconds or studio.is_training != trains

    began, first_step, first_frame = time.perf_counter(), _steps(studio), window.frames
    window.paint_seconds.clear()
    run_until(window, is_over)
    ended, steps, paints = time.perf_counter(), _steps(studio) - first_step, window.paint_seconds or [0.0]
    window.close()
    studio.close()
    return WindowFigures(
        frames_per_second=(window.frames - first_frame) / (ended - began),
        median_paint_ms=1000 * float(np.median(paints)),
        p99_paint_ms=1000 * float(np.percentile(paints, 99)),
        peak_resident_mb=max(resident) / 1e6,
        steps_per_second=steps / (ended - began),
        seconds_to_close=time.perf_counter() - ended,
    )


def _is_starting(studio: Studio) -> bool:
    return studio.session is None or studio.session.phase is Phase.STARTING


def _steps(studio: Studio) -> float:
    return studio.snapshot.steps if studio.snapshot else 0
