"""Worlds that step in batches, and the scenes that show them."""

from worldloom.universe import Universe
from worldloom.universe.gym.environment import GymUniverse
from worldloom.universe.town.town import Town
from worldloom.worlds.gym.world import GymWorld
from worldloom.worlds.protocol import Outcome, World
from worldloom.worlds.scene import Scene

__all__ = ["Outcome", "Scene", "World", "open_world"]


def open_world(universe: Universe, count: int = 1, *, seed: int = 0, threads: int = 1) -> World:
    """A batch of `count` worlds, each at the start of an episode. The first town on a machine compiles the kernel."""
    if isinstance(universe, GymUniverse):
        return GymWorld(universe, count, seed=seed)
    from worldloom.worlds.town.world import TownWorld  # numba takes a while to import

    assert isinstance(universe, Town)
    return TownWorld(universe, count, seed=seed, threads=threads)
