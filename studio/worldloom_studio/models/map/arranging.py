"""Edits of a map's affordances, walls and starts, as pure functions from one layout to another."""

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.town.actions import list_actions
from worldloom.universe.town.geometry import Point, show
from worldloom_studio.models.map.layout import Copy, Layout


def obstacle(layout: Layout, at: Point, moving: Copy | None = None) -> str | None:
    """Return why an affordance cannot be put at a position, or None if it can."""
    if fault := layout.geometry.fault(at):
        return f"{show(at)} {fault}"
    other = layout.occupants.get(at)
    return f"{layout.name(other)} stands at {show(at)}" if other and other != moving else None


def move(layout: Layout, copy: Copy, to: Point) -> Layout:
    """Move a placement and pin it there. This turns off shuffling."""
    if reason := obstacle(layout, to, copy):
        raise WorldloomError(reason)
    return replace(_swapped(layout, copy, Copy(copy.affordance, to)), shuffled=False)


def add_copy(layout: Layout, affordance: int, at: Point) -> Layout:
    if reason := obstacle(layout, at):
        raise WorldloomError(reason)
    if len(layout.standing) >= limits.PLACES:
        raise WorldloomError(f"A pack may have at most {limits.PLACES:,} copies of affordances.")
    return replace(layout, copies=(*layout.copies, Copy(affordance, at)), shuffled=False)


def place(layout: Layout, affordance: int, at: Point) -> Layout:
    """Apply a drop from the palette: deploy the affordance, or pin a randomly placed copy, or else add a copy."""
    copies = layout.by_affordance[affordance]
    spare = [copy for copy in copies if layout.is_random(copy)]
    if affordance not in layout.deployed:
        layout, spare = replace(layout, deployed=layout.deployed | {affordance}), spare or copies
        return move(_swapped(layout, spare[0], hovering := Copy(affordance, at, False)), hovering, at) if at else layout
    if not at:
        return layout
    return move(layout, spare[0], at) if spare else add_copy(layout, affordance, at)


def remove_copy(layout: Layout, copy: Copy) -> Layout:
    """Remove one of an affordance's several copies."""
    return _swapped(layout, copy)


def unpin(layout: Layout, copy: Copy) -> Layout:
    return _swapped(layout, copy, replace(copy, pinned=False))


def pin_all(layout: Layout) -> Layout:
    """Pin every deployed affordance where the map shows it."""
    copies = (replace(copy, pinned=True) if copy.affordance in layout.deployed else copy for copy in layout.copies)
    return replace(layout, copies=tuple(copies), shuffled=False)


def leave_out(layout: Layout, affordance: int) -> Layout:
    if layout.deployed == {affordance}:
        raise WorldloomError("This is the only affordance in the world, so it cannot be left out.")
    return replace(layout, deployed=layout.deployed - {affordance})


def add_walls(layout: Layout, cells: Iterable[Point]) -> Layout:
    """Add walls, except on affordances and teleport targets. A position there that is not in effect is unpinned."""
    geometry = layout.geometry
    landings = {action.landing for action in list_actions(layout.pack, geometry, []) if action.enabled}
    walls = {tuple(map(int, cell)) for cell in cells if cell not in layout.occupants and cell not in landings}
    copies = tuple(replace(copy, pinned=False) if copy.at in walls else copy for copy in layout.copies)
    starts = tuple(start for start in geometry.starts if start not in walls)
    return replace(layout, geometry=replace(geometry, walls=geometry.walls | walls, starts=starts), copies=copies)


def add_starts(layout: Layout, points: Iterable[Point]) -> Layout:
    """Add start positions, each replacing any wall there."""
    geometry, points = layout.geometry, list(points)
    present = set(geometry.starts)
    starts = (*geometry.starts, *dict.fromkeys(point for point in points if point not in present))
    return replace(layout, geometry=replace(geometry, walls=geometry.walls.difference(points), starts=starts))


def erase(layout: Layout, points: Iterable[Point]) -> Layout:
    """Remove the walls and starts at those positions."""
    geometry, gone = layout.geometry, set(points)
    starts = tuple(start for start in geometry.starts if start not in gone)
    return replace(layout, geometry=replace(geometry, walls=geometry.walls - gone, starts=starts))


def line(start: Point, end: Point) -> Iterator[Point]:
    """Return the cells from `start` to `end` inclusive, so that a quick stroke leaves no gaps."""
    steps = int(max(abs(b - a) for a, b in zip(start, end, strict=True)))
    shares = (step / max(steps, 1) for step in range(steps + 1))
    return (tuple(round(a + (b - a) * share) for a, b in zip(start, end, strict=True)) for share in shares)


def free_spot(layout: Layout, near: Point, axes: tuple[int, ...]) -> Point:
    """Return the nearest position along `axes` where the map shows nothing, or else one with nothing pinned."""
    geometry = layout.geometry
    taken = {copy.at for copy in layout.standing} | set(geometry.starts)
    offsets = sorted(itertools.product(range(12, -13, -1), repeat=len(axes)), key=lambda offset: math.hypot(*offset))
    spots = [shifted(near, dict(zip(axes, offset, strict=True)), geometry.step_length) for offset in offsets]
    open_spots = [spot for spot in spots if not obstacle(layout, spot)]
    if not open_spots:
        raise WorldloomError(f"There is no free place near {show(near)}.")
    return min(open_spots, key=taken.__contains__)


def shifted(point: Point, steps: dict[int, int], step_length: float) -> Point:
    """Return a position moved by `steps`, which maps each axis to a number of steps."""
    return tuple(round(value + steps.get(axis, 0) * step_length, 9) for axis, value in enumerate(point))


def _swapped(layout: Layout, old: Copy, *new: Copy) -> Layout:
    index = layout.copies.index(old)
    return replace(layout, copies=(*layout.copies[:index], *new, *layout.copies[index + 1 :]))
