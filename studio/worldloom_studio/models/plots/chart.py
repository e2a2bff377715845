"""The contents of a plot, and its zoom along the axis of steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor

import numpy as np

from worldloom.runs import Mark, compare
from worldloom_studio.models.plots.curve import MAX_POINTS, Curve, PlotPoints
from worldloom_studio.models.plots.ticks import nice_ticks

_MIN_VISIBLE_STEPS = 10
"""The fewest steps that a zoomed view can show."""
_RIGHT_MARGIN = 1.06
"""The factor by which the axis of steps extends past its last tick, to leave room for that tick's label."""


@dataclass(frozen=True)
class ChartLine:
    label: str
    color: str
    curves: tuple[Curve, ...]
    """Several curves are drawn as their mean, in a band of one standard deviation either way."""
    shows_confidence: bool = False
    """Whether the band is instead the mean's 95% confidence interval, as far as every curve reaches."""

    def downsampled(self, first: float, last: float) -> PlotPoints:
        series = [curve.downsampled(first, last) for curve in self.curves]
        if len(series) == 1:
            return series[0]
        band = compare.band((points.steps, points.values) for points in series)  # type: ignore[misc]
        kept = np.linspace(0, len(band.steps) - 1, min(len(band.steps), MAX_POINTS)).round().astype(int)
        margin = np.where(band.counts == band.counts.max(initial=0), band.margin, 0)
        mean, width = band.mean[kept], (margin if self.shows_confidence else band.deviation)[kept]
        return PlotPoints(band.steps[kept], mean, mean - width, mean + width)


@dataclass(frozen=True)
class Chart:
    title: str
    lines: tuple[ChartLine, ...] = ()
    reference_lines: Mapping[str, float] = field(default_factory=dict)
    """The height of each horizontal reference line, by label."""
    reference_start_step: float = 0.0
    """The step at which the reference lines begin."""
    y_max: float | None = None
    """The top of the vertical axis, unless a line goes higher."""
    marks: tuple[Mark, ...] = ()
    shows_mark_labels: bool = True
    has_legend: bool = False
    legend_note: str = ""
    """Text at the end of the legend."""
    is_logarithmic: bool = False
    """Whether the lines hold the base-10 logarithms of their values."""

    @property
    def last_step(self) -> float:
        ends = [curve.last_step for line in self.lines for curve in line.curves]
        return max([*ends, *(mark.step for mark in self.marks[-1:])], default=0.0)

    @property
    def x_max(self) -> float:
        """The last step of the axis when the whole chart is in view. It changes seldom while the lines grow."""
        return _RIGHT_MARGIN * nice_ticks(0, self.last_step, 3)[-1]

    def value_at(self, y: float) -> float:
        """Return the value that a y coordinate stands for."""
        return 10.0**y if self.is_logarithmic else y

    def y_ticks(self, series: Sequence[PlotPoints], *, shows_all: bool) -> list[float]:
        """Return the ticks of the vertical axis. A zoomed view fits its points; a whole one also includes 0 and the
        reference lines."""
        bounds = [float(bound) for points in series for bound in (points.low.min(), points.high.max())]
        if self.is_logarithmic and bounds:
            low, high = floor(min(bounds)), floor(max(bounds)) + 1
            gap = ceil((high - low) / 6)
            return list(range(low, high + gap, gap))
        if shows_all and self.y_max and all(points.values.max() <= self.y_max for points in series):
            return [0, round(self.y_max / 2), self.y_max]
        if shows_all or not bounds:
            bounds += [0, *self.reference_lines.values()]
        return nice_ticks(min(bounds), max(bounds), 3)


@dataclass(frozen=True)
class ChartZoom:
    step_range: tuple[float, float] | None = None
    """The first and last step in view. None keeps the whole chart in view as it grows."""

    @property
    def shows_all(self) -> bool:
        return self.step_range is None

    def visible_steps(self, chart: Chart) -> tuple[float, float]:
        return self.step_range or (0.0, chart.x_max)

    def scaled(self, chart: Chart, factor: float, around: float) -> "ChartZoom":
        """Return the zoom with its width multiplied by `factor`, keeping the step `around` in place."""
        first, last = self.visible_steps(chart)
        factor, around = max(factor, _MIN_VISIBLE_STEPS / (last - first)), min(around, chart.last_step)
        return ChartZoom((around + factor * (first - around), around + factor * (last - around)))

    def panned(self, steps: float) -> "ChartZoom":
        return ChartZoom((self.step_range[0] + steps, self.step_range[1] + steps)) if self.step_range else self

    def clamped(self, chart: Chart) -> "ChartZoom":
        """Return the zoom panned back to where the chart has data."""
        first, last = self.visible_steps(chart)
        if self.shows_all or last - first >= chart.x_max * (1 - 1e-9):
            return ChartZoom()
        return self.panned(max(0, min(first, chart.last_step - (last - first) / 4)) - first)
