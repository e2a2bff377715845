"""The state and output arrays of a batch of W towns."""

from typing import Any, NamedTuple

import numpy as np

from worldloom.jit.tables import Table, f4, flag, i8, row_dtype
from worldloom.kinds.town.tables import TownRules

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
"""Constants in float32. A bare literal would widen the arithmetic to 64 bits, and change how round numbers compare."""

AGENT = row_dtype(
    key=np.uint64,
    draws=np.uint64,
    **dict.fromkeys(("step", "action", "cell", "activity", "progress", "ticked"), i8),
    **dict.fromkeys(("last_used", "streak", "variety", "ending", "first_near", "end_near"), i8),
    reward=f4,
)
"""One agent's record. The field names are stored in checkpoints.

`key` and `draws` are the random stream. `activity` is the place of an unfinished use, `progress` its ticks so far, and
`ticked` the step on which it last advanced. `variety` counts the affordances used. Every place in reach lies from
`first_near` up to `end_near`. `ending` is NONE while the agent lives.
"""
HISTORY = row_dtype(used_at=np.int32, completed_at=np.int32, counted=flag)
"""An agent's record of one affordance: the steps, from 1, that last used and completed it, and whether it has been
counted in `variety`."""


class TownBatch(NamedTuple):
    """Every array that the town's kernel reads or writes for W worlds: first the state, then the outputs."""

    slots: Table  # [slots, W or more]: slot-major, so that an operation vectorises over neighbouring worlds
    agents: Table  # [W]
    position: Table  # [W, axes]
    velocity: Table  # [W, axes]
    anchor: Table  # [W, axes]: where the unfinished use began
    layout: Table  # [W, places, axes]: the position of each place
    cells: Table  # [W, places]: the cell index of each place
    ready: Table  # [W, places]: the step on which each place's cooldown ends
    history: Table  # [W, affordances]
    difficulty: Table  # [W]

    observations: Table
    masks: Table
    rewards: Table
    terms: Table
    terminated: Table
    truncated: Table
    endings: Table


STATE_FIELDS = TownBatch._fields[: TownBatch._fields.index("observations")]
"""The names of the arrays that the future depends on. The other arrays are outputs."""


def state_views(batch: TownBatch, count: int) -> dict[str, Table]:
    """Return views of the first `count` worlds' state, by stored key. Each field of a record is one array."""
    return {
        "slots": batch.slots[:, :count].T,
        **{f"agents.{field}": batch.agents[field] for field in AGENT.names or ()},
        "position": batch.position,
        "velocity": batch.velocity,
        "anchor": batch.anchor,
        "layout": batch.layout,
        "cells": batch.cells,
        "ready": batch.ready,
        **{f"history.{field}": batch.history[field] for field in HISTORY.names or ()},
        "difficulty": batch.difficulty,
    }


def batch_array_specs(
    rules: TownRules, observation_size: int, term_count: int
) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """Return the shape and dtype of one world's part of each array, by the array's name."""
    axes, places = len(rules.axes), len(rules.places)
    specs: dict[str, tuple[tuple[int, ...], Any]] = {
        "slots": (rules.initial_slots.shape, f4),
        "agents": ((), AGENT),
        **dict.fromkeys(("position", "velocity", "anchor"), ((axes,), f4)),
        "layout": ((places, axes), f4),
        **dict.fromkeys(("cells", "ready"), ((places,), np.int32)),
        "history": (rules.affordances.shape, HISTORY),
        **dict.fromkeys(("difficulty", "rewards"), ((), f4)),
        "observations": ((observation_size,), f4),
        "masks": (rules.actions.shape, flag),
        "terms": ((term_count,), f4),
        **dict.fromkeys(("terminated", "truncated"), ((), flag)),
        "endings": ((), np.int32),
    }
    return {name: (shape, np.dtype(dtype)) for name, (shape, dtype) in specs.items()}
