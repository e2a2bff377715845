"""Preview what training would build from a draft: the learner's settings with its tuned defaults, and the network."""

from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom.universe.schema.learners import ALGORITHMS
from worldloom_studio.models.job import Job

if TYPE_CHECKING:
    from worldloom.agents.settings import LearnerSettings
    from worldloom.analysis.anatomy import Anatomy

_PATIENCE_SECONDS = 0.04
"""How long to wait for a preview. Most are ready within this, and so appear in the same frame as the edit."""


@dataclass(frozen=True)
class Plan:
    settings: "LearnerSettings"
    anatomy: "Anatomy | None"
    """The network's layers, or None if they do not fit their inputs."""
    differs_on_gpu: bool = False
    """Whether some default would be different on a GPU."""


@dataclass(frozen=True)
class Outlook:
    learners: tuple[str, ...]
    """The learners that support the universe's kind of actions."""
    plan: Plan | None
    """The plan of the pack's learner, or None if that is not compatible."""
    refusal: str = ""
    """Why training would not start; empty if it would."""


def outlook_for(universe: Universe) -> Outlook:
    """Work out the learner's settings and network without training. This imports torch."""
    from worldloom.analysis.anatomy import Anatomy
    from worldloom.training.algorithms import learner_type
    from worldloom.training.cuda_arena import can_step_on_gpu

    able, refusals, anatomy, grows, learner = {}, {}, None, False, universe.brain.learner
    for name in ALGORITHMS:
        try:
            able[name] = learner_type(name).settings_type.as_asked(universe)
        except WorldloomError as error:
            refusals[name] = str(error)
    if settings := able.get(learner):
        try:
            grows = can_step_on_gpu(universe) and settings.as_asked(universe, on_gpu=True).for_gpu
            anatomy = Anatomy.planned(
                universe, settings.network, critic=settings.has_critic, lookahead=settings.lookahead(universe)
            )
            settings.refuse_if_too_large(universe)
        except WorldloomError as error:
            refusals[learner] = str(error)
    refusal = refusals.get(learner, "")
    return Outlook(tuple(able), Plan(settings, anatomy, grows) if settings else None, refusal[:1].upper() + refusal[1:])


class Planner:
    """Keeps the preview up to date on a thread, since an observation may have a million inputs to assign."""

    def __init__(self) -> None:
        self.outlook: Outlook | None = None
        self._job: Job[Outlook] | None = None
        self._basis: object = None

    def poll(self, universe: Universe, pack: Any) -> bool:
        """Request the preview of the draft `pack`, and return whether it is ready. `universe` gives only the inputs and
        the actions."""
        self._collect()
        if not self._job and (basis := (universe, pack.brain, pack.training)) != self._basis:
            self._basis = basis
            self._job = Job(_planning(replace(universe, brain=pack.brain, training=pack.training)))
            self._job.wait(_PATIENCE_SECONDS)
            self._collect()
        return self._job is None

    def _collect(self) -> None:
        if self._job and self._job.done:
            job, self._job = self._job, None
            if job.error:
                raise job.error
            self.outlook = job.latest


def _planning(universe: Universe) -> Generator[Outlook, None, None]:
    yield outlook_for(universe)
