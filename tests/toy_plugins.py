"""A plug-in's game: Nim, in which whoever takes the last stone wins, against an opponent who takes one at a time."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from worldloom import extend


class NimFile(extend.File):
    """A heap of stones, from which each move takes one to three."""

    flaw: str = ""
    """One of the mistakes that a plug-in's author may make."""


@dataclass(frozen=True)
class NimPack:
    nim: NimFile
    drive_as_code: extend.RewardFile
    training: extend.TrainingFile
    brain: extend.BrainFile


@dataclass(frozen=True, eq=False, kw_only=True)
class OneSidedNim(extend.Universe):
    kind: ClassVar[str] = "game"
    is_played_in_moves: ClassVar[bool] = True

    flaw: str
    opponent: str | None = "slow"


class Nim(OneSidedNim):
    @property
    def takes_turns(self):
        return self.opponent is None

    def against(self, opponent):
        return replace(self, opponent=opponent)


def compile_nim(pack, findings):
    names, ones, takes = tuple(f"heap[{size}]" for size in range(8)), np.ones(8, np.float32), ("1", "2", "3")
    return (OneSidedNim if pack.nim.flaw == "one seat" else Nim)(
        **extend.shared_fields(pack, findings),
        observation=extend.ObservationLayout(
            (extend.ObservationField("heap", 0, 8, "custom"),), names, 0 * ones, ones, ones > 0
        ),
        action_names=takes,
        action_labels=takes,
        lifespan=20,
        endings=(extend.Ending("lost"), extend.Ending("won")),
        success=1,
        reward_terms=("result",),
        players=2,
        summary="a heap",
        flaw=pack.nim.flaw,
    )


class NimWorld:
    """Each game begins with 5, 6 or 7 stones, so the winning move is the one that leaves 4."""

    def __init__(self, universe, count, seed):
        self.universe, self.count, self.difficulty = universe, count, np.ones(count, np.float32)
        self._state = {name: np.zeros(count, np.int64) for name in ("heap", "agents.step", "agents.action", "result")}
        self._state["agents.key"] = np.zeros(count, np.uint64)
        self._answers = np.full(count, universe.opponent is not None or universe.flaw == "never leaves")
        if universe.flaw == "opponent in state":
            self._state["answers"] = self._answers
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed):
        self._state["agents.key"][:] = seed + np.arange(self.count)

    def reset(self, which=None, options=None):
        state, chosen = self._state, slice(None) if which is None else which
        state["heap"][chosen] = 5 + state["agents.key"][chosen] % 3
        state["agents.key"][chosen] += 1
        state["agents.step"][chosen] = state["result"][chosen] = 0
        self._observe()

    def step(self, actions):
        state, heap, outcome = self._state, self._state["heap"], self._outcome
        heap[:] = np.maximum(0, heap - actions - 1)
        won = heap == 0
        heap -= self._answers & ~won
        state["agents.step"] += 1
        state["agents.action"][:], state["result"][:] = actions, (heap == 0) * (2 * won - 1)
        outcome.rewards[:] = state["result"] * (10 if self.universe.flaw == "large results" else 1)
        outcome.terminated[:], outcome.endings[:] = heap == 0, won
        self._observe()
        return outcome

    def _observe(self):
        self.observations[:] = np.eye(8)[self._state["heap"]]

    def change_rules(self, universe):
        return False

    def renew_buffers(self):
        self.observations, self.action_masks = np.zeros((self.count, 8), np.float32), np.ones((self.count, 3), bool)
        self._outcome = extend.Outcome.of_one_term(self.count)

    def get_state(self):
        return {name: rows.copy() for name, rows in self._state.items()}

    def set_state(self, state):
        for name, rows in self._state.items():
            rows[:] = state[name]
        self._observe()

    def describe(self):
        return {}

    def scene(self, index=0):
        step, result = (int(self._state[name][index]) for name in ("agents.step", "result"))
        return extend.Scene(
            stage=extend.GymStage(picture=None, bars=(), score=result),
            gauges=(),
            step=step,
            lifespan=self.universe.lifespan,
            action=None,
            reward=float(result),
            ending={1: "won", -1: "lost"}.get(result),
            died=result < 0,
        )


NIM = extend.Kind("a game of Nim", NimPack, ("nim",), "toy_plugins:compile_nim", "toy_plugins:NimWorld")
