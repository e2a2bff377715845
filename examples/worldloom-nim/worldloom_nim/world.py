"""The rules of Nim, its opponents and its scene, for a batch of games."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from worldloom.extend import Outcome, Scene
from worldloom_nim.pack import ENDINGS, Nim, stones_of

State = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class NimScene:
    painter: ClassVar[str] = "worldloom_nim.painter:NimPainter"

    start: tuple[int, ...]
    heaps: tuple[int, ...]


class NimWorld:
    def __init__(self, universe: Nim, count: int, seed: int) -> None:
        self.universe, self.count, self.difficulty = universe, count, np.ones(count, np.float32)
        self._heap_of, self._height_of = np.array(stones_of(universe.heaps)).T
        self._heaps, self._key = np.zeros((count, len(universe.heaps)), np.int64), np.zeros(count, np.uint64)
        self._step, self._action, self._result = np.zeros((3, count), np.int64)
        self._state = {
            "heaps": self._heaps,
            "result": self._result,
            "agents.step": self._step,
            "agents.action": self._action,
            "agents.key": self._key,
        }
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed: int) -> None:
        self._key[:] = np.random.default_rng(seed).integers(2**63, size=self.count)

    def reset(self, which: NDArray[np.bool_] | None = None, options: Mapping[str, Any] | None = None) -> None:
        which = np.ones(self.count, bool) if which is None else which
        self._heaps[which], self._step[which], self._action[which], self._result[which] = self.universe.heaps, 0, -1, 0
        seat = (options or {}).get("seat")
        self._reply(which & (seat == "second" if seat else self._draw(which) < 0.5))

    def step(self, actions: NDArray[Any]) -> Outcome:
        is_playing = self._result == 0
        is_legal = is_playing & self._stones()[np.arange(self.count), actions]
        self._take(is_legal, actions)
        self._result[is_legal & ~self._heaps.any(1)] = 1
        self._reply(is_legal & (self._result == 0))
        self._result[(self._result == 0) & ~(is_legal & self._heaps.any(1))] = -1  # An illegal move loses too.
        self._step[is_playing] += 1
        self._action[is_playing] = actions[is_playing]
        outcome = self._outcome
        outcome.rewards[:], outcome.terminated[:] = self._result * is_playing, self._result != 0
        outcome.endings[:] = self._result % 3
        return outcome

    def _reply(self, which: NDArray[np.bool_]) -> None:
        """Make the opponent's move in these games, if there is an opponent. A perfect one leaves a nim-sum of 0."""
        if self.universe.opponent:
            moves = self._stones()
            if self.universe.opponent == "perfect":
                nim_sum = np.bitwise_xor.reduce(self._heaps, axis=1, keepdims=True)
                winning = moves & (self._heaps[:, self._heap_of] ^ nim_sum == self._height_of)
                moves = np.where(winning.any(1, keepdims=True), winning, moves)
            self._take(which, (moves.cumsum(1) > (self._draw(which) * moves.sum(1))[:, None]).argmax(1))
        self._observe()

    def _take(self, which: NDArray[np.bool_], actions: NDArray[Any]) -> None:
        self._heaps[which, self._heap_of[actions[which]]] = self._height_of[actions[which]]

    def _draw(self, which: NDArray[np.bool_]) -> NDArray[np.float64]:
        """Advance the random streams of these games, and return a number from 0 to 1 for every game."""
        self._key[which] = self._key[which] * np.uint64(6364136223846793005) + np.uint64(1)
        return (self._key >> np.uint64(32)) / 2**32

    def _stones(self) -> NDArray[np.bool_]:
        return self._heaps[:, self._heap_of] > self._height_of

    def _observe(self) -> None:
        self.observations[:] = self.action_masks[:] = self._stones()

    def change_rules(self, universe: Nim) -> bool:
        if is_same_game := universe.heaps == self.universe.heaps:
            self.universe = universe
        return is_same_game

    def renew_buffers(self) -> None:
        shape = self.count, len(self._heap_of)
        self.observations, self.action_masks = np.zeros(shape, np.float32), np.zeros(shape, bool)
        self._outcome = Outcome.of_one_term(self.count)

    def get_state(self) -> State:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: State) -> None:
        for name, rows in self._state.items():
            rows[:] = state[name]
        self._observe()

    def describe(self) -> dict[str, Any]:
        return {"heaps": self._heaps.copy()}

    def scene(self, index: int = 0) -> Scene:
        step, result = int(self._step[index]), int(self._result[index])
        return Scene(
            stage=NimScene(self.universe.heaps, tuple(self._heaps[index].tolist())),
            gauges=(),
            step=step,
            lifespan=self.universe.lifespan,
            action=self.universe.action_labels[self._action[index]] if step else None,
            reward=float(result),
            ending=ENDINGS[result].label if result else None,
            died=result < 0,
            pace=2,
        )
