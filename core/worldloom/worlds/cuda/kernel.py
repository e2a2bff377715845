"""The town kernel for CUDA: the CPU's phases, with one thread for each world."""

import numpy as np
from numba import cuda

from worldloom.universe.town.rules import Rules, Table
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.kernel import Task, perform


def advance(task: int, rules: Rules, batch: Batch, actions: Table) -> None:
    """A reset takes the worlds that the last step ended, so the host need not know which they are."""
    w = cuda.grid(1)
    if w < len(actions) and (task != Task.RESET or batch.terminated[w] or batch.truncated[w]):
        perform(task, rules, batch, range(np.uint64(w), np.uint64(w + 1)), actions)
