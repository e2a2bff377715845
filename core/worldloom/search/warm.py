"""Compile kernels into numba's cache: `python -m worldloom.search.warm [KERNEL ...]`, by default all of them.

Compiling holds the GIL, so a program that must stay responsive runs this in a subprocess first.
"""

import sys
from importlib.util import find_spec

import numpy as np

from worldloom.universe import load
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world


def towns() -> None:
    open_world(load("village")).scene()


def games() -> None:
    open_world(load("tictactoe").against("perfect"))
    open_world(load("2048"))


def ragdolls() -> None:
    if find_spec("mujoco"):
        open_world(load("ragdoll")).scene()


def trees() -> None:
    from worldloom.search.mcts import Expansion, Forest, Style

    Forest(Style(simulations=1), Expansion(np.ones((1, 1), np.float32), 0)).verdict()


def planner() -> None:
    from worldloom.search.planner import Planner

    town = load("village")
    assert isinstance(town, Town)
    Planner(town)


KERNELS = {warm.__name__: warm for warm in (towns, games, ragdolls, trees, planner)}

if __name__ == "__main__":
    for name in sys.argv[1:] or KERNELS:
        KERNELS[name]()
