"""Build the tables that describe a town's space to the kernel."""

from typing import Any

import numpy as np

from worldloom.jit.tables import Table, make_table
from worldloom.kinds.town.compiler.actions import TownAction
from worldloom.kinds.town.compiler.geometry import Geometry, Point
from worldloom.kinds.town.tables import AXIS, ActionKind, Boundary, Metric, SpaceKind


def point_array(rows: list[Point] | tuple[Point, ...], axes: int) -> Table:
    return np.array(rows, np.float32).reshape(len(rows), axes)


def space_tables(geometry: Geometry, actions: list[TownAction], rows: Table) -> dict[str, Any]:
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
        "absolute_offsets": geometry.encoding == "absolute",
        "axes": _axis_table(geometry),
        "walls": walls.ravel(),
        "floor_cells": np.flatnonzero(~walls),
        "open_moves": _open_moves(geometry, walls, actions).ravel()
        if geometry.kind == "grid"
        else np.zeros(1, np.uint8),
        "base_masks": _base_masks(geometry, rows),
        "starts": point_array(geometry.starts, geometry.axes),
        "action_vectors": _action_vectors(geometry, actions),
    }


def _axis_table(geometry: Geometry) -> Table:
    rows, stride = [], 1
    for low, high in np.array([geometry.low, geometry.high], np.float32).T:
        if geometry.has_cells:
            size = int(high) + 1
            rows.append({"high": high, "span": max(high, 1), "extent": size, "size": size, "stride": stride})
            stride = stride * size if geometry.kind == "grid" else 1
        else:
            rows.append({"low": low, "high": high, "span": high - low, "extent": high - low})
    return make_table(AXIS, rows)


def _open_moves(geometry: Geometry, walls: Table, actions: list[TownAction]) -> Table:
    """Return, for each cell, a bitmask of the built-in moves that lead neither into a wall nor off a closed edge."""
    open_moves = np.zeros(walls.shape, np.uint8)
    for bit, action in enumerate(actions):
        if action.kind != ActionKind.MOVE or action.delta is None:
            continue
        axis = int(np.flatnonzero(action.delta)[0])
        ahead = np.arange(geometry.sizes[axis]) + int(action.delta[axis]) + 1
        margins = [(1, 1) if other == axis else (0, 0) for other in reversed(range(geometry.axes))]
        padding: dict[str, Any] = {"wrap": {"mode": "wrap"}, "bounce": {"mode": "reflect"}}
        padded = np.pad(walls, margins, **padding.get(geometry.boundary, {"constant_values": True}))
        open_moves |= (~padded.take(ahead, axis=geometry.axes - 1 - axis)).astype(np.uint8) << bit
    return open_moves


def _base_masks(geometry: Geometry, rows: Table) -> Table:
    """Return the action mask for each bitmask of open moves, with INTERACT left out, and then one of all False."""
    moves = 2 * geometry.axes if geometry.kind == "grid" else 0
    masks = np.tile(rows["enabled"] & (rows["kind"] != ActionKind.INTERACT), (2**moves, 1))
    masks[:, :moves] &= np.arange(2**moves)[:, None] >> np.arange(moves) & 1 == 1
    return np.vstack([masks, np.zeros(len(rows), bool)])


def _action_vectors(geometry: Geometry, actions: list[TownAction]) -> Table:
    origin = (0.0,) * geometry.axes
    moves = point_array([action.delta or origin for action in actions], geometry.axes) * np.float32(
        geometry.step_length
    )
    teleports = point_array([action.destination or origin for action in actions], geometry.axes)
    return np.stack([np.trunc(moves) if geometry.has_cells else moves, teleports], axis=1)
