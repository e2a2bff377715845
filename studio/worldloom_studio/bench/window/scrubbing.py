"""A benchmark of Inspect's frame rate while the playhead is dragged through an episode."""

import itertools
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from worldloom.training import Trainer
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import train_for
from worldloom_studio.bench.window.measure import run_until, start_qt
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.studio import Studio
from worldloom_studio.ui.inspect.panels import InspectPanel
from worldloom_studio.ui.shell.main_window import MainWindow

_TRAINING_SECONDS = 5
_SETTLING_SECONDS = 2
_SCRUBBING_SECONDS = 4


def frame_rate(pack: str) -> Measurements:
    """Measure scrubbing with every panel open, stepping all the panels through their tabs together."""
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        with Trainer.start(load(pack), run := Path(scratch, "run")) as trainer:
            train_for(trainer, _TRAINING_SECONDS)
        window = MainWindow(studio := Studio(run, runs_dir=Path(scratch)))
        studio.doctor.set_automatic(False)
        try:
            window.resize(1440, 900)
            window.show()
            window.commands.navigation.perspective_requested.emit("Inspect")
            run_until(window, lambda: studio.inspection.inspected is not None)
            bars = [panel.tabs for panel in window.area.panels if isinstance(panel, InspectPanel)]
            visible_tabs = {bar: [*filter(bar.isTabVisible, range(bar.count()))] for bar in bars}
            for turn in range(max(map(len, visible_tabs.values()))):
                for bar, tabs in visible_tabs.items():
                    bar.setCurrentIndex(tabs[turn % len(tabs)])
                titles = [bar.tabText(bar.currentIndex()) for bar in bars if bar.count() > 1]
                yield Measurement(", ".join(titles), _scrub(window), "frames/s", at_least=30)
        finally:
            window.hide()
            studio.close()
            window.deleteLater()


def _scrub(window: MainWindow) -> float:
    """Return the frames per second by the wall clock, so that the views' background jobs count too."""
    timeline, start = window.studio.inspection.timeline, time.perf_counter() + _SETTLING_SECONDS
    run_until(window, lambda: time.perf_counter() > start)
    start, indices, frames = time.perf_counter(), itertools.cycle(range(timeline.last_index + 1)), 0
    while (elapsed := time.perf_counter() - start) < _SCRUBBING_SECONDS:
        timeline.seek(next(indices))
        window.commands.inspect.moment_changed.emit()
        for _ in range(2):  # The first pass lays the views out, which schedules the repaint.
            QApplication.processEvents()
        frames += 1
    return frames / elapsed
