"""Grow the number of parallel worlds during a run on a GPU, beginning with as few as on a CPU.

Early learning needs many steps of each world, and would take millions in all with enough worlds to fill a GPU.
Later it gains from large batches.
"""

import numpy as np

from worldloom.agents.state import State

GROWTH_FACTOR = 4
_STEPS_PER_WORLD = 2048


def is_time_to_grow(steps: int, worlds: int, max_worlds: int | None) -> bool:
    return GROWTH_FACTOR * worlds <= (max_worlds or 0) and steps >= _STEPS_PER_WORLD * worlds


def world_count(state: State) -> int:
    """Return the number of worlds in a training loop's saved state."""
    return len(state["curriculum"]["episodes_by_world"])


def grow_state(state: State, fresh: State) -> State:
    """Return a loop's state, enlarged to as many worlds as the `fresh` state has.

    Each new world is a copy of an old one, in the middle of its episode, with a random stream of its own.
    """
    grown, count = _tile_like(state, fresh), world_count(state)
    grown["world"]["agents.key"][count:] = fresh["world"]["agents.key"][count:]
    return grown


def _tile_like(tree: State, like: State) -> State:
    """Repeat each array of a state along every axis on which its counterpart in `like` is longer."""
    tiled = dict(tree)
    for name, part in tree.items():
        if isinstance(part, dict) and name in like:
            tiled[name] = _tile_like(part, like[name])
        elif isinstance(part, np.ndarray):
            for axis, (old, new) in enumerate(zip(part.shape, like[name].shape, strict=True)):
                if old != new:
                    tiled[name] = tiled[name].take(np.arange(new), axis, mode="wrap")
    return tiled
