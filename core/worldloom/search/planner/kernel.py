"""Compile the planner for the CPU, as one function that serves every town and releases the GIL."""

from collections.abc import Callable
from enum import IntEnum, auto
from pathlib import Path
from typing import Any

from numba import njit, typeof

from worldloom.search.planner.foresight import decide, play_out
from worldloom.search.planner.mind import Mind
from worldloom.search.planner.routes import steps_to
from worldloom.universe.town.rules import Rules, Table
from worldloom.worlds.compiling import OPTIONS, by_reference
from worldloom.worlds.editions import edition_of
from worldloom.worlds.town import kernel
from worldloom.worlds.town.batch import Batch

Kernel = Callable[[int, Rules, Mind, Batch, Batch, Table, Table, int, int], None]
"""Takes a task, the rules, the scratch, the real and simulated batches, the plans, the output and a range of worlds."""

_SOURCES = ("foresight.py", "mind.py", "options.py", "routes.py", "routine.py")


class Task(IntEnum):
    """The job that one call of the planner's kernel does."""

    ACT = auto()
    """Write each world's next action to the output."""
    TRY = auto()
    """Roll out each heuristic from one world, and leave the scores in `Scratch.rollouts`."""
    MEASURE = auto()
    """Write the number of steps from each world's agent to each place to the output."""


def _compile() -> Any:
    edition = edition_of(*map(Path(__file__).with_name, _SOURCES)) + kernel.digest()

    @njit(nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)
    def think(
        task: int, tables: Rules, tools: Mind, own: Batch, copies: Batch, plans: Table, out: Table, first: int, end: int
    ) -> None:
        edition  # noqa: B018
        rules, mind, real, imagined = by_reference(tables), by_reference(tools), by_reference(own), by_reference(copies)
        for w in range(first, end):
            if task == Task.ACT:
                out[w] = decide(rules, mind, real, imagined, w, plans)
            elif task == Task.TRY:
                play_out(rules, mind, real, imagined, w, len(mind.routines))
            else:
                for place in range(len(rules.places)):
                    out[w * len(rules.places) + place] = steps_to(rules, mind, real, w, place)

    return think


_think = _compile()


def kernel_for(rules: Rules, mind: Mind, batch: Batch, plans: Table) -> Kernel:
    """Return the compiled function itself, without numba's dispatch. Its arguments must have these same types."""
    return _think.compile(tuple(map(typeof, (0, rules, mind, batch, batch, plans, mind.orders, 0, 0))))
