"""Benchmarks of the steps and time to reach a score on Gymnasium's control tasks, beside Stable-Baselines3's."""

import itertools
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from statistics import fmean

from worldloom.agents import Actor
from worldloom.learners import learner_title
from worldloom.training import Budget, evaluate
from worldloom.universe import load
from worldloom_studio.bench.learning.sb3_zoo import StopCheck, train_sb3
from worldloom_studio.bench.scratch_runs import SEEDS, load_or_skip, scratch_trainer
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_SCREENING_EPISODES = 10
_EPISODES = 100


@dataclass(frozen=True)
class _Task:
    environment: str
    target_score: float
    max_steps: int
    check_every: int = 2048


@dataclass(frozen=True)
class _Result:
    steps: int
    seconds: float
    score: float


def cartpole(_pack: str) -> Measurements:
    for algo in ("ppo", "dqn"):
        yield from _compare_with_sb3(_Task("CartPole-v1", 475, 100_000), algo)


def acrobot(_pack: str) -> Measurements:
    return _compare_with_sb3(_Task("Acrobot-v1", -100, 200_000), "ppo")


def pendulum(_pack: str) -> Measurements:
    return _compare_with_sb3(_Task("Pendulum-v1", -200, 200_000), "ppo")


def hopper(_pack: str) -> Measurements:
    load_or_skip("gym:Hopper-v5")
    yield from _measure_learner(_Task("Hopper-v5", 2000, 1_000_000, check_every=20_480), "ppo")


def cartpole_by_search(_pack: str) -> Measurements:
    for algo in ("muzero", "efficientzero", "gumbel-muzero"):
        yield from _measure_learner(_Task("CartPole-v1", 475, 100_000), algo)


def pendulum_by_search(_pack: str) -> Measurements:
    return _measure_learner(_Task("Pendulum-v1", -250, 50_000), "sampled-efficientzero")


def _measure_learner(task: _Task, algo: str) -> Generator[Measurement, None, float]:
    """Yield each seed's score and the mean CPU time to reach it, and return that time."""
    seconds = []
    for seed in SEEDS:
        seconds.append((result := _train_to_score(_train, task, algo, seed)).seconds)
        name = f"{learner_title(algo)}, seed {seed}"
        yield Measurement(name, result.score, f"after {result.steps:,} steps", at_least=task.target_score)
    yield Measurement(f"{learner_title(algo)}, mean time", fmean(seconds), "s")
    return fmean(seconds)


def _compare_with_sb3(task: _Task, algo: str) -> Measurements:
    """Compare with Stable-Baselines3, which is charged only the time that it used even if it misses the score."""
    our_time = yield from _measure_learner(task, algo)
    sb3_results = [_train_to_score(train_sb3, task, algo, seed) for seed in SEEDS]
    name = learner_title(algo)
    for seed, result in zip(SEEDS, sb3_results, strict=True):
        yield Measurement(f"Stable-Baselines3's {name}, seed {seed}", result.score, f"after {result.steps:,} steps")
    sb3_time = fmean(result.seconds for result in sb3_results)
    yield Measurement(f"Stable-Baselines3's {name}, mean time", sb3_time, "s")
    yield Measurement(f"{name}, ratio", our_time / sb3_time, "×", at_most=1 / 3)


def _train_to_score(
    train: Callable[[str, str, int, StopCheck, int], None], task: _Task, algo: str, seed: int
) -> _Result:
    """Train until the greedy policy reaches the target over a few screening episodes, and then over many others.

    Worldloom and Stable-Baselines3 both face this test.
    """
    universe, results = load(f"gym:{task.environment}"), []

    def check(steps: int, seconds: float, policy: Actor) -> bool:
        score = evaluate(universe, policy, _SCREENING_EPISODES, seed=steps).mean_return
        if score >= task.target_score:
            score = evaluate(universe, policy, _EPISODES, seed=steps + 1).mean_return
        results.append(_Result(steps, seconds, score))
        return score >= task.target_score or steps + task.check_every > task.max_steps

    train(algo, task.environment, seed, check, task.check_every)
    return results[-1]


def _train(algo: str, environment: str, seed: int, check: StopCheck, every: int) -> None:
    with scratch_trainer(load(f"gym:{environment}"), algo, seed) as trainer:
        seconds = 0.0
        for steps in itertools.count(every, every):
            budget, start = Budget(steps=steps), time.process_time()
            while not trainer.has_spent(budget):
                next(trainer)
            seconds += time.process_time() - start
            if check(steps, seconds, trainer.policy()):
                return
