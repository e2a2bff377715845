"""Add the offsets to affordances to a run's observation. Without them, few networks can imitate the teacher."""

from functools import lru_cache

from worldloom.universe import Universe, at_stage, load
from worldloom.universe.town.exposing import with_fields
from worldloom.universe.town.town import Town

OFFSETS = "affordance_offsets"


@lru_cache(maxsize=2)
def with_offsets(universe: Universe) -> Universe:
    """Return a town that also observes the offsets to its affordances.

    The universe is returned as it is unless it is a town with a map and affordances, fully observable at every stage,
    that lacks the offsets.
    """
    if not isinstance(universe, Town) or not (universe.geometry.axes and universe.deployed):
        return universe
    if has_offsets(universe) or is_ever_partial(universe):
        return universe
    return load(with_fields(universe, [OFFSETS]))


def has_offsets(universe: Universe) -> bool:
    return any(field.name == OFFSETS for field in universe.observation.fields)


def is_ever_partial(universe: Universe) -> bool:
    """Whether any stage is partially observable. This compiles each stage that has overrides."""
    lessons = (at_stage(universe, stage) for stage in range(1, len(universe.stages) + 1))
    return any(lesson.training.environment.partial_observability for lesson in lessons)
