"""The arrays that hold a batch of towns, one row per world, and the mark of a function that acts on them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba.extending import register_jitable

from worldloom.universe.town.rules import Rules, Table, f4, flag, i4, row

_Function = TypeVar("_Function", bound=Callable[..., Any])

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
"""A bare literal would widen the arithmetic to 64 bits, and round numbers would then compare differently."""

AGENT = row(
    key=np.uint64,
    draws=np.uint64,
    **dict.fromkeys(("step", "action", "cell", "activity", "progress", "ticked"), i4),
    **dict.fromkeys(("last_used", "streak", "variety", "ending"), i4),
    reward=f4,
    near=flag,
)
"""`key` and `draws` are the random stream. `activity` is the place of an unfinished use, and `ticked` the step on
which it last advanced. `near` is whether any place is in reach. `ending` is NONE while the agent lives."""
HISTORY = row(used_at=i4, completed_at=i4, counted=flag)
"""For each affordance: the steps that last used and completed it, from 1, and whether it adds to `variety`."""


def rule(function: _Function) -> _Function:
    """Mark scalar code that numba inlines into a kernel. It allocates nothing, and still runs as plain Python."""
    return register_jitable(_nrt=False, forceinline=True, error_model="numpy")(function)


class Batch(NamedTuple):
    agents: Table
    slots: Table
    position: Table
    velocity: Table
    anchor: Table  # where the unfinished use began
    layout: Table  # [W, places, axes]
    cells: Table  # [W, places] on a 2-D or 3-D grid
    ready: Table  # [W, places]: the step on which its cooldown ends
    history: Table
    difficulty: Table

    observations: Table
    masks: Table
    rewards: Table
    terms: Table
    terminated: Table
    truncated: Table
    endings: Table


STATE = Batch._fields[: Batch._fields.index("observations")]
"""What the future depends on. The other arrays are outputs."""


def blueprint(rules: Rules, inputs: int, terms: int) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """The shape and type of one world's row in each array."""
    axes, places = len(rules.axes), len(rules.places)
    rows: dict[str, tuple[tuple[int, ...], Any]] = {
        "agents": ((), AGENT),
        "slots": (rules.initial.shape, f4),
        **dict.fromkeys(("position", "velocity", "anchor"), ((axes,), f4)),
        "layout": ((places, axes), f4),
        **dict.fromkeys(("cells", "ready"), ((places,), i4)),
        "history": (rules.affordances.shape, HISTORY),
        **dict.fromkeys(("difficulty", "rewards"), ((), f4)),
        "observations": ((inputs,), f4),
        "masks": (rules.actions.shape, flag),
        "terms": ((terms,), f4),
        **dict.fromkeys(("terminated", "truncated"), ((), flag)),
        "endings": ((), i4),
    }
    return {name: (shape, np.dtype(kind)) for name, (shape, kind) in rows.items()}
