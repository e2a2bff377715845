"""Compile kernels into numba's cache: `python -m worldloom.search.warm [KERNEL ...]`, by default all of them.

Compiling holds the GIL, so a program that must stay responsive runs this in a subprocess first.
"""

import sys
import threading

import numpy as np

from worldloom.kinds.ragdoll.universe import has_mujoco
from worldloom.kinds.town.universe import Town
from worldloom.universe import load
from worldloom.worlds import open_world


def towns() -> None:
    open_world(load("village")).scene()


def games() -> None:
    open_world(load("tictactoe").against("perfect"))
    open_world(load("2048"))


def ragdolls() -> None:
    if has_mujoco():
        open_world(load("ragdoll")).scene()


def trees() -> None:
    from worldloom.search.mcts import BatchedTree, Expansion, SearchConfig

    BatchedTree(SearchConfig(simulations=1), Expansion(np.ones((1, 1), np.float32), 0)).output()


def planner() -> None:
    from worldloom.search.planner import Planner

    town = load("village")
    assert isinstance(town, Town)
    Planner(town)


KERNELS = {warm.__name__: warm for warm in (towns, games, ragdolls, trees, planner)}


class _NotCached(BaseException):
    """It passes through numba's own handlers."""


def load_if_cached(name: str) -> bool:
    """Load one of the kernels in this process, unless that would mean compiling it."""
    from numba.core import event

    thread = threading.current_thread()

    class Refusal(event.Listener):
        def on_start(self, _event: object) -> None:
            if threading.current_thread() is thread:
                raise _NotCached

        def on_end(self, _event: object) -> None: ...

    try:
        with event.install_listener("numba:compile", Refusal()):
            KERNELS[name]()
    except _NotCached:
        return False
    return True


if __name__ == "__main__":
    for name in sys.argv[1:] or KERNELS:
        KERNELS[name]()
