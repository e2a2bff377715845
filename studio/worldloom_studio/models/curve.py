"""A metric thinned for drawing, so that a run of any length costs the same to plot."""

from dataclasses import dataclass, field
from math import ceil, log2

import numpy as np
from numpy.typing import ArrayLike, NDArray

MOST_POINTS = 400


def _empty() -> NDArray[np.float64]:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class Curve:
    """Each point is the mean of the samples in one span of steps."""

    steps: NDArray[np.float64] = field(default_factory=_empty)
    values: NDArray[np.float64] = field(default_factory=_empty)
    samples: NDArray[np.float64] = field(default_factory=_empty)
    last_step: float = 0.0
    last_value: float = 0.0
    """Of the newest sample itself."""

    def extended(self, steps: ArrayLike, values: ArrayLike) -> "Curve":
        """With later samples added. Those that are not finite are left out."""
        finite = np.isfinite(values)
        if not finite.any():
            return self
        all_steps = np.concatenate([self.steps, np.asarray(steps)[finite]])
        all_values = np.concatenate([self.values, np.asarray(values)[finite]])
        weights = np.concatenate([self.samples, np.ones(finite.sum())])
        # Spans are powers of two, so an old point never straddles two new ones and the means stay exact.
        span = 2 ** max(0, ceil(log2((all_steps.max() + 1) / MOST_POINTS)))
        _, point = np.unique(all_steps // span, return_inverse=True)
        samples = np.bincount(point, weights).astype(np.float64)
        return Curve(
            np.bincount(point, all_steps * weights) / samples,
            np.bincount(point, all_values * weights) / samples,
            samples,
            float(all_steps[-1]),
            float(all_values[-1]),
        )
