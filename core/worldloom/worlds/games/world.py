"""The base class of the board games' and 2048's worlds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.universe import Universe, limits
from worldloom.universe.fit import misfits
from worldloom.worlds.games.kernel import LOOK, RESET
from worldloom.worlds.games.seats import NOBODY, SEAT
from worldloom.worlds.protocol import Flags, Floats, Outcome, State, checked_choices
from worldloom.worlds.scene import BoardStage, Scene, TileStage
from worldloom.worlds.town.chance import stream_keys


class GameWorld(ABC):
    """A batch of games on a grid of cells. A game that has ended ignores actions until it is reset."""

    pace: float

    def __init__(self, universe: Universe, count: int, seed: int) -> None:
        most = limits.BATCH_BYTES // (6 * universe.observation.size + 2 * SEAT.itemsize)
        if not 1 <= count <= most:
            raise WorldloomError(f"cannot make {count:,} worlds of {universe.name}: there is room for 1 to {most:,}")
        _, height, width = universe.observation.fields[0].image or ()
        self.count = count
        self.difficulty = np.ones(count, np.float32)
        self._cells, self._seats = np.zeros((count, width * height), np.int8), np.zeros(count, SEAT)
        self._state: State = {"cells": self._cells} | {f"agents.{name}": self._seats[name] for name in SEAT.names or ()}
        self._settle_in(universe)
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self._seats["key"], self._seats["draws"] = stream_keys(seed, self.count), 0

    def reset(self, which: Flags | None = None, options: Mapping[str, Any] | None = None) -> None:
        if unknown := [name for name in options or () if name != "difficulty"]:
            raise WorldloomError(f'{self.universe.name} has no option "{unknown[0]}"')
        self._advance(np.where(np.ones(self.count, bool) if which is None else which, RESET, LOOK))

    def step(self, actions: NDArray[Any]) -> Outcome:
        self._advance(checked_choices(actions, self.count, len(self.universe.action_names)))
        outcome = self._outcome
        outcome.rewards[:], outcome.endings[:] = self._seats["reward"], self._seats["ending"]
        np.not_equal(outcome.endings, NOBODY, out=outcome.terminated)
        return outcome

    def change_rules(self, universe: Universe) -> bool:
        if type(universe) is not type(self.universe) or misfits(self.universe, universe):
            return False
        self._settle_in(universe)
        return True

    def renew_buffers(self) -> None:
        count = self.count
        self.observations = np.empty((count, self.universe.observation.size), np.float32)
        self.action_masks = np.empty((count, len(self.universe.action_names)), bool)
        self._outcome = Outcome.of_one_term(count)

    def get_state(self) -> State:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: State) -> None:
        if state.keys() != self._state.keys() or state["cells"].shape != self._cells.shape:
            raise WorldloomError("the saved state belongs to another universe or another number of worlds")
        for name, rows in self._state.items():
            rows[...] = state[name]
        self._advance(np.full(self.count, LOOK))

    def set_up(self, observations: Floats) -> None:
        """Begin each game at the position that an observation shows."""
        self._cells[:] = self._read(observations.reshape(self.count, -1, self._cells.shape[1]))
        self._seats["step"], self._seats["ending"] = 0, NOBODY
        self._advance(np.full(self.count, LOOK))

    def describe(self) -> dict[str, Any]:
        return {"step": self._seats["step"].copy()}

    def scene(self, index: int = 0) -> Scene:
        seat, universe = self._seats[index], self.universe
        return Scene(
            stage=self._stage(self._cells[index], seat),
            gauges=(),
            step=int(seat.step),
            lifespan=universe.lifespan,
            action=None if seat.action == NOBODY else universe.action_labels[seat.action],
            reward=float(seat.reward),
            ending=None if seat.ending == NOBODY else universe.endings[seat.ending].label,
            died=self._is_failure(seat.ending),
            pace=self.pace,
        )

    def _settle_in(self, universe: Universe) -> None:
        self.universe = universe

    @abstractmethod
    def _advance(self, orders: NDArray[np.int64]) -> None:
        """Carry out each world's command, and write its observation and mask."""

    @abstractmethod
    def _read(self, planes: Floats) -> NDArray[Any]:
        """Return the cells [W, N] that observation planes [W, P, N] show."""

    @abstractmethod
    def _stage(self, cells: NDArray[np.int8], seat: Any) -> BoardStage | TileStage: ...

    @abstractmethod
    def _is_failure(self, ending: int) -> bool: ...
