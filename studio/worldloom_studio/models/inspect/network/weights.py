"""The model of the Weights view: one layer's weights at a checkpoint, or their change since another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.weights import WeightTable, weights_of
from worldloom.training import load_policy
from worldloom_studio.models.formatting import format_compact, format_signed, join_dotted
from worldloom_studio.models.inspect.inspection import InspectedEpisode


@dataclass(frozen=True)
class WeightsModel:
    inspected: InspectedEpisode
    layer: str
    at: int | None = None
    """The steps of a checkpoint, or None for the weights that play the episode."""
    since: int | None = None

    def table(self) -> tuple[WeightTable, str]:
        """Return the weights, or their change, and a line of statistics."""
        table = self._table_at(self.at)
        if self.since is None:
            values = table.values
            statistics = f"mean {format_signed(float(values.mean()))}", f"deviation {values.std():.3g}"
            return table, join_dotted(f"{format_compact(values.size)} weights", *statistics)
        earlier = self._table_at(self.since)
        change = table.since(earlier)
        if not change.norm:
            return change, "No weight has changed"
        moved = f"Moved by {change.norm / earlier.norm:.2g} times their size" if earlier.norm else ""
        return change, join_dotted(moved, f"at most {np.abs(change.values).max():.3g}")

    def _table_at(self, steps: int | None) -> WeightTable:
        inspected = self.inspected
        return weights_of(inspected.episode.policy if steps is None else load_policy(inspected.run, steps), self.layer)


@dataclass(frozen=True, eq=False)
class WeightsSummary:
    """A layer's weights with their statistics and histogram, ready to be drawn."""

    table: WeightTable
    summary: str
    limit: float
    histogram: NDArray[np.intp]
