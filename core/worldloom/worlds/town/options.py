"""Apply the `layout` and `start` options of a town's reset."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import listed, suggest
from worldloom.universe.town.geometry import show
from worldloom.universe.town.rules import Rules, SpaceKind, Table, frozen
from worldloom.universe.town.town import Town

_OPTIONS = ("layout", "start", "difficulty")


def pin(town: Town, options: Mapping[str, Any]) -> Rules:
    """Validate a reset's options, and return a copy of the rules in which the given positions are fixed."""
    for key in options:
        if key not in _OPTIONS:
            raise WorldloomError(
                f'unknown option "{key}": {suggest(str(key), _OPTIONS, f"There are {listed(_OPTIONS)}.")}'
            )
    rules = town.rules
    places, homes = rules.places.copy(), rules.homes.copy()
    deployed = {name: rules.affordances[index] for name, index in town.deployed.items()}
    layout = {} if options.get("layout") is None else options["layout"]
    if not isinstance(layout, Mapping):
        raise WorldloomError(f"the layout must map names of affordances to positions, and cannot be {layout!r}")
    for name, positions in layout.items():
        if name not in deployed:
            hint = suggest(str(name), deployed, f"There are {listed(deployed)}.")
            raise WorldloomError(f'the layout names "{name}", but no such affordance is deployed: {hint}')
        copies = slice(deployed[name].first_place, deployed[name].end_place)
        homes[copies] = _points(town, name, positions, len(homes[copies]), homes[copies][places["fixed"][copies]])
        places["fixed"][copies] = True
    starts = rules.starts if options.get("start") is None else _points(town, "start", options["start"], 1)
    if rules.space in (SpaceKind.GRID, SpaceKind.GRIDND) and rules.starts_apart:
        _check_room(town, places, homes)
    return frozen(rules._replace(places=places, homes=homes, starts=starts))


def _points(town: Town, subject: str, positions: Any, count: int, written: Table | None = None) -> Table:
    """Validate the positions given for an affordance or the start, and return them as [count, axes].

    `pack_positions` are the pack's own for the subject. They are accepted even outside a continuous space.
    """
    try:
        points = np.array(positions, np.float64).reshape(count, town.geometry.axes)
    except (TypeError, ValueError):
        wanted = "a position" if count == 1 else f"{count} positions"
        raise WorldloomError(f"{subject} needs {wanted} of {town.geometry.axes} numbers, not {positions!r}") from None
    for point in points.tolist():
        is_written = written is not None and np.isclose(point, written, atol=1e-6).all(axis=1).any()
        if (fault := town.geometry.fault(point)) and (town.geometry.has_cells or not is_written):
            raise WorldloomError(f"{subject}: {show(point)} {fault}")
    return points.astype(np.float32)


def _check_room(town: Town, places: Table, homes: Table) -> None:
    """Require a free cell for the agent. The pack had one, but separating places that shared a cell can use it up."""
    taken = len(np.unique(homes[places["fixed"]], axis=0)) + np.count_nonzero(~places["fixed"])
    if taken >= town.geometry.free_cells:
        raise WorldloomError("this layout leaves no free cell for the agent")
