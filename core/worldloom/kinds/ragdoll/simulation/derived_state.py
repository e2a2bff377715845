"""Compute a ragdoll's derived state: its heading, heights, velocities and balance, and its current command."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.physics import ground
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

PILLAR_CLEARANCE = 0.6
"""How far from a pillar's surface a detour passes, in metres."""
_AVOIDANCE_RANGE = 2.5
_MIN_SPEED_FRACTION = 0.3
"""The fraction of its speed that a body should keep while it faces away from where it is going."""

height_at = jit_only(ground.height_at)


@jit_only
def wrap_angle(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@jit_only
def stud_lift(rules: RagdollRules, body: BodyArrays, stud: int) -> float:
    x, y, z = body.sensors[tables.STUD_POSITIONS + 3 * stud : tables.STUD_POSITIONS + 3 * stud + 3]
    return z - tables.STUD_RADIUS - height_at(rules.heights, x, y)


@jit_only
def foot_lift(rules: RagdollRules, body: BodyArrays, side: int) -> float:
    """Return the height of the foot's lowest corner above the ground."""
    lowest = math.inf
    for stud in range(4 * side, 4 * side + 4):
        lowest = min(lowest, stud_lift(rules, body, stud))
    return lowest


@jit_only
def update_kinematics(rules: RagdollRules, body: BodyArrays, derived: Any) -> None:
    """Fill in the part of the derived state that follows from MuJoCo's state and sensors."""
    w, x, y, z = body.state[tables.QUATERNION : tables.QUATERNION + 4]
    derived.heading = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    derived.cos, derived.sin = math.cos(derived.heading), math.sin(derived.heading)
    derived.up_x, derived.up_y, derived.up_z = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    derived.ground = height_at(rules.heights, body.state[tables.POSITION], body.state[tables.POSITION + 1])
    derived.height = body.state[tables.POSITION + 2] - derived.ground
    derived.left_lift, derived.right_lift = foot_lift(rules, body, 0), foot_lift(rules, body, 1)
    east, north, derived.vertical_speed = body.sensors[tables.COM_VELOCITY : tables.COM_VELOCITY + 3]
    derived.forward_speed, derived.sideways_speed = to_heading_frame(derived, east, north)
    derived.imbalance = _capture_point_error(
        body, math.sqrt(max(0.0, body.sensors[tables.COM + 2] - derived.ground) / tables.GRAVITY)
    )


@jit_only
def _capture_point_error(body: BodyArrays, time_constant: float) -> float:
    """Return the distance from the capture point to the middle of the soles."""
    squared = 0.0
    for axis in range(2):
        middle = 0.0
        for stud in range(8):
            middle += body.sensors[tables.STUD_POSITIONS + 3 * stud + axis] / 8
        squared += (
            body.sensors[tables.COM + axis] + time_constant * body.sensors[tables.COM_VELOCITY + axis] - middle
        ) ** 2
    return math.sqrt(squared)


@jit_only
def to_heading_frame(derived: Any, east: float, north: float) -> tuple[float, float]:
    """Rotate a ground vector into the body's heading frame, as (ahead, left)."""
    return derived.cos * east + derived.sin * north, derived.cos * north - derived.sin * east


@jit_only
def distance_and_bearing(body: BodyArrays, derived: Any, x: float, y: float) -> tuple[float, float]:
    """Return a point's distance from the pelvis, and its bearing from the heading."""
    ahead, left = to_heading_frame(derived, x - body.state[tables.POSITION], y - body.state[tables.POSITION + 1])
    return math.hypot(ahead, left), math.atan2(left, ahead)


@jit_only
def current_move(agent: Any) -> int:
    return agent.move if agent.begins <= agent.step < agent.ends else tables.STAND


@jit_only
def update_command(rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any) -> None:
    """Fill in the current command: the move, its speed, and the bearing and distance of the target."""
    config = rules.config[0]
    derived.move, derived.distance = current_move(agent), math.inf
    derived.speed, derived.bearing, derived.detour_bearing = 0, 0, 0
    if derived.move == tables.TURN:
        derived.bearing = derived.detour_bearing = wrap_angle(agent.course - derived.heading)
    elif derived.move in (tables.WALK, tables.RUN):
        derived.bearing = wrap_angle(agent.course - derived.heading)
        if agent.targets:
            derived.distance, derived.bearing = distance_and_bearing(
                body, derived, body.route[agent.target, 0], body.route[agent.target, 1]
            )
        derived.detour_bearing = _detour_bearing(rules, body, derived)
        derived.speed = config.walk_speed if derived.move == tables.WALK else config.run_speed


@jit_only
def target_speed(derived: Any) -> float:
    alignment = max(0.0, math.cos(derived.detour_bearing))
    return derived.speed * (_MIN_SPEED_FRACTION + (1 - _MIN_SPEED_FRACTION) * alignment)


@jit_only
def _detour_bearing(rules: RagdollRules, body: BodyArrays, derived: Any) -> float:
    """Return the bearing that passes the nearest pillar in the way, on the target's side. Only the reward uses it."""
    detour, nearest = derived.bearing, min(_AVOIDANCE_RANGE, derived.distance)
    for index, radius in enumerate(rules.pillar_radii):
        distance, bearing = distance_and_bearing(body, derived, body.pillars[index, 0], body.pillars[index, 1])
        aside, tangent = (
            wrap_angle(derived.bearing - bearing),
            math.asin(min(1.0, (radius + PILLAR_CLEARANCE) / max(distance, 1e-6))),
        )
        if distance - radius < nearest and abs(aside) < tangent:
            detour, nearest = wrap_angle(bearing + math.copysign(tangent, aside)), distance - radius
    return detour
