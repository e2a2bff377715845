"""Positions of the board games, written as their moves."""

import numpy as np

from worldloom.universe import load
from worldloom.worlds import open_world


def played(pack, moves, count=1):
    """Worlds of self-play after moves such as "A1 B2"."""
    game = (load(pack) if isinstance(pack, str) else pack).against(None)
    world = open_world(game, count)
    for move in moves.split():
        world.step(np.full(count, game.action_names.index(move)))
    return world


def position(game, moves, count=1):
    """The same position, with the agent to move against the game's opponent."""
    world = open_world(game, count)
    world.set_positions(played(game, moves, count).observations)
    return world
