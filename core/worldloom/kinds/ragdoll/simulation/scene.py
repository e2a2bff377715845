"""Build the scene of one ragdoll from its rows of the batch's arrays."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import mujoco
import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.constants import RagdollEnding, seconds_to_steps
from worldloom.kinds.ragdoll.physics import ground
from worldloom.kinds.ragdoll.physics.model import PILLAR_HEIGHT, limp_model
from worldloom.kinds.ragdoll.scene import Ground, Vector
from worldloom.kinds.ragdoll.schema.task import MOVES
from worldloom.kinds.ragdoll.simulation import rewards
from worldloom.kinds.ragdoll.simulation.mannequin import Mannequin, frame_qpos
from worldloom.kinds.ragdoll.simulation.reset import FAR_AWAY
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ
from worldloom.kinds.ragdoll.universe import Ragdoll
from worldloom.worlds.scene import FrozenArray, Gauge, Scene

_GHOST_OFFSET = 0.85
"""How far to the body's left the teacher is drawn, as a fraction of the pelvis's standing height."""
_PUSH_SHOWN_STEPS, _FALL_STEPS = seconds_to_steps(0.5), seconds_to_steps(1.5)


class RagdollSceneBuilder:
    def __init__(self, ragdoll: Ragdoll, rules: tables.RagdollRules) -> None:
        self._ragdoll, self._rules, self._mannequin = ragdoll, rules, Mannequin(ragdoll.pack.body)
        self._ground = Ground(FrozenArray.of(rules.heights), (ground.FIRST_X, -ground.LANE_WIDTH / 2), ground.CELL_SIZE)

    def scene(self, body: tables.BodyArrays, agent: Any, derived: Any) -> Scene:
        rules, ending = self._rules, None if agent.ending == tables.RUNNING else RagdollEnding(agent.ending)
        loads = np.array([rewards.motor_load.py_func(rules, body, joint) for joint in range(tables.JOINT_COUNT)])
        studs = body.sensors[tables.STUD_POSITIONS : tables.PILLAR_CONTACTS].reshape(-1, 3).tolist()
        soles = [(self._on_ground(x, y), z - tables.STUD_RADIUS) for x, y, z in studs]
        pillars = [
            (*self._on_ground(x, y), radius, PILLAR_HEIGHT + radius)
            for (x, y), radius in zip(body.pillars, rules.pillar_radii, strict=False)
            if x < FAR_AWAY
        ]
        ragdoll_scene = replace(
            self._mannequin.scene(body.state[tables.POSITION : tables.VELOCITY], loads, body.action),
            caption=_command_caption(agent, derived),
            ground=self._ground,
            contacts=FrozenArray.of(
                [position for position, height in soles if height - position[2] < tables.CONTACT_HEIGHT]
            ),
            ghost=self._ghost(body, derived),
            route=FrozenArray.of([self._on_ground(x, y) for x, y in body.route[agent.target : agent.targets]]),
            reach=self._ragdoll.pack.task.goal.reach,
            course=float(agent.course)
            if derived.move in (tables.WALK, tables.RUN, tables.TURN) and not agent.targets
            else None,
            pillars=FrozenArray.of(pillars),
            last_push=(float(agent.push_x), float(agent.push_y))
            if agent.step - agent.pushed_at <= _PUSH_SHOWN_STEPS
            else None,
            fall_poses=FrozenArray.of(self._fall_poses(body) if ending is RagdollEnding.FELL else ()),
        )
        return Scene(
            ragdoll_scene,
            self._gauges(derived, loads),
            int(agent.step),
            self._ragdoll.lifespan + int(agent.extra),
            action=f"{agent.step / CONTROL_HZ:.1f} s" if agent.step else None,
            reward=float(agent.reward),
            ending=None if ending is None else self._ragdoll.endings[ending].label,
            died=ending not in (None, RagdollEnding.PASSED),
            pace=CONTROL_HZ,
        )

    def _on_ground(self, x: float, y: float) -> Vector:
        return x, y, ground.height_at(self._rules.heights, x, y)

    def _ghost(self, body: tables.BodyArrays, derived: Any) -> FrozenArray:
        if not body.reference[tables.HAS_REFERENCE]:
            return FrozenArray()
        (x, y), offset = (
            body.state[tables.POSITION : tables.POSITION + 2],
            _GHOST_OFFSET * self._rules.config[0].standing_height,
        )
        position = self._on_ground(x - offset * derived.sin, y + offset * derived.cos)
        return FrozenArray.of(self._mannequin.pose(frame_qpos(body.reference, position, derived.heading)))

    def _gauges(self, derived: Any, loads: Table) -> tuple[Gauge, ...]:
        config, speed = self._rules.config[0], math.hypot(derived.forward_speed, derived.sideways_speed)
        tilt, effort = math.degrees(math.acos(min(max(derived.up_z, -1), 1))), float(np.abs(loads).mean())
        readings = (
            ("speed", speed / (1.25 * max(config.walk_speed, config.run_speed)), "#5cc8e8", f"{speed:.1f} m/s"),
            ("height", derived.height / (1.25 * config.standing_height), "#3ecf9a", f"{derived.height:.2f} m"),
            ("tilt", tilt / 90, "#f2c744", f"{tilt:.0f}°"),
            ("effort", effort, "#f28c48", f"{effort:.0%}"),
        )
        return tuple(
            Gauge(name, min(max(float(fraction), 0), 1), color, text=text) for name, fraction, color, text in readings
        )

    @cached_property
    def _limp_model(self) -> mujoco.MjModel:
        return limp_model(self._ragdoll.pack.body, self._ragdoll.pack.task.terrain)

    def _fall_poses(self, body: tables.BodyArrays) -> list[Table]:
        """Simulate the body falling limp from its current state, and return its poses."""
        data, poses = mujoco.MjData(self._limp_model), []
        data.qpos, data.qvel = (
            body.state[tables.POSITION : tables.VELOCITY],
            body.state[tables.VELOCITY : tables.STATE_END],
        )
        data.mocap_pos = [self._on_ground(x, y) for x, y in body.pillars[: self._limp_model.nmocap]] or 0
        for _ in range(_FALL_STEPS):
            poses.append(self._mannequin.pose(data.qpos))
            mujoco.mj_step(self._limp_model, data, self._ragdoll.pack.body.substeps)
            if not (np.abs(data.qvel) < tables.MAX_SPEED).all():
                break
        return poses


def _command_caption(agent: Any, derived: Any) -> str:
    move = MOVES[derived.move].capitalize()
    if derived.speed and agent.targets:
        return (
            f"{move} to the target" if agent.targets == 1 else f"{move} to target {agent.target + 1} of {agent.targets}"
        )
    return f"{move} at {derived.speed:g} m/s" if derived.speed else move
