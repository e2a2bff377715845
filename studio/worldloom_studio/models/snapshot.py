"""An immutable snapshot of a run, which a worker thread passes to the window."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from worldloom.runs import Run
from worldloom.universe import Universe, at_stage
from worldloom_studio.models.curve import Curve
from worldloom_studio.models.history import History
from worldloom_studio.models.wording import at_stage_of

if TYPE_CHECKING:
    from worldloom.training import Policy, Progress


@dataclass(frozen=True)
class Lesson:
    """The curriculum stage that a run is at, with its universe."""

    universe: Universe
    stage: int
    world: Universe
    """The universe with the stage's overrides applied."""

    @classmethod
    def of(cls, universe: Universe, stage: int) -> "Lesson":
        return cls(universe, stage, at_stage(universe, stage))

    @property
    def difficulty(self) -> float:
        return self.universe.stage(self.stage).difficulty

    @property
    def where(self) -> str:
        """A phrase for figures measured at this stage, such as "at stage 2 of 5". Empty if there is no other."""
        return at_stage_of(self.stage, len(self.universe.stages), self.difficulty)


@dataclass(frozen=True)
class Snapshot:
    run: Run
    lesson: Lesson
    history: History = field(default_factory=History)
    policy: "Policy | None" = None
    progress: "Progress | None" = None
    """The trainer's progress, or None unless this window has taken over the run."""
    is_foreign: bool = False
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

    def at(self, universe: Universe, stage: int) -> "Snapshot":
        """Return the snapshot at that universe and stage, compiling the stage only if either has changed."""
        stage = min(stage, len(universe.stages))
        if universe is self.lesson.universe and stage == self.lesson.stage:
            return self
        return replace(self, lesson=Lesson.of(universe, stage))
