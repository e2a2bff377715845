"""A benchmark of how smoothly a plot grows and zooms when its curves have a million points."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QApplication

from worldloom_studio.bench.window.measure import start_qt
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements
from worldloom_studio.models.plots.chart import Chart, ChartLine
from worldloom_studio.models.plots.curve import Curve
from worldloom_studio.theme import DARK
from worldloom_studio.ui.widgets.plots.plot import CurvePlot

_POINTS = 1_000_000
_FRAMES = 60
_FRAME_MILLISECONDS = 1000 / 60


def million_points(pack: str) -> Measurements:
    """Time the redrawing of synthetic curves. The pack is ignored."""
    start_qt()
    plot = CurvePlot("Benchmark")
    plot.restyle(DARK)
    plot.resize(440, 320)
    plot.show()
    rng, steps = np.random.default_rng(0), np.arange(_POINTS)
    curves = [Curve().extended(steps, np.log1p(steps) + rng.normal(size=_POINTS)) for _ in range(3)]

    def grow() -> None:
        curves[0] = curves[0].extended([curves[0].last_step + 1], [curves[0].last_value])
        plot.set_chart(Chart("", (ChartLine("", DARK.accent, (curves[0],)),)))

    def compare() -> None:
        plot.set_chart(Chart("", (ChartLine("", DARK.accent, tuple(curves)),)))

    def zoom() -> None:
        plot.set_zoom(plot.zoom.scaled(plot.chart, 0.83, around=_POINTS / 2))

    yield Measurement(
        "mean and band of three seeds, median", np.median(_frame_times(compare)), "ms", at_most=_FRAME_MILLISECONDS
    )
    yield Measurement("adding a point, median", np.median(_frame_times(grow)), "ms", at_most=_FRAME_MILLISECONDS)
    frames = _frame_times(zoom)
    yield Measurement("zooming to single points, median", np.median(frames), "ms", at_most=_FRAME_MILLISECONDS)
    yield Measurement("zooming to single points, slowest", max(frames), "ms")


def _frame_times(change: Callable[[], None]) -> list[float]:
    """Return the milliseconds taken by each change and the repaint that follows it."""
    durations = []
    for _ in range(_FRAMES):
        start = time.perf_counter()
        change()
        for _ in range(2):  # The scene asks its view to repaint through the event queue.
            QApplication.processEvents()
        durations.append(1000 * (time.perf_counter() - start))
    return durations
