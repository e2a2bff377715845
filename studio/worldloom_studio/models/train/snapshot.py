"""An immutable snapshot of a run, which a worker thread passes to the window."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.runs import Run
from worldloom.universe import Universe, at_stage
from worldloom_studio.models.formatting import format_stage
from worldloom_studio.models.plots.curve import Curve
from worldloom_studio.models.plots.metric_history import MetricHistory

if TYPE_CHECKING:
    from worldloom.training import Policy, Progress


@dataclass(frozen=True)
class ActiveStage:
    """The curriculum stage that a run is at, with its universe."""

    universe: Universe
    stage: int
    stage_universe: Universe
    """The universe with the stage's overrides applied."""

    @classmethod
    def of(cls, universe: Universe, stage: int) -> "ActiveStage":
        return cls(universe, stage, at_stage(universe, stage))

    @property
    def difficulty(self) -> float:
        return self.universe.stage(self.stage).difficulty

    @property
    def label(self) -> str:
        """A phrase for figures measured at this stage, such as "at stage 2 of 5". Empty if there is no other."""
        return format_stage(self.stage, len(self.universe.stages), self.difficulty)


@dataclass(frozen=True)
class RunSnapshot:
    run: Run
    active_stage: ActiveStage
    history: MetricHistory = field(default_factory=MetricHistory)
    policy: "Policy | None" = None
    progress: "Progress | None" = None
    """The trainer's progress, or None unless this window has taken over the run."""
    is_external: bool = False
    """Whether another process is training the run."""
    finished: bool = False

    @property
    def path(self) -> Path:
        return self.run.path

    @property
    def steps(self) -> float:
        return self.progress.steps if self.progress else self.metric("seconds").last_step

    @property
    def seconds(self) -> float:
        return self.progress.seconds if self.progress else self.metric("seconds").last_value

    def metric(self, name: str) -> Curve:
        return self.history.metric(name)

    def with_stage(self, universe: Universe, stage: int) -> "RunSnapshot":
        """Return the snapshot at that universe and stage, compiling the stage only if either has changed."""
        stage = min(stage, len(universe.stages))
        if universe is self.active_stage.universe and stage == self.active_stage.stage:
            return self
        return replace(self, active_stage=ActiveStage.of(universe, stage))
