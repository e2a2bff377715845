"""What a run has logged so far, read a little at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from worldloom.runs import Mark, Run
from worldloom_studio.models.curve import Curve


@dataclass(frozen=True, eq=False)
class History:
    curves: Mapping[str, Curve] = field(default_factory=dict)
    marks: tuple[Mark, ...] = ()
    cursor: int = 0
    """Where reading the run's metrics goes on."""

    def metric(self, name: str) -> Curve:
        return self.curves.get(name) or Curve()

    def updated(self, run: Run) -> "History":
        """This very object if nothing is new. A run that went back to a checkpoint is read afresh."""
        metrics, cursor = run.read_metrics(self.cursor)
        if any(name in self.curves and steps[0] <= self.metric(name).last_step for name, (steps, _) in metrics.items()):
            return History().updated(run)
        marks = tuple(run.read_marks())
        if not metrics and marks == self.marks:
            return self
        grown = {name: self.metric(name).extended(*samples) for name, samples in metrics.items()}
        return History({**self.curves, **grown}, marks, cursor)
