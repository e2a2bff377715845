"""Pathfinding to a place: by a cached breadth-first distance map on a grid that has one, and otherwise greedily."""

import math

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline
from worldloom.kinds.town.simulation.batch import ZERO, TownBatch
from worldloom.kinds.town.simulation.movement import in_reach, next_coordinate, offset_to
from worldloom.kinds.town.tables import NONE, Boundary, TownRules
from worldloom.search.planner.options import NEVER
from worldloom.search.planner.scratch import Scratch

_STEPS, _MOVE = 0, 1


@jit_inline
def steps_to(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, place: int) -> int:
    """Return the steps to a place. With distance maps this is exact, and NEVER if the place is unreachable."""
    if len(scratch.distance_maps):
        return scratch.distance_maps[_distance_map(scratch, batch.cells[w, place]), batch.agents[w].cell, _STEPS]
    return 0 if in_reach(rules, batch, w, place) else _estimate_steps(rules, scratch, batch, w, place)


@jit_inline
def step_toward(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, place: int) -> int:
    """Return the next action on the way to a place, or NONE if no action leads there."""
    if len(scratch.distance_maps):
        move = scratch.distance_maps[_distance_map(scratch, batch.cells[w, place]), batch.agents[w].cell, _MOVE]
    else:
        move = _greedy_move(rules, scratch, batch, w, place)
    return NONE if move == NONE else scratch.move_actions[move]


@jit_compact
def _estimate_steps(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, place: int) -> int:
    length = ZERO
    for axis in range(len(rules.axes)):
        gap = abs(offset_to(rules, batch, w, place, axis, True))
        length += gap * gap if scratch.has_diagonal_moves else gap
    beyond = (math.sqrt(length) if scratch.has_diagonal_moves else length) - rules.reach
    return max(1, math.ceil(min(float(beyond / scratch.step_length), NEVER)))


@jit_compact
def _greedy_move(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, place: int) -> int:
    """Return the move that gets closest to a place. A custom move is taken only if no built-in one gets closer."""
    best, min_squares = NONE, np.inf
    for move in range(NONE, len(scratch.move_actions)):
        if move == scratch.built_in_moves and best != NONE:
            break
        squares = 0.0
        for axis in range(len(rules.axes)):
            destination, action = (
                batch.position[w, axis],
                scratch.move_actions[max(move, 0)] if len(scratch.move_actions) else 0,
            )
            if move != NONE and rules.actions[action].teleports:
                destination = rules.action_vectors[action, 1, axis]
            elif move != NONE:
                destination = next_coordinate(rules, axis, destination, rules.action_vectors[action, 0, axis])
            gap = abs(batch.layout[w, place, axis] - destination)
            squares += (min(gap, abs(rules.axes[axis].extent - gap)) if rules.boundary == Boundary.WRAP else gap) ** 2
        if squares < min_squares:
            best, min_squares = move, squares
    return best


@jit_inline
def _distance_map(scratch: Scratch, target: int) -> int:
    """Return the index of the distance map to a target cell, building it if it is not cached."""
    if scratch.map_of_cell[target] == NONE:
        _build_distance_map(scratch, target)
    return scratch.map_of_cell[target]


@jit_compact
def _build_distance_map(scratch: Scratch, target: int) -> None:
    """Replace the oldest distance map by a breadth-first search from the target.

    Custom moves serve only the cells that built-in ones cannot. Among equally short paths the lowest first action wins,
    so that the choice is easy to imitate.
    """
    map_index = scratch.map_targets[-1]
    if scratch.map_targets[map_index] != NONE:
        scratch.map_of_cell[scratch.map_targets[map_index]] = NONE
    scratch.map_targets[map_index], scratch.map_of_cell[target], scratch.map_targets[-1] = (
        target,
        map_index,
        (map_index + 1) % len(scratch.distance_maps),
    )
    distances, queue, end = scratch.distance_maps[map_index], scratch.queue, 1
    for cell in range(len(distances)):
        distances[cell, _STEPS], distances[cell, _MOVE] = NEVER, NONE
    queue[0], distances[target, _STEPS] = target, 0
    for usable_moves in (scratch.built_in_moves, len(scratch.move_actions)):
        cursor = 0
        while cursor < end:
            cell = queue[cursor]
            for index in range(scratch.edge_offsets[cell], scratch.edge_offsets[cell + 1]):
                start, move = scratch.incoming_edges[index, 0], scratch.incoming_edges[index, 1]
                if move < usable_moves and distances[start, _STEPS] == NEVER:
                    queue[end], end = start, end + 1
                    distances[start, _STEPS], distances[start, _MOVE] = distances[cell, _STEPS] + 1, move
                elif distances[start, _STEPS] == distances[cell, _STEPS] + 1 and move < distances[start, _MOVE]:
                    distances[start, _MOVE] = move
            cursor += 1
