"""Measure the random-policy baseline that a learner must beat."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from worldloom.universe import Universe
from worldloom.worlds import open_world

_MOST_INPUTS = 2**22


@dataclass(frozen=True)
class Baseline:
    mean_length: float
    mean_return: float


def measure_random_play(universe: Universe, difficulty: float = 1.0) -> Generator[Baseline | None, None, None]:
    """Play one episode in each of a batch of worlds. Yields None after each step, so that it can be cancelled, and then
    the result."""
    from worldloom.training import random_policy

    world = open_world(
        universe, max(1, min(universe.cheap_episodes, _MOST_INPUTS // max(1, universe.observation.size)))
    )
    world.difficulty[:] = difficulty
    policy = random_policy(universe)
    alive, steps_lived, earned = np.ones(world.count, bool), 0, 0.0
    while alive.any():
        steps_lived += int(alive.sum())
        outcome = world.step(policy.act(world.observations, world.action_masks))
        earned += float(outcome.rewards[alive].sum())
        ended = outcome.terminated | outcome.truncated
        alive &= ~ended
        world.reset(ended)
        yield None
    yield Baseline(steps_lived / world.count, earned / world.count)
