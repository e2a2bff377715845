"""Compile kernels into numba's cache: `python -m worldloom.precompile [NAME ...]`, by default all of them.

A name is `mcts`, `planner`, or the stem of the file that marks a kind of pack. Compiling holds the GIL, so a program
that must stay responsive runs this in a subprocess first.
"""

import sys
from typing import Any

import numpy as np

from worldloom.errors import WorldloomError
from worldloom.universe import check, load
from worldloom.universe.kinds import built_in_kinds, kind_names, load_kind
from worldloom.worlds import open_world

PLANNER = "planner"


def kernel_groups() -> tuple[list[str], list[str]]:
    """Return the names of all kernels but the planner's, in two groups that take about as long to compile."""
    first, *others = (kind.required[0] for kind in built_in_kinds() if kind.precompile)
    return [first, "mcts"], others


def load_kernels(name: str) -> None:
    """Load a name's kernels in this process, compiling any that the cache lacks."""
    if name == "mcts":
        from worldloom.search.mcts import BatchedTree, Expansion, SearchConfig

        BatchedTree(SearchConfig(simulations=1), Expansion(np.ones((1, 1), np.float32), 0)).output()
    elif name == PLANNER:
        from worldloom.search.planner import Planner

        town: Any = load("village")
        Planner(town)
    elif not kind_names([name]):
        raise WorldloomError(f'"{name}" is neither mcts, {PLANNER}, nor the file that marks a kind of pack')
    elif load_kind(name).precompile:
        pack, *overrides = load_kind(name).precompile
        if universe := check(pack, overrides).universe:  # None if the kind needs an extra that is not installed
            open_world(universe).scene()


def load_if_cached(name: str) -> bool:
    """Load a name's kernels in this process, unless that would mean compiling one."""
    from worldloom.jit.cache_probe import run_unless_it_compiles

    return run_unless_it_compiles(lambda: load_kernels(name))


if __name__ == "__main__":
    try:
        for name in sys.argv[1:] or [*(name for group in kernel_groups() for name in group), PLANNER]:
            load_kernels(name)
    except WorldloomError as error:
        sys.exit(f"error: {error}")
