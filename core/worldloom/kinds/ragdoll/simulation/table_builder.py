"""Build the tables that the ragdoll's kernel reads from its pack."""

import math

import numpy as np

from worldloom.jit.tables import Table, make_table, row_dtype
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.compiler.action_scales import are_joint_targets
from worldloom.kinds.ragdoll.constants import seconds_to_steps
from worldloom.kinds.ragdoll.motion.library import build_library
from worldloom.kinds.ragdoll.physics.model import pillar_radii, terrain_heights
from worldloom.kinds.ragdoll.schema.task import MOVES
from worldloom.kinds.ragdoll.skeleton import JOINTS, without_side
from worldloom.kinds.ragdoll.universe import REWARD_TERMS, Ragdoll


def build_ragdoll_rules(ragdoll: Ragdoll) -> tables.RagdollRules:
    pack, task = ragdoll.pack, ragdoll.pack.task
    library, heights = build_library(pack.motion.clips, pack.body), terrain_heights(task.terrain)
    lanes, distinct_moves = max(1, len(set(task.terrain.slopes))), list(dict.fromkeys(task.commands.moves))
    return tables.RagdollRules(
        config=_task_config(ragdoll, library.standing_height, lanes if heights.size else 0),
        weights=make_table(row_dtype(**dict.fromkeys(REWARD_TERMS, tables.f8)), [dict(task.reward)]),
        moves=np.array(
            [(MOVES.index(move), distinct_moves.index(move) * lanes) for move in task.commands.moves], np.int64
        ),
        joints=_joint_table(ragdoll),
        heights=heights,
        pillar_radii=pillar_radii(task.terrain),
        frames=library.frames,
        links=library.links,
    )


def _joint_table(ragdoll: Ragdoll) -> Table:
    rows = []
    for name in JOINTS:
        joint = getattr(ragdoll.pack.body.joints, without_side(name))
        strength = joint.strength * (
            ragdoll.action_scales[name].strength if are_joint_targets(ragdoll.action_scales) else 1
        )
        gains = (gain / strength if strength else 0 for gain in (joint.stiffness, joint.damping))
        rows.append((*np.radians([joint.rest, *joint.limits]), *gains))
    return np.ascontiguousarray(np.transpose(rows))


def _task_config(ragdoll: Ragdoll, standing_height: float, lanes: int) -> Table:
    task, motion = ragdoll.pack.task, ragdoll.pack.motion
    commands, goal, push, is_drill = task.commands, task.goal, task.pushes.speed, ragdoll.is_drill
    values = (
        dict(goal)
        | dict(motion.matching)
        | {
            "lifespan": ragdoll.lifespan,
            "pause": min(seconds_to_steps(commands.pause), ragdoll.lifespan // 4 if is_drill else tables.NEVER),
            "targets": commands.targets,
            "lanes": lanes,
            "joint_noise": math.radians(task.start.joints),
            "tilt_noise": math.radians(task.start.tilt),
            "speed_noise": task.start.speed,
            "walk_speed": commands.walk_speed,
            "run_speed": commands.run_speed,
            "nearest": commands.distance[0],
            "farthest": commands.distance[1],
            "push_every": seconds_to_steps(task.pushes.every),
            "least_push": push * (min(0.5, task.practice.push_factor) if is_drill else 1),
            "most_push": push * (task.practice.push_factor if is_drill else 1),
            "moving_starts": task.practice.moving_starts,
            "search_every": max(1, seconds_to_steps(motion.matching.every)),
            "blend": seconds_to_steps(motion.matching.blend),
            "recovery": seconds_to_steps(motion.matching.recovery)
            * any(clip.move == "recover" for clip in motion.clips),
            "half_life": motion.fading.half_life / tables.DT,
            "floor": motion.fading.floor,
            "standing_height": standing_height,
            "fall_height": goal.fall_height * standing_height,
            "fall_uprightness": math.cos(math.radians(goal.fall_tilt)),
            "turn_tolerance": math.radians(goal.turn_tolerance),
            "is_drill": is_drill,
            "has_full_observation": ragdoll.pack.control.observation == "full",
        }
    )
    return make_table(tables.TASK_CONFIG, [values])
