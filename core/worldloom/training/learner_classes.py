"""Find the classes of a learner by its name, whether it is built in or comes from a plug-in."""

from functools import cache
from typing import cast

from worldloom.agents import Learner
from worldloom.agents.config import LearnerSettings
from worldloom.agents.ppo.imitation import ImitationPPO
from worldloom.learners import BUILT_IN_LEARNERS, load_learner
from worldloom.plugins import import_named
from worldloom.universe import Universe
from worldloom.universe.schema.learners import learner_schema


def default_algorithm(universe: Universe) -> str:
    """Return the name of the learner that the pack was written for."""
    return universe.brain.learner


def settings_class(algorithm: str) -> type[LearnerSettings]:
    """Return the class of the named learner's settings."""
    return cast(type[LearnerSettings], learner_schema(algorithm))


def learner_class(algorithm: str, *, with_imitation: bool = False) -> type[Learner]:
    """Return the class of the named learner, or of the one learner that imitates."""
    settings, target = settings_class(algorithm), load_learner(algorithm)
    if with_imitation:
        return ImitationPPO
    return _learner_for(settings) if target is settings else target


def is_plugin_learner(learner: type[Learner]) -> bool:
    """Whether a learner class comes from a plug-in."""
    return learner not in (ImitationPPO, *map(learner_class, BUILT_IN_LEARNERS))


@cache
def _learner_for(settings: type[LearnerSettings]) -> type[Learner]:
    """Import the learner that a settings class names. Where several share one, each gets a subclass of its own."""
    learner: type[Learner] = import_named(getattr(settings, "learner", ""), f"the `learner` of {settings.__name__}")
    if getattr(learner, "settings_type", None) is settings:
        return learner
    return type(settings.__name__.removesuffix("Settings"), (learner,), {"settings_type": settings})
