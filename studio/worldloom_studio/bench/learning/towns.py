"""Benchmarks of how fast and how well agents learn to survive in a town."""

import time
from dataclasses import replace

import worldloom
from worldloom.training import default_algorithm, evaluate, random_policy
from worldloom.universe import Universe, load
from worldloom_studio.bench.learning.baselines import import_stable_baselines3
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer, train_for
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_EPISODES = 500
_TOWNLET_STEPS_PER_SECOND = 79
"""The speed of Townlet's DQN on L1_full_observability, which trains one world."""


def ppo_speed(pack: str) -> Measurements:
    ours = _speed(load(pack), "ppo", seed=0)
    yield Measurement("Worldloom", ours, "steps/s", at_least=150_000)
    model = import_stable_baselines3().PPO("MlpPolicy", worldloom.make(pack), seed=0, device="cpu")
    model.learn(2048)
    start = time.process_time()
    model.learn(8 * 2048)
    theirs = model.num_timesteps / (time.process_time() - start)
    yield Measurement("Stable-Baselines3's default PPO", theirs, "steps/s")
    yield Measurement("ratio", ours / theirs, "×", at_least=30)


def dqn_speed(pack: str) -> Measurements:
    """Measure DQN's speed. A single world is quicker while it mostly explores, so it is also timed at low epsilon."""
    universe = load(pack)
    is_single_world = universe.training.population.num_agents == 1 and default_algorithm(universe) == "dqn"
    target = 10 * _TOWNLET_STEPS_PER_SECOND if is_single_world else 20_000
    for seed in SEEDS:
        yield Measurement(f"seed {seed}", _speed(universe, "dqn", seed), "steps/s", at_least=target)
    if is_single_world:
        greedy = load(pack, overrides=[f"training.training.epsilon_{end}=0.01" for end in ("min", "start")])
        yield Measurement("with epsilon at 0.01", _speed(greedy, "dqn", seed=0), "steps/s")


def survival(pack: str) -> Measurements:
    universe = load(pack)
    yield _random_survival(universe)
    yield from _learned_survival(universe, None, seconds=60, target_fraction=0.64)


def dqn_survival(pack: str) -> Measurements:
    universe = load(pack)
    yield _random_survival(universe)
    yield from _learned_survival(universe, "dqn", seconds=180, target_fraction=0.6)


def village(_pack: str) -> Measurements:
    universe = load("village")
    yield _random_survival(universe, at_most=0.4 * universe.lifespan)
    yield from _learned_survival(universe, None, seconds=20, target_fraction=0.9)


def memory(_pack: str) -> Measurements:
    """Train each learner for the same time with the pack's recurrent network and with a feed-forward one."""
    recurrent = load("signpost")
    yield _random_survival(recurrent)
    feed_forward = ["brain.architecture={feedforward: {hidden_layers: [64, 64]}}"]
    for algo, seconds in (("ppo", 10), ("dqn", 20)):
        for figure in _learned_survival(recurrent, algo, seconds, target_fraction=0.9):
            yield replace(figure, name=f"recurrent {algo.upper()}, {figure.name}")
        for figure in _learned_survival(load("signpost", overrides=feed_forward), algo, seconds, target_fraction=0.5):
            name = f"feed-forward {algo.upper()}, {figure.name}"
            yield replace(figure, name=name, at_least=None, at_most=figure.at_least)


def _speed(universe: Universe, algo: str, seed: int) -> float:
    with scratch_trainer(universe, algo, seed) as trainer:
        train_for(trainer, 1)
        return train_for(trainer, 10)


def _random_survival(universe: Universe, at_most: float | None = None) -> Measurement:
    length = evaluate(universe, random_policy(universe), _EPISODES).mean_length
    return Measurement("random play", length, f"of {universe.lifespan} steps", at_most=at_most)


def _learned_survival(universe: Universe, algo: str | None, seconds: float, target_fraction: float) -> Measurements:
    """Yield each seed's survival after training, against a target that is a fraction of the lifespan."""
    for seed in SEEDS:
        with scratch_trainer(universe, algo, seed) as trainer:
            train_for(trainer, seconds)
            length = evaluate(universe, trainer.policy(), _EPISODES).mean_length
        yield Measurement(
            f"seed {seed}", length, f"of {universe.lifespan} steps", at_least=target_fraction * universe.lifespan
        )
