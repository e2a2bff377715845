"""Gymnasium environments with the habits and mistakes of real ones, registered as `quirky/...` on import."""

import random
import sys

import gymnasium
import numpy as np
from gymnasium import spaces


class Echo(gymnasium.Env):
    """Shows a number from 0 to 3 and pays 1 for repeating it, eight times."""

    metadata = {"render_modes": ["rgb_array"]}
    observation_space, action_space, length = spaces.Box(0, 3, (1,)), spaces.Discrete(4), 8

    def __init__(self, render_mode=None, variant=None):
        self.render_mode, self.variant = render_mode, variant

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.number = 0, self.next_number()
        return self.observe(), self.info()

    def step(self, action):
        reward = self.reward(action)
        self.steps += 1
        self.number = self.next_number()
        return self.observe(), reward, self.steps >= self.length, False, self.info()

    def render(self):
        return np.full((6, 8, 3), 60 * self.number, np.uint8)

    def next_number(self):
        return int(self.np_random.integers(4))

    def observe(self):
        return np.array([self.number], np.float32)

    def reward(self, action):
        return float(action == self.number)

    def info(self):
        return {}


class OneArray(Echo):
    array = np.zeros(1, np.float32)

    def observe(self):
        OneArray.array[:] = self.number
        return OneArray.array


class Scaled(Echo):
    """The number is tiny, or lies between equal bounds, or rides on a large constant."""

    def __init__(self, variant="tiny"):
        low, high = {"tiny": (-np.inf, np.inf), "pinned": ([1, 0], [1, 8]), "offset": (0, 2)}[variant]
        self.variant, self.observation_space = variant, spaces.Box(np.float32(low), np.float32(high), (2,))

    def observe(self):
        value = {"tiny": self.number * 1e-8, "pinned": self.number, "offset": 1 + self.number * 2e-4}[self.variant]
        return np.float32([value, 0])


class Global(Echo):
    def next_number(self):
        if self.variant == "torch":
            import torch

            return int(torch.randint(4, ()))
        return random.randrange(4) if self.variant == "python" else int(np.random.randint(4))


class Unseeded(Echo):
    """Ignores its seed, always or only once it has played many episodes. `shown` has every episode's numbers."""

    shown: list[list[int]] = []
    episodes = 0

    def reset(self, *, seed=None, options=None):
        self.episodes, self.numbers = self.episodes + 1, []
        self.shown.append(self.numbers)
        return super().reset(seed=seed)

    def next_number(self):
        follows_seed = self.variant == "later" and self.episodes < 20
        self.numbers.append(super().next_number() if follows_seed else random.SystemRandom().randrange(4))
        return self.numbers[-1]


class Masked(Echo):
    """Forbids one wrong answer, and says so in one of three ways."""

    def __init__(self, variant="info"):
        self.variant = variant
        if variant == "observation":
            self.observation_space = spaces.Dict(action_mask=spaces.MultiBinary(4), number=Echo.observation_space)
        if variant == "method":
            self.action_masks = lambda: self.mask().tolist()

    def mask(self):
        return np.int8(np.arange(4) != 3 - self.number)

    def observe(self):
        number = super().observe()
        return {"action_mask": self.mask(), "number": number} if self.variant == "observation" else number

    def info(self):
        return {"action_mask": self.mask()} if self.variant == "info" else {}

    def reward(self, action):
        assert self.mask()[action]
        return np.array([super().reward(action)])


class Slow(Echo):
    length = 1_500


class Narrow(Echo):
    action_space = spaces.Box(-0.3, 0.1, (1,), np.float64)

    def reward(self, action):
        assert action in self.action_space
        return action[0]


class Talkative(Echo):
    def info(self):
        print("a step")
        return {}


class Drawn(Echo):
    def render(self):
        teal = np.full((6, 8, 3), (0, 153, 102))
        return {
            "shares": teal / 255,
            "floats": teal.astype(float),
            "planes": np.moveaxis(teal, -1, 0),
            "grey": teal[..., 1],
            "nothing": None,
        }[self.variant]


class Faulty(Echo):
    """Goes wrong at step 5, in the way that `variant` names, from some episode on."""

    episodes = 0

    def __init__(self, variant=None, episode=2):
        self.variant, self.first_bad = variant, episode
        if variant in ("class", "fraction"):
            self.observation_space = spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        self.episodes += 1
        answer = super().reset(seed=seed)
        return answer[0] if self.variant == "old_reset" else answer

    def step(self, action):
        seen, reward, terminated, truncated, info = answer = super().step(action)
        if self.steps != 5 or self.episodes < self.first_bad:
            return answer
        if self.variant == "exit":
            sys.exit()
        return {
            "old_step": (seen, reward, terminated, info),
            "shape": (np.zeros(2), *answer[1:]),
            "class": (-1, *answer[1:]),
            "fraction": (1.5, *answer[1:]),
            "words": ("three", *answer[1:]),
            "nan": (seen * np.nan, *answer[1:]),
            "infinite": (seen + np.inf, *answer[1:]),
            "nan_reward": (seen, np.nan, *answer[2:]),
            "no_reward": (seen, None, *answer[2:]),
            "two_rewards": (seen, np.ones(2), *answer[2:]),
            "short_mask": (*answer[:4], {"action_mask": [1, 1]}),
            "last_nan": (seen * np.nan, reward, True, truncated, info),
        }[self.variant]


for environment in (Echo, *Echo.__subclasses__()):
    gymnasium.register(f"quirky/{environment.__name__}-v0", environment)


class Hinted(Masked):
    """Has a mask and a time limit, and lets a masked action pass."""

    reward = Echo.reward


gymnasium.register("quirky/Hinted-v0", Hinted, max_episode_steps=20)


def quirky(name, variant=None, *overrides):
    """The arguments of `load` or `check` for one of these."""
    return f"gym:quirky/{name}-v0", [*[f"gym.arguments.variant={variant}"] * bool(variant), *overrides]
