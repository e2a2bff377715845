"""The World protocol for batched environments, and the scenes that show them."""

from worldloom.plugins import import_named
from worldloom.universe import Universe
from worldloom.worlds.protocol import Outcome, World
from worldloom.worlds.scene import Scene

__all__ = ["Outcome", "Scene", "World", "open_world"]


def open_world(universe: Universe, count: int = 1, *, seed: int = 0, threads: int = 1) -> World:
    """Return a batch of `count` worlds, each at the start of an episode.

    The first world of its kind on a machine compiles a kernel. numba is slow to import, so the kind's class is imported
    only now.
    """
    kind = universe.source.kind
    world_type = import_named(kind.world, f"the `world` of {kind.noun}")
    return world_type(universe, count, seed=seed, **({"threads": threads} if kind.is_threaded else {}))
