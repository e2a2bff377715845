"""Narrow a scene to its `TownScene`, for the painters that are only ever given towns."""

from worldloom.worlds.scene import Scene, TownStage


def town_of(scene: Scene) -> TownStage:
    assert isinstance(scene.stage, TownStage)
    return scene.stage
