"""Counter-based random numbers: SplitMix64 (Steele et al., 2014) applied to a world's key and a counter."""

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.worlds.compiling import inline
from worldloom.worlds.town.batch import Batch

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


@inline
def mix(key: np.uint64, counter: np.uint64) -> np.uint64:
    """Return 64 random bits that depend only on the key and the counter."""
    bits = key + counter * _GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return bits ^ (bits >> np.uint64(31))


def stream_keys(seed: int, count: int) -> NDArray[np.uint64]:
    """Return the key of each world's random stream, shape [count]."""
    if seed < 0:
        raise WorldloomError(f"a seed cannot be negative, and this one is {seed}")
    key = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    return mix(key, np.arange(count, dtype=np.uint64))  # type: ignore[arg-type, return-value]


@inline
def _draw(batch: Batch, w: int) -> np.uint64:
    me = batch.agents[w]
    me.draws += np.uint64(1)
    return mix(me.key, me.draws)


@inline
def uniform(batch: Batch, w: int) -> np.float32:
    """Draw a number in [0, 1) from world `w`'s stream."""
    return np.float32(_draw(batch, w) >> np.uint64(40)) * np.float32(2.0**-24)


@inline
def below(batch: Batch, w: int, count: int) -> int:
    """Draw an integer in [0, count) from world `w`'s stream."""
    return np.int64((_draw(batch, w) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32))  # type: ignore[return-value]
