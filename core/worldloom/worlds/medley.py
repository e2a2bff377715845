"""Concatenate several batches of worlds into one, each playing its own version of a universe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.worlds.protocol import Flags, Outcome, State, World
from worldloom.worlds.scene import Scene


class Medley:
    """Several batches behind one World interface, whose `universe` is that of the first.

    All must have the same observation, actions, reward terms and endings.
    """

    def __init__(self, parts: Sequence[World]) -> None:
        self.parts = parts
        self._rows = [slice(*ends) for ends in pairwise(accumulate((part.count for part in parts), initial=0))]
        self.count = self._rows[-1].stop
        self.universe = parts[0].universe
        self.difficulty = np.ones(self.count, np.float32)
        self.renew_buffers()
        self._gather()

    def seed(self, seed: int) -> None:
        for number, part in enumerate(self.parts):
            part.seed(seed + number)

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        for part, rows in zip(self.parts, self._rows, strict=True):
            part.reset(None if which is None else which[rows], options)
        self._gather()

    def step(self, actions: NDArray[Any]) -> Outcome:
        outcomes = []
        for part, rows in zip(self.parts, self._rows, strict=True):
            part.difficulty[:] = self.difficulty[rows]
            outcomes.append(part.step(actions[rows]))
        self._gather()
        return Outcome(*(np.concatenate([getattr(each, field.name) for each in outcomes]) for field in fields(Outcome)))

    def change_rules(self, universe: Any) -> bool:
        """Always refuse: each batch has its own universe, so no single one can replace them."""
        return False

    def renew_buffers(self) -> None:
        first = self.parts[0]
        self.observations = np.empty((self.count, *first.observations.shape[1:]), np.float32)
        self.action_masks = np.empty((self.count, *first.action_masks.shape[1:]), bool)

    def get_state(self) -> State:
        return self._joined(lambda part: part.get_state())

    def set_state(self, state: State) -> None:
        for part, rows in zip(self.parts, self._rows, strict=True):
            part.set_state({name: array[rows] for name, array in state.items()})
        self._gather()

    def describe(self) -> dict[str, Any]:
        return self._joined(lambda part: part.describe())

    def scene(self, index: int = 0) -> Scene:
        part, rows = next(pair for pair in zip(self.parts, self._rows, strict=True) if index < pair[1].stop)
        return part.scene(index - rows.start)

    def _gather(self) -> None:
        np.concatenate([part.observations for part in self.parts], out=self.observations)
        np.concatenate([part.action_masks for part in self.parts], out=self.action_masks)

    def _joined(self, arrays_of: Callable[[World], State]) -> State:
        each = [arrays_of(part) for part in self.parts]
        return {name: np.concatenate([arrays[name] for arrays in each]) for name in each[0]}
