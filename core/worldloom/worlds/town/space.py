"""Moving through a town, and measuring what is within reach."""

import math

import numpy as np

from worldloom.universe.town.rules import NONE, Boundary, Metric, Rules, SpaceKind, Table
from worldloom.worlds.town.batch import ONE, TWO, ZERO, Batch, rule


@rule
def _arrival(rules: Rules, axis: int, here: np.float32, delta: np.float32) -> np.float32:
    """The coordinate that a move reaches, after the boundary has had its say."""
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


@rule
def move(rules: Rules, batch: Batch, w: int, action: int, shows_velocity: bool) -> bool:
    """Move by the action's delta, unless that ends in a wall. Returns whether the position changed."""
    if rules.has_walls:
        cell = 0
        for axis in range(len(rules.axes)):
            there = _arrival(rules, axis, batch.position[w, axis], rules.vectors[action, 0, axis])
            cell += int(there) * rules.axes[axis].stride
        if rules.walls[cell]:
            return False
    moved = False
    for axis in range(len(rules.axes)):
        here = batch.position[w, axis]
        there = batch.position[w, axis] = _arrival(rules, axis, here, rules.vectors[action, 0, axis])
        batch.velocity[w, axis] = there - here if shows_velocity else ZERO
        moved |= there != here
    return moved


@rule
def cell_of(rules: Rules, points: Table, index: int) -> int:
    """The number of the cell that holds `points[index]`, on a 2-D or 3-D grid."""
    cell = 0
    for axis in range(len(rules.axes)):
        cell += int(points[index, axis]) * rules.axes[axis].stride
    return cell


@rule
def locate(rules: Rules, batch: Batch, w: int) -> None:
    """Bring `cell` and `near` up to date with the position."""
    me, near = batch.agents[w], False
    if rules.space == SpaceKind.GRID:
        me.cell = cell = cell_of(rules, batch.position, w)
        for place in range(len(rules.places)):
            near |= batch.cells[w, place] == cell
    else:
        for place in range(len(rules.places)):
            near = near or in_reach(rules, batch, w, place)
    me.near = near


@rule
def in_reach(rules: Rules, batch: Batch, w: int, place: int) -> bool:
    if rules.space == SpaceKind.GRID:
        return batch.cells[w, place] == batch.agents[w].cell
    return bool(distance(rules, batch, w, place, rules.metric, False) <= rules.reach)


@rule
def offset(rules: Rules, batch: Batch, w: int, place: int, axis: int, across_wrap: bool) -> np.float32:
    """From the agent to a place along one axis."""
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
    """The place, or NONE if the affordance is not deployed."""
    first, end = rules.affordances[affordance].first_place, rules.affordances[affordance].end_place
    if end - first == 1:
        return first
    nearest, least = NONE, np.float32(np.inf)
    for place in range(first, end):
        gap = distance(rules, batch, w, place, metric, across_wrap)
        if gap < least:
            nearest, least = place, gap
    return nearest
