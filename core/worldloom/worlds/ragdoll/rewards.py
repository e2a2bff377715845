"""The ragdoll's reward terms, as task.yaml describes them."""

import math
from typing import Any

from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.situation import wanted_speed, wrapped
from worldloom.worlds.ragdoll.tables import Body, Rules

_QUICKEST_TURN = 1.2
"""The fastest turn that is asked for, in radians a second."""
_POISE = 0.25
"""The imbalance, in metres, at which the `balance` term falls to 1/e."""


@part
def pay(rules: Rules, body: Body, me: Any, now: Any, influence: float, jerk: float, terms: Table) -> float:
    """Write the weighted reward terms, in the order of their weights, and return their sum."""
    lesson, weights, guide = rules.lesson[0], rules.weights[0], body.guide
    speed, taught = wanted_speed(now), influence * guide[at.TAUGHT]
    height = guide[at.HEIGHT]
    if now.move == at.CROUCH:
        height = min(height, lesson.standing_height - 1.3 * lesson.crouch_depth)
    drift = (now.forward - speed) ** 2 + now.sideways**2
    if now.move == at.JUMP:
        drift += 0.2 * guide[at.TAUGHT] * (now.rising - guide[at.RISE]) ** 2
    along = now.forward * math.cos(now.way) + now.sideways * math.sin(now.way)
    turn = wrapped(now.heading - me.heading) / at.DT - min(max(2 * now.way, -_QUICKEST_TURN), _QUICKEST_TURN)
    values = (
        weights.alive,
        weights.upright * math.exp(-10 * ((now.up_x + math.sin(guide[at.LEAN])) ** 2 + now.up_y**2)),
        weights.height * math.exp(-50 * (now.height - height) ** 2),
        weights.velocity * math.exp(-4 * drift / max(1.0, speed) ** 2),
        weights.balance * (math.exp(-now.imbalance / _POISE) if now.move in (at.STAND, at.CROUCH) else 0.0),
        weights.progress * (min(max(along / now.speed, -1.0), 1.0) if now.speed else 0.0),
        weights.facing * (math.exp(-4 * now.way**2) + 1 - abs(now.way) / math.pi) / 2,
        weights.turning * math.exp(-(turn**2)),
        weights.air * _flight(lesson, now),
        weights.imitation * taught * _likeness(body),
        weights.footwork * taught * _footwork(body, now),
        -weights.slip * _slip(body, now),
        -weights.jerk * jerk,
        -weights.energy * _effort(rules, body),
    )
    total = 0.0
    for index, value in enumerate(values):
        terms[index] = value
        total += value
    return total


@part
def load(rules: Rules, body: Body, joint: int) -> float:
    """Return a motor's torque as a fraction of its strength, from -1 to 1."""
    spring = rules.joints[3, joint] * (body.controls[joint] - body.state[at.ANGLES + joint])
    return min(max(spring - rules.joints[4, joint] * body.state[at.SPEEDS + joint], -1.0), 1.0)


@part
def _flight(lesson: Any, now: Any) -> float:
    """Return the `air` term. A jump earns from its push onwards, so one that stays on the ground still earns some."""
    clearance = max(0.0, min(now.left_lift, now.right_lift))
    if now.move == at.JUMP:
        return min(1.0, (clearance + max(0.0, now.rising) ** 2 / (2 * at.GRAVITY)) / max(2 * lesson.jump_height, 0.01))
    return min(1.0, clearance / (2 * at.GRAZE)) if now.move == at.RUN else 0.0


@part
def _likeness(body: Body) -> float:
    error = 0.0
    for joint in range(at.HINGES):
        error += (body.state[at.ANGLES + joint] - body.guide[joint]) ** 2
    return math.exp(-2 * error)


@part
def _footwork(body: Body, now: Any) -> float:
    """Return the `footwork` term: half for feet that are down when the teacher's are, and half for their heights."""
    agreed = error = 0.0
    for side, lift in enumerate((now.left_lift, now.right_lift)):
        shown = body.guide[at.LIFTS + side]
        agreed += (lift < at.GRAZE) == (shown < at.GRAZE)
        error += (lift - shown) ** 2
    return agreed / 4 + math.exp(-300 * error) / 2


@part
def _slip(body: Body, now: Any) -> float:
    slip = 0.0
    for first, lift in ((at.MARK_VELOCITIES, now.left_lift), (at.MARK_VELOCITIES + 3, now.right_lift)):
        if lift < at.GRAZE:
            slip += min(1.0, body.sensors[first] ** 2 + body.sensors[first + 1] ** 2)
    return slip


@part
def _effort(rules: Rules, body: Body) -> float:
    effort = 0.0
    for control in range(len(body.controls) - len(body.action), len(body.controls)):
        effort += (load(rules, body, control) if control < at.HINGES else body.controls[control]) ** 2
    return effort / len(body.action)
