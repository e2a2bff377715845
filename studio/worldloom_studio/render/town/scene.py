"""Narrow a scene to its `TownScene`, for the painters that are only ever given towns."""

from worldloom.worlds.scene import Scene, TownScene


def town_of(scene: Scene) -> TownScene:
    assert isinstance(scene.stage, TownScene)
    return scene.stage
