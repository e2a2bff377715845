"""The stretch of a table's rows or columns that is in view, and how many cells share one pixel."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_SHOWN = 4
_MOST_POOLED = 2**22


@dataclass(frozen=True)
class Span:
    total: int
    first: int = 0
    hidden: int = 0

    @property
    def count(self) -> int:
        return self.total - self.hidden

    @property
    def end(self) -> int:
        return self.first + self.count

    @property
    def is_whole(self) -> bool:
        return not self.hidden

    def at(self, share: float, parts: int = 1) -> int:
        """Which row lies so far through the view; or which part, if each row has several."""
        return self.first * parts + max(0, min(int(share * self.count * parts), self.count * parts - 1))

    def moved(self, by: int) -> "Span":
        return replace(self, first=max(0, min(self.first + by, self.hidden)))

    def scaled(self, factor: float, share: float) -> "Span":
        """What lies `share` of the way through the view stays there."""
        wanted = (math.floor if factor < 1 else math.ceil)(self.count * factor)
        count = min(self.total, max(_LEAST_SHOWN, wanted))
        return replace(self, hidden=self.total - count).moved(round((self.count - count) * min(max(share, 0), 1)))


def pooled(values: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """No larger than that, each cell being the strongest of those it stands for. A huge table is thinned first."""
    stride = math.ceil(math.sqrt(values.size / _MOST_POOLED))
    for axis, most in enumerate((max(1, height), max(1, width))):
        if values.shape[axis] > most:
            step = min(stride, values.shape[axis] // most)
            values = values[::step] if axis == 0 else values[:, ::step]
    for axis, most in enumerate((max(1, height), max(1, width))):
        if values.shape[axis] > most:
            starts = np.arange(most) * values.shape[axis] // most
            high, low = np.maximum.reduceat(values, starts, axis), np.minimum.reduceat(values, starts, axis)
            values = np.where(high >= -low, high, low)
    return values
