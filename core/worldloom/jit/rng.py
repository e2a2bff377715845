"""Counter-based random numbers: SplitMix64 (Steele et al., 2014) applied to a world's key and a counter."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.jit.decorators import jit_inline, jit_only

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


@jit_only
def uniform(stream: Any) -> float:
    """Draw a number in [0, 1) from a stream, which is any row of a table with the fields `key` and `draws`."""
    stream.draws += np.uint64(1)
    return (splitmix64(stream.key, stream.draws) >> np.uint64(11)) * 2.0**-53


@jit_only
def random_index(stream: Any, count: int) -> int:
    return int(uniform(stream) * count)
