"""Compile the planner into numba's cache from a process of its own: `python -m worldloom.search.warm`."""

from worldloom.search.planner import Planner
from worldloom.universe import load
from worldloom.universe.town.town import Town

if __name__ == "__main__":
    town = load("village")
    assert isinstance(town, Town)
    Planner(town)
