"""The base class of the board games' and 2048's worlds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.jit.rng import stream_keys
from worldloom.kinds.games.records import GAME_RECORD, NONE, OBSERVE, RESET
from worldloom.universe import Universe, limits
from worldloom.universe.compatibility import find_incompatibilities
from worldloom.worlds.protocol import Flags, Floats, Outcome, WorldState, check_state, check_world_count
from worldloom.worlds.scene import Scene


class GameWorld(ABC):
    """A batch of games on a grid of cells. A game that has ended ignores actions until it is reset."""

    pace: float
    _state_bounds: dict[str, tuple[int, int]]
    """The range of each saved array that the kernel or a scene uses as an index. Each game adds its own."""

    def __init__(self, universe: Universe, count: int, seed: int) -> None:
        max_count = limits.BATCH_BYTES // (6 * universe.observation.size + 2 * GAME_RECORD.itemsize)
        check_world_count(universe, count, max_count)
        _, height, width = universe.observation.fields[0].image or ()
        self.count = count
        self.difficulty = np.ones(count, np.float32)
        self._cells, self._records = np.zeros((count, width * height), np.int8), np.zeros(count, GAME_RECORD)
        self._state: WorldState = {"cells": self._cells} | {
            f"agents.{name}": self._records[name] for name in GAME_RECORD.names or ()
        }
        self._set_universe(universe)
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self._records["key"], self._records["draws"] = stream_keys(seed, self.count), 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if unknown := [name for name in options or () if name != "difficulty"]:
            raise WorldloomError(f'{self.universe.name} has no option "{unknown[0]}"')
        self._run_kernel(np.where(np.ones(self.count, bool) if which is None else which, RESET, OBSERVE))

    def step(self, actions: NDArray[Any]) -> Outcome:
        self._run_kernel(self.universe.action_spec.checked(actions, self.count))
        outcome = self._outcome
        outcome.rewards[:], outcome.endings[:] = self._records["reward"], self._records["ending"]
        np.not_equal(outcome.endings, NONE, out=outcome.terminated)
        return outcome

    def change_rules(self, universe: Universe) -> bool:
        if type(universe) is not type(self.universe) or find_incompatibilities(self.universe, universe):
            return False
        self._set_universe(universe)
        return True

    def renew_buffers(self) -> None:
        count = self.count
        self.observations = np.empty((count, self.universe.observation.size), np.float32)
        self.action_masks = np.empty((count, len(self.universe.action_names)), bool)
        self._outcome = Outcome.of_one_term(count)

    def get_state(self) -> WorldState:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: WorldState) -> None:
        check_state(state, self._state, self._state_bounds)
        for name, rows in self._state.items():
            rows[...] = state[name]
        self._run_kernel(np.full(self.count, OBSERVE))

    def set_positions(self, observations: Floats) -> None:
        """Begin each game at the position that an observation shows."""
        self._cells[:] = self._cells_from_planes(observations.reshape(self.count, -1, self._cells.shape[1]))
        self._records["step"], self._records["ending"] = 0, NONE
        self._run_kernel(np.full(self.count, OBSERVE))

    def describe(self) -> dict[str, Any]:
        return {"step": self._records["step"].copy()}

    def scene(self, index: int = 0) -> Scene:
        record, universe = self._records[index], self.universe
        return Scene(
            stage=self._game_scene(self._cells[index], record),
            gauges=(),
            step=int(record.step),
            lifespan=universe.lifespan,
            action=None if record.action == NONE else universe.action_labels[record.action],
            reward=float(record.reward),
            ending=None if record.ending == NONE else universe.endings[record.ending].label,
            died=self._is_failure(record.ending),
            pace=self.pace,
        )

    def _set_universe(self, universe: Universe) -> None:
        self.universe = universe
        self._state_bounds = {
            "agents.action": (NONE, len(universe.action_names) - 1),
            "agents.ending": (NONE, len(universe.endings) - 1),
        }

    @abstractmethod
    def _run_kernel(self, commands: NDArray[np.int64]) -> None:
        """Carry out each world's command, and write its observation and mask."""

    @abstractmethod
    def _cells_from_planes(self, planes: Floats) -> NDArray[Any]:
        """Return the cells [W, N] that observation planes [W, P, N] show."""

    @abstractmethod
    def _game_scene(self, cells: NDArray[np.int8], record: Any) -> object: ...

    @abstractmethod
    def _is_failure(self, ending: int) -> bool: ...
