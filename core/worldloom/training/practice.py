"""Open the training worlds as a mix of tasks: the present stage, and any drills or earlier stages that it asks for."""

from worldloom.universe import Universe, at_stage
from worldloom.worlds import World, open_world
from worldloom.worlds.medley import Medley


def open_practice(lesson: Universe, pack: Universe, stage: int, count: int, seed: int, threads: int) -> World:
    """Open `count` worlds. The first ones, and at least one, play `stage_universe`, which is `pack` at `stage`."""
    parts, left = [], count
    for universe, share in lesson.practice(at_stage(pack, earlier) for earlier in range(1, stage)):
        if size := min(round(share * count), left - 1):
            parts.append((universe, size))
            left -= size
    worlds = [
        open_world(universe, size, seed=seed + number, threads=threads)
        for number, (universe, size) in enumerate([(lesson, left), *parts])
    ]
    return Medley(worlds) if parts else worlds[0]


def playing_the_lesson(world: World) -> int:
    """Return how many worlds, from the first, play the present stage. Only their episodes count in the metrics."""
    return world.parts[0].count if isinstance(world, Medley) else world.count
