"""Worlds that step in batches, and the scenes that show them."""

from pkgutil import resolve_name

from worldloom.universe import Universe
from worldloom.universe.kinds import BOARD, GYM, RAGDOLL, TILES, TOWN
from worldloom.worlds.protocol import Outcome, World
from worldloom.worlds.scene import Scene

__all__ = ["Outcome", "Scene", "World", "open_world"]

_THREADED = {TOWN: "worldloom.worlds.town.world:TownWorld", RAGDOLL: "worldloom.worlds.ragdoll.world:RagdollWorld"}
_WORLDS = {
    GYM: "worldloom.worlds.gym.world:GymWorld",
    BOARD: "worldloom.worlds.games.boards:BoardWorld",
    TILES: "worldloom.worlds.games.tiles:TileWorld",
}


def open_world(universe: Universe, count: int = 1, *, seed: int = 0, threads: int = 1) -> World:
    """A batch of `count` worlds, each at the start of an episode. The first of a kind on a machine compiles a kernel.

    numba takes a while to import, so the kinds that need it are imported here.
    """
    kind = universe.source.kind
    if kind in _THREADED:
        return resolve_name(_THREADED[kind])(universe, count, seed=seed, threads=threads)
    return resolve_name(_WORLDS[kind])(universe, count, seed=seed)
