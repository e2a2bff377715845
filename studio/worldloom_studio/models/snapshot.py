"""A run at one moment, as a worker thread hands it to the window."""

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
    """A universe at one of its stages."""

    universe: Universe
    stage: int
    world: Universe
    """With the stage's overrides."""

    @classmethod
    def of(cls, universe: Universe, stage: int) -> "Lesson":
        return cls(universe, stage, at_stage(universe, stage))

    @property
    def difficulty(self) -> float:
        return self.universe.stage(self.stage).difficulty

    @property
    def where(self) -> str:
        """The words that a figure needs if it was measured at this stage. Empty if the pack has no other."""
        return at_stage_of(self.stage, len(self.universe.stages), self.difficulty)


@dataclass(frozen=True)
class Snapshot:
    run: Run
    lesson: Lesson
    history: History = field(default_factory=History)
    policy: "Policy | None" = None
    progress: "Progress | None" = None
    """None unless this window has taken over the run."""
    is_foreign: bool = False
    """Another process is training it."""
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
        """Compiles the lesson only if it is another one."""
        stage = min(stage, len(universe.stages))
        if universe is self.lesson.universe and stage == self.lesson.stage:
            return self
        return replace(self, lesson=Lesson.of(universe, stage))
