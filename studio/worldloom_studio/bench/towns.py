"""How fast and how well agents learn to live in a town."""

import time

import worldloom
from worldloom.training import evaluate, random_policy
from worldloom.universe import Universe, load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.peers import stable_baselines
from worldloom_studio.bench.training import SEEDS, scratch_trainer, train_for

_EPISODES = 500


def ppo_speed(pack: str) -> Figures:
    peer = stable_baselines().PPO("MlpPolicy", worldloom.make(pack), seed=0, device="cpu")
    peer.learn(2048)
    began = time.process_time()
    peer.learn(8 * 2048)
    peers = peer.num_timesteps / (time.process_time() - began)
    with scratch_trainer(load(pack), "ppo", seed=0) as trainer:
        train_for(trainer, 1)
        ours = train_for(trainer, 10)
    yield Figure("Worldloom", ours, "steps/s", at_least=100_000)
    yield Figure("Stable-Baselines3's default PPO", peers, "steps/s")
    yield Figure("ratio", ours / peers, "×", at_least=30)


def survival(pack: str) -> Figures:
    universe = load(pack)
    yield _random_survival(universe)
    yield from _learned_survival(universe, None, seconds=60, share=0.64)


def village(_pack: str) -> Figures:
    universe = load("village")
    yield _random_survival(universe, at_most=0.4 * universe.lifespan)
    yield from _learned_survival(universe, None, seconds=20, share=0.9)


def _random_survival(universe: Universe, at_most: float | None = None) -> Figure:
    length = evaluate(universe, random_policy(universe), _EPISODES).mean_length
    return Figure("random play", length, f"of {universe.lifespan} steps", at_most=at_most)


def _learned_survival(universe: Universe, algo: str | None, seconds: float, share: float) -> Figures:
    """The target is a share of the lifespan."""
    for seed in SEEDS:
        with scratch_trainer(universe, algo, seed) as trainer:
            train_for(trainer, seconds)
            length = evaluate(universe, trainer.policy(), _EPISODES).mean_length
        yield Figure(f"seed {seed}", length, f"of {universe.lifespan} steps", at_least=share * universe.lifespan)
