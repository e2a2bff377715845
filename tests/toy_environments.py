"""Small Gymnasium environments with awkward spaces, registered as `toy/...` when this module is imported."""

import gymnasium
import numpy as np
from gymnasium import spaces

OBSERVATIONS = {
    "offset": spaces.Discrete(3, start=-1),
    "scalar": spaces.Box(-1, 1, ()),
    "matrix": spaces.Box(-np.inf, np.inf, (2, 3), np.float64),
    "colour": spaces.Box(0, 255, (4, 6, 3), np.uint8),
    "planes": spaces.Box(0, 255, (2, 4, 6), np.uint8),
    "grey": spaces.Box(0, 255, (4, 6), np.uint8),
    "wide": spaces.Box(0, 1, (100,)),
    "nested": spaces.Dict({"hand": spaces.Tuple([spaces.Discrete(2), spaces.Box(0, 1, (2,))])}),
    "mixed": spaces.Dict(
        compass=spaces.Discrete(3, start=1), view=spaces.Box(0, 255, (4, 6, 3), np.uint8), weight=spaces.Box(0, 9, (1,))
    ),
    "words": spaces.Text(5),
    "vast": spaces.Discrete(10**9),
}
ACTIONS = {
    "offset": spaces.Discrete(3, start=5),
    "matrix": spaces.Box(-2, 2, (2, 2), np.float64),
    "whole": spaces.Box(0, 9, (1,), np.int64),
    "unbounded": spaces.Box(np.float32([-np.inf, 3, -np.inf]), np.float32([np.inf, np.inf, -3])),
    "buttons": spaces.MultiBinary(2),
    "dials": spaces.MultiDiscrete([[2, 3], [3, 1]], np.int16, start=[[-1, 4], [0, 7]]),
    "vast": spaces.MultiDiscrete([2, 10**9]),
    "pair": spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)]),
}


class Toy(gymnasium.Env):
    """Shows noise, pays the sum of the action, and never ends or draws."""

    def __init__(self, sees="offset", does="offset", anything=None):
        self.observation_space, self.action_space = OBSERVATIONS[sees], ACTIONS[does]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._observe(), {}

    def step(self, action):
        assert action in self.action_space
        return self._observe(), float(np.sum(action)), False, False, {}

    def _observe(self):
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        return self.observation_space.sample()


class Locks(gymnasium.Env):
    """Shows a digit for each of three dials of different sizes, and pays a third for each dial that is set to it.

    One wrong digit of the largest dial is masked, in Gymnasium's form of an array for each dial.
    """

    SIZES = (2, 5, 3)
    action_space = spaces.MultiDiscrete(SIZES)
    observation_space = spaces.Tuple([spaces.Discrete(size) for size in SIZES])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._show()

    def step(self, action):
        assert action in self.action_space
        assert self._masks[1][action[1]]
        reward = float(np.mean(action == self._digits))
        observation, info = self._show()
        return observation, reward, False, False, info

    def _show(self):
        self._digits = self.np_random.integers(self.SIZES)
        self._masks = tuple(np.ones(size, np.int8) for size in self.SIZES)
        self._masks[1][self._digits[1] - 1] = 0
        return tuple(self._digits.tolist()), {"action_mask": self._masks}


def _needy():
    raise gymnasium.error.DependencyNotInstalled("Box2D is not installed")


gymnasium.register("toy/Toy-v0", Toy)
gymnasium.register("toy/Locks-v0", Locks, max_episode_steps=10)
gymnasium.register("toy/Needy-v0", _needy)
gymnasium.register("toy/Wayward-v0", Toy, nondeterministic=True)


def toy(sees="offset", does="offset", *overrides):
    """The arguments of `load` or `check` for a toy."""
    return "gym:toy/Toy-v0", [f"gym.arguments={{sees: {sees}, does: {does}}}", *overrides]
