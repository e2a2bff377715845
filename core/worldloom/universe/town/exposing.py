"""Let a town's agent observe more."""

from collections.abc import Iterable

from worldloom.universe import editing
from worldloom.universe.source import PackSource
from worldloom.universe.town.town import Town

EXPOSED = ("variables_reference", "exposed_observations")


def with_fields(town: Town, names: Iterable[str]) -> PackSource:
    """The pack with more fields after those that it has. The standard ones are written out, as a list replaces them."""
    source, names = town.source, list(names)
    if not town.pack.variables_reference.exposed_observations:
        return editing.put(source, EXPOSED, [field.name for field in town.observation.fields] + names)
    for name in names:
        source = editing.insert(source, EXPOSED, name)
    return source
