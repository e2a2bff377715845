"""Add the offsets to affordances to a run's copy of its pack. Without them, few networks can follow a teacher."""

from functools import lru_cache

from worldloom.universe import Universe, load
from worldloom.universe.town.exposing import with_fields
from worldloom.universe.town.town import Town

OFFSETS = "affordance_offsets"


@lru_cache(maxsize=2)
def with_offsets(universe: Universe) -> Universe:
    """The universe itself, unless it is a town with places and a full view that lacks them."""
    if not isinstance(universe, Town) or universe.pack.environment.partial_observability:
        return universe
    has_them = any(field.name == OFFSETS for field in universe.observation.fields)
    if has_them or not (universe.geometry.axes and universe.deployed):
        return universe
    return load(with_fields(universe, [OFFSETS]))
