"""Narrow a scene to its `TownScene`, for the painters that are only ever given towns."""

from worldloom.kinds.town.scene import TownScene
from worldloom.worlds.scene import Scene


def town_of(scene: Scene) -> TownScene:
    assert isinstance(scene.stage, TownScene)
    return scene.stage
