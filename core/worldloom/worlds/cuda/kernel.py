"""The town's step as a CUDA kernel: the same phases as on the CPU, with one thread for each world."""

import numpy as np
from numba import cuda

from worldloom.universe.town.rules import Rules, Table
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.kernel import Task, perform


def advance(task: int, rules: Rules, batch: Batch, actions: Table) -> None:
    """Run a task for this thread's world. A reset applies to the worlds that just ended, without asking the host."""
    w = cuda.grid(1)
    if w < len(actions) and (task != Task.RESET or batch.terminated[w] or batch.truncated[w]):
        perform(task, rules, batch, range(np.uint64(w), np.uint64(w + 1)), actions)
