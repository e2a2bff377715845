"""Counter-based random numbers: SplitMix64 (Steele et al., 2014) applied to a world's key and a counter."""

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.jit.decorators import jit_inline
from worldloom.kinds.town.simulation.batch import TownBatch

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER_1, _MULTIPLIER_2 = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@jit_inline
def splitmix64(key: np.uint64, counter: np.uint64) -> np.uint64:
    """Return 64 random bits that depend only on the key and the counter."""
    bits = key + counter * _GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * _MULTIPLIER_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MULTIPLIER_2
    return bits ^ (bits >> np.uint64(31))


def stream_keys(seed: int, count: int) -> NDArray[np.uint64]:
    """Return the key of each world's random stream, shape [count]."""
    if seed < 0:
        raise WorldloomError(f"a seed cannot be negative, and this one is {seed}")
    key = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return splitmix64(key, np.arange(count, dtype=np.uint64))  # type: ignore[arg-type, return-value]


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
