"""How long an agent lives by luck alone: the line that a learner must beat."""

from collections.abc import Generator
from typing import Any

import numpy as np

from worldloom.universe import Universe
from worldloom.worlds import open_world
from worldloom_studio.models.job import Job

_EPISODES = 200
_MOST_INPUTS = 2**22


def measure_random_play(universe: Universe, after: Job[Any]) -> Generator[float | None, None, None]:
    """Yields None after each step, as a life may be too long to wait for, and at last the mean length."""
    while not after.wait(0.05):
        yield None
    if not after.succeeded:
        return
    from worldloom.training import random_policy

    world = open_world(universe, max(1, min(_EPISODES, _MOST_INPUTS // max(1, universe.observation.size))))
    policy = random_policy(universe)
    alive, steps_lived = np.ones(world.count, bool), 0
    while alive.any():
        steps_lived += int(alive.sum())
        outcome = world.step(policy.act(world.observations, world.action_masks))
        ended = outcome.terminated | outcome.truncated
        alive &= ~ended
        world.reset(ended)
        yield None
    yield steps_lived / world.count
