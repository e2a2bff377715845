"""Write a town's observations and action masks."""

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline, jit_vectorised
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.simulation.interaction import candidate_places, is_committed, is_usable
from worldloom.kinds.town.simulation.meters import shows_cue
from worldloom.kinds.town.simulation.movement import in_reach, nearest_place, offset_to
from worldloom.kinds.town.tables import NONE, Boundary, FillMode, TownRules


@jit_compact
def write_action_masks(rules: TownRules, batch: TownBatch, worlds: range) -> None:
    agents, masks, base_masks, open_moves = batch.agents, batch.masks, rules.base_masks, rules.open_moves
    for w in worlds:
        agent = agents[w]
        alive, committed = agent.ending == NONE, agent.activity != NONE and is_committed(rules, batch, w)
        mask_row = open_moves[agent.cell] if alive and not committed else len(base_masks) - 1
        for action in range(masks.shape[1]):
            masks[w, action] = base_masks[mask_row, action]
        if agent.end_near and alive:
            _unmask_interactions(rules, batch, w, committed)


@jit_inline
def _unmask_interactions(rules: TownRules, batch: TownBatch, w: int, committed: bool) -> None:
    """Unmask each INTERACT action that has a usable place in reach."""
    for index in range(rules.first_interact, rules.end_interact):
        first, end = candidate_places(rules, batch, w, rules.actions[index].target)
        for place in range(first, end):
            if committed:
                usable = place == batch.agents[w].activity
            else:
                usable = in_reach(rules, batch, w, place) and is_usable(rules, batch, w, place, True)
            if usable:
                batch.masks[w, index] = rules.actions[index].enabled
                break


@jit_compact
def write_observations(rules: TownRules, batch: TownBatch, worlds: range) -> None:
    out, slots = batch.observations, batch.slots
    _clear(out, worlds)
    for index in range(len(rules.fields)):
        field = rules.fields[index]
        fill_mode, start, slot = field.filling, field.offset, field.slot
        if fill_mode == FillMode.SLOTS:
            for w in worlds:
                out[w, start] = slots[slot, w]
        elif fill_mode == FillMode.GRID:
            _write_grid(batch, worlds, start)
        elif fill_mode == FillMode.AT_POSITION:
            _write_at_position(rules, batch, worlds, start)
        elif fill_mode == FillMode.OFFSETS:
            for w in worlds:
                _write_offsets(rules, batch, w, start)
        elif fill_mode == FillMode.CUES:
            for w in worlds:
                for cue in range(field["size"]):
                    out[w, start + cue] = shows_cue(rules, batch, w, cue)
        else:
            for w in worlds:
                _write_visible_places(rules, batch, w, start, fill_mode == FillMode.VIEW)
                if fill_mode == FillMode.VIEW:
                    _write_visible_walls(rules, batch, w, start + field["size"])
    for index in range(len(rules.scalings)):
        start, shift, divisor = rules.scalings[index].offset, rules.scalings[index].shift, rules.scalings[index].divisor
        for w in worlds:
            out[w, start] = (out[w, start] - shift) / divisor


@jit_vectorised
def _clear(out: Table, worlds: range) -> None:
    for w in worlds:
        for index in range(out.shape[1]):
            out[w, index] = ZERO


@jit_compact
def _write_grid(batch: TownBatch, worlds: range, start: int) -> None:
    """Write the whole map as a grid: 1 on each cell with an affordance, plus 1 on the agent's cell."""
    out, cells, agents = batch.observations, batch.cells, batch.agents
    for w in worlds:
        grid = out[w, start:]
        for place in range(cells.shape[1]):
            grid[np.uint32(cells[w, place])] = ONE
        grid[agents[w].cell] += ONE


@jit_inline
def _write_at_position(rules: TownRules, batch: TownBatch, worlds: range, start: int) -> None:
    """Write a 1 for each affordance in reach, or in the last position if there is none."""
    out, agents, none_index = batch.observations, batch.agents, start + len(rules.affordances)
    for w in worlds:
        out[w, none_index] = not agents[w].end_near
        for place in range(agents[w].first_near, agents[w].end_near):
            if in_reach(rules, batch, w, place):
                out[w, start + rules.places[place].affordance] = ONE


@jit_inline
def _write_offsets(rules: TownRules, batch: TownBatch, w: int, start: int) -> None:
    """Write the offset from the agent to the nearest copy of each affordance."""
    axes = len(rules.axes)
    for affordance in range(len(rules.affordances)):
        place = nearest_place(rules, batch, w, affordance, rules.metric, True)
        for axis in range(axes if place != NONE else 0):
            gap = offset_to(rules, batch, w, place, axis, True)
            index = start + rules.affordances[affordance].channel * axes + axis
            batch.observations[w, index] = gap if rules.absolute_offsets else gap / rules.axes[axis].span


@jit_compact
def _window_range(
    rules: TownRules, batch: TownBatch, w: int, place: int, axis: int, wraps: bool
) -> tuple[int, int, int]:
    """Return the `range` arguments of the indices at which a place shows along one axis of the window.

    A small wrapping world shows a place more than once.
    """
    if axis == len(rules.axes):
        return 0, 1, 1
    side, coordinate = (
        2 * rules.vision_range + 1,
        int(offset_to(rules, batch, w, place, axis, False)) + rules.vision_range,
    )
    if wraps:
        return coordinate % rules.axes[axis]["size"], side, rules.axes[axis]["size"]
    return coordinate, coordinate + (0 <= coordinate < side), 1


@jit_inline
def _write_visible_places(rules: TownRules, batch: TownBatch, w: int, start: int, by_channel: bool) -> None:
    """Mark the places within the vision range.

    Townlet's window has one channel and does not wrap. The view has a channel for each affordance, and wraps.
    """
    side, wraps = 2 * rules.vision_range + 1, by_channel and rules.boundary == Boundary.WRAP
    depth = side if len(rules.axes) == 3 else 1
    for place in range(len(rules.places)):
        x0, x1, dx = _window_range(rules, batch, w, place, 0, wraps)
        y0, y1, dy = _window_range(rules, batch, w, place, 1, wraps)
        z0, z1, dz = _window_range(rules, batch, w, place, 2, wraps)
        channel = rules.affordances[rules.places[place].affordance].channel if by_channel else 0
        for z in range(z0, z1, dz):
            for y in range(y0, y1, dy):
                for x in range(x0, x1, dx):
                    batch.observations[w, start + ((channel * depth + z) * side + y) * side + x] = ONE


@jit_inline
def _cell_offset(rules: TownRules, batch: TownBatch, w: int, axis: int, index: int) -> int:
    """Return what one axis adds to the cell index of a position in the window; far below zero if it is off the map."""
    if axis == len(rules.axes):
        return 0
    size, coordinate = rules.axes[axis]["size"], int(batch.position[w, axis]) + index - rules.vision_range
    if rules.boundary == Boundary.WRAP:
        coordinate %= size
    return coordinate * rules.axes[axis].stride if 0 <= coordinate < size else -len(rules.walls)


@jit_inline
def _write_visible_walls(rules: TownRules, batch: TownBatch, w: int, end: int) -> None:
    """Write the view's last channel, which marks walls. What lies off the map counts as wall."""
    side = 2 * rules.vision_range + 1
    depth = side if len(rules.axes) == 3 else 1
    start = end - depth * side * side
    for z in range(depth):
        for y in range(side):
            row = _cell_offset(rules, batch, w, 2, z) + _cell_offset(rules, batch, w, 1, y)
            for x in range(side):
                cell = row + _cell_offset(rules, batch, w, 0, x)
                batch.observations[w, start + (z * side + y) * side + x] = np.float32(cell < 0 or rules.walls[cell])
