"""Store every sample of a metric, and downsample any range of steps for drawing."""

from dataclasses import dataclass
from math import ceil, log2

import numpy as np
from numpy.typing import ArrayLike, NDArray

MAX_POINTS = 400

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class PlotPoints:
    """A line of a few hundred points at most, and the band around it."""

    steps: Floats
    values: Floats
    low: Floats
    high: Floats


@dataclass
class _SampleBuffer:
    samples: Floats  # [2, capacity]: steps and values
    used: int = 0


class Curve:
    """An immutable series of samples, which any thread may read. An extended curve shares the original's memory."""

    def __init__(self, buffer: _SampleBuffer | None = None) -> None:
        self._buffer = buffer or _SampleBuffer(np.empty((2, 0)))
        self.steps: Floats = self._buffer.samples[0, : self._buffer.used]
        self.values: Floats = self._buffer.samples[1, : self._buffer.used]

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def last_step(self) -> float:
        return float(self.steps[-1]) if self else 0.0

    @property
    def last_value(self) -> float:
        return float(self.values[-1]) if self else 0.0

    def extended(self, steps: ArrayLike, values: ArrayLike) -> "Curve":
        """Return a curve with later samples added. Those that are not finite are left out."""
        added = np.array([steps, values], np.float64)[:, np.isfinite(values)]
        buffer, length = self._buffer, len(self) + added.shape[1]
        if buffer.used != len(self) or length > buffer.samples.shape[1]:
            buffer = _SampleBuffer(np.empty((2, length + length // 2)))
            buffer.samples[:, : len(self)] = self.steps, self.values
        buffer.samples[:, len(self) : length], buffer.used = added, length
        return Curve(buffer)

    def downsampled(self, first: float, last: float) -> PlotPoints:
        """Return the samples from step `first` to `last`, and one more on each side to reach the plot's edges.

        Where there are too many, each point is the mean of a bin of steps, and the band holds the bin's extremes.
        """
        start, stop = np.searchsorted(self.steps, (first, last))
        shown = slice(max(0, start - 1), stop + 1)
        steps, values = self.steps[shown], self.values[shown]
        if len(steps) <= MAX_POINTS:
            return PlotPoints(steps, values, values, values)
        # Bin widths are powers of two, so the points stay where they are while the curve grows or is dragged.
        bin_width = 2 ** max(0, ceil(log2((last - first + 1) / MAX_POINTS)))
        edges = np.searchsorted(steps, np.arange(first // bin_width * bin_width, last + bin_width, bin_width))
        starts = np.union1d(edges[edges < len(steps)], [0])
        counts = np.diff(starts, append=len(steps))
        return PlotPoints(
            np.add.reduceat(steps, starts) / counts,
            np.add.reduceat(values, starts) / counts,
            np.minimum.reduceat(values, starts),
            np.maximum.reduceat(values, starts),
        )
