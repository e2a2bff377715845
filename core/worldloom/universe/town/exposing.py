"""Add fields to a town's observation, or remove the observation altogether."""

from collections.abc import Iterable
from dataclasses import replace

from worldloom.universe import editing
from worldloom.universe.source import PackSource
from worldloom.universe.town.rules import frozen
from worldloom.universe.town.town import Town
from worldloom.universe.universe import ObservationLayout

EXPOSED = ("variables_reference", "exposed_observations")


def with_fields(town: Town, names: Iterable[str]) -> PackSource:
    """Return the pack with more observed fields. The default ones are written out first, as a list replaces them."""
    source, names = town.source, list(names)
    if not town.pack.variables_reference.exposed_observations:
        return editing.put(source, EXPOSED, [field.name for field in town.observation.fields] + names)
    for name in names:
        source = editing.insert(source, EXPOSED, name)
    return source


def blinded(town: Town) -> Town:
    """Return the town with an empty observation, for players that read the state directly. It keeps its hash."""
    rules, seen = town.rules, town.observation
    rules = rules._replace(fields=rules.fields[:0], scalings=rules.scalings[:0], sensing_end=rules.sensing_first)
    nothing = ObservationLayout((), (), seen.low[:0], seen.high[:0], seen.varies[:0])
    return replace(town, rules=frozen(rules), observation=nothing)
