"""The planner kernel's settings, precomputed tables and scratch arrays."""

from typing import NamedTuple

import numpy as np

from worldloom.search.planner import needs, options
from worldloom.universe.town.rules import NONE, ActionKind, Rules, SpaceKind, Table, f4, i8, row
from worldloom.worlds.town.space import arrival

MOST_TRIED = 24
"""The most options that one lookahead rolls out, the most promising first."""
_SMALL_GRID = 4096
_CHARTED_CELLS = 2**25
"""The most cells in all the cached distance maps together."""
_MOST_JUMPS = 16

FUTURE = row(routine=i8, errand=i8, until=i8, steps=i8, score=np.float64)
"""One rollout. It follows its `errand` up to the step `until`, and then its `routine`."""
PLAN = row(errand=i8, until=i8, calm=i8, step=i8, action=i8, credit=i8)
"""The plan of one real world. It needs no lookahead before the step `calm`, and holds only if the `action` that it
chose on its last `step` was taken. `credit` is the number of steps that it may still simulate."""
APPRAISAL = row(worth=f4, steps=i8)


class Mind(NamedTuple):
    """Everything that the planner's kernel reads or writes, apart from the town's rules and worlds."""

    paid: bool
    """Whether the planner maximises reward, and not survival."""
    certain: bool
    """Whether nothing is random once an episode has begun."""
    horizon: int
    effort: int
    stride: np.float32
    oblique: bool
    """Whether any move is not along an axis."""

    options: Table
    effects: Table
    openings: Table
    idlers: Table
    safe: Table  # [meters, 2]
    stocks: Table
    walks: Table  # the actions that move the agent, built-in ones first

    built_in: int
    """The number of built-in moves at the start of `move_actions`."""
    sources: Table  # [cells + 1]: delimits each cell's `incoming_edges`; empty without distance maps
    arrivals: Table  # [edges, 2]: the source cell, and the index of the move
    charts: Table  # [maps, cells, 2]: the steps and the first move from each cell to one target
    chart_of: Table  # [cells]: the distance map whose target is this cell, or NONE
    charted: Table  # [maps + 1]: each map's target cell, and lastly the next map to evict
    queue: Table  # [cells]

    routines: Table  # [heuristics, coefficients]
    futures: Table
    orders: Table  # [rollouts]
    appraisals: Table  # [options]
    spare: Table  # [slots]


def make_mind(rules: Rules, futures: int, *, paid: bool) -> Mind:
    """Build a town's scratch, with no heuristic yet and no budget for lookahead."""
    listed, effects = options.list_options(rules)
    actions = rules.actions
    built_in = np.flatnonzero(actions["enabled"] & (actions["kind"] == ActionKind.MOVE))
    jumps = np.flatnonzero(actions["enabled"] & (actions["moves"] | actions["teleports"]))
    walks = np.concatenate([built_in, jumps[:_MOST_JUMPS]])
    deltas = rules.vectors[built_in if len(built_in) else walks, 0]
    cells = len(rules.walls)
    charts = min(cells, _CHARTED_CELLS // max(1, cells))
    needs_charts = rules.space == SpaceKind.GRID and (rules.has_walls or cells <= _SMALL_GRID)
    if not needs_charts or charts < min(cells, len(rules.places)):
        charts = cells = 0
    sources, arrivals = _arrivals(rules, walks) if charts else (np.zeros(0, np.int64), np.zeros((0, 2), np.int32))
    return Mind(
        paid=paid,
        certain=bool(np.isin(rules.affordances["success"], (0, 1)).all()),
        horizon=0,
        effort=0,
        stride=np.float32(np.linalg.norm(deltas, axis=1).max(initial=0) or 1),
        oblique=bool((np.count_nonzero(np.abs(deltas) > 1e-6, axis=1) > 1).any()),
        options=listed,
        effects=effects,
        openings=options.openings(rules),
        idlers=options.idlers(rules),
        safe=needs.safe_ranges(rules),
        stocks=needs.stocks(rules),
        walks=walks,
        built_in=len(built_in),
        sources=sources,
        arrivals=arrivals,
        charts=np.empty((charts, cells, 2), np.int32),
        chart_of=np.full(cells, NONE),
        charted=np.append(np.full(charts, NONE), 0),
        queue=np.empty(cells, np.int32),
        routines=np.zeros((0, 0), np.float32),
        futures=np.zeros(futures, FUTURE),
        orders=np.zeros(futures, np.int64),
        appraisals=np.zeros(len(listed), APPRAISAL),
        spare=np.zeros_like(rules.initial),
    )


def _arrivals(rules: Rules, walks: Table) -> tuple[Table, Table]:
    """Return the grid's moves by destination cell, in compressed sparse rows: `edge_offsets` and `incoming_edges`."""
    floor, strides = rules.floor, rules.axes["stride"]
    ends = np.zeros((len(walks), len(floor)), np.int64)
    for end, walk in zip(ends, walks, strict=True):
        if rules.actions[walk].teleports:
            end += int(rules.vectors[walk, 1] @ strides)
            continue
        for axis, (size, stride) in enumerate(zip(rules.axes["size"], strides, strict=True)):
            along = [arrival(rules, axis, here, rules.vectors[walk, 0, axis]) for here in np.arange(size, dtype=f4)]
            end += np.array(along, np.int64)[floor // stride % size] * stride
    walk, start = np.nonzero((ends != floor) & ~rules.walls[ends])
    order = np.argsort(ends[walk, start], kind="stable")
    sources = np.searchsorted(ends[walk, start][order], np.arange(len(rules.walls) + 1))
    return sources, np.stack([floor[start], walk], axis=1)[order].astype(np.int32)
