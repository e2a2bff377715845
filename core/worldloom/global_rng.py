"""Seed and isolate the global random generators that others' code may draw from: numpy's, Python's and torch's.

The caller's own states are restored afterwards, and one thread at a time has the generators.
"""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.random import get_bit_generator, set_bit_generator  # type: ignore[attr-defined]

_LOCK = threading.RLock()
_SCRATCH = np.random.MT19937(0)

_States = tuple[Any, tuple[Any, ...], Any]
"""numpy's bit generator itself, the state of Python's generator, and that of torch's if torch is loaded."""


@contextmanager
def seeded_global_rng(seed: int) -> Iterator[None]:
    """Seed the global generators for the duration of the block, with a seed from 0 to 2**32 - 1."""
    with _LOCK:
        saved = _get_states()
        try:
            _seed(_SCRATCH, seed)
            yield
        finally:
            _set_states(saved)


class GlobalRngState:
    """One environment's own state of the global generators, so that its draws do not depend on other environments'.

    Use it within `seeded_global_rng`. Each `with` block continues where the last one stopped.
    """

    def __init__(self) -> None:
        self._bit_generator = np.random.MT19937(0)
        self.seed(0)

    def seed(self, seed: int) -> None:
        _seed(self._bit_generator, seed)
        self._states = _get_states()
        self._seeded_fingerprint = _fingerprint(self._states)

    @property
    def was_used(self) -> bool:
        """Whether anything has drawn from the generators since they were seeded."""
        return _fingerprint(self._states) != self._seeded_fingerprint

    def __enter__(self) -> None:
        _set_states(self._states)

    def __exit__(self, *error: object) -> None:
        self._states = _get_states()
        set_bit_generator(_SCRATCH)


def _torch_generator() -> Any:
    """Return torch's default generator, or None if torch is not loaded and so no environment can be using it."""
    return getattr(sys.modules.get("torch"), "default_generator", None)


def _seed(bits: np.random.MT19937, seed: int) -> None:
    set_bit_generator(bits)
    np.random.seed(seed)
    random.seed(seed)
    if generator := _torch_generator():
        generator.manual_seed(seed)


def _get_states() -> _States:
    generator = _torch_generator()
    return get_bit_generator(), random.getstate(), generator and generator.get_state()


def _set_states(states: _States) -> None:
    set_bit_generator(states[0])
    random.setstate(states[1])
    if states[2] is not None:
        _torch_generator().set_state(states[2])


def _fingerprint(states: _States) -> tuple[object, ...]:
    bits = states[0].state["state"]
    return bits["pos"], bits["key"].tobytes(), states[1], states[2] is not None and states[2].numpy().tobytes()
