"""Compile the town's kernel into numba's cache: `python -m worldloom.worlds.warm`.

Compiling holds the GIL, so a program that must stay responsive runs this in a subprocess first.
"""

from worldloom.universe import load
from worldloom.worlds import open_world

if __name__ == "__main__":
    open_world(load("village"))
