"""Pan and zoom along one axis of a weight matrix, and pool its cells down to the pixels available."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_SHOWN = 4
_MOST_POOLED = 2**22


@dataclass(frozen=True)
class Span:
    """The rows or columns in view: `count` of the `total`, starting at `first`."""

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
        """Return the row at that fraction of the view; or the part, if each row has several `parts`."""
        return self.first * parts + max(0, min(int(share * self.count * parts), self.count * parts - 1))

    def moved(self, by: int) -> "Span":
        return replace(self, first=max(0, min(self.first + by, self.hidden)))

    def scaled(self, factor: float, share: float) -> "Span":
        """Return the viewport with its size multiplied by `factor`, keeping the row at `fraction` of it in place."""
        wanted = (math.floor if factor < 1 else math.ceil)(self.count * factor)
        count = min(self.total, max(_LEAST_SHOWN, wanted))
        return replace(self, hidden=self.total - count).moved(round((self.count - count) * min(max(share, 0), 1)))


def pooled(values: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """Pool a matrix to at most `height` by `width`, keeping the largest magnitudes. A huge one is strided first."""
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
