"""Write a changed layout into the pack's text, in the pack's own manner, touching only what differs."""

from collections.abc import Sequence
from typing import Any

from worldloom.kinds.town.compiler.geometry import FLOOR, START, WALL, Geometry, Point
from worldloom.kinds.town.schema.affordances import Affordance
from worldloom.kinds.town.schema.substrate import Grid, Spatial
from worldloom.universe import PackSource, editing
from worldloom.universe.editing.bulk import change_items
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town.entries import AFFORDANCES
from worldloom_studio.models.town.map.ascii_map import AsciiMap
from worldloom_studio.models.town.map.layout import MapLayout, affordance_indices, written_positions

ENVIRONMENT = ("training", "environment")
_GRID = ("substrate", "grid")


def write_layout(source: PackSource, old: MapLayout, new: MapLayout) -> PackSource:
    """Write the differences between two layouts. `source` already has the kind and the size of the new space."""
    pack, geometry = old.pack, new.geometry
    positions = {
        number: [placement.position for placement in placements if placement.pinned]
        for number, placements in new.by_affordance.items()
    }
    starts: Sequence[Point] = geometry.starts
    grid = pack.substrate.grid
    if geometry.kind == "grid":
        listed = grid.walls if grid else []
        walls = [wall for wall in listed if wall in geometry.walls]
        if grid and grid.map:
            ascii_map = AsciiMap(grid, geometry, affordance_indices(pack))
            _draw_walls(ascii_map, old.geometry, geometry)
            starts, positions = _draw_markers(ascii_map, grid, new, positions)
            source = _put_ascii_map(source, ascii_map, grid)
        else:
            walls += sorted(geometry.walls.difference(listed), key=lambda wall: wall[::-1])
        source = _put_points(source, (*_GRID, "walls"), listed, walls)
    if geometry.axes:
        block = getattr(pack.substrate, pack.substrate.block_name)
        before = block.start if isinstance(block, Spatial) else []
        source = _put_points(source, ("substrate", geometry.kind, "start"), before, starts)
    reshaped = (old.geometry.kind, old.geometry.high) != (geometry.kind, geometry.high)
    changes: list[PackChange] = []
    for number, affordance in enumerate(pack.affordances.affordances):
        becomes_fixed = _has_fixed_position(new, number) and not _has_fixed_position(old, number)
        if reshaped or becomes_fixed or old.by_affordance[number] != new.by_affordance[number]:
            changes += _position_changes(source, (*AFFORDANCES, number), affordance, positions[number])
            changes += _copies_change(number, new)
    return _put_environment_keys(change_items(source, changes), old, new)


def _has_fixed_position(layout: MapLayout, affordance: int) -> bool:
    return affordance in layout.deployed and not layout.shuffled


def _draw_walls(ascii_map: AsciiMap, old: Geometry, new: Geometry) -> None:
    """Draw only the walls that differ, as there may be very many. After a resize, the map is cropped already."""
    if old.high == new.high:
        for wall in old.walls - new.walls:
            ascii_map.draw(wall, FLOOR, over=WALL)
    for wall in new.walls - old.walls:
        ascii_map.draw(wall, WALL)


def _draw_markers(
    ascii_map: AsciiMap, grid: Grid, layout: MapLayout, positions: dict[int, list[Point]]
) -> tuple[list[Point], dict[int, list[Point]]]:
    """Draw the starts and affordances, those that were drawn before first. Returns the starts and positions to list
    instead: those that were listed already, those of an affordance that lists its positions, and those whose cell is
    taken."""
    geometry, listed_starts = layout.geometry, set(grid.start)
    starts = [
        start
        for start in geometry.starts
        if not (ascii_map.original_symbol(start) == START and ascii_map.draw(start, START))
    ]
    positions = {
        number: [at for at in points if not ascii_map.redraw_if_present(at, number)]
        for number, points in positions.items()
    }
    for number, affordance in enumerate(layout.pack.affordances.affordances):
        if not written_positions(affordance) or affordance.name in grid.legend.values():
            written = set(written_positions(affordance))
            positions[number] = [
                at for at in positions[number] if at in written or not ascii_map.add(at, number, affordance.name)
            ]
    starts = [
        at for at in starts if at in listed_starts or geometry.position_error(at) or not ascii_map.draw(at, START)
    ]
    return starts, positions


def _put_ascii_map(source: PackSource, ascii_map: AsciiMap, grid: Grid) -> PackSource:
    floors, path = ascii_map.floors, (*_GRID, "map")
    before = {tuple(floor.split()): floor for floor in grid.map}
    floors = [before.get(tuple(floor.split()), floor) for floor in floors]
    is_single = len(floors) == 1 and isinstance(editing.raw_value(source, path), str)
    source = editing.put(source, path, floors[0] if is_single else floors)
    for symbol, name in ascii_map.legend.items():
        if symbol not in grid.legend:
            source = editing.put(source, (*_GRID, "legend", symbol), name)
    return source


def _put_points(source: PackSource, path: PackPath, old: Sequence[Point], new: Sequence[Point]) -> PackSource:
    if list(old) == list(new):
        return source
    return editing.put(source, path, _in_written_style(source, path, old, new)) if new else editing.remove(source, path)


def _in_written_style(source: PackSource, path: PackPath, old: Sequence[Point], new: Sequence[Point]) -> Any:
    """Return the positions to write. Those that stay keep their spelling, and a lone one that had no list gets none."""
    written = editing.raw_value(source, path)
    is_list = isinstance(written, list) and (path[-1] == "positions" or not (written and isinstance(written[0], str)))
    if written is not None and not is_list and len(new) == 1:
        return new[0]
    spellings: dict[Point, Any] = dict(zip(old, written, strict=True)) if is_list else {}
    return [spellings.get(point, point) for point in new]


def _position_changes(
    source: PackSource, path: PackPath, affordance: Affordance, positions: list[Point]
) -> list[PackChange]:
    if written_positions(affordance) == positions:
        return []
    single, several = (*path, "position"), (*path, "positions")
    if not affordance.positions:
        if len(positions) <= 1:
            return [PackChange(single, positions[0] if positions else None)]
        if affordance.position is not None and editing.raw_value(source, several) is None:
            return [PackChange(single, positions), PackChange(single, "positions", is_key=True)]
    return [
        PackChange(single),
        PackChange(several, _in_written_style(source, several, affordance.positions, positions) or None),
    ]


def _copies_change(number: int, layout: MapLayout) -> list[PackChange]:
    """Return any change to `copies`, which is needed only where the positions do not say how many there are."""
    placements, stated = layout.by_affordance[number], layout.pack.affordances.affordances[number].copies
    is_needed = len(placements) > max(1, sum(placement.pinned for placement in placements))
    is_wrong = (is_needed or stated) and stated != len(placements)
    return [PackChange((*AFFORDANCES, number, "copies"), len(placements))] if is_wrong else []


def _put_environment_keys(source: PackSource, old: MapLayout, new: MapLayout) -> PackSource:
    environment = old.pack.environment
    if new.deployed != old.deployed:
        numbers = affordance_indices(old.pack)
        kept = [str(name) for name in environment.enabled_affordances or () if numbers.get(name) in new.deployed]
        added = sorted(new.deployed - {numbers[name] for name in kept})
        names = kept + [new.looks[number].name for number in added]
        source = editing.put(source, (*ENVIRONMENT, "enabled_affordances"), names)
    any_random = any(map(new.is_random, new.deployed_placements))
    if (old.shuffled and not new.shuffled) or (environment.randomize_affordances is False and any_random):
        return editing.remove(source, (*ENVIRONMENT, "randomize_affordances"))
    return source
