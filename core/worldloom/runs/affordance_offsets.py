"""Add the offsets to affordances to a run's observation. Without them, few networks can imitate the teacher."""

from functools import lru_cache

from worldloom.kinds.town.editing.observability import add_observed_fields
from worldloom.kinds.town.universe import Town
from worldloom.universe import Universe, at_stage, load

OFFSETS_FIELD = "affordance_offsets"


@lru_cache(maxsize=2)
def with_offsets(universe: Universe) -> Universe:
    """Return a town that also observes the offsets to its affordances.

    The universe is returned as it is unless it is a town with a map and affordances, fully observable at every stage,
    that lacks the offsets.
    """
    if not isinstance(universe, Town) or not (universe.geometry.axes and universe.deployed):
        return universe
    if has_offsets(universe) or has_partial_observability(universe):
        return universe
    return load(add_observed_fields(universe, [OFFSETS_FIELD]))


def has_offsets(universe: Universe) -> bool:
    return any(field.name == OFFSETS_FIELD for field in universe.observation.fields)


def has_partial_observability(universe: Universe) -> bool:
    """Whether any stage is partially observable. This compiles each stage that has overrides."""
    stage_universes = (at_stage(universe, stage) for stage in range(1, len(universe.stages) + 1))
    return any(stage_universe.training.environment.partial_observability for stage_universe in stage_universes)
