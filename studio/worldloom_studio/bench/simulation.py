"""How fast worlds step, beside Gymnasium's vectorised CartPole."""

import statistics
import time
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv

import worldloom
from worldloom_studio.bench.figures import Figure, Figures

_WORLDS = 1024
_STEPS = 500
_ROUNDS = 9


def speed(pack: str) -> Figures:
    envs = worldloom.make_vec(pack, _WORLDS), gymnasium.make_vec("CartPole-v1", _WORLDS, "vector_entry_point")
    # Taking turns spreads any change in the machine's load over both.
    rounds = [[_steps_per_second(env) for env in envs] for _ in range(_ROUNDS)]
    ours, peers = map(statistics.median, zip(*rounds, strict=True))
    yield Figure("Worldloom", ours, "steps/s", at_least=5e6)
    yield Figure("Gymnasium's vectorised CartPole", peers, "steps/s")
    yield Figure("ratio", ours / peers, "×", at_least=0.65)


def _steps_per_second(env: VectorEnv[Any, Any, Any]) -> float:
    """Of CPU time, with random actions and the resets that they lead to."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(_STEPS)]
    began = time.process_time()
    for batch in actions:
        env.step(batch)
    return _WORLDS * _STEPS / (time.process_time() - began)
