"""Build the scene of one ragdoll from its rows of the batch's arrays."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import mujoco
import numpy as np

from worldloom.universe.ragdoll.ragdoll import Ragdoll, Verdict, steps_in
from worldloom.universe.ragdoll.skeleton import RATE
from worldloom.universe.schema.task import MOVES
from worldloom.universe.town.rules import Table
from worldloom.worlds.ragdoll import ground, rewards
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.mannequin import Mannequin, posture_of
from worldloom.worlds.ragdoll.model import PILLAR_HEIGHT, limp_model
from worldloom.worlds.ragdoll.starting import FAR_AWAY
from worldloom.worlds.scene import Gauge, Ground, Numbers, Scene, Vector

_GHOST_ASIDE = 0.85
"""How far to the body's left the teacher is drawn, as a fraction of the pelvis's standing height."""
_SHOVE_SHOWN, _COLLAPSE_SHOWN = steps_in(0.5), steps_in(1.5)


class Showcase:
    def __init__(self, ragdoll: Ragdoll, rules: at.Rules) -> None:
        self._ragdoll, self._rules, self._mannequin = ragdoll, rules, Mannequin(ragdoll.pack.body)
        self._ground = Ground(Numbers.of(rules.heights), (ground.FIRST_X, -ground.LANE / 2), ground.CELL)

    def scene(self, body: at.Body, me: Any, now: Any) -> Scene:
        rules, ending = self._rules, None if me.ending == at.RUNNING else Verdict(me.ending)
        loads = np.array([rewards.load.py_func(rules, body, joint) for joint in range(at.HINGES)])
        studs = body.sensors[at.STUDS : at.TOUCHES].reshape(-1, 3).tolist()
        soles = [(self._on_ground(x, y), z - at.STUD) for x, y, z in studs]
        pillars = [
            (*self._on_ground(x, y), radius, PILLAR_HEIGHT + radius)
            for (x, y), radius in zip(body.pillars, rules.radii, strict=False)
            if x < FAR_AWAY
        ]
        stage = replace(
            self._mannequin.stage(body.state[at.PLACE : at.VELOCITY], loads, body.action),
            caption=_command(me, now),
            ground=self._ground,
            contacts=Numbers.of([place for place, height in soles if height - place[2] < at.GRAZE]),
            ghost=self._ghost(body, now),
            route=Numbers.of([self._on_ground(x, y) for x, y in body.route[me.target : me.targets]]),
            reach=self._ragdoll.pack.task.goal.reach,
            course=float(me.course) if now.move in (at.WALK, at.RUN, at.TURN) and not me.targets else None,
            pillars=Numbers.of(pillars),
            shove=(float(me.push_x), float(me.push_y)) if me.step - me.pushed_at <= _SHOVE_SHOWN else None,
            collapse=Numbers.of(self._collapse(body) if ending is Verdict.FELL else ()),
        )
        return Scene(
            stage,
            self._gauges(now, loads),
            int(me.step),
            self._ragdoll.lifespan + int(me.extra),
            action=f"{me.step / RATE:.1f} s" if me.step else None,
            reward=float(me.reward),
            ending=None if ending is None else self._ragdoll.endings[ending].label,
            died=ending not in (None, Verdict.PASSED),
            pace=RATE,
        )

    def _on_ground(self, x: float, y: float) -> Vector:
        return x, y, ground.height_at(self._rules.heights, x, y)

    def _ghost(self, body: at.Body, now: Any) -> Numbers:
        if not body.guide[at.TAUGHT]:
            return Numbers()
        (x, y), aside = body.state[at.PLACE : at.PLACE + 2], _GHOST_ASIDE * self._rules.lesson[0].standing_height
        place = self._on_ground(x - aside * now.sin, y + aside * now.cos)
        return Numbers.of(self._mannequin.pose(posture_of(body.guide, place, now.heading)))

    def _gauges(self, now: Any, loads: Table) -> tuple[Gauge, ...]:
        lesson, speed = self._rules.lesson[0], math.hypot(now.forward, now.sideways)
        tilt, effort = math.degrees(math.acos(min(max(now.up_z, -1), 1))), float(np.abs(loads).mean())
        readings = (
            ("speed", speed / (1.25 * max(lesson.walk_speed, lesson.run_speed)), "#5cc8e8", f"{speed:.1f} m/s"),
            ("height", now.height / (1.25 * lesson.standing_height), "#3ecf9a", f"{now.height:.2f} m"),
            ("tilt", tilt / 90, "#f2c744", f"{tilt:.0f}°"),
            ("effort", effort, "#f28c48", f"{effort:.0%}"),
        )
        return tuple(
            Gauge(name, min(max(float(share), 0), 1), color, text=text) for name, share, color, text in readings
        )

    @cached_property
    def _limp(self) -> mujoco.MjModel:
        return limp_model(self._ragdoll.pack.body, self._ragdoll.pack.task.terrain)

    def _collapse(self, body: at.Body) -> list[Table]:
        """Simulate the body falling limp from its current state, and return its poses."""
        data, poses = mujoco.MjData(self._limp), []
        data.qpos, data.qvel = body.state[at.PLACE : at.VELOCITY], body.state[at.VELOCITY : at.STATE_END]
        data.mocap_pos = [self._on_ground(x, y) for x, y in body.pillars[: self._limp.nmocap]] or 0
        for _ in range(_COLLAPSE_SHOWN):
            poses.append(self._mannequin.pose(data.qpos))
            mujoco.mj_step(self._limp, data, self._ragdoll.pack.body.substeps)
            if not (np.abs(data.qvel) < at.FASTEST).all():
                break
        return poses


def _command(me: Any, now: Any) -> str:
    move = MOVES[now.move].capitalize()
    if now.speed and me.targets:
        return f"{move} to the target" if me.targets == 1 else f"{move} to target {me.target + 1} of {me.targets}"
    return f"{move} at {now.speed:g} m/s" if now.speed else move
