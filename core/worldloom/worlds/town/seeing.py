"""Write a town's observations and action masks."""

import numpy as np

from worldloom.universe.town.rules import NONE, Boundary, Filling, Rules, Table
from worldloom.worlds.compiling import inline, rule, sweep
from worldloom.worlds.town.batch import ONE, ZERO, Batch
from worldloom.worlds.town.meters import shows_cue
from worldloom.worlds.town.space import in_reach, nearest_copy, offset
from worldloom.worlds.town.using import candidates, is_bound, is_usable


@rule
def write_masks(rules: Rules, batch: Batch, worlds: range) -> None:
    agents, masks, menus, exits = batch.agents, batch.masks, rules.menus, rules.exits
    for w in worlds:
        me = agents[w]
        alive, bound = me.ending == NONE, me.activity != NONE and is_bound(rules, batch, w)
        menu = exits[me.cell] if alive and not bound else len(menus) - 1
        for action in range(masks.shape[1]):
            masks[w, action] = menus[menu, action]
        if me.end_near and alive:
            _allow_uses(rules, batch, w, bound)


@inline
def _allow_uses(rules: Rules, batch: Batch, w: int, bound: bool) -> None:
    """Unmask each INTERACT action that has a usable place in reach."""
    for index in range(rules.first_use, rules.end_use):
        first, end = candidates(rules, batch, w, rules.actions[index].target)
        for place in range(first, end):
            if bound:
                allowed = place == batch.agents[w].activity
            else:
                allowed = in_reach(rules, batch, w, place) and is_usable(rules, batch, w, place, True)
            if allowed:
                batch.masks[w, index] = rules.actions[index].enabled
                break


@rule
def observe(rules: Rules, batch: Batch, worlds: range) -> None:
    out, slots = batch.observations, batch.slots
    _clear(out, worlds)
    for index in range(len(rules.fields)):
        field = rules.fields[index]
        filling, at, slot = field.filling, field.offset, field.slot
        if filling == Filling.SLOTS:
            for w in worlds:
                out[w, at] = slots[slot, w]
        elif filling == Filling.GRID:
            _grid(batch, worlds, at)
        elif filling == Filling.UNDERFOOT:
            _underfoot(rules, batch, worlds, at)
        elif filling == Filling.OFFSETS:
            for w in worlds:
                _offsets(rules, batch, w, at)
        elif filling == Filling.CUES:
            for w in worlds:
                for cue in range(field["size"]):
                    out[w, at + cue] = shows_cue(rules, batch, w, cue)
        else:
            for w in worlds:
                _places_in_sight(rules, batch, w, at, filling == Filling.VIEW)
                if filling == Filling.VIEW:
                    _walls_in_sight(rules, batch, w, at + field["size"])
    for index in range(len(rules.scalings)):
        at, shift, divisor = rules.scalings[index].offset, rules.scalings[index].shift, rules.scalings[index].divisor
        for w in worlds:
            out[w, at] = (out[w, at] - shift) / divisor


@sweep
def _clear(out: Table, worlds: range) -> None:
    for w in worlds:
        for index in range(out.shape[1]):
            out[w, index] = ZERO


@rule
def _grid(batch: Batch, worlds: range, at: int) -> None:
    """Write the whole map as a grid: 1 on each cell with an affordance, plus 1 on the agent's cell."""
    out, cells, agents = batch.observations, batch.cells, batch.agents
    for w in worlds:
        picture = out[w, at:]
        for place in range(cells.shape[1]):
            picture[np.uint32(cells[w, place])] = ONE
        picture[agents[w].cell] += ONE


@inline
def _underfoot(rules: Rules, batch: Batch, worlds: range, at: int) -> None:
    """Write a 1 for each affordance in reach, or in the last position if there is none."""
    out, agents, nothing = batch.observations, batch.agents, at + len(rules.affordances)
    for w in worlds:
        out[w, nothing] = not agents[w].end_near
        for place in range(agents[w].first_near, agents[w].end_near):
            if in_reach(rules, batch, w, place):
                out[w, at + rules.places[place].affordance] = ONE


@inline
def _offsets(rules: Rules, batch: Batch, w: int, at: int) -> None:
    """Write the offset from the agent to the nearest copy of each affordance."""
    axes = len(rules.axes)
    for affordance in range(len(rules.affordances)):
        place = nearest_copy(rules, batch, w, affordance, rules.metric, True)
        for axis in range(axes if place != NONE else 0):
            gap = offset(rules, batch, w, place, axis, True)
            index = at + rules.affordances[affordance].channel * axes + axis
            batch.observations[w, index] = gap if rules.raw_offsets else gap / rules.axes[axis].span


@rule
def _sightings(rules: Rules, batch: Batch, w: int, place: int, axis: int, wraps: bool) -> tuple[int, int, int]:
    """Return the `range` arguments of the indices at which a place shows along one axis of the window.

    A small wrapping world shows a place more than once.
    """
    if axis == len(rules.axes):
        return 0, 1, 1
    side, at = 2 * rules.vision + 1, int(offset(rules, batch, w, place, axis, False)) + rules.vision
    if wraps:
        return at % rules.axes[axis]["size"], side, rules.axes[axis]["size"]
    return at, at + (0 <= at < side), 1


@inline
def _places_in_sight(rules: Rules, batch: Batch, w: int, at: int, by_channel: bool) -> None:
    """Mark the places within the vision range.

    Townlet's window has one channel and does not wrap. The view has a channel for each affordance, and wraps.
    """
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


@inline
def _cells_along(rules: Rules, batch: Batch, w: int, axis: int, index: int) -> int:
    """Return what one axis adds to the cell index of a position in the window; far below zero if it is off the map."""
    if axis == len(rules.axes):
        return 0
    size, at = rules.axes[axis]["size"], int(batch.position[w, axis]) + index - rules.vision
    if rules.boundary == Boundary.WRAP:
        at %= size
    return at * rules.axes[axis].stride if 0 <= at < size else -len(rules.walls)


@inline
def _walls_in_sight(rules: Rules, batch: Batch, w: int, end: int) -> None:
    """Write the view's last channel, which marks walls. What lies off the map counts as wall."""
    side = 2 * rules.vision + 1
    depth = side if len(rules.axes) == 3 else 1
    at = end - depth * side * side
    for z in range(depth):
        for y in range(side):
            row = _cells_along(rules, batch, w, 2, z) + _cells_along(rules, batch, w, 1, y)
            for x in range(side):
                cell = row + _cells_along(rules, batch, w, 0, x)
                batch.observations[w, at + (z * side + y) * side + x] = np.float32(cell < 0 or rules.walls[cell])
