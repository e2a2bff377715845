"""A run's logged metrics, read incrementally."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from worldloom.runs import Mark, Run
from worldloom_studio.models.plots.curve import Curve


@dataclass(frozen=True, eq=False)
class MetricHistory:
    curves: Mapping[str, Curve] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()
    cursor: int = 0
    """The position in the run's metrics at which the next read begins."""

    def metric(self, name: str) -> Curve:
        return self.curves.get(name) or Curve()

    def updated(self, run: Run) -> "MetricHistory":
        """Return the history with any new points, or `self` if there are none. A run that went back to a checkpoint is
        read afresh."""
        metrics, cursor = run.read_metrics(self.cursor)
        if any(name in self.curves and steps[0] <= self.metric(name).last_step for name, (steps, _) in metrics.items()):
            return MetricHistory().updated(run)
        marks = tuple(run.read_marks())
        if not metrics and marks == self.marks:
            return self
        grown = {name: self.metric(name).extended(*samples) for name, samples in metrics.items()}
        return MetricHistory({**self.curves, **grown}, marks, cursor)
