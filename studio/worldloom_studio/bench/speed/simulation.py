"""A benchmark of how fast worlds step, beside Gymnasium's vectorised CartPole."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import gymnasium
from gymnasium.vector import VectorEnv

import worldloom
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_WORLDS, _MANY_WORLDS = 1024, 16_384
_STEPS = 512_000
_ROUNDS = 9


def speed(pack: str) -> Measurements:
    envs = worldloom.make_vec(pack, _WORLDS), gymnasium.make_vec("CartPole-v1", _WORLDS, "vector_entry_point")
    # Taking turns spreads any change in the machine's load over both.
    rounds = [[_steps_per_second(env) for env in envs] for _ in range(_ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    yield Measurement("Worldloom", ours, "steps/s", at_least=10e6)
    yield Measurement("Gymnasium's vectorised CartPole", theirs, "steps/s")
    yield Measurement("ratio", ours / theirs, "×", at_least=0.65)
    batches = [worldloom.make_vec(pack, _MANY_WORLDS, threads) for threads in (1, 2)]
    rounds = [[_steps_per_second(env, time.perf_counter) for env in batches] for _ in range(_ROUNDS)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    yield Measurement(f"{_MANY_WORLDS:,} worlds on one thread", one, "steps/s")
    yield Measurement("on two threads", two / one, "× that", at_least=1.7)


def _steps_per_second(env: VectorEnv[Any, Any, Any], clock: Callable[[], float] = time.process_time) -> float:
    """Time a vector environment under random actions, including the resets that they cause."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(max(50, _STEPS // env.num_envs))]
    start = clock()
    for batch in actions:
        env.step(batch)
    return env.num_envs * len(actions) / (clock() - start)
