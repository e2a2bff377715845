"""What training would make of a draft: the learner's settings with its tuned defaults, and the network."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldloom.errors import WorldloomError
from worldloom.universe import Universe
from worldloom_studio.models.learning.relevance import LEARNERS

if TYPE_CHECKING:
    from worldloom.agents.settings import LearnerSettings
    from worldloom.analysis.anatomy import Anatomy


@dataclass(frozen=True)
class Plan:
    algorithm: str
    settings: "LearnerSettings"
    anatomy: "Anatomy | None"
    """None if the layers do not fit their inputs."""
    refusal: str
    """Why training would not start, if it would not."""


def plan_for(universe: Universe, pack: Any) -> Plan:
    """`universe` gives the inputs and actions, and the draft `pack` all else. This imports torch.

    Raises WorldloomError if the learner cannot play the universe at all."""
    from worldloom.analysis.anatomy import Anatomy
    from worldloom.training.algorithms import learner_type

    universe, algorithm = replace(universe, brain=pack.brain, training=pack.training), pack.brain.learner
    settings, anatomy = learner_type(algorithm).settings_type.as_asked(universe), None
    try:
        anatomy = Anatomy.planned(universe, settings.network, critic=settings.has_critic)
        settings.refuse_if_too_large(universe)
    except WorldloomError as error:
        return Plan(algorithm, settings, anatomy, str(error)[:1].upper() + str(error)[1:])
    return Plan(algorithm, settings, anatomy, "")


def able_learners(universe: Universe) -> list[str]:
    """Those that can take this universe's kind of actions. This imports torch."""
    from worldloom.training.algorithms import learner_type

    def is_able(name: str) -> bool:
        try:
            learner_type(name).settings_type.as_asked(universe)
        except WorldloomError:
            return False
        return True

    return list(filter(is_able, LEARNERS))
