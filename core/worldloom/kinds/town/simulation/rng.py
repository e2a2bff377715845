"""A town's random numbers, which have 24 bits where those of `jit.rng` have 53, because its arithmetic is float32."""

import numpy as np

from worldloom.jit.decorators import jit_inline
from worldloom.jit.rng import splitmix64
from worldloom.kinds.town.simulation.batch import TownBatch


@jit_inline
def _next_bits(batch: TownBatch, w: int) -> np.uint64:
    agent = batch.agents[w]
    agent.draws += np.uint64(1)
    return splitmix64(agent.key, agent.draws)


@jit_inline
def uniform(batch: TownBatch, w: int) -> np.float32:
    """Draw a number in [0, 1) from world `w`'s stream."""
    return np.float32(_next_bits(batch, w) >> np.uint64(40)) * np.float32(2.0**-24)


@jit_inline
def random_index(batch: TownBatch, w: int, count: int) -> int:
    """Draw an integer in [0, count) from world `w`'s stream."""
    return np.int64((_next_bits(batch, w) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))  # type: ignore[return-value]
