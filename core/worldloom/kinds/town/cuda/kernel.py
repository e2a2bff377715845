"""The town's step as a CUDA kernel: the same phases as on the CPU, with one thread for each world."""

import numpy as np
from numba import cuda

from worldloom.jit.decorators import JIT_FUNCTIONS
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import TownBatch
from worldloom.kinds.town.simulation.step import TownTask, run_phases
from worldloom.kinds.town.tables import TownRules

JIT_FUNCTIONS.append(run_phases)  # The CPU's kernel inlines it by other means.


def cuda_town_kernel(task: int, rules: TownRules, batch: TownBatch, actions: Table) -> None:
    """Run a task for this thread's world. A reset applies to the worlds that just ended, without asking the host."""
    w = cuda.grid(1)
    if w < len(actions) and (task != TownTask.RESET or batch.terminated[w] or batch.truncated[w]):
        run_phases(task, rules, batch, range(np.uint64(w), np.uint64(w + 1)), actions)
