"""What training would make of a draft: the learner's settings with its tuned defaults, and the network."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from worldloom.errors import WorldloomError
from worldloom.universe import Universe

if TYPE_CHECKING:
    from worldloom.agents.settings import LearnerSettings
    from worldloom.analysis.anatomy import Anatomy


@dataclass(frozen=True)
class Plan:
    algorithm: str
    settings: "LearnerSettings"
    anatomy: "Anatomy | None"
    refusal: str
    """Why training would not start, if it would not."""


def plan_for(universe: Universe, pack: Any) -> Plan:
    """`universe` gives the inputs and actions, and the draft `pack` all else. This imports torch."""
    from worldloom.analysis.anatomy import Anatomy
    from worldloom.training.algorithms import default_algorithm, learner_type

    universe, refusal = replace(universe, brain=pack.brain, training=pack.training), ""
    algorithm = default_algorithm(universe)
    kind = learner_type(algorithm).settings_type
    try:
        settings = kind.for_pack(universe)
    except WorldloomError as error:
        settings, refusal = kind.model_validate({}), str(error)
        settings = settings.model_copy(update={"network": pack.brain.architecture or settings.network})
    try:
        anatomy = Anatomy.planned(universe, settings.network, critic=kind.has_critic)
    except WorldloomError as error:
        anatomy, refusal = None, str(error)
    return Plan(algorithm, settings, anatomy, refusal[:1].upper() + refusal[1:])
