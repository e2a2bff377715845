"""Compile the planner for the CPU, as one function that serves every town and releases the GIL."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any

from numba import typeof

from worldloom.jit.cache_key import source_hash
from worldloom.jit.decorators import by_reference, jit_kernel
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import TownBatch
from worldloom.kinds.town.tables import TownRules
from worldloom.search.planner.pathfinding import steps_to
from worldloom.search.planner.rollout import decide, run_rollouts
from worldloom.search.planner.scratch import Scratch

PlannerKernel = Callable[[int, TownRules, Scratch, TownBatch, TownBatch, Table, Table, int, int], None]
"""Takes a task, the rules, the scratch, the real and simulated batches, the plans, the output and a range of worlds."""


class PlannerTask(IntEnum):
    """The job that one call of the planner's kernel does."""

    ACT = auto()
    """Write each world's next action to the output."""
    EVALUATE = auto()
    """Roll out each heuristic from one world, and leave the scores in `Scratch.rollouts`."""
    DISTANCES = auto()
    """Write the number of steps from each world's agent to each place to the output."""


def _compile() -> Any:
    source_digest = source_hash(__name__)

    @jit_kernel
    def planner_kernel(
        task: int,
        rules_value: TownRules,
        scratch_value: Scratch,
        real_value: TownBatch,
        simulated_value: TownBatch,
        plans: Table,
        out: Table,
        first: int,
        end: int,
    ) -> None:
        source_digest  # noqa: B018 - naming it here puts it in numba's cache key.
        rules, scratch, real, simulated = (
            by_reference(rules_value),
            by_reference(scratch_value),
            by_reference(real_value),
            by_reference(simulated_value),
        )
        for w in range(first, end):
            if task == PlannerTask.ACT:
                out[w] = decide(rules, scratch, real, simulated, w, plans)
            elif task == PlannerTask.EVALUATE:
                run_rollouts(rules, scratch, real, simulated, w, len(scratch.heuristics))
            else:
                for place in range(len(rules.places)):
                    out[w * len(rules.places) + place] = steps_to(rules, scratch, real, w, place)

    return planner_kernel


_planner_kernel = _compile()


def kernel_for(rules: TownRules, scratch: Scratch, batch: TownBatch, plans: Table) -> PlannerKernel:
    """Return the compiled function itself, without numba's dispatch. Its arguments must have these same types."""
    return _planner_kernel.compile(
        tuple(map(typeof, (0, rules, scratch, batch, batch, plans, scratch.rollout_actions, 0, 0)))
    )
