"""Edits of a map's affordances, walls and starts, as pure functions from one layout to another."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.actions import list_actions
from worldloom.kinds.town.compiler.geometry import Point, format_point
from worldloom.universe import limits
from worldloom_studio.models.town.map.layout import MapLayout, MapPlacement


def blocked_reason(layout: MapLayout, at: Point, moving: MapPlacement | None = None) -> str | None:
    """Return why an affordance cannot be put at a position, or None if it can."""
    if error := layout.geometry.position_error(at):
        return f"{format_point(at)} {error}"
    other = layout.occupants.get(at)
    return f"{layout.name(other)} stands at {format_point(at)}" if other and other != moving else None


def move(layout: MapLayout, placement: MapPlacement, to: Point) -> MapLayout:
    """Move a placement and pin it there. This turns off shuffling."""
    if reason := blocked_reason(layout, to, placement):
        raise WorldloomError(reason)
    return replace(_with_replaced(layout, placement, MapPlacement(placement.affordance, to)), shuffled=False)


def add_copy(layout: MapLayout, affordance: int, at: Point) -> MapLayout:
    if reason := blocked_reason(layout, at):
        raise WorldloomError(reason)
    if len(layout.deployed_placements) >= limits.PLACES:
        raise WorldloomError(f"A pack may have at most {limits.PLACES:,} copies of affordances.")
    return replace(layout, placements=(*layout.placements, MapPlacement(affordance, at)), shuffled=False)


def place(layout: MapLayout, affordance: int, at: Point) -> MapLayout:
    """Apply a drop from the palette: deploy the affordance, or pin a randomly placed copy, or else add a copy."""
    placements = layout.by_affordance[affordance]
    spare = [placement for placement in placements if layout.is_random(placement)]
    if affordance not in layout.deployed:
        layout, spare = replace(layout, deployed=layout.deployed | {affordance}), spare or placements
        return (
            move(_with_replaced(layout, spare[0], unpinned := MapPlacement(affordance, at, False)), unpinned, at)
            if at
            else layout
        )
    if not at:
        return layout
    return move(layout, spare[0], at) if spare else add_copy(layout, affordance, at)


def remove_copy(layout: MapLayout, placement: MapPlacement) -> MapLayout:
    """Remove one of an affordance's several copies."""
    return _with_replaced(layout, placement)


def unpin(layout: MapLayout, placement: MapPlacement) -> MapLayout:
    return _with_replaced(layout, placement, replace(placement, pinned=False))


def pin_all(layout: MapLayout) -> MapLayout:
    """Pin every deployed affordance where the map shows it."""
    placements = (
        replace(placement, pinned=True) if placement.affordance in layout.deployed else placement
        for placement in layout.placements
    )
    return replace(layout, placements=tuple(placements), shuffled=False)


def undeploy(layout: MapLayout, affordance: int) -> MapLayout:
    if layout.deployed == {affordance}:
        raise WorldloomError("This is the only affordance in the world, so it cannot be left out.")
    return replace(layout, deployed=layout.deployed - {affordance})


def add_walls(layout: MapLayout, cells: Iterable[Point]) -> MapLayout:
    """Add walls, except on affordances and teleport targets. A position there that is not in effect is unpinned."""
    geometry = layout.geometry
    teleport_targets = {action.destination for action in list_actions(layout.pack, geometry, []) if action.enabled}
    walls = {tuple(map(int, cell)) for cell in cells if cell not in layout.occupants and cell not in teleport_targets}
    placements = tuple(
        replace(placement, pinned=False) if placement.position in walls else placement
        for placement in layout.placements
    )
    starts = tuple(start for start in geometry.starts if start not in walls)
    return replace(
        layout, geometry=replace(geometry, walls=geometry.walls | walls, starts=starts), placements=placements
    )


def add_starts(layout: MapLayout, points: Iterable[Point]) -> MapLayout:
    """Add start positions, each replacing any wall there."""
    geometry, points = layout.geometry, list(points)
    present = set(geometry.starts)
    starts = (*geometry.starts, *dict.fromkeys(point for point in points if point not in present))
    return replace(layout, geometry=replace(geometry, walls=geometry.walls.difference(points), starts=starts))


def erase(layout: MapLayout, points: Iterable[Point]) -> MapLayout:
    """Remove the walls and starts at those positions."""
    geometry, gone = layout.geometry, set(points)
    starts = tuple(start for start in geometry.starts if start not in gone)
    return replace(layout, geometry=replace(geometry, walls=geometry.walls - gone, starts=starts))


def cells_on_line(start: Point, end: Point) -> Iterator[Point]:
    """Return the cells from `start` to `end` inclusive, so that a quick stroke leaves no gaps."""
    steps = int(max(abs(b - a) for a, b in zip(start, end, strict=True)))
    fractions = (step / max(steps, 1) for step in range(steps + 1))
    return (tuple(round(a + (b - a) * fraction) for a, b in zip(start, end, strict=True)) for fraction in fractions)


def nearest_free_position(layout: MapLayout, near: Point, axes: tuple[int, ...]) -> Point:
    """Return the nearest position along `axes` where the map shows nothing, or else one with nothing pinned."""
    geometry = layout.geometry
    taken = {placement.position for placement in layout.deployed_placements} | set(geometry.starts)
    offsets = sorted(itertools.product(range(12, -13, -1), repeat=len(axes)), key=lambda offset: math.hypot(*offset))
    positions = [shifted(near, dict(zip(axes, offset, strict=True)), geometry.step_length) for offset in offsets]
    free = [position for position in positions if not blocked_reason(layout, position)]
    if not free:
        raise WorldloomError(f"There is no free place near {format_point(near)}.")
    return min(free, key=taken.__contains__)


def shifted(point: Point, steps: dict[int, int], step_length: float) -> Point:
    """Return a position moved by `steps`, which maps each axis to a number of steps."""
    return tuple(round(value + steps.get(axis, 0) * step_length, 9) for axis, value in enumerate(point))


def _with_replaced(layout: MapLayout, old: MapPlacement, *new: MapPlacement) -> MapLayout:
    index = layout.placements.index(old)
    return replace(layout, placements=(*layout.placements[:index], *new, *layout.placements[index + 1 :]))
