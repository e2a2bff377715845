"""Open the worlds that a learner trains in, some of which may drill or rehearse instead of playing the lesson."""

from worldloom.universe import Universe, at_stage
from worldloom.worlds import World, open_world
from worldloom.worlds.medley import Medley


def open_practice(lesson: Universe, pack: Universe, stage: int, count: int, seed: int, threads: int) -> World:
    """`lesson` is the pack at that stage. The first worlds, and at least one, play it as it is."""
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
    """How many of the first worlds do. Only their episodes say how training is going."""
    return world.parts[0].count if isinstance(world, Medley) else world.count
