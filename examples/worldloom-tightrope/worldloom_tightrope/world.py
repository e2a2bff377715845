"""A batch of tightrope walkers, as Worldloom's `World` protocol asks for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.extend import Gauge, GymStage, Outcome, Scene
from worldloom_tightrope.pack import ACTIONS, Tightrope

State = dict[str, NDArray[Any]]


class RopeWorld:
    def __init__(self, universe: Tightrope, count: int, seed: int) -> None:
        self.universe, self.count, self.difficulty = universe, count, np.ones(count, np.float32)
        self._tilt, self._key = np.zeros(count, np.float32), np.zeros(count, np.uint64)
        self._step, self._action = np.zeros((2, count), np.int64)
        self._state = {
            "tilt": self._tilt,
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
        chosen = slice(None) if which is None else which
        self._tilt[chosen], self._step[chosen], self._action[chosen] = 0, 0, -1
        self.observations[:, 0] = self._tilt.clip(-1, 1)

    def step(self, actions: NDArray[Any]) -> Outcome:
        self._key[:] = self._key * np.uint64(6364136223846793005) + np.uint64(1)  # Each world has its own gusts.
        gusts = self.universe.wind * self.difficulty * (self._key / 2**63 - 1)
        self._tilt[:] = 1.2 * self._tilt + 0.15 * (actions - 1) + gusts
        self._step[:], self._action[:] = self._step + 1, actions
        self.observations[:, 0] = self._tilt.clip(-1, 1)
        outcome, fell = self._outcome, abs(self._tilt) >= 1
        outcome.rewards[:], outcome.terminated[:], outcome.endings[:] = ~fell, fell, fell
        outcome.truncated[:] = ~fell & (self._step >= self.universe.lifespan)
        return outcome

    def change_rules(self, universe: Tightrope) -> bool:
        self.universe = universe
        return True

    def renew_buffers(self) -> None:
        self.observations = np.zeros((self.count, 1), np.float32)
        self.action_masks = np.ones((self.count, len(ACTIONS)), bool)
        self._outcome = Outcome.of_one_term(self.count)

    def get_state(self) -> State:
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state: State) -> None:
        for name, rows in self._state.items():
            rows[:] = state[name]
        self.observations[:, 0] = self._tilt.clip(-1, 1)

    def describe(self) -> dict[str, Any]:
        return {"step": self._step.copy()}

    def scene(self, index: int = 0) -> Scene:
        tilt, step, action = float(self._tilt[index].clip(-1, 1)), int(self._step[index]), int(self._action[index])
        fell, crossed = abs(tilt) == 1, step >= self.universe.lifespan
        bar = Gauge("tilt", (tilt + 1) / 2, "#58a6ff", text=f"{tilt:+.2f}", zero=0.5)
        return Scene(
            stage=GymStage(picture=None, bars=(bar,), score=step - fell),
            gauges=(),
            step=step,
            lifespan=self.universe.lifespan,
            action=ACTIONS[action] if step else None,
            reward=float(step > 0 and not fell),
            ending="fell" if fell else "crossed" if crossed else None,
            died=fell,
        )
