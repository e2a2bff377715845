"""Let a run on a GPU begin with as few worlds as on a CPU, and multiply them as it goes on.

Early learning needs many steps of each world, and would take millions in all with enough worlds to fill a GPU.
Later it gains from large batches.
"""

import numpy as np

from worldloom.agents.state import State

FACTOR = 4
_STEPS_PER_WORLD = 2048


def is_time_to_grow(steps: int, worlds: int, most_worlds: int | None) -> bool:
    return FACTOR * worlds <= (most_worlds or 0) and steps >= _STEPS_PER_WORLD * worlds


def worlds_in(state: State) -> int:
    """How many worlds a loop had when it gave this state."""
    return len(state["curriculum"]["episodes_by_world"])


def multiplied(state: State, fresh: State) -> State:
    """A loop's state, for as many worlds as a fresh loop has. Each new world is a copy of an old one, in the middle
    of its episode, with a random stream of its own."""
    grown, count = _tiled(state, fresh), worlds_in(state)
    grown["world"]["agents.key"][count:] = fresh["world"]["agents.key"][count:]
    return grown


def _tiled(tree: State, like: State) -> State:
    """Each array, repeated along every axis on which its counterpart is longer."""
    tiled = dict(tree)
    for name, part in tree.items():
        if isinstance(part, dict) and name in like:
            tiled[name] = _tiled(part, like[name])
        elif isinstance(part, np.ndarray):
            for axis, (old, new) in enumerate(zip(part.shape, like[name].shape, strict=True)):
                if old != new:
                    tiled[name] = tiled[name].take(np.arange(new), axis, mode="wrap")
    return tiled
