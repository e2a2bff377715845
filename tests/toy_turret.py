"""A plug-in's kind with two choices a step: a turret aims at one of three lanes, and fires or holds."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from worldloom import extend

ACTIONS = ("LEFT", "AHEAD", "RIGHT", "HOLD", "FIRE")


class TurretFile(extend.File):
    """A turret that scores by firing into the target's lane, and must hold for a step after each shot."""


@dataclass(frozen=True)
class TurretPack:
    turret: TurretFile
    drive_as_code: extend.RewardFile
    training: extend.TrainingFile
    brain: extend.BrainFile


class Turret(extend.Universe):
    kind: ClassVar[str] = "turret"


def compile_turret(pack, findings):
    ones, fields = np.ones(3, np.float32), (extend.ObservationField("target", 0, 3, "custom"),)
    return Turret(
        **extend.shared_fields(pack, findings),
        observation=extend.ObservationLayout(fields, ("left", "ahead", "right"), 0 * ones, ones, ones > 0),
        action_names=ACTIONS,
        action_labels=ACTIONS,
        action_choices={"aim": 3, "gun": 2},
        lifespan=10,
        endings=(extend.Ending("ran out of time"),),
        reward_terms=("hits",),
        summary="a turret",
    )


class TurretWorld:
    def __init__(self, universe, count, seed):
        self.universe, self.count, self.difficulty = universe, count, np.ones(count, np.float32)
        self._key, self._step, self._hit = np.zeros(count, np.uint64), *np.zeros((2, count), np.int64)
        self._action = universe.action_spec.zeros(count)
        self._state = {
            "agents.key": self._key,
            "agents.step": self._step,
            "agents.action": self._action,
            "hit": self._hit,
        }
        self.renew_buffers()
        self.seed(seed)
        self.reset()

    def seed(self, seed):
        self._key[:] = np.random.default_rng(seed).integers(2**63, size=self.count)

    def reset(self, which=None, options=None):
        chosen = slice(None) if which is None else which
        self._step[chosen] = self._action[chosen] = self._hit[chosen] = 0
        self._observe()

    def step(self, actions):
        aim, fires = self.universe.action_spec.checked(actions, self.count).T
        assert not (fires & self._action[:, 1]).any(), "the mask forbids two shots in a row"
        self._hit[:], self._action[:] = fires & (aim == self._lane()), actions
        self._key[:] = self._key * np.uint64(6364136223846793005) + np.uint64(1)
        self._step += 1
        self._outcome.rewards[:], self._outcome.truncated[:] = self._hit, self._step >= self.universe.lifespan
        self._observe()
        return self._outcome

    def _lane(self):
        return (self._key >> np.uint64(40)).astype(np.int64) % 3

    def _observe(self):
        self.observations[:], self.action_masks[:, 4] = np.eye(3)[self._lane()], self._action[:, 1] == 0

    def change_rules(self, universe):
        return False

    def renew_buffers(self):
        self.observations, self.action_masks = np.zeros((self.count, 3), np.float32), np.ones((self.count, 5), bool)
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
        step = int(self._step[index])
        return extend.Scene(
            stage=extend.GymStage(picture=None, bars=(), score=0),
            gauges=(),
            step=step,
            lifespan=self.universe.lifespan,
            action=self.universe.action_spec.describe(self._action[index]) if step else None,
            reward=float(self._hit[index]),
            ending="ran out of time" if step >= self.universe.lifespan else None,
            died=False,
        )


TURRET = extend.Kind("a turret", TurretPack, ("turret",), "toy_turret:compile_turret", "toy_turret:TurretWorld")
