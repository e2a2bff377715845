"""Pan and zoom along one axis of a weight matrix, and pool its cells down to the pixels available."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MIN_VISIBLE = 4
_MAX_POOLED_CELLS = 2**22


@dataclass(frozen=True)
class AxisViewport:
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
    def shows_all(self) -> bool:
        return not self.hidden

    def index_at(self, fraction: float, parts: int = 1) -> int:
        """Return the row at that fraction of the view; or the part, if each row has several `parts`."""
        return self.first * parts + max(0, min(int(fraction * self.count * parts), self.count * parts - 1))

    def panned(self, by: int) -> "AxisViewport":
        return replace(self, first=max(0, min(self.first + by, self.hidden)))

    def scaled(self, factor: float, fraction: float) -> "AxisViewport":
        """Return the viewport with its size multiplied by `factor`, keeping the row at `fraction` of it in place."""
        wanted = (math.floor if factor < 1 else math.ceil)(self.count * factor)
        count = min(self.total, max(_MIN_VISIBLE, wanted))
        return replace(self, hidden=self.total - count).panned(round((self.count - count) * min(max(fraction, 0), 1)))


def max_pooled(values: NDArray[Any], height: int, width: int) -> NDArray[Any]:
    """Pool a matrix to at most `height` by `width`, keeping the largest magnitudes. A huge one is strided first."""
    stride = math.ceil(math.sqrt(values.size / _MAX_POOLED_CELLS))
    for axis, limit in enumerate((max(1, height), max(1, width))):
        if values.shape[axis] > limit:
            step = min(stride, values.shape[axis] // limit)
            values = values[::step] if axis == 0 else values[:, ::step]
    for axis, limit in enumerate((max(1, height), max(1, width))):
        if values.shape[axis] > limit:
            starts = np.arange(limit) * values.shape[axis] // limit
            high, low = np.maximum.reduceat(values, starts, axis), np.minimum.reduceat(values, starts, axis)
            values = np.where(high >= -low, high, low)
    return values
