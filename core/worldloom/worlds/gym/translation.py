"""Carry observations out of an environment and actions into it, a batch at a time."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe.gym.environment import GymUniverse
from worldloom.worlds.protocol import Floats, checked_numbers

Writer = Callable[[Floats, Sequence[Any]], None]
"""Fills each row of a buffer from one of the environment's observations."""


def observation_writer(universe: GymUniverse) -> Writer:
    def write_vectors(rows: Floats, observations: Sequence[Any]) -> None:
        rows[:] = observations

    def write_parts(rows: Floats, observations: Sequence[Any]) -> None:
        for part in universe.parts:
            values = [reduce(getitem, part.keys, whole) for whole in observations] if part.keys else observations
            inputs = rows[:, part.field.offset : part.field.offset + part.field.size]
            if isinstance(part.space, Discrete):
                inputs[:] = 0
                inputs[np.arange(len(rows)), np.subtract(values, part.space.start)] = 1
            else:
                for row, value in zip(inputs, values, strict=True):
                    row[:] = part.encode(value)

    first = universe.parts[0]
    return write_vectors if not first.keys and len(first.space.shape or ()) == 1 else write_parts


def checked_actions(universe: GymUniverse, actions: NDArray[Any], count: int) -> list[Any]:
    """For each world an index, or a list of numbers within the bounds."""
    size = len(universe.action_names)
    if universe.action_bounds:
        return checked_numbers(universe, actions, count).tolist()
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise WorldloomError(f"expected {count} whole-number actions, got {actions.dtype}{list(actions.shape)}")
    indices = actions.tolist()
    if min(indices) < 0 or max(indices) >= size:
        raise WorldloomError(f"an action must be from 0 to {size - 1}")
    return indices


def native_actions(universe: GymUniverse, actions: list[Any]) -> Any:
    """Checked actions as the environment's own space writes them."""
    space = universe.action_space
    if isinstance(space, Discrete):
        return [int(space.start) + index for index in actions] if space.start else actions
    numbers = actions if np.dtype(space.dtype).kind == "f" else np.rint(actions)
    return np.array(numbers, space.dtype).reshape(len(actions), *space.shape)
