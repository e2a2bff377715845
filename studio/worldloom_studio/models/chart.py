"""The contents of a plot, and its zoom along the axis of steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil, floor

import numpy as np

from worldloom.runs import Mark, compare
from worldloom_studio.models.curve import MOST_POINTS, Curve, Trace
from worldloom_studio.models.scales import ticks

_LEAST_STEPS = 10
"""The fewest steps that a zoomed view can show."""
_ROOM = 1.06
"""The factor by which the axis of steps extends past its last tick, to leave room for that tick's label."""


@dataclass(frozen=True)
class Line:
    label: str
    color: str
    curves: tuple[Curve, ...]
    """Several curves are drawn as their mean, in a band of one standard deviation either way."""
    shows_confidence: bool = False
    """Whether the band is instead the mean's 95% confidence interval, as far as every curve reaches."""

    def trace(self, first: float, last: float) -> Trace:
        traces = [curve.thinned(first, last) for curve in self.curves]
        if len(traces) == 1:
            return traces[0]
        band = compare.band((trace.steps, trace.values) for trace in traces)  # type: ignore[misc]
        kept = np.linspace(0, len(band.steps) - 1, min(len(band.steps), MOST_POINTS)).round().astype(int)
        margin = np.where(band.counts == band.counts.max(initial=0), band.margin, 0)
        mean, width = band.mean[kept], (margin if self.shows_confidence else band.deviation)[kept]
        return Trace(band.steps[kept], mean, mean - width, mean + width)


@dataclass(frozen=True)
class Chart:
    title: str
    lines: tuple[Line, ...] = ()
    levels: Mapping[str, float] = field(default_factory=dict)
    """The height of each horizontal reference line, by label."""
    levels_since: float = 0.0
    """The step at which the reference lines begin."""
    top: float | None = None
    """The top of the vertical axis, unless a line goes higher."""
    marks: tuple[Mark, ...] = ()
    labels_marks: bool = True
    has_legend: bool = False
    remark: str = ""
    """Text at the end of the legend."""
    is_logarithmic: bool = False
    """Whether the lines hold the base-10 logarithms of their values."""

    @property
    def last_step(self) -> float:
        ends = [curve.last_step for line in self.lines for curve in line.curves]
        return max([*ends, *(mark.step for mark in self.marks[-1:])], default=0.0)

    @property
    def extent(self) -> float:
        """The last step of the axis when the whole chart is in view. It changes seldom while the lines grow."""
        return _ROOM * ticks(0, self.last_step, 3)[-1]

    def value(self, height: float) -> float:
        """Return the value that a y coordinate stands for."""
        return 10.0**height if self.is_logarithmic else height

    def scale(self, traces: Sequence[Trace], *, is_whole: bool) -> list[float]:
        """Return the ticks of the vertical axis. A zoomed view fits its points; a whole one also includes 0 and the
        reference lines."""
        bounds = [float(bound) for trace in traces for bound in (trace.low.min(), trace.high.max())]
        if self.is_logarithmic and bounds:
            low, high = floor(min(bounds)), floor(max(bounds)) + 1
            gap = ceil((high - low) / 6)
            return list(range(low, high + gap, gap))
        if is_whole and self.top and all(trace.values.max() <= self.top for trace in traces):
            return [0, round(self.top / 2), self.top]
        if is_whole or not bounds:
            bounds += [0, *self.levels.values()]
        return ticks(min(bounds), max(bounds), 3)


@dataclass(frozen=True)
class Zoom:
    span: tuple[float, float] | None = None
    """The first and last step in view. None keeps the whole chart in view as it grows."""

    @property
    def shows_all(self) -> bool:
        return self.span is None

    def steps_of(self, chart: Chart) -> tuple[float, float]:
        return self.span or (0.0, chart.extent)

    def scaled(self, chart: Chart, factor: float, around: float) -> "Zoom":
        """Return the zoom with its width multiplied by `factor`, keeping the step `around` in place."""
        first, last = self.steps_of(chart)
        factor, around = max(factor, _LEAST_STEPS / (last - first)), min(around, chart.last_step)
        return Zoom((around + factor * (first - around), around + factor * (last - around)))

    def moved(self, steps: float) -> "Zoom":
        return Zoom((self.span[0] + steps, self.span[1] + steps)) if self.span else self

    def within(self, chart: Chart) -> "Zoom":
        """Return the zoom panned back to where the chart has data."""
        first, last = self.steps_of(chart)
        if self.shows_all or last - first >= chart.extent * (1 - 1e-9):
            return Zoom()
        return self.moved(max(0, min(first, chart.last_step - (last - first) / 4)) - first)
