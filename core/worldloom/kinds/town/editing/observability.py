"""Add fields to a town's observation, or remove the observation altogether."""

from collections.abc import Iterable
from dataclasses import replace

from worldloom.kinds.town.tables import read_only
from worldloom.kinds.town.universe import Town
from worldloom.universe import editing
from worldloom.universe.source.pack_source import PackSource
from worldloom.universe.universe import ObservationLayout

EXPOSED_PATH = ("variables_reference", "exposed_observations")


def add_observed_fields(town: Town, names: Iterable[str]) -> PackSource:
    """Return the pack with more observed fields. The default ones are written out first, as a list replaces them."""
    source, names = town.source, list(names)
    if not town.pack.variables_reference.exposed_observations:
        return editing.put(source, EXPOSED_PATH, [field.name for field in town.observation.fields] + names)
    for name in names:
        source = editing.insert(source, EXPOSED_PATH, name)
    return source


def add_offsets(town: Town) -> PackSource | None:
    """Return the pack with the offsets to its affordances observed too, or None if it has no map or no affordance."""
    return add_observed_fields(town, ["affordance_offsets"]) if town.geometry.axes and town.deployed else None


def without_observation(town: Town) -> Town:
    """Return the town with an empty observation, for players that read the state directly. It keeps its hash."""
    rules, layout = town.rules, town.observation
    rules = rules._replace(fields=rules.fields[:0], scalings=rules.scalings[:0], sensing_end=rules.sensing_start)
    empty = ObservationLayout((), (), layout.low[:0], layout.high[:0], layout.varies[:0])
    return replace(town, rules=read_only(rules), observation=empty)
