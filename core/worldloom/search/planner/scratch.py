"""The planner kernel's settings, precomputed tables and scratch arrays."""

from typing import NamedTuple

import numpy as np

from worldloom.jit.tables import Table, f4, i8, row_dtype
from worldloom.kinds.town.simulation.movement import next_coordinate
from worldloom.kinds.town.tables import NONE, ActionKind, SpaceKind, TownRules
from worldloom.search.planner import needs, options

MAX_ROLLOUT_OPTIONS = 24
"""The most options that one lookahead rolls out, the most promising first."""
_SMALL_GRID_CELLS = 4096
_MAX_DISTANCE_MAP_CELLS = 2**25
"""The most cells in all the cached distance maps together."""
_MAX_CUSTOM_MOVES = 16

ROLLOUT = row_dtype(heuristic=i8, option=i8, until=i8, steps=i8, score=np.float64)
"""One rollout. It follows its `option` up to the step `until`, and then its `heuristic`."""
PLAN = row_dtype(option=i8, until=i8, replan_at=i8, step=i8, action=i8, budget=i8)
"""The plan of one real world. It needs no lookahead before the step `replan_at`, and holds only if the `action` that it
chose on its last `step` was taken. `budget` is the number of steps that it may still simulate."""
OPTION_SCORE = row_dtype(utility=f4, steps=i8)


class Scratch(NamedTuple):
    """Everything that the planner's kernel reads or writes, apart from the town's rules and worlds."""

    for_reward: bool
    """Whether the planner maximises reward, and not survival."""
    is_deterministic: bool
    """Whether nothing is random once an episode has begun."""
    horizon: int
    effort: int
    step_length: np.float32
    has_diagonal_moves: bool
    """Whether any move is not along an axis."""

    options: Table
    effects: Table
    openings: Table
    idle_actions: Table
    safe_ranges: Table  # [meters, 2]
    variable_slots: Table
    move_actions: Table  # the actions that move the agent, built-in ones first

    built_in_moves: int
    """The number of built-in moves at the start of `move_actions`."""
    edge_offsets: Table  # [cells + 1]: delimits each cell's `incoming_edges`; empty without distance maps
    incoming_edges: Table  # [edges, 2]: the source cell, and the index of the move
    distance_maps: Table  # [maps, cells, 2]: the steps and the first move from each cell to one target
    map_of_cell: Table  # [cells]: the distance map whose target is this cell, or NONE
    map_targets: Table  # [maps + 1]: each map's target cell, and lastly the next map to evict
    queue: Table  # [cells]

    heuristics: Table  # [heuristics, coefficients]
    rollouts: Table
    rollout_actions: Table  # [rollouts]
    option_scores: Table  # [options]
    saved_slots: Table  # [slots]


def make_scratch(rules: TownRules, rollout_count: int, *, for_reward: bool) -> Scratch:
    """Build a town's scratch, with no heuristic yet and no budget for lookahead."""
    option_table, effects = options.list_options(rules)
    actions = rules.actions
    built_in = np.flatnonzero(actions["enabled"] & (actions["kind"] == ActionKind.MOVE))
    custom = np.flatnonzero(actions["enabled"] & (actions["moves"] | actions["teleports"]))
    move_actions = np.concatenate([built_in, custom[:_MAX_CUSTOM_MOVES]])
    deltas = rules.action_vectors[built_in if len(built_in) else move_actions, 0]
    cells = len(rules.walls)
    map_count = min(cells, _MAX_DISTANCE_MAP_CELLS // max(1, cells))
    needs_maps = rules.space == SpaceKind.GRID and (rules.has_walls or cells <= _SMALL_GRID_CELLS)
    if not needs_maps or map_count < min(cells, len(rules.places)):
        map_count = cells = 0
    edge_offsets, incoming_edges = (
        _incoming_edges(rules, move_actions) if map_count else (np.zeros(0, np.int64), np.zeros((0, 2), np.int32))
    )
    return Scratch(
        for_reward=for_reward,
        is_deterministic=bool(np.isin(rules.affordances["success"], (0, 1)).all()),
        horizon=0,
        effort=0,
        step_length=np.float32(np.linalg.norm(deltas, axis=1).max(initial=0) or 1),
        has_diagonal_moves=bool((np.count_nonzero(np.abs(deltas) > 1e-6, axis=1) > 1).any()),
        options=option_table,
        effects=effects,
        openings=options.opening_table(rules),
        idle_actions=options.idle_actions(rules),
        safe_ranges=needs.safe_ranges(rules),
        variable_slots=needs.written_variable_slots(rules),
        move_actions=move_actions,
        built_in_moves=len(built_in),
        edge_offsets=edge_offsets,
        incoming_edges=incoming_edges,
        distance_maps=np.empty((map_count, cells, 2), np.int32),
        map_of_cell=np.full(cells, NONE),
        map_targets=np.append(np.full(map_count, NONE), 0),
        queue=np.empty(cells, np.int32),
        heuristics=np.zeros((0, 0), np.float32),
        rollouts=np.zeros(rollout_count, ROLLOUT),
        rollout_actions=np.zeros(rollout_count, np.int64),
        option_scores=np.zeros(len(option_table), OPTION_SCORE),
        saved_slots=np.zeros_like(rules.initial_slots),
    )


def _incoming_edges(rules: TownRules, move_actions: Table) -> tuple[Table, Table]:
    """Return the grid's moves by destination cell, in compressed sparse rows: `edge_offsets` and `incoming_edges`."""
    floor, strides = rules.floor_cells, rules.axes["stride"]
    destinations = np.zeros((len(move_actions), len(floor)), np.int64)
    for destination, move in zip(destinations, move_actions, strict=True):
        if rules.actions[move].teleports:
            destination += int(rules.action_vectors[move, 1] @ strides)
            continue
        for axis, (size, stride) in enumerate(zip(rules.axes["size"], strides, strict=True)):
            along = [
                next_coordinate(rules, axis, here, rules.action_vectors[move, 0, axis])
                for here in np.arange(size, dtype=f4)
            ]
            destination += np.array(along, np.int64)[floor // stride % size] * stride
    move, start = np.nonzero((destinations != floor) & ~rules.walls[destinations])
    order = np.argsort(destinations[move, start], kind="stable")
    edge_offsets = np.searchsorted(destinations[move, start][order], np.arange(len(rules.walls) + 1))
    return edge_offsets, np.stack([floor[start], move], axis=1)[order].astype(np.int32)
