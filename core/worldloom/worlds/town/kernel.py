"""The town's step: its phases in order, and the numba kernel that runs them on the CPU without the GIL."""

import inspect
from collections.abc import Callable
from enum import IntEnum, auto
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit, typeof

from worldloom.universe.town.rules import Rules, Table
from worldloom.worlds.compiling import OPTIONS, by_reference, inline
from worldloom.worlds.editions import edition_of
from worldloom.worlds.town import episode, machine, meters, seeing
from worldloom.worlds.town.batch import Batch

Kernel = Callable[[int, Rules, Batch, Table, int, int], None]
"""The compiled kernel. It takes a task, the rules, the batch, a command for each world, and a range of worlds."""

_TILE = 64
"""The number of worlds that go through the phases together, few enough to stay in the processor's cache."""


class Task(IntEnum):
    """The job that one call of the town's kernel does."""

    STEP = auto()
    """Take one step. `commands` holds each world's action."""
    RESET = auto()
    """Start new episodes in the worlds whose entry of `commands` is not zero."""
    OBSERVE = auto()
    """Only rewrite the observations and action masks."""


def perform(task: int, rules: Rules, batch: Batch, worlds: range, orders: Table) -> None:
    """Step or reset some towns, then write their observations and masks. The CPU and CUDA kernels both run this.

    A reset takes one world at a time.
    """
    if task == Task.STEP:
        machine.run(rules, batch, worlds, 0, rules.reward_first, 0)
        episode.act(rules, batch, worlds, orders)
        meters.decline(rules, batch, worlds)
        episode.judge(rules, batch, worlds)
        machine.run(rules, batch, worlds, rules.reward_first, rules.sensing_first, 1)
        episode.pay(rules, batch, worlds)
    elif task == Task.RESET:
        episode.begin(rules, batch, worlds.start)
    machine.run(rules, batch, worlds, rules.sensing_first, rules.sensing_end, 0)
    seeing.observe(rules, batch, worlds)
    seeing.write_masks(rules, batch, worlds)


_pasted = njit(inline="always")(perform)
"""`run_phases`, inlined. As a function of its own, all that it calls would be optimised again, which takes seconds."""


def digest() -> bytes:
    """Return a hash of every source file that the town's kernel is compiled from."""
    return edition_of(*Path(__file__).parent.glob("*.py"), inspect.getfile(Rules), inspect.getfile(inline))


def _compile() -> Any:
    edition = digest()

    @njit(nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)
    def advance(task: int, tables: Rules, arrays: Batch, orders: Table, first: int, end: int) -> None:
        edition  # noqa: B018
        rules, batch = by_reference(tables), by_reference(arrays)
        tile = 1 if task == Task.RESET else _TILE
        for start in range(first, end, tile):
            if task == Task.RESET and not orders[start]:
                continue
            worlds = range(np.uint64(start), np.uint64(min(start + tile, end)))  # unsigned indices need no check
            _pasted(task, rules, batch, worlds, orders)

    return advance


advance = _compile()
"""The kernel that steps, resets or observes a slice of a batch. Other kernels may call it too."""


def kernel_for(rules: Rules, batch: Batch, orders: Table) -> Kernel:
    """Return the compiled kernel without numba's dispatcher. It is the same for every town.

    Calling it directly spares a check of forty arrays' types on each step, so its arguments must have the same types as
    these.
    """
    return advance.compile(tuple(map(typeof, (0, rules, batch, orders, 0, 0))))
