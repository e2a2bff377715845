"""The town's step: its phases in order, and the numba kernel that runs them on the CPU without the GIL."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any

import numpy as np
from numba import njit, typeof

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import by_reference, jit_kernel
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation import episode, meters, observation, register_machine
from worldloom.kinds.town.simulation.batch import TownBatch
from worldloom.kinds.town.tables import TownRules

TownKernel = Callable[[int, TownRules, TownBatch, Table, int, int], None]
"""The compiled kernel. It takes a task, the rules, the batch, a command for each world, and a range of worlds."""

_TILE_SIZE = 64
"""The number of worlds that go through the phases together, few enough to stay in the processor's cache."""


class TownTask(IntEnum):
    """The job that one call of the town's kernel does."""

    STEP = auto()
    """Take one step. `commands` holds each world's action."""
    RESET = auto()
    """Start new episodes in the worlds whose entry of `commands` is not zero."""
    OBSERVE = auto()
    """Only rewrite the observations and action masks."""


def run_phases(task: int, rules: TownRules, batch: TownBatch, worlds: range, actions: Table) -> None:
    """Step or reset some towns, then write their observations and masks. The CPU and CUDA kernels both run this.

    A reset takes one world at a time.
    """
    if task == TownTask.STEP:
        register_machine.run_program(rules, batch, worlds, 0, rules.reward_start, 0)
        episode.apply_actions(rules, batch, worlds, actions)
        meters.deplete(rules, batch, worlds)
        episode.check_termination(rules, batch, worlds)
        register_machine.run_program(rules, batch, worlds, rules.reward_start, rules.sensing_start, 1)
        episode.write_rewards(rules, batch, worlds)
    elif task == TownTask.RESET:
        episode.reset_world(rules, batch, worlds.start)
    register_machine.run_program(rules, batch, worlds, rules.sensing_start, rules.sensing_end, 0)
    observation.write_observations(rules, batch, worlds)
    observation.write_action_masks(rules, batch, worlds)


_run_phases_inlined = njit(inline="always")(run_phases)
"""`run_phases`, inlined. As a function of its own, all that it calls would be optimised again, which takes seconds."""


def _compile() -> Any:
    source_digest = source_hash(__name__)

    @jit_kernel
    def kernel(
        task: int, rules_value: TownRules, batch_value: TownBatch, commands: Table, first: int, end: int
    ) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        rules, batch = by_reference(rules_value), by_reference(batch_value)
        tile = 1 if task == TownTask.RESET else _TILE_SIZE
        for start in range(first, end, tile):
            if task == TownTask.RESET and not commands[start]:
                continue
            worlds = range(np.uint64(start), np.uint64(min(start + tile, end)))  # unsigned indices need no check
            _run_phases_inlined(task, rules, batch, worlds, commands)

    return kernel


town_kernel = _compile()
"""The kernel that steps, resets or observes a slice of a batch. Other kernels may call it too."""


def kernel_for(rules: TownRules, batch: TownBatch, commands: Table) -> TownKernel:
    """Return the compiled kernel without numba's dispatcher. It is the same for every town.

    Calling it directly spares a check of forty arrays' types on each step, so its arguments must have the same types as
    these.
    """
    return town_kernel.compile(tuple(map(typeof, (0, rules, batch, commands, 0, 0))))
