"""Convert a layout to another kind or size of space, keeping as much of it as fits."""

import math
from dataclasses import dataclass, replace
from operator import le
from typing import Any, Literal

from worldloom.errors import WorldloomError
from worldloom.kinds.town.compiler.geometry import Geometry, Point
from worldloom.kinds.town.schema.substrate import Spatial
from worldloom.universe import PackSource, editing, limits
from worldloom.universe.diagnostics import join_names
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.town.map.layout import MapLayout, MapPlacement

SpaceKind = Literal["grid", "gridnd", "continuous", "aspatial"]

SUBSTRATE_LABELS: dict[tuple[SpaceKind, int], str] = {
    ("grid", 2): "2-D grid",
    ("grid", 3): "3-D grid",
    ("gridnd", 4): "N-D grid",
    ("continuous", 1): "Track",
    ("continuous", 2): "2-D field",
    ("continuous", 3): "3-D field",
    ("continuous", 4): "N-D field",
    ("aspatial", 0): "No space",
}
"""The label of each kind of space, by kind and number of axes, where 4 stands for 4 or more."""

_NEW_SIDE, _NEW_DEPTH = 8, 3
_MAX_CONVERTED_SIDE = 100


@dataclass(frozen=True)
class SpaceShape:
    kind: SpaceKind
    low: Point = ()
    high: Point = ()
    """The upper bound on each axis, inclusive."""

    @classmethod
    def of(cls, geometry: Geometry) -> "SpaceShape":
        return cls(geometry.kind, geometry.low, geometry.high)

    @classmethod
    def of_cells(cls, sizes: list[int]) -> "SpaceShape":
        return cls("grid" if len(sizes) <= 3 else "gridnd", (0,) * len(sizes), tuple(size - 1 for size in sizes))


def shape_for(layout: MapLayout, kind: SpaceKind, axes: int) -> SpaceShape:
    """Return the space of that kind which is most like the current one, grown until the affordances have room."""
    geometry = layout.geometry
    new_sizes = [_NEW_SIDE if axis < 2 else _NEW_DEPTH for axis in range(geometry.axes, axes)]
    if kind == "aspatial":
        return SpaceShape(kind)
    if kind == "continuous":
        step, reach = geometry.step_length, geometry.reach or 1
        kept = [max(high, low + reach) for low, high in zip(geometry.low, geometry.high, strict=True)]
        high = [*kept, *(max((size - 1) * step, reach) for size in new_sizes)]
        return SpaceShape(kind, (*geometry.low, *(0,) * len(new_sizes))[:axes], tuple(high[:axes]))
    sizes = list(geometry.sizes)
    if geometry.kind != "grid":
        moves = ((high - low) / geometry.step_length for low, high in zip(geometry.low, geometry.high, strict=True))
        sizes = [min(round(count) + 1, _MAX_CONVERTED_SIDE) for count in moves]
    sizes = [*sizes, *new_sizes][:axes]
    while not convert_layout(layout, SpaceShape.of_cells(sizes))[0].has_room:
        sizes[:2] = [size + 1 for size in sizes[:2]]
    return SpaceShape.of_cells(sizes)


def convert_layout(layout: MapLayout, shape: SpaceShape) -> tuple[MapLayout, list[str]]:
    """Return the layout in the new space, and notes on what was lost. A new size crops, and a new kind rescales."""
    old = layout.geometry
    geometry = replace(old, kind=shape.kind, low=shape.low, high=shape.high, walls=frozenset(), starts=())
    if geometry.kind == "grid":
        if math.prod(geometry.sizes) > limits.CELLS:
            raise WorldloomError(f"A grid may have at most {limits.CELLS:,} cells.")
        walls = ((*wall, 0)[: geometry.axes] for wall in old.walls if not any(wall[geometry.axes :]))
        geometry = replace(geometry, walls=frozenset(wall for wall in walls if all(map(le, wall, geometry.high))))
    starts = dict.fromkeys(convert_point(start, old, geometry) for start in old.starts)
    geometry = replace(
        geometry, starts=tuple(start for start in starts if start and not geometry.position_error(start))
    )
    placements: list[MapPlacement] = []
    origins: dict[Point, Point] = {}
    unpinned: dict[str, None] = {}
    for placement in layout.placements:
        at = convert_point(placement.position, old, geometry)
        fits = (
            placement.pinned
            and bool(at)
            and not geometry.position_error(at)
            and origins.setdefault(at, placement.position) == placement.position
        )
        placements.append(MapPlacement(placement.affordance, at, fits))
        if placement.pinned and not fits:
            unpinned[layout.name(placement)] = None
    counts = {"wall": len(old.walls) - len(geometry.walls), "start": len(old.starts) - len(geometry.starts)}
    lost = [pluralise(count, noun) for noun, count in counts.items() if count]
    notes = [f"Dropped {' and '.join(lost)}."] if lost else []
    if unpinned:
        prefix = "Now placed at random:" if geometry.axes else "Dropped the positions of"
        notes.append(f"{prefix} {join_names(unpinned, 6)}.")
    return replace(layout, geometry=geometry, placements=tuple(placements)), notes


def convert_point(point: Point, old: Geometry, new: Geometry) -> Point:
    """Convert a position to the new space, which it may lie outside. On a new axis, it is at the low end."""
    kept = list(point[: new.axes])
    if new.has_cells and not old.has_cells:
        spans = zip(kept, old.low, old.high, new.high, strict=False)
        kept = [round((value - low) / (high - low) * last) for value, low, high, last in spans]
    return (*kept, *new.low[len(kept) :])


def write_shape(source: PackSource, layout: MapLayout, shape: SpaceShape) -> PackSource:
    """Write a space's kind and size. The block is renamed, not rewritten, so shared keys keep their comments."""
    substrate, axes = layout.pack.substrate, len(shape.low)
    old_block, block = ("substrate", substrate.block_name), ("substrate", shape.kind)
    if not axes or not layout.geometry.axes:
        source = editing.remove(source, old_block)
    elif old_block != block:
        source = editing.rename_key(editing.remove(source, block), old_block, shape.kind)
    present = editing.raw_value(source, block) or {}
    settings = _shape_settings(layout, shape, present if old_block == block else {}) if axes else {}
    if old_block != block:
        own_keys = type(getattr(substrate, substrate.block_name) or Spatial()).model_fields.keys()
        settings = dict.fromkeys(own_keys - Spatial.model_fields.keys()) | settings
    for key, value in sorted(settings.items(), key=lambda setting: setting[1] is None):
        path = (*block, key)
        source = editing.remove(source, path) if value is None else editing.put(source, path, value)
    kind = "continuousnd" if shape.kind == "continuous" and axes > 3 else shape.kind
    is_same = old_block == block and axes == layout.geometry.axes
    return source if is_same else editing.put(source, ("substrate", "type"), kind)


def _shape_settings(layout: MapLayout, shape: SpaceShape, present: dict[str, Any]) -> dict[str, Any]:
    """Return the keys that give a block its shape, with None for one that must be removed."""
    axes, sizes = len(shape.low), [int(high) + 1 for high in shape.high]
    settings: dict[str, Any]
    if shape.kind == "gridnd":
        return {"dimension_sizes": sizes}
    if shape.kind == "grid":
        settings = dict(zip(("width", "height", "depth"), [*sizes, None], strict=False))
        if present.get("map"):  # It tells the size, except that a single floor may be a 3-D grid.
            settings = {key: size for key, size in settings.items() if key in present or (key, size) == ("depth", 1)}
        return settings | ({"topology": "square" if axes == 2 else "cubic"} if "topology" in present else {})
    bounds = list(zip(shape.low, shape.high, strict=True))
    if not (space := layout.pack.substrate.continuous):
        # With this metric, some whole number of moves from anywhere ends within reach.
        metric = "euclidean" if axes <= 3 else "chebyshev"
        return {"bounds": bounds, "movement_delta": 1, "interaction_radius": 1, "distance_metric": metric}
    as_written = dict(zip(space.bounds, present["bounds"], strict=True))
    settings = {"bounds": [as_written.get(pair, pair) for pair in bounds], "dimensions": space.dimensions and axes}
    return settings | ({} if axes == 2 else {"action_discretization": None})
