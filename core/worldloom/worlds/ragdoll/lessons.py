"""Build the tables that the ragdoll's kernel reads from its pack."""

import math

import numpy as np

from worldloom.universe.ragdoll.drives import sets_targets
from worldloom.universe.ragdoll.ragdoll import Ragdoll, steps_in
from worldloom.universe.ragdoll.skeleton import JOINTS, unsided
from worldloom.universe.schema.task import MOVES
from worldloom.universe.town.rules import Table, table
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.library import library_of
from worldloom.worlds.ragdoll.model import heights_of, pillar_radii


def rules_of(ragdoll: Ragdoll) -> at.Rules:
    pack, task = ragdoll.pack, ragdoll.pack.task
    library, heights = library_of(pack.motion.clips, pack.body), heights_of(task.terrain)
    lanes, kinds = max(1, len(set(task.terrain.slopes))), list(dict.fromkeys(task.commands.moves))
    return at.Rules(
        lesson=_lesson(ragdoll, library.standing_height, lanes if heights.size else 0),
        weights=table(at.WEIGHTS, [dict(task.reward)]),
        moves=np.array([(MOVES.index(move), kinds.index(move) * lanes) for move in task.commands.moves], np.int64),
        joints=_joints(ragdoll),
        heights=heights,
        radii=pillar_radii(task.terrain),
        frames=library.frames,
        links=library.links,
    )


def _joints(ragdoll: Ragdoll) -> Table:
    rows = []
    for name in JOINTS:
        joint = getattr(ragdoll.pack.body.joints, unsided(name))
        strength = joint.strength * (ragdoll.gearings[name].strength if sets_targets(ragdoll.gearings) else 1)
        gains = (gain / strength if strength else 0 for gain in (joint.stiffness, joint.damping))
        rows.append((*np.radians([joint.rest, *joint.limits]), *gains))
    return np.ascontiguousarray(np.transpose(rows))


def _lesson(ragdoll: Ragdoll, height: float, lanes: int) -> Table:
    task, motion = ragdoll.pack.task, ragdoll.pack.motion
    commands, goal, push, is_drill = task.commands, task.goal, task.pushes.speed, ragdoll.is_drill
    numbers = (
        dict(goal)
        | dict(motion.matching)
        | {
            "lifespan": ragdoll.lifespan,
            "pause": min(steps_in(commands.pause), ragdoll.lifespan // 4 if is_drill else at.NEVER),
            "targets": commands.targets,
            "lanes": lanes,
            "joint_noise": math.radians(task.start.joints),
            "tilt_noise": math.radians(task.start.tilt),
            "speed_noise": task.start.speed,
            "walk_speed": commands.walk_speed,
            "run_speed": commands.run_speed,
            "nearest": commands.distance[0],
            "farthest": commands.distance[1],
            "push_every": steps_in(task.pushes.every),
            "least_push": push * (min(0.5, task.practice.push_factor) if is_drill else 1),
            "most_push": push * (task.practice.push_factor if is_drill else 1),
            "moving_starts": task.practice.moving_starts,
            "search_every": max(1, steps_in(motion.matching.every)),
            "blend": steps_in(motion.matching.blend),
            "recovery": steps_in(motion.matching.recovery) * any(clip.move == "recover" for clip in motion.clips),
            "half_life": motion.fading.half_life / at.DT,
            "floor": motion.fading.floor,
            "standing_height": height,
            "fall_height": goal.fall_height * height,
            "fall_uprightness": math.cos(math.radians(goal.fall_tilt)),
            "turn_tolerance": math.radians(goal.turn_tolerance),
            "is_drill": is_drill,
            "sees_all": ragdoll.pack.control.observation == "full",
        }
    )
    return table(at.LESSON, [numbers])
