"""Open the training worlds as a mix of tasks: the present stage, and any drills or earlier stages that it asks for."""

from worldloom.universe import Universe, at_stage
from worldloom.worlds import World, open_world
from worldloom.worlds.concat import ConcatWorld


def open_task_mix(
    stage_universe: Universe, universe: Universe, stage: int, count: int, seed: int, threads: int
) -> World:
    """Open `count` worlds. The first ones, and at least one, play `stage_universe`, which is `universe` at `stage`."""
    extra_tasks, remaining = [], count
    for task, fraction in stage_universe.task_mix(at_stage(universe, earlier) for earlier in range(1, stage)):
        if size := min(round(fraction * count), remaining - 1):
            extra_tasks.append((task, size))
            remaining -= size
    worlds = [
        open_world(task, size, seed=seed + number, threads=threads)
        for number, (task, size) in enumerate([(stage_universe, remaining), *extra_tasks])
    ]
    return ConcatWorld(worlds) if extra_tasks else worlds[0]


def scored_world_count(world: World) -> int:
    """Return how many worlds, from the first, play the present stage. Only their episodes count in the metrics."""
    return world.worlds[0].count if isinstance(world, ConcatWorld) else world.count
