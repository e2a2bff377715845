"""Stable-Baselines3 as a baseline, with the tuned hyperparameters that RL Baselines3 Zoo 2.9 publishes."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from worldloom.agents import Actor
from worldloom.agents.policy import Actions
from worldloom_studio.bench.learning.baselines import import_stable_baselines3

StopCheck = Callable[[int, float, Actor], bool]
"""A callback given the steps and CPU seconds of training so far, and the policy. It returns whether to stop."""


@dataclass(frozen=True)
class _ZooConfig:
    n_envs: int
    total_timesteps: int
    """The steps over which the hyperparameters' schedules run."""
    kwargs: dict[str, Any]
    normalise: bool = False


_ZOO_CONFIGS = {
    ("ppo", "CartPole-v1"): _ZooConfig(
        8,
        100_000,
        {
            "n_steps": 32,
            "batch_size": 256,
            "n_epochs": 20,
            "gamma": 0.98,
            "gae_lambda": 0.8,
            "learning_rate": lambda remaining: 1e-3 * remaining,
            "clip_range": lambda remaining: 0.2 * remaining,
        },
    ),
    ("dqn", "CartPole-v1"): _ZooConfig(
        1,
        50_000,
        {
            "learning_rate": 2.3e-3,
            "batch_size": 64,
            "buffer_size": 100_000,
            "learning_starts": 1000,
            "gamma": 0.99,
            "target_update_interval": 10,
            "train_freq": 256,
            "gradient_steps": 128,
            "exploration_fraction": 0.16,
            "exploration_final_eps": 0.04,
            "policy_kwargs": {"net_arch": [256, 256]},
        },
    ),
    ("ppo", "Acrobot-v1"): _ZooConfig(
        16, 1_000_000, {"n_steps": 256, "n_epochs": 4, "gamma": 0.99, "gae_lambda": 0.94}, normalise=True
    ),
    ("ppo", "Pendulum-v1"): _ZooConfig(
        4,
        100_000,
        {
            "n_steps": 1024,
            "n_epochs": 10,
            "gamma": 0.9,
            "gae_lambda": 0.95,
            "learning_rate": 1e-3,
            "use_sde": True,
            "sde_sample_freq": 4,
        },
    ),
}


class _GreedyPolicy:
    def __init__(self, model: Any) -> None:
        self._model = model

    def act(self, observations: ArrayLike, action_masks: ArrayLike | None = None) -> Actions:
        batch, normaliser = np.asarray(observations), self._model.get_vec_normalize_env()
        return self._model.predict(normaliser.normalize_obs(batch) if normaliser else batch, deterministic=True)[0]

    def reset(self, which: ArrayLike | None = None) -> None:
        """Do nothing, as the policy has no recurrent state."""


def train_sb3(algo: str, environment: str, seed: int, check: StopCheck, every: int) -> None:
    """Train until `check` says to stop or the Zoo's step budget ends. Time spent in `check` does not count."""
    sb3, config = import_stable_baselines3(), _ZOO_CONFIGS[algo, environment]
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import VecNormalize

    envs = make_vec_env(environment, config.n_envs, seed)
    if config.normalise:
        envs = VecNormalize(envs, gamma=config.kwargs["gamma"])
    model = getattr(sb3, algo.upper())("MlpPolicy", envs, seed=seed, device="cpu", **config.kwargs)
    seconds, start = 0.0, time.process_time()

    def callback(*_: object) -> bool:
        nonlocal seconds, start
        # The first step after a multiple is the first that follows the update made there.
        steps = model.num_timesteps - config.n_envs
        if steps == 0 or steps % every:
            return True
        seconds += time.process_time() - start
        stop = check(steps, seconds, _GreedyPolicy(model))
        start = time.process_time()
        return not stop

    model.learn(config.total_timesteps, callback=callback)
