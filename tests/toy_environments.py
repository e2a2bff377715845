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


def _needy():
    raise gymnasium.error.DependencyNotInstalled("Box2D is not installed")


gymnasium.register("toy/Toy-v0", Toy)
gymnasium.register("toy/Needy-v0", _needy)
gymnasium.register("toy/Wayward-v0", Toy, nondeterministic=True)


def toy(sees="offset", does="offset", *overrides):
    """The arguments of `load` or `check` for a toy."""
    return "gym:toy/Toy-v0", [f"gym.arguments={{sees: {sees}, does: {does}}}", *overrides]
