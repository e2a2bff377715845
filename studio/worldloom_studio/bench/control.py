"""Benchmarks of the steps and time to reach a score on Gymnasium's control tasks, beside Stable-Baselines3's."""

import itertools
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from statistics import fmean

from worldloom.agents import Actor
from worldloom.training import Budget, evaluate
from worldloom.universe import load
from worldloom.universe.schema.learners import learner_title
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS, load_or_skip, scratch_trainer
from worldloom_studio.bench.zoo import Check, train_peer

_SCREENING_EPISODES = 10
_EPISODES = 100


@dataclass(frozen=True)
class _Task:
    environment: str
    score: float
    most_steps: int
    check_every: int = 2048


@dataclass(frozen=True)
class _Result:
    steps: int
    seconds: float
    score: float


def cartpole(_pack: str) -> Figures:
    for algo in ("ppo", "dqn"):
        yield from _race(_Task("CartPole-v1", 475, 100_000), algo)


def acrobot(_pack: str) -> Figures:
    return _race(_Task("Acrobot-v1", -100, 200_000), "ppo")


def pendulum(_pack: str) -> Figures:
    return _race(_Task("Pendulum-v1", -200, 200_000), "ppo")


def hopper(_pack: str) -> Figures:
    load_or_skip("gym:Hopper-v5")
    yield from _climb(_Task("Hopper-v5", 2000, 1_000_000, check_every=20_480), "ppo")


def cartpole_by_search(_pack: str) -> Figures:
    for algo in ("muzero", "efficientzero", "gumbel-muzero"):
        yield from _climb(_Task("CartPole-v1", 475, 100_000), algo)


def pendulum_by_search(_pack: str) -> Figures:
    return _climb(_Task("Pendulum-v1", -250, 50_000), "sampled-efficientzero")


def _climb(task: _Task, algo: str) -> Generator[Figure, None, float]:
    """Yield each seed's score and the mean CPU time to reach it, and return that time."""
    seconds = []
    for seed in SEEDS:
        seconds.append((result := _train_to_score(_train, task, algo, seed)).seconds)
        name = f"{learner_title(algo)}, seed {seed}"
        yield Figure(name, result.score, f"after {result.steps:,} steps", at_least=task.score)
    yield Figure(f"{learner_title(algo)}, mean time", fmean(seconds), "s")
    return fmean(seconds)


def _race(task: _Task, algo: str) -> Figures:
    """Compare with Stable-Baselines3, which is charged only the time that it used even if it misses the score."""
    our_time = yield from _climb(task, algo)
    peers = [_train_to_score(train_peer, task, algo, seed) for seed in SEEDS]
    name = learner_title(algo)
    for seed, result in zip(SEEDS, peers, strict=True):
        yield Figure(f"Stable-Baselines3's {name}, seed {seed}", result.score, f"after {result.steps:,} steps")
    peers_time = fmean(result.seconds for result in peers)
    yield Figure(f"Stable-Baselines3's {name}, mean time", peers_time, "s")
    yield Figure(f"{name}, ratio", our_time / peers_time, "×", at_most=1 / 3)


def _train_to_score(train: Callable[[str, str, int, Check, int], None], task: _Task, algo: str, seed: int) -> _Result:
    """Train until the greedy policy reaches the target over a few screening episodes, and then over many others.

    Worldloom and Stable-Baselines3 both face this test.
    """
    universe, results = load(f"gym:{task.environment}"), []

    def check(steps: int, seconds: float, policy: Actor) -> bool:
        score = evaluate(universe, policy, _SCREENING_EPISODES, seed=steps).mean_return
        if score >= task.score:
            score = evaluate(universe, policy, _EPISODES, seed=steps + 1).mean_return
        results.append(_Result(steps, seconds, score))
        return score >= task.score or steps + task.check_every > task.most_steps

    train(algo, task.environment, seed, check, task.check_every)
    return results[-1]


def _train(algo: str, environment: str, seed: int, check: Check, every: int) -> None:
    with scratch_trainer(load(f"gym:{environment}"), algo, seed) as trainer:
        seconds = 0.0
        for steps in itertools.count(every, every):
            budget, began = Budget(steps=steps), time.process_time()
            while not trainer.has_spent(budget):
                next(trainer)
            seconds += time.process_time() - began
            if check(steps, seconds, trainer.policy()):
                return
