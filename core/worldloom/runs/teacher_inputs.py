"""Add the field that the teacher steers by to a run's observation. Without it, few networks can imitate the teacher."""

from functools import lru_cache
from pkgutil import resolve_name

from worldloom.universe import Universe, at_stage, load


@lru_cache(maxsize=2)
def with_teacher_inputs(universe: Universe) -> Universe:
    """Return a universe that also observes its kind's `teacher_field`.

    It is returned as it is if it has the field already or cannot have it, or if any stage is partially observable.
    """
    add_field = universe.source.kind.teacher_inputs
    if not add_field or has_teacher_inputs(universe) or has_partial_observability(universe):
        return universe
    source = resolve_name(add_field)(universe)
    return load(source) if source else universe


def has_teacher_inputs(universe: Universe) -> bool:
    return any(field.name == universe.source.kind.teacher_field for field in universe.observation.fields)


def has_partial_observability(universe: Universe) -> bool:
    """Whether any stage is partially observable. This compiles each stage that has overrides."""
    stage_universes = (at_stage(universe, stage) for stage in range(1, len(universe.stages) + 1))
    return any(stage_universe.training.environment.partial_observability for stage_universe in stage_universes)
