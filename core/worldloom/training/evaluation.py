"""Let a policy play without learning."""

from collections.abc import Callable, Iterator
from os import PathLike

import numpy as np

from worldloom.agents import Actor, Policy, RandomPolicy
from worldloom.agents.state import to_tensors
from worldloom.errors import WorldloomError
from worldloom.runs import CheckpointChoice, Run
from worldloom.training.episodes import EpisodeLog, Evaluation
from worldloom.training.faults import restoring
from worldloom.universe import Universe
from worldloom.worlds import Scene, World, open_world

MOST_EPISODES = 10_000_000
_MOST_WORLDS = 1024
_MOST_INPUTS = 2**24
"""In one batch of observations."""


def load_policy(run: str | PathLike[str], checkpoint: CheckpointChoice = "newest") -> Policy:
    """The policy of a run's newest checkpoint, its best one, or the one saved at a given step."""
    chosen = Run.open(run).checkpoint(checkpoint)
    with restoring(chosen):
        return Policy.from_state(to_tensors(chosen.load("policy")))


def random_policy(universe: Universe, seed: int = 0) -> Actor:
    return RandomPolicy(len(universe.action_names), seed, universe.action_bounds)


def evaluate(
    universe: Universe,
    policy: Actor,
    episodes: int = 100,
    seed: int = 0,
    on_progress: Callable[[int], object] | None = None,
    *,
    difficulty: float = 1.0,
) -> Evaluation:
    """Play whole episodes. `on_progress` hears how many have finished.

    Each world plays a number that is fixed beforehand. Taking the first to finish would favour short lives.
    """
    if not 1 <= episodes <= MOST_EPISODES:
        raise WorldloomError(f"episodes must be from 1 to {MOST_EPISODES:,}, not {episodes}")
    count = max(1, min(episodes, _MOST_WORLDS, _MOST_INPUTS // max(1, universe.observation.size)))
    world = _begin(universe, policy, count, seed, difficulty)
    owed = episodes // count + (np.arange(count) < episodes % count)
    log = EpisodeLog(count, universe, window=episodes)
    while log.count < episodes:
        outcome = world.step(policy.act(world.observations, world.action_masks))
        ended = outcome.terminated | outcome.truncated
        log.record(outcome, ended & (owed > 0))
        if ended.any():
            owed -= ended
            world.reset(ended)
            policy.reset(ended)
            if on_progress:
                on_progress(log.count)
    summary = log.summary()
    assert summary is not None
    return summary


def play(universe: Universe, policy: Actor, seed: int = 0, difficulty: float = 1.0) -> Iterator[Scene]:
    """The scenes of one episode, first to last. The policy is asked for each action only when its scene is."""
    world = _begin(universe, policy, 1, seed, difficulty)
    yield world.scene()
    while True:
        outcome = world.step(policy.act(world.observations, world.action_masks))
        yield world.scene()
        if outcome.terminated[0] or outcome.truncated[0]:
            return


def _begin(universe: Universe, policy: Actor, count: int, seed: int, difficulty: float) -> World:
    world = open_world(universe, count, seed=seed)
    world.difficulty[:] = difficulty
    policy.reset()
    return world
