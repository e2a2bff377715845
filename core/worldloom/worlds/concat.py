"""Concatenate several batches of worlds into one, each playing its own version of a universe."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.worlds.protocol import Flags, Outcome, World, WorldState
from worldloom.worlds.scene import Scene


class ConcatWorld:
    """Several batches behind one World interface, whose `universe` is that of the first.

    All must have the same observation, actions, reward terms and endings.
    """

    def __init__(self, worlds: Sequence[World]) -> None:
        self.worlds = worlds
        self._slices = [slice(*ends) for ends in pairwise(accumulate((world.count for world in worlds), initial=0))]
        self.count = self._slices[-1].stop
        self.universe = worlds[0].universe
        self.difficulty = np.ones(self.count, np.float32)
        self.renew_buffers()
        self._concat_outputs()

    def seed(self, seed: int) -> None:
        for index, world in enumerate(self.worlds):
            world.seed(seed + index)

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        for world, rows in zip(self.worlds, self._slices, strict=True):
            world.reset(None if which is None else which[rows], options)
        self._concat_outputs()

    def step(self, actions: NDArray[Any]) -> Outcome:
        outcomes = []
        for world, rows in zip(self.worlds, self._slices, strict=True):
            world.difficulty[:] = self.difficulty[rows]
            outcomes.append(world.step(actions[rows]))
        self._concat_outputs()
        return Outcome(
            *(np.concatenate([getattr(outcome, field.name) for outcome in outcomes]) for field in fields(Outcome))
        )

    def change_rules(self, universe: Any) -> bool:
        """Always refuse: each batch has its own universe, so no single one can replace them."""
        return False

    def renew_buffers(self) -> None:
        first = self.worlds[0]
        self.observations = np.empty((self.count, *first.observations.shape[1:]), np.float32)
        self.action_masks = np.empty((self.count, *first.action_masks.shape[1:]), bool)

    def get_state(self) -> WorldState:
        return self._concat_arrays(lambda world: world.get_state())

    def set_state(self, state: WorldState) -> None:
        for world, rows in zip(self.worlds, self._slices, strict=True):
            world.set_state({name: array[rows] for name, array in state.items()})
        self._concat_outputs()

    def describe(self) -> dict[str, Any]:
        return self._concat_arrays(lambda world: world.describe())

    def scene(self, index: int = 0) -> Scene:
        world, rows = next(pair for pair in zip(self.worlds, self._slices, strict=True) if index < pair[1].stop)
        return world.scene(index - rows.start)

    def _concat_outputs(self) -> None:
        np.concatenate([world.observations for world in self.worlds], out=self.observations)
        np.concatenate([world.action_masks for world in self.worlds], out=self.action_masks)

    def _concat_arrays(self, arrays_of: Callable[[World], WorldState]) -> WorldState:
        per_world = [arrays_of(world) for world in self.worlds]
        return {name: np.concatenate([arrays[name] for arrays in per_world]) for name in per_world[0]}
