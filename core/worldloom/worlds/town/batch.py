"""The arrays that hold a batch of W towns."""

from typing import Any, NamedTuple

import numpy as np

from worldloom.universe.town.rules import Rules, Table, f4, flag, i8, row

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
"""A bare literal would widen the arithmetic to 64 bits, and round numbers would then compare differently."""

AGENT = row(
    key=np.uint64,
    draws=np.uint64,
    **dict.fromkeys(("step", "action", "cell", "activity", "progress", "ticked"), i8),
    **dict.fromkeys(("last_used", "streak", "variety", "ending", "first_near", "end_near"), i8),
    reward=f4,
)
"""`key` and `draws` are the random stream. `activity` is the place of an unfinished use, and `ticked` the step on
which it last advanced. Every place in reach lies from `first_near` up to `end_near`. `ending` is NONE while the
agent lives."""
HISTORY = row(used_at=np.int32, completed_at=np.int32, counted=flag)
"""For each affordance: the steps that last used and completed it, from 1, and whether it adds to `variety`."""


class Batch(NamedTuple):
    slots: Table  # [slots, W or more]: by slot, so that one operation sweeps over neighbouring worlds
    agents: Table  # [W]
    position: Table  # [W, axes]
    velocity: Table  # [W, axes]
    anchor: Table  # [W, axes]: where the unfinished use began
    layout: Table  # [W, places, axes]
    cells: Table  # [W, places]
    ready: Table  # [W, places]: the step on which its cooldown ends
    history: Table  # [W, affordances]
    difficulty: Table  # [W]

    observations: Table
    masks: Table
    rewards: Table
    terms: Table
    terminated: Table
    truncated: Table
    endings: Table


STATE = Batch._fields[: Batch._fields.index("observations")]
"""What the future depends on. The other arrays are outputs."""


def state_views(batch: Batch, count: int) -> dict[str, Table]:
    """Views of the state of the first `count` worlds, by their stored keys. Each field of a record is one array."""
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


def blueprint(rules: Rules, inputs: int, terms: int) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """The shape and type of one world's part of each array."""
    axes, places = len(rules.axes), len(rules.places)
    rows: dict[str, tuple[tuple[int, ...], Any]] = {
        "slots": (rules.initial.shape, f4),
        "agents": ((), AGENT),
        **dict.fromkeys(("position", "velocity", "anchor"), ((axes,), f4)),
        "layout": ((places, axes), f4),
        **dict.fromkeys(("cells", "ready"), ((places,), np.int32)),
        "history": (rules.affordances.shape, HISTORY),
        **dict.fromkeys(("difficulty", "rewards"), ((), f4)),
        "observations": ((inputs,), f4),
        "masks": (rules.actions.shape, flag),
        "terms": ((terms,), f4),
        **dict.fromkeys(("terminated", "truncated"), ((), flag)),
        "endings": ((), np.int32),
    }
    return {name: (shape, np.dtype(kind)) for name, (shape, kind) in rows.items()}
