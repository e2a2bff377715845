"""Compile the town's rules for the CPU, as one function that works on a slice of a batch without the GIL."""

import hashlib
from collections.abc import Callable
from enum import IntEnum, auto
from pathlib import Path

from numba import njit

from worldloom.universe.town import rules as tables
from worldloom.universe.town.rules import Rules, Table
from worldloom.worlds.town import episode, seeing
from worldloom.worlds.town.batch import Batch


class Task(IntEnum):
    STEP = auto()
    """`orders` holds each world's action."""
    RESET = auto()
    """`orders` is not zero for the worlds to reset."""
    OBSERVE = auto()


def _compile() -> Callable[[int, Rules, Batch, Table, int, int], None]:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(tables.__file__)]
    edition = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).digest()[:8]

    @njit(nogil=True, cache=True, _nrt=False, error_model="numpy")
    def advance(task: int, rules: Rules, batch: Batch, orders: Table, first: int, end: int) -> None:
        edition  # noqa: B018  # numba's cache watches only this file, and the values that a function closes over
        for w in range(first, end):
            if task == Task.STEP:
                episode.step(rules, batch, w, orders[w])
            elif task == Task.RESET:
                if not orders[w]:
                    continue
                episode.begin(rules, batch, w)
            seeing.observe(rules, batch, w)
            seeing.write_mask(rules, batch, w)

    return advance


advance = _compile()
