"""Apply the `layout` and `start` options of a town's reset."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.jit.tables import Table
from worldloom.kinds.town.compiler.geometry import format_point
from worldloom.kinds.town.tables import SpaceKind, TownRules, read_only
from worldloom.kinds.town.universe import Town
from worldloom.universe.diagnostics import join_names, suggest

_OPTIONS = ("layout", "start", "difficulty")


def rules_with_options(town: Town, options: Mapping[str, Any]) -> TownRules:
    """Validate a reset's options, and return a copy of the rules in which the given positions are fixed."""
    for key in options:
        if key not in _OPTIONS:
            raise WorldloomError(
                f'unknown option "{key}": {suggest(str(key), _OPTIONS, f"There are {join_names(_OPTIONS)}.")}'
            )
    rules = town.rules
    places, fixed_positions = rules.places.copy(), rules.fixed_positions.copy()
    deployed = {name: rules.affordances[index] for name, index in town.deployed.items()}
    layout = {} if options.get("layout") is None else options["layout"]
    if not isinstance(layout, Mapping):
        raise WorldloomError(f"the layout must map names of affordances to positions, and cannot be {layout!r}")
    for name, positions in layout.items():
        if name not in deployed:
            hint = suggest(str(name), deployed, f"There are {join_names(deployed)}.")
            raise WorldloomError(f'the layout names "{name}", but no such affordance is deployed: {hint}')
        copies = slice(deployed[name].first_place, deployed[name].end_place)
        fixed_positions[copies] = _checked_positions(
            town, name, positions, len(fixed_positions[copies]), fixed_positions[copies][places["fixed"][copies]]
        )
        places["fixed"][copies] = True
    starts = rules.starts if options.get("start") is None else _checked_positions(town, "start", options["start"], 1)
    if rules.space in (SpaceKind.GRID, SpaceKind.GRIDND) and rules.start_avoids_places:
        _check_free_cell(town, places, fixed_positions)
    return read_only(rules._replace(places=places, fixed_positions=fixed_positions, starts=starts))


def _checked_positions(
    town: Town, subject: str, positions: Any, count: int, pack_positions: Table | None = None
) -> Table:
    """Validate the positions given for an affordance or the start, and return them as [count, axes].

    `pack_positions` are the pack's own for the subject. They are accepted even outside a continuous space.
    """
    try:
        points = np.array(positions, np.float64).reshape(count, town.geometry.axes)
    except (TypeError, ValueError):
        expected = "a position" if count == 1 else f"{count} positions"
        raise WorldloomError(f"{subject} needs {expected} of {town.geometry.axes} numbers, not {positions!r}") from None
    for point in points.tolist():
        is_from_pack = pack_positions is not None and np.isclose(point, pack_positions, atol=1e-6).all(axis=1).any()
        if (error := town.geometry.position_error(point)) and (town.geometry.has_cells or not is_from_pack):
            raise WorldloomError(f"{subject}: {format_point(point)} {error}")
    return points.astype(np.float32)


def _check_free_cell(town: Town, places: Table, fixed_positions: Table) -> None:
    """Require a free cell for the agent. The pack had one, but separating places that shared a cell can use it up."""
    occupied = len(np.unique(fixed_positions[places["fixed"]], axis=0)) + np.count_nonzero(~places["fixed"])
    if occupied >= town.geometry.free_cells:
        raise WorldloomError("this layout leaves no free cell for the agent")
