"""The model of the Weights view: one layer's weights at a checkpoint, or their change since another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.weights import Table, weights_of
from worldloom.training import load_policy
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.wording import compact, dotted, signed


@dataclass(frozen=True)
class Weighing:
    subject: Subject
    layer: str
    at: int | None = None
    """The steps of a checkpoint, or None for the weights that play the episode."""
    since: int | None = None

    def table(self) -> tuple[Table, str]:
        """Return the weights, or their change, and a line of statistics."""
        table = self._table_at(self.at)
        if self.since is None:
            values = table.values
            spread = f"mean {signed(float(values.mean()))}", f"deviation {values.std():.3g}"
            return table, dotted(f"{compact(values.size)} weights", *spread)
        earlier = self._table_at(self.since)
        change = table.since(earlier)
        if not change.norm:
            return change, "No weight has changed"
        moved = f"Moved by {change.norm / earlier.norm:.2g} times their size" if earlier.norm else ""
        return change, dotted(moved, f"at most {np.abs(change.values).max():.3g}")

    def _table_at(self, steps: int | None) -> Table:
        subject = self.subject
        return weights_of(subject.episode.policy if steps is None else load_policy(subject.run, steps), self.layer)


@dataclass(frozen=True, eq=False)
class Weighed:
    """A layer's weights with their statistics and histogram, ready to be drawn."""

    table: Table
    summary: str
    limit: float
    counts: NDArray[np.intp]
