"""Movement in a town, with its boundaries and walls, and distances from the agent to the affordances."""

import math

import numpy as np

from worldloom.universe.town.rules import NONE, Boundary, Metric, Rules, SpaceKind, Table
from worldloom.worlds.compiling import inline, rule, sweep
from worldloom.worlds.town.batch import ONE, TWO, ZERO, Batch


@inline
def arrival(rules: Rules, axis: int, here: np.float32, delta: np.float32) -> np.float32:
    """Return the coordinate that a move reaches along one axis, after applying the boundary rule."""
    bounds, there = rules.axes[axis], here + delta
    if rules.boundary == Boundary.WRAP:
        there = bounds.low + (there - bounds.low) % bounds.extent
    elif rules.boundary == Boundary.STICKY:
        there = there if bounds.low <= there <= bounds.high else here
    elif rules.boundary == Boundary.BOUNCE and rules.space == SpaceKind.CONTINUOUS:
        along = (there - bounds.low) % (TWO * bounds.extent)
        there = bounds.low + (TWO * bounds.extent - along if along >= bounds.extent else along)
    elif rules.boundary == Boundary.BOUNCE:
        there = -there if there < ZERO else TWO * bounds.high - there if there > bounds.high else there
    there = there if there > bounds.low else bounds.low
    return there if there < bounds.high else bounds.high


@inline
def move(rules: Rules, batch: Batch, w: int, action: int, shows_velocity: bool) -> bool:
    """Move by the action's delta, unless that ends in a wall. Returns whether the position changed."""
    if rules.has_walls:
        cell = 0
        for axis in range(len(rules.axes)):
            there = arrival(rules, axis, batch.position[w, axis], rules.vectors[action, 0, axis])
            cell += int(there) * rules.axes[axis].stride
        if rules.walls[cell]:
            return False
    moved = False
    for axis in range(len(rules.axes)):
        here = batch.position[w, axis]
        there = batch.position[w, axis] = arrival(rules, axis, here, rules.vectors[action, 0, axis])
        batch.velocity[w, axis] = there - here if shows_velocity else ZERO
        moved |= there != here
    return moved


@inline
def cell_of(rules: Rules, point: Table) -> int:
    """Return the flat index of a point's cell on a 2-D or 3-D grid. With more axes, cells can share an index."""
    cell = 0
    for axis in range(len(rules.axes)):
        cell += int(point[axis]) * rules.axes[axis].stride
    return cell


@inline
def _cell_on_grid(rules: Rules, batch: Batch, w: int) -> int:
    """Return `cell_of` the agent's position, computed without a loop."""
    position, axes = batch.position, rules.axes
    cell = int(position[w, 0]) * axes[0].stride + int(position[w, 1]) * axes[1].stride
    return cell + int(position[w, 2]) * axes[2].stride if len(axes) == 3 else cell


@inline
def locate(rules: Rules, batch: Batch, w: int) -> None:
    """Update the agent's `cell`, and its range of places in reach, after its position has changed."""
    me, places = batch.agents[w], len(rules.places)
    first, end = places, 0
    if rules.space == SpaceKind.GRID:
        me.cell = cell = _cell_on_grid(rules, batch, w)
        count, end = _places_on(batch, w, np.int32(cell))
        first = end - count if count < 2 else 0
    else:
        for place in range(places):
            if in_reach(rules, batch, w, place):
                first, end = min(first, place), place + 1
    me.first_near, me.end_near = first, end


@sweep
def _places_on(batch: Batch, w: int, cell: np.int32) -> tuple[int, int]:
    """Return the number of places on a cell, and the index after the last. int32 fits twice as many in a vector."""
    cells, count, end = batch.cells, np.int32(0), np.int32(0)
    for place in range(cells.shape[1]):
        is_there = np.int32(cells[w, place] == cell)
        count, end = np.int32(count + is_there), max(end, np.int32(is_there * np.int32(place + 1)))
    return int(count), int(end)


@inline
def in_reach(rules: Rules, batch: Batch, w: int, place: int) -> bool:
    if rules.space == SpaceKind.GRID:
        return batch.cells[w, place] == batch.agents[w].cell
    return bool(distance(rules, batch, w, place, rules.metric, False) <= rules.reach)


@inline
def offset(rules: Rules, batch: Batch, w: int, place: int, axis: int, across_wrap: bool) -> np.float32:
    """Return the signed distance from the agent to a place along one axis."""
    gap = batch.layout[w, place, axis] - batch.position[w, axis]
    if across_wrap and rules.boundary == Boundary.WRAP:
        extent = rules.axes[axis].extent
        gap = gap - extent if TWO * gap > extent else gap + extent if -TWO * gap > extent else gap
    return gap


@rule
def distance(rules: Rules, batch: Batch, w: int, place: int, metric: int, across_wrap: bool) -> np.float32:
    total = ZERO
    for axis in range(len(rules.axes)):
        gap = abs(offset(rules, batch, w, place, axis, across_wrap))
        if metric == Metric.CHEBYSHEV:
            total = max(total, gap)
        else:
            total += gap * (gap if metric == Metric.EUCLIDEAN else ONE)
    return np.float32(math.sqrt(total)) if metric == Metric.EUCLIDEAN else total


@rule
def nearest_copy(rules: Rules, batch: Batch, w: int, affordance: int, metric: int, across_wrap: bool) -> int:
    """Return the place of an affordance's nearest copy, or NONE if the affordance is not deployed."""
    first, end = rules.affordances[affordance].first_place, rules.affordances[affordance].end_place
    if end - first == 1:
        return first
    nearest, least = NONE, np.float32(np.inf)
    for place in range(first, end):
        gap = distance(rules, batch, w, place, metric, across_wrap)
        if gap < least:
            nearest, least = place, gap
    return nearest
