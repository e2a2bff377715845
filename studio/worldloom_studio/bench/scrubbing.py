"""A benchmark of Inspect's frame rate while the playhead is dragged through an episode."""

import itertools
import tempfile
import time
from pathlib import Path

from PySide6.QtWidgets import QApplication

from worldloom.training import Trainer
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import train_for
from worldloom_studio.models.studio import Studio
from worldloom_studio.panels.inspect.panels import InspectPanel
from worldloom_studio.tools.window_bench import run_until, start_qt
from worldloom_studio.window import Window

_TRAINING_SECONDS = 5
_SETTLING_SECONDS = 2
_SCRUBBING_SECONDS = 4


def frame_rate(pack: str) -> Figures:
    """Measure scrubbing with every panel open, stepping all the panels through their tabs together."""
    start_qt()
    with tempfile.TemporaryDirectory() as scratch:
        with Trainer.start(load(pack), run := Path(scratch, "run")) as trainer:
            train_for(trainer, _TRAINING_SECONDS)
        window = Window(studio := Studio(run, runs=Path(scratch)))
        studio.doctor.set_automatic(False)
        try:
            window.resize(1440, 900)
            window.show()
            window.commands.perspective_wanted.emit("Inspect")
            run_until(window, lambda: studio.inspection.subject is not None)
            bars = [panel.tabs for panel in window.area.panels if isinstance(panel, InspectPanel)]
            offered = {bar: [*filter(bar.isTabVisible, range(bar.count()))] for bar in bars}
            for turn in range(max(map(len, offered.values()))):
                for bar, tabs in offered.items():
                    bar.setCurrentIndex(tabs[turn % len(tabs)])
                titles = [bar.tabText(bar.currentIndex()) for bar in bars if bar.count() > 1]
                yield Figure(", ".join(titles), _scrub(window), "frames/s", at_least=30)
        finally:
            studio.close()


def _scrub(window: Window) -> float:
    """Return the frames per second by the wall clock, so that the views' background jobs count too."""
    timeline, began = window.studio.inspection.timeline, time.perf_counter() + _SETTLING_SECONDS
    run_until(window, lambda: time.perf_counter() > began)
    began, places, frames = time.perf_counter(), itertools.cycle(range(timeline.last + 1)), 0
    while (spent := time.perf_counter() - began) < _SCRUBBING_SECONDS:
        timeline.seek(next(places))
        window.commands.moment_changed.emit()
        for _ in range(2):  # The first pass lays the views out, which schedules the repaint.
            QApplication.processEvents()
        frames += 1
    return frames / spent
