"""Build the tables that describe a town's space to the kernel."""

from typing import Any

import numpy as np

from worldloom.universe.town.actions import Action
from worldloom.universe.town.geometry import Geometry, Point
from worldloom.universe.town.rules import AXIS, ActionKind, Boundary, Metric, SpaceKind, Table, table


def points(rows: list[Point] | tuple[Point, ...], axes: int) -> Table:
    return np.array(rows, np.float32).reshape(len(rows), axes)


def space_rules(geometry: Geometry, actions: list[Action], rows: Table) -> dict[str, Any]:
    """Return the fields of `TownRules` that describe the space. `rows` is the kernel's table of the actions."""
    walls = np.zeros(geometry.sizes[::-1] if geometry.kind == "grid" else 0, bool)
    if geometry.walls:
        walls[tuple(np.array(list(geometry.walls)).T[::-1])] = True
    return {
        "space": SpaceKind[geometry.kind.upper()].value,
        "boundary": Boundary[geometry.boundary.upper()].value,
        "metric": Metric[geometry.metric.upper()].value,
        "reach": np.float32(geometry.reach),
        "has_walls": bool(geometry.walls),
        "raw_offsets": geometry.encoding == "absolute",
        "axes": _axes(geometry),
        "walls": walls.ravel(),
        "floor": np.flatnonzero(~walls),
        "exits": _exits(geometry, walls, actions).ravel() if geometry.kind == "grid" else np.zeros(1, np.uint8),
        "menus": _menus(geometry, rows),
        "starts": points(geometry.starts, geometry.axes),
        "vectors": _vectors(geometry, actions),
    }


def _axes(geometry: Geometry) -> Table:
    rows, stride = [], 1
    for low, high in np.array([geometry.low, geometry.high], np.float32).T:
        if geometry.has_cells:
            size = int(high) + 1
            rows.append({"high": high, "span": max(high, 1), "extent": size, "size": size, "stride": stride})
            stride = stride * size if geometry.kind == "grid" else 1
        else:
            rows.append({"low": low, "high": high, "span": high - low, "extent": high - low})
    return table(AXIS, rows)


def _exits(geometry: Geometry, walls: Table, actions: list[Action]) -> Table:
    """Return, for each cell, a bitmask of the built-in moves that lead neither into a wall nor off a closed edge."""
    exits = np.zeros(walls.shape, np.uint8)
    for bit, action in enumerate(actions):
        if action.kind != ActionKind.MOVE or action.delta is None:
            continue
        axis = int(np.flatnonzero(action.delta)[0])
        ahead = np.arange(geometry.sizes[axis]) + int(action.delta[axis]) + 1
        margins = [(1, 1) if other == axis else (0, 0) for other in reversed(range(geometry.axes))]
        beyond: dict[str, Any] = {"wrap": {"mode": "wrap"}, "bounce": {"mode": "reflect"}}
        padded = np.pad(walls, margins, **beyond.get(geometry.boundary, {"constant_values": True}))
        exits |= (~padded.take(ahead, axis=geometry.axes - 1 - axis)).astype(np.uint8) << bit
    return exits


def _menus(geometry: Geometry, rows: Table) -> Table:
    """Return the action mask for each bitmask of open moves, with INTERACT left out, and then one of all False."""
    moves = 2 * geometry.axes if geometry.kind == "grid" else 0
    menus = np.tile(rows["enabled"] & (rows["kind"] != ActionKind.INTERACT), (2**moves, 1))
    menus[:, :moves] &= np.arange(2**moves)[:, None] >> np.arange(moves) & 1 == 1
    return np.vstack([menus, np.zeros(len(rows), bool)])


def _vectors(geometry: Geometry, actions: list[Action]) -> Table:
    origin = (0.0,) * geometry.axes
    moves = points([action.delta or origin for action in actions], geometry.axes) * np.float32(geometry.step_length)
    jumps = points([action.landing or origin for action in actions], geometry.axes)
    return np.stack([np.trunc(moves) if geometry.has_cells else moves, jumps], axis=1)
