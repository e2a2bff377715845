"""A benchmark of how smoothly a plot grows and zooms when its curves have a million points."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtWidgets import QApplication

from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.models.chart import Chart, Line
from worldloom_studio.models.curve import Curve
from worldloom_studio.panels.plot import Plot
from worldloom_studio.theme import DARK
from worldloom_studio.tools.window_bench import start_qt

_POINTS = 1_000_000
_FRAMES = 60
_FRAME_MILLISECONDS = 1000 / 60


def million_points(pack: str) -> Figures:
    """Time the redrawing of synthetic curves. The pack is ignored."""
    start_qt()
    plot = Plot("Benchmark")
    plot.restyle(DARK)
    plot.resize(440, 320)
    plot.show()
    random, steps = np.random.default_rng(0), np.arange(_POINTS)
    curves = [Curve().extended(steps, np.log1p(steps) + random.normal(size=_POINTS)) for _ in range(3)]

    def grow() -> None:
        curves[0] = curves[0].extended([curves[0].last_step + 1], [curves[0].last_value])
        plot.draw(Chart("", (Line("", DARK.accent, (curves[0],)),)))

    def compare() -> None:
        plot.draw(Chart("", (Line("", DARK.accent, tuple(curves)),)))

    def zoom() -> None:
        plot.look_at(plot.zoom.scaled(plot.chart, 0.83, around=_POINTS / 2))

    yield Figure("mean and band of three seeds, median", np.median(_frames(compare)), "ms", at_most=_FRAME_MILLISECONDS)
    yield Figure("adding a point, median", np.median(_frames(grow)), "ms", at_most=_FRAME_MILLISECONDS)
    frames = _frames(zoom)
    yield Figure("zooming to single points, median", np.median(frames), "ms", at_most=_FRAME_MILLISECONDS)
    yield Figure("zooming to single points, slowest", max(frames), "ms")


def _frames(change: Callable[[], None]) -> list[float]:
    """Return the milliseconds taken by each change and the repaint that follows it."""
    spent = []
    for _ in range(_FRAMES):
        began = time.perf_counter()
        change()
        for _ in range(2):  # The scene asks its view to repaint through the event queue.
            QApplication.processEvents()
        spent.append(1000 * (time.perf_counter() - began))
    return spent
