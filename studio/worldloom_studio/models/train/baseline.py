"""Measure the random-policy baseline that a learner must beat."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from worldloom.universe import Universe
from worldloom.worlds import open_world

_MAX_BATCH_INPUTS = 2**22


@dataclass(frozen=True)
class RandomBaseline:
    mean_length: float
    mean_return: float


def measure_random_baseline(
    universe: Universe, difficulty: float = 1.0
) -> Generator[RandomBaseline | None, None, None]:
    """Play one episode in each of a batch of worlds. Yields None after each step, so that it can be cancelled, and then
    the result."""
    from worldloom.training import random_policy

    world = open_world(
        universe, max(1, min(universe.cheap_episodes, _MAX_BATCH_INPUTS // max(1, universe.observation.size)))
    )
    world.difficulty[:] = difficulty
    policy = random_policy(universe)
    alive, total_steps, total_reward = np.ones(world.count, bool), 0, 0.0
    while alive.any():
        total_steps += int(alive.sum())
        outcome = world.step(policy.act(world.observations, world.action_masks))
        total_reward += float(outcome.rewards[alive].sum())
        ended = outcome.terminated | outcome.truncated
        alive &= ~ended
        world.reset(ended)
        yield None
    yield RandomBaseline(total_steps / world.count, total_reward / world.count)
