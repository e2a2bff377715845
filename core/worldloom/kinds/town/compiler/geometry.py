"""The geometry of a town's space, built from any block of substrate.yaml and from text-art maps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from worldloom.kinds.town.schema.substrate import (
    Boundary,
    DistanceMetric,
    Grid,
    PositionEncoding,
    Spatial,
    SubstrateFile,
)
from worldloom.universe import limits
from worldloom.universe.findings import Findings
from worldloom.universe.parsing.yaml_tree import TextSpan

Point = tuple[float, ...]

FLOOR, WALL, START = ".", "#", "@"
_GRID = ("substrate", "grid")


@dataclass(frozen=True, eq=False)
class Geometry:
    """A town's space: its bounds, walls and start positions, and how movement and distance work in it."""

    kind: Literal["grid", "gridnd", "continuous", "aspatial"]
    low: Point = ()
    high: Point = ()
    """The highest coordinate of each axis, inclusive."""
    boundary: Boundary = "clamp"
    metric: DistanceMetric = "manhattan"
    encoding: PositionEncoding = "relative"
    step_length: float = 1.0
    reach: float = 0.0
    walls: frozenset[tuple[int, ...]] = frozenset()
    starts: tuple[Point, ...] = ()
    map_positions: dict[str, list[Point]] = field(default_factory=dict)
    """The positions at which the map places each affordance, under the name that its legend uses."""

    @property
    def axes(self) -> int:
        return len(self.low)

    @property
    def has_cells(self) -> bool:
        return self.kind in ("grid", "gridnd")

    @property
    def sizes(self) -> tuple[int, ...]:
        """The number of cells along each axis of a grid."""
        return tuple(int(high) + 1 for high in self.high)

    @property
    def free_cells(self) -> int:
        return math.prod(self.sizes) - len(self.walls)

    @property
    def axis_names(self) -> tuple[str, ...]:
        return ("x", "y", "z")[: self.axes] if self.axes <= 3 else tuple(f"d{axis}" for axis in range(self.axes))

    def describe(self) -> str:
        if self.has_cells:
            return f"{' × '.join(map(str, self.sizes))} grid" if self.axes <= 6 else f"{self.axes}-D grid"
        return f"continuous {self.axes}-D" if self.axes else "aspatial"

    def clamp(self, point: Point) -> Point:
        """Return the nearest point within the bounds. One with the wrong number of axes is returned unchanged."""
        return tuple(np.clip(point, self.low, self.high).tolist()) if len(point) == self.axes else point

    def position_error(self, point: Sequence[float]) -> str | None:
        """Return why nothing can stand at a point, as the end of a sentence, or None if the point is valid.

        A bound is accepted both as it is written and as the world reports it, in 32 bits.
        """
        if len(point) != self.axes:
            return f"has {len(point)} coordinates, but the space has {self.axes} axes"
        for name, value, low, high in zip(self.axis_names, point, self.low, self.high, strict=True):
            if not min(low, float(np.float32(low))) <= value <= max(high, float(np.float32(high))):
                return f"is outside the space, where {name} runs from {low:g} to {high:g}"
            if self.has_cells and value != int(value):
                return "is not a cell: a grid's coordinates are whole numbers"
        return "is a wall" if tuple(point) in self.walls else None


def format_point(point: Sequence[float]) -> str:
    return f"[{', '.join(f'{value:g}' for value in point)}]"


def build_geometry(substrate: SubstrateFile, findings: Findings) -> Geometry:
    """Build the geometry of a substrate. The result is valid only if no error was reported."""
    if substrate.grid:
        return _grid_geometry(substrate.grid, findings)
    if substrate.gridnd:
        return _cell_geometry("gridnd", substrate.gridnd, substrate.gridnd.dimension_sizes)
    if space := substrate.continuous:
        low, high = zip(*space.bounds, strict=True)
        box = _box_geometry("continuous", space, low, high)
        return replace(box, step_length=space.movement_delta, reach=space.interaction_radius)
    return Geometry("aspatial")


def _box_geometry(kind: Literal["grid", "gridnd", "continuous"], space: Spatial, low: Point, high: Point) -> Geometry:
    metric, encoding = space.distance_metric, space.observation_encoding
    return Geometry(kind, low, high, space.boundary, metric, encoding, starts=tuple(space.start))


def _cell_geometry(kind: Literal["grid", "gridnd"], space: Spatial, sizes: Sequence[int]) -> Geometry:
    return _box_geometry(kind, space, (0.0,) * len(sizes), tuple(size - 1.0 for size in sizes))


def _grid_geometry(grid: Grid, findings: Findings) -> Geometry:
    floors = [[line.strip() for line in floor.strip().split("\n")] for floor in grid.map]
    sizes = _grid_sizes(grid, floors, findings)
    if sizes is None:
        return _cell_geometry("grid", grid, (1, 1))
    geometry = _cell_geometry("grid", grid, sizes)
    cells_by_symbol = _read_map(grid, floors, sizes, findings)
    occupied = {cell for symbol, cells in cells_by_symbol.items() if symbol != WALL for cell in cells}
    for number, wall in enumerate(grid.walls):
        if error := "covers what the map draws there" if wall in occupied else geometry.position_error(wall):
            findings.error(
                "UAC-VAL-010", (*_GRID, "walls", number), f"the wall {format_point(wall)} {error}", "move it"
            )
        cells_by_symbol[WALL].append(tuple(map(int, wall)))
    drawn = defaultdict[str, list[Point]](list)
    for symbol, name in grid.legend.items():
        if len(symbol) != 1 or symbol in (FLOOR, WALL, START):
            message = f'"{symbol}" cannot stand for an affordance'
            findings.error("BAD_MAP", (*_GRID, "legend", symbol), message, "use one character other than . # @")
        else:
            drawn[name] += cells_by_symbol[symbol]
    return replace(
        geometry,
        walls=frozenset(cells_by_symbol[WALL]),
        starts=(*geometry.starts, *cells_by_symbol[START]),
        map_positions=dict(drawn),
    )


def _grid_sizes(grid: Grid, floors: list[list[str]], findings: Findings) -> list[int] | None:
    sizes = {"width": grid.width, "height": grid.height, "depth": grid.depth}
    if floors:
        drawn = {"width": len(floors[0][0]), "height": len(floors[0]), "depth": len(floors)}
        for key, size in drawn.items():
            if sizes[key] not in (None, size):
                message = f"{key} is {sizes[key]}, but the map's is {size}"
                findings.error("BAD_MAP", (*_GRID, key), message, f"remove `{key}`: the map sets the size")
        sizes = {**drawn, "depth": len(floors) if len(floors) > 1 or grid.depth or grid.topology == "cubic" else None}
    if grid.topology == "square" and sizes["depth"]:
        findings.error("BAD_VALUE", (*_GRID, "topology"), "a square grid has one floor", "make the topology cubic")
    needed = ["width", "height", "depth"][: 3 if sizes["depth"] or grid.topology == "cubic" else 2]
    found = [sizes[key] or 0 for key in needed]
    for key in needed:
        if not sizes[key]:
            findings.error("MISSING_KEY", _GRID, f"the grid has no {key}", f"add `{key}: 8`, or draw a `map`")
    if math.prod(found) > limits.CELLS:
        message = f"the grid has {math.prod(found):,} cells, and the limit is {limits.CELLS:,}"
        findings.error("UAC-VAL-001", (*_GRID, "width"), message, "make it smaller, or use a continuous space")
    return found if 0 < math.prod(found) <= limits.CELLS else None


def _read_map(
    grid: Grid, floors: list[list[str]], sizes: list[int], findings: Findings
) -> defaultdict[str, list[tuple[int, ...]]]:
    """Check the map, and return the cells that hold each character other than floor."""
    cells_by_symbol = defaultdict[str, list[tuple[int, ...]]](list)
    known = {FLOOR, WALL, START, *grid.legend}
    for z, rows in enumerate(floors):
        if len(rows) != sizes[1]:
            message = f"this floor has {len(rows)} rows, but the first has {sizes[1]}"
            findings.error("BAD_MAP", (*_GRID, "map", z), message, "draw every floor the same size")
        for y, row in enumerate(rows):
            unknown = next((x for x, symbol in enumerate(row) if symbol not in known), None)
            if unknown is not None and row[unknown].isspace():
                _map_error(
                    findings, z, row, unknown, "the map has a space", "draw floor as a dot, and start with `map: |`"
                )
            elif unknown is not None:
                hint = (
                    f"add `{row[unknown]}: NAME` under `legend`; otherwise use . for floor, # for wall, @ for a start"
                )
                _map_error(findings, z, row, unknown, f'"{row[unknown]}" means nothing on this map', hint)
            elif len(row) != sizes[0]:
                message = f"this row has {len(row)} cells, but the first has {sizes[0]}"
                _map_error(findings, z, row, 0, message, "draw every row the same length, with a dot for floor")
            for x, symbol in enumerate(row):
                if symbol != FLOOR:
                    cells_by_symbol[symbol].append((x, y, z)[: len(sizes)])
    return cells_by_symbol


def _map_error(findings: Findings, floor: int, row: str, column: int, message: str, hint: str) -> None:
    if findings.is_full():
        return
    if not (document := findings.documents.get("substrate")):
        findings.error("BAD_MAP", ("substrate",), message, hint)
        return
    map_span = document.find(("grid", "map", floor))[0].value
    starts = (document.text.find(form, *map_span) + shift for form, shift in ((f" {row}\n", 1), (row, 0)))
    at = next((start + column for start in starts if start > 0), map_span.start)
    findings.add_at("error", "BAD_MAP", "substrate", TextSpan(at, at + 1), message, hint)
