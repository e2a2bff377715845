"""Write a world's observation and action mask."""

import numpy as np

from worldloom.universe.town.rules import NONE, ActionKind, Boundary, Filling, Rules, SpaceKind
from worldloom.worlds.town.batch import ONE, ZERO, Batch, rule
from worldloom.worlds.town.machine import sense
from worldloom.worlds.town.meters import shows_cue
from worldloom.worlds.town.space import in_reach, nearest_copy, offset
from worldloom.worlds.town.using import candidates, is_bound, is_usable


@rule
def write_mask(rules: Rules, batch: Batch, w: int) -> None:
    me, bound = batch.agents[w], is_bound(rules, batch, w)
    exits = rules.exits[me.cell] if rules.space == SpaceKind.GRID else -1
    alive = me.ending == NONE
    for index in range(len(rules.actions)):
        action = rules.actions[index]
        if action.kind == ActionKind.INTERACT:
            first, end = candidates(rules, action.target) if me.near else (0, 0)
            allowed = False
            for place in range(first, end):
                allowed = allowed or (place == me.activity if bound else is_usable(rules, batch, w, place, True))
        else:
            allowed = (not bound) & ((action.kind != ActionKind.MOVE) | (exits >> (index & 7) & 1 != 0))
        batch.masks[w, index] = allowed & action.enabled & alive


@rule
def observe(rules: Rules, batch: Batch, w: int) -> None:
    out = batch.observations
    for index in range(out.shape[1]):
        out[w, index] = ZERO
    for index in range(len(rules.fields)):
        field = rules.fields[index]
        at = field.offset
        if field.filling == Filling.SENSOR:
            out[w, at] = sense(rules, batch, w, field.source, field.argument, batch.agents[w].step)
        elif field.filling == Filling.SLOTS:
            for part in range(field.size):
                out[w, at + part] = batch.slots[w, field.source + part]
        elif field.filling == Filling.GRID:
            for place in range(len(rules.places)):
                out[w, at + batch.cells[w, place]] = ONE
            out[w, at + batch.agents[w].cell] += ONE
        elif field.filling == Filling.UNDERFOOT:
            _underfoot(rules, batch, w, at)
        elif field.filling == Filling.OFFSETS:
            _offsets(rules, batch, w, at)
        elif field.filling == Filling.CUES:
            for cue in range(field.size):
                out[w, at + cue] = shows_cue(rules, batch, w, cue)
        elif field.filling != Filling.ZEROS:
            _places_in_sight(rules, batch, w, at, field.filling == Filling.VIEW)
            if field.filling == Filling.VIEW:
                _walls_in_sight(rules, batch, w, at + field.size)
    for index in range(len(rules.scalings)):
        scaling = rules.scalings[index]
        out[w, scaling.offset] = (out[w, scaling.offset] - scaling.shift) / scaling.divisor


@rule
def _underfoot(rules: Rules, batch: Batch, w: int, at: int) -> None:
    if not batch.agents[w].near:
        batch.observations[w, at + len(rules.affordances)] = ONE
        return
    for place in range(len(rules.places)):
        if in_reach(rules, batch, w, place):
            batch.observations[w, at + rules.places[place].affordance] = ONE


@rule
def _offsets(rules: Rules, batch: Batch, w: int, at: int) -> None:
    axes = len(rules.axes)
    for affordance in range(len(rules.affordances)):
        place = nearest_copy(rules, batch, w, affordance, rules.metric, True)
        for axis in range(axes if place != NONE else 0):
            gap = offset(rules, batch, w, place, axis, True)
            index = at + rules.affordances[affordance].channel * axes + axis
            batch.observations[w, index] = gap if rules.raw_offsets else gap / rules.axes[axis].span


@rule
def _sightings(rules: Rules, batch: Batch, w: int, place: int, axis: int, wraps: bool) -> tuple[int, int, int]:
    """As a range: where a place shows along one axis of the window. A small wrapping world shows it many times."""
    if axis == len(rules.axes):
        return 0, 1, 1
    side, at = 2 * rules.vision + 1, int(offset(rules, batch, w, place, axis, False)) + rules.vision
    if wraps:
        return at % rules.axes[axis].size, side, rules.axes[axis].size
    return at, at + (0 <= at < side), 1


@rule
def _places_in_sight(rules: Rules, batch: Batch, w: int, at: int, by_channel: bool) -> None:
    """Townlet's window has one channel and does not wrap; the view has one for each affordance, and does."""
    side, wraps = 2 * rules.vision + 1, by_channel and rules.boundary == Boundary.WRAP
    depth = side if len(rules.axes) == 3 else 1
    for place in range(len(rules.places)):
        x0, x1, dx = _sightings(rules, batch, w, place, 0, wraps)
        y0, y1, dy = _sightings(rules, batch, w, place, 1, wraps)
        z0, z1, dz = _sightings(rules, batch, w, place, 2, wraps)
        channel = rules.affordances[rules.places[place].affordance].channel if by_channel else 0
        for z in range(z0, z1, dz):
            for y in range(y0, y1, dy):
                for x in range(x0, x1, dx):
                    batch.observations[w, at + ((channel * depth + z) * side + y) * side + x] = ONE


@rule
def _cells_along(rules: Rules, batch: Batch, w: int, axis: int, index: int) -> int:
    """What one axis adds to the number of a cell in the window; far below zero if that is off the map."""
    if axis == len(rules.axes):
        return 0
    size, at = rules.axes[axis].size, int(batch.position[w, axis]) + index - rules.vision
    if rules.boundary == Boundary.WRAP:
        at %= size
    return at * rules.axes[axis].stride if 0 <= at < size else -len(rules.walls)


@rule
def _walls_in_sight(rules: Rules, batch: Batch, w: int, end: int) -> None:
    """The view's last channel. What lies off the map counts as wall."""
    side = 2 * rules.vision + 1
    depth = side if len(rules.axes) == 3 else 1
    at = end - depth * side * side
    for z in range(depth):
        for y in range(side):
            row = _cells_along(rules, batch, w, 2, z) + _cells_along(rules, batch, w, 1, y)
            for x in range(side):
                cell = row + _cells_along(rules, batch, w, 0, x)
                batch.observations[w, at + (z * side + y) * side + x] = np.float32(cell < 0 or rules.walls[cell])
