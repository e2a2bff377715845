"""Write a changed layout into the pack's text, in the pack's own manner, touching only what differs."""

from collections.abc import Sequence
from typing import Any

from worldloom.universe import PackSource, editing
from worldloom.universe.editing.bulk import change_items
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import Path
from worldloom.universe.schema.affordances import Affordance
from worldloom.universe.schema.substrate import Grid, Spatial
from worldloom.universe.town.geometry import FLOOR, START, WALL, Geometry, Point
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.map.layout import Layout, numbering, written_homes
from worldloom_studio.models.map.picture import Picture

ENVIRONMENT = ("training", "environment")
_GRID = ("substrate", "grid")


def write_layout(source: PackSource, old: Layout, new: Layout) -> PackSource:
    """Write the differences between two layouts. `source` already has the kind and the size of the new space."""
    pack, geometry = old.pack, new.geometry
    homes = {number: [copy.at for copy in copies if copy.pinned] for number, copies in new.by_affordance.items()}
    starts: Sequence[Point] = geometry.starts
    grid = pack.substrate.grid
    if geometry.kind == "grid":
        listed = grid.walls if grid else []
        walls = [wall for wall in listed if wall in geometry.walls]
        if grid and grid.map:
            picture = Picture(grid, geometry, numbering(pack))
            _draw_walls(picture, old.geometry, geometry)
            starts, homes = _draw_marks(picture, grid, new, homes)
            source = _put_picture(source, picture, grid)
        else:
            walls += sorted(geometry.walls.difference(listed), key=lambda wall: wall[::-1])
        source = _put_points(source, (*_GRID, "walls"), listed, walls)
    if geometry.axes:
        block = getattr(pack.substrate, pack.substrate.block_name)
        before = block.start if isinstance(block, Spatial) else []
        source = _put_points(source, ("substrate", geometry.kind, "start"), before, starts)
    reshaped = (old.geometry.kind, old.geometry.high) != (geometry.kind, geometry.high)
    changes: list[Change] = []
    for number, affordance in enumerate(pack.affordances.affordances):
        comes_into_force = _stands(new, number) and not _stands(old, number)
        if reshaped or comes_into_force or old.by_affordance[number] != new.by_affordance[number]:
            changes += _new_homes(source, (*AFFORDANCES, number), affordance, homes[number])
            changes += _new_count(number, new)
    return _put_switches(change_items(source, changes), old, new)


def _stands(layout: Layout, affordance: int) -> bool:
    return affordance in layout.deployed and not layout.shuffled


def _draw_walls(picture: Picture, old: Geometry, new: Geometry) -> None:
    """Draw only the walls that differ, as there may be very many. After a resize, the map is cropped already."""
    if old.high == new.high:
        for wall in old.walls - new.walls:
            picture.draw(wall, FLOOR, over=WALL)
    for wall in new.walls - old.walls:
        picture.draw(wall, WALL)


def _draw_marks(
    picture: Picture, grid: Grid, layout: Layout, homes: dict[int, list[Point]]
) -> tuple[list[Point], dict[int, list[Point]]]:
    """Draw the starts and affordances, those that were drawn before first. Returns the starts and positions to list
    instead: those that were listed already, those of an affordance that lists its positions, and those whose cell is
    taken."""
    geometry, listed_starts = layout.geometry, set(grid.start)
    starts = [start for start in geometry.starts if not (picture.was(start) == START and picture.draw(start, START))]
    homes = {number: [at for at in points if not picture.keep(at, number)] for number, points in homes.items()}
    for number, affordance in enumerate(layout.pack.affordances.affordances):
        if not written_homes(affordance) or affordance.name in grid.legend.values():
            written = set(written_homes(affordance))
            homes[number] = [
                at for at in homes[number] if at in written or not picture.add(at, number, affordance.name)
            ]
    starts = [at for at in starts if at in listed_starts or geometry.fault(at) or not picture.draw(at, START)]
    return starts, homes


def _put_picture(source: PackSource, picture: Picture, grid: Grid) -> PackSource:
    floors, path = picture.floors, (*_GRID, "map")
    before = {tuple(floor.split()): floor for floor in grid.map}
    floors = [before.get(tuple(floor.split()), floor) for floor in floors]
    is_single = len(floors) == 1 and isinstance(editing.written(source, path), str)
    source = editing.put(source, path, floors[0] if is_single else floors)
    for symbol, name in picture.legend.items():
        if symbol not in grid.legend:
            source = editing.put(source, (*_GRID, "legend", symbol), name)
    return source


def _put_points(source: PackSource, path: Path, old: Sequence[Point], new: Sequence[Point]) -> PackSource:
    if list(old) == list(new):
        return source
    return editing.put(source, path, _spelt(source, path, old, new)) if new else editing.remove(source, path)


def _spelt(source: PackSource, path: Path, old: Sequence[Point], new: Sequence[Point]) -> Any:
    """Return the positions to write. Those that stay keep their spelling, and a lone one that had no list gets none."""
    written = editing.written(source, path)
    is_list = isinstance(written, list) and (path[-1] == "positions" or not (written and isinstance(written[0], str)))
    if written is not None and not is_list and len(new) == 1:
        return new[0]
    spellings: dict[Point, Any] = dict(zip(old, written, strict=True)) if is_list else {}
    return [spellings.get(point, point) for point in new]


def _new_homes(source: PackSource, path: Path, affordance: Affordance, homes: list[Point]) -> list[Change]:
    if written_homes(affordance) == homes:
        return []
    single, several = (*path, "position"), (*path, "positions")
    if not affordance.positions:
        if len(homes) <= 1:
            return [Change(single, homes[0] if homes else None)]
        if affordance.position is not None and editing.written(source, several) is None:
            return [Change(single, homes), Change(single, "positions", is_key=True)]
    return [Change(single), Change(several, _spelt(source, several, affordance.positions, homes) or None)]


def _new_count(number: int, layout: Layout) -> list[Change]:
    """Return any change to `copies`, which is needed only where the positions do not say how many there are."""
    copies, stated = layout.by_affordance[number], layout.pack.affordances.affordances[number].copies
    is_needed = len(copies) > max(1, sum(copy.pinned for copy in copies))
    is_wrong = (is_needed or stated) and stated != len(copies)
    return [Change((*AFFORDANCES, number, "copies"), len(copies))] if is_wrong else []


def _put_switches(source: PackSource, old: Layout, new: Layout) -> PackSource:
    environment = old.pack.environment
    if new.deployed != old.deployed:
        numbers = numbering(old.pack)
        kept = [str(name) for name in environment.enabled_affordances or () if numbers.get(name) in new.deployed]
        added = sorted(new.deployed - {numbers[name] for name in kept})
        names = kept + [new.looks[number].name for number in added]
        source = editing.put(source, (*ENVIRONMENT, "enabled_affordances"), names)
    some_drift = any(map(new.is_random, new.standing))
    if (old.shuffled and not new.shuffled) or (environment.randomize_affordances is False and some_drift):
        return editing.remove(source, (*ENVIRONMENT, "randomize_affordances"))
    return source
