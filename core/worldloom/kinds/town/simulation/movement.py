"""Movement in a town, with its boundaries and walls, and distances from the agent to the affordances."""

import math

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline, jit_vectorised
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import ONE, TWO, ZERO, TownBatch
from worldloom.kinds.town.tables import NONE, Boundary, Metric, SpaceKind, TownRules


@jit_inline
def next_coordinate(rules: TownRules, axis: int, here: np.float32, delta: np.float32) -> np.float32:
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


@jit_inline
def move(rules: TownRules, batch: TownBatch, w: int, action: int, sets_velocity: bool) -> bool:
    """Move by the action's delta, unless that ends in a wall. Returns whether the position changed."""
    if rules.has_walls:
        cell = 0
        for axis in range(len(rules.axes)):
            there = next_coordinate(rules, axis, batch.position[w, axis], rules.action_vectors[action, 0, axis])
            cell += int(there) * rules.axes[axis].stride
        if rules.walls[cell]:
            return False
    moved = False
    for axis in range(len(rules.axes)):
        here = batch.position[w, axis]
        there = batch.position[w, axis] = next_coordinate(rules, axis, here, rules.action_vectors[action, 0, axis])
        batch.velocity[w, axis] = there - here if sets_velocity else ZERO
        moved |= there != here
    return moved


@jit_inline
def cell_of(rules: TownRules, point: Table) -> int:
    """Return the flat index of a point's cell on a 2-D or 3-D grid. With more axes, cells can share an index."""
    cell = 0
    for axis in range(len(rules.axes)):
        cell += int(point[axis]) * rules.axes[axis].stride
    return cell


@jit_inline
def _agent_cell(rules: TownRules, batch: TownBatch, w: int) -> int:
    """Return `cell_of` the agent's position, computed without a loop."""
    position, axes = batch.position, rules.axes
    cell = int(position[w, 0]) * axes[0].stride + int(position[w, 1]) * axes[1].stride
    return cell + int(position[w, 2]) * axes[2].stride if len(axes) == 3 else cell


@jit_inline
def update_location(rules: TownRules, batch: TownBatch, w: int) -> None:
    """Update the agent's `cell`, and its range of places in reach, after its position has changed."""
    agent, places = batch.agents[w], len(rules.places)
    first, end = places, 0
    if rules.space == SpaceKind.GRID:
        agent.cell = cell = _agent_cell(rules, batch, w)
        count, end = _places_on_cell(batch, w, np.int32(cell))
        first = end - count if count < 2 else 0
    else:
        for place in range(places):
            if in_reach(rules, batch, w, place):
                first, end = min(first, place), place + 1
    agent.first_near, agent.end_near = first, end


@jit_vectorised
def _places_on_cell(batch: TownBatch, w: int, cell: np.int32) -> tuple[int, int]:
    """Return the number of places on a cell, and the index after the last. int32 fits twice as many in a vector."""
    cells, count, end = batch.cells, np.int32(0), np.int32(0)
    for place in range(cells.shape[1]):
        is_there = np.int32(cells[w, place] == cell)
        count, end = np.int32(count + is_there), max(end, np.int32(is_there * np.int32(place + 1)))
    return int(count), int(end)


@jit_inline
def in_reach(rules: TownRules, batch: TownBatch, w: int, place: int) -> bool:
    if rules.space == SpaceKind.GRID:
        return batch.cells[w, place] == batch.agents[w].cell
    return bool(distance_to(rules, batch, w, place, rules.metric, False) <= rules.reach)


@jit_inline
def offset_to(rules: TownRules, batch: TownBatch, w: int, place: int, axis: int, across_wrap: bool) -> np.float32:
    """Return the signed distance from the agent to a place along one axis."""
    gap = batch.layout[w, place, axis] - batch.position[w, axis]
    if across_wrap and rules.boundary == Boundary.WRAP:
        extent = rules.axes[axis].extent
        gap = gap - extent if TWO * gap > extent else gap + extent if -TWO * gap > extent else gap
    return gap


@jit_compact
def distance_to(rules: TownRules, batch: TownBatch, w: int, place: int, metric: int, across_wrap: bool) -> np.float32:
    total = ZERO
    for axis in range(len(rules.axes)):
        gap = abs(offset_to(rules, batch, w, place, axis, across_wrap))
        if metric == Metric.CHEBYSHEV:
            total = max(total, gap)
        else:
            total += gap * (gap if metric == Metric.EUCLIDEAN else ONE)
    return np.float32(math.sqrt(total)) if metric == Metric.EUCLIDEAN else total


@jit_compact
def nearest_place(rules: TownRules, batch: TownBatch, w: int, affordance: int, metric: int, across_wrap: bool) -> int:
    """Return the place of an affordance's nearest copy, or NONE if the affordance is not deployed."""
    first, end = rules.affordances[affordance].first_place, rules.affordances[affordance].end_place
    if end - first == 1:
        return first
    nearest, min_distance = NONE, np.float32(np.inf)
    for place in range(first, end):
        gap = distance_to(rules, batch, w, place, metric, across_wrap)
        if gap < min_distance:
            nearest, min_distance = place, gap
    return nearest
