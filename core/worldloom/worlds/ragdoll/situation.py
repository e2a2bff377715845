"""Compute a ragdoll's derived state: its heading, heights, velocities and balance, and its current command."""

import math
from typing import Any

from worldloom.worlds.compiling import part
from worldloom.worlds.ragdoll import ground
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.tables import Body, Rules

BERTH = 0.6
"""How far from a pillar's surface a detour passes, in metres."""
_FORESIGHT = 2.5
_CREEP = 0.3
"""The fraction of its speed that a body should keep while it faces away from where it is going."""

height_at = part(ground.height_at)


@part
def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@part
def stud_lift(rules: Rules, body: Body, stud: int) -> float:
    x, y, z = body.sensors[at.STUDS + 3 * stud : at.STUDS + 3 * stud + 3]
    return z - at.STUD - height_at(rules.heights, x, y)


@part
def foot_lift(rules: Rules, body: Body, side: int) -> float:
    """Return the height of the foot's lowest corner above the ground."""
    lowest = math.inf
    for stud in range(4 * side, 4 * side + 4):
        lowest = min(lowest, stud_lift(rules, body, stud))
    return lowest


@part
def survey(rules: Rules, body: Body, now: Any) -> None:
    """Fill in the part of the derived state that follows from MuJoCo's state and sensors."""
    w, x, y, z = body.state[at.QUATERNION : at.QUATERNION + 4]
    now.heading = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    now.cos, now.sin = math.cos(now.heading), math.sin(now.heading)
    now.up_x, now.up_y, now.up_z = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    now.ground = height_at(rules.heights, body.state[at.PLACE], body.state[at.PLACE + 1])
    now.height = body.state[at.PLACE + 2] - now.ground
    now.left_lift, now.right_lift = foot_lift(rules, body, 0), foot_lift(rules, body, 1)
    east, north, now.rising = body.sensors[at.CENTRE_VELOCITY : at.CENTRE_VELOCITY + 3]
    now.forward, now.sideways = by_heading(now, east, north)
    now.imbalance = _imbalance(body, math.sqrt(max(0.0, body.sensors[at.CENTRE + 2] - now.ground) / at.GRAVITY))


@part
def _imbalance(body: Body, lead: float) -> float:
    """Return the distance from the capture point to the middle of the soles."""
    squared = 0.0
    for axis in range(2):
        middle = 0.0
        for stud in range(8):
            middle += body.sensors[at.STUDS + 3 * stud + axis] / 8
        squared += (body.sensors[at.CENTRE + axis] + lead * body.sensors[at.CENTRE_VELOCITY + axis] - middle) ** 2
    return math.sqrt(squared)


@part
def by_heading(now: Any, east: float, north: float) -> tuple[float, float]:
    """Rotate a ground vector into the body's heading frame, as (ahead, left)."""
    return now.cos * east + now.sin * north, now.cos * north - now.sin * east


@part
def seen_from(body: Body, now: Any, x: float, y: float) -> tuple[float, float]:
    """Return a point's distance from the pelvis, and its bearing from the heading."""
    ahead, left = by_heading(now, x - body.state[at.PLACE], y - body.state[at.PLACE + 1])
    return math.hypot(ahead, left), math.atan2(left, ahead)


@part
def move_of(me: Any) -> int:
    return me.move if me.begins <= me.step < me.ends else at.STAND


@part
def command(rules: Rules, body: Body, me: Any, now: Any) -> None:
    """Fill in the current command: the move, its speed, and the bearing and distance of the target."""
    lesson = rules.lesson[0]
    now.move, now.speed, now.bearing, now.way, now.distance = move_of(me), 0, 0, 0, math.inf
    if now.move == at.TURN:
        now.bearing = now.way = wrapped(me.course - now.heading)
    elif now.move in (at.WALK, at.RUN):
        now.bearing = wrapped(me.course - now.heading)
        if me.targets:
            now.distance, now.bearing = seen_from(body, now, body.route[me.target, 0], body.route[me.target, 1])
        now.way = _way_round(rules, body, now)
        now.speed = lesson.walk_speed if now.move == at.WALK else lesson.run_speed


@part
def wanted_speed(now: Any) -> float:
    return now.speed * (_CREEP + (1 - _CREEP) * max(0.0, math.cos(now.way)))


@part
def _way_round(rules: Rules, body: Body, now: Any) -> float:
    """Return the bearing that passes the nearest pillar in the way, on the target's side. Only the reward uses it."""
    way, nearest = now.bearing, min(_FORESIGHT, now.distance)
    for number, radius in enumerate(rules.radii):
        distance, bearing = seen_from(body, now, body.pillars[number, 0], body.pillars[number, 1])
        aside, tangent = wrapped(now.bearing - bearing), math.asin(min(1.0, (radius + BERTH) / max(distance, 1e-6)))
        if distance - radius < nearest and abs(aside) < tangent:
            way, nearest = wrapped(bearing + math.copysign(tangent, aside)), distance - radius
    return way
