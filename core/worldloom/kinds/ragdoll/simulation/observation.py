"""Write a ragdoll's observation, in the order of the universe's input names."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.constants import GROUND_AHEAD, GROUND_SIDE_OFFSET, SECTOR_DEGREES, SECTORS, SENSOR_RANGE
from worldloom.kinds.ragdoll.simulation.derived_state import (
    distance_and_bearing,
    height_at,
    to_heading_frame,
    wrap_angle,
)
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

_VELOCITY_SCALE = 0.1
"""Multiplies the reference motion's velocities, to make them about as large as the positions beside them."""
_SECTOR = math.radians(SECTOR_DEGREES)


@jit_only
def _put(out: Table, first: int, values: Any) -> int:
    """Write values from index `first` on, and return the index after them."""
    for index, value in enumerate(values):
        out[first + index] = value
    return first + len(values)


@jit_only
def write_observation(rules: RagdollRules, body: BodyArrays, derived: Any, out: Table) -> None:
    is_full = rules.config[0].has_full_observation
    end = (
        _put(out, 0, (derived.height, derived.up_x, derived.up_y, derived.up_z))
        if is_full
        else _put(out, 0, (derived.height, derived.up_z))
    )
    end = _put(out, end, body.state[tables.ANGULAR_VELOCITY : tables.JOINT_VELOCITIES])
    end = _put(out, end, (derived.forward_speed, derived.sideways_speed, derived.vertical_speed))
    end = _put(out, end, (derived.left_lift < tables.CONTACT_HEIGHT, derived.right_lift < tables.CONTACT_HEIGHT))
    is_stepping = derived.move in (tables.WALK, tables.RUN, tables.TURN)
    end = _put(out, end, (is_stepping * math.cos(derived.bearing), is_stepping * math.sin(derived.bearing)))
    if not is_full:
        return
    end = _put(
        out,
        end,
        (derived.speed, min(max(2 * derived.bearing, -1.2), 1.2), max(0.0, 1 - derived.distance / SENSOR_RANGE)),
    )
    end = _put(out, end, (is_stepping, derived.move == tables.CROUCH, derived.move == tables.JUMP))
    for joint in range(tables.JOINT_COUNT):
        out[end + joint] = body.state[tables.JOINT_ANGLES + joint] - rules.joints[0, joint]
    end = _put(out, end + tables.JOINT_COUNT, body.state[tables.JOINT_VELOCITIES : tables.STATE_END])
    end = _write_feet(body, derived, out, end)
    end = _write_reference(rules, body, out, end)
    end = _write_ground(rules, body, derived, out, end)
    _write_obstacles(rules, body, derived, out[end : end + SECTORS])
    _put(out, end + SECTORS, body.action)


@jit_only
def _write_feet(body: BodyArrays, derived: Any, out: Table, end: int) -> int:
    """Write each foot's offset from the centre of mass, and its height."""
    for first, lift in (
        (tables.LANDMARK_POSITIONS, derived.left_lift),
        (tables.LANDMARK_POSITIONS + 3, derived.right_lift),
    ):
        east, north = (
            body.sensors[first] - body.sensors[tables.COM],
            body.sensors[first + 1] - body.sensors[tables.COM + 1],
        )
        ahead, left = to_heading_frame(derived, east, north)
        end = _put(out, end, (ahead, left, lift))
    return end


@jit_only
def _write_reference(rules: RagdollRules, body: BodyArrays, out: Table, end: int) -> int:
    """Write the pose that the body should imitate now: the positions and velocities of its feet and pelvis."""
    reference = body.reference
    for side in range(2):
        foot = tables.FEATURES + 3 * side
        end = _put(
            out,
            end,
            (
                reference[foot],
                reference[tables.FOOT_HEIGHTS + side],
                _VELOCITY_SCALE * reference[foot + tables.LANDMARK_SIZE],
            ),
        )
    return _put(
        out,
        end,
        (
            reference[tables.HEIGHT] - rules.config[0].standing_height,
            _VELOCITY_SCALE * reference[tables.VERTICAL_SPEED],
        ),
    )


@jit_only
def _write_ground(rules: RagdollRules, body: BodyArrays, derived: Any, out: Table, end: int) -> int:
    """Write samples of the ground's height, relative to the ground under the pelvis."""
    for left in (GROUND_SIDE_OFFSET, -GROUND_SIDE_OFFSET):
        for ahead in GROUND_AHEAD:
            x = body.state[tables.POSITION] + derived.cos * ahead - derived.sin * left
            y = body.state[tables.POSITION + 1] + derived.sin * ahead + derived.cos * left
            out[end] = height_at(rules.heights, x, y) - derived.ground
            end += 1
    return end


@jit_only
def _write_obstacles(rules: RagdollRules, body: BodyArrays, derived: Any, sectors: Table) -> None:
    """Write how near the nearest pillar in each sector is, from 0 (out of range) to 1. It fades in at the edges."""
    sectors[:] = 0
    for index, radius in enumerate(rules.pillar_radii):
        distance, bearing = distance_and_bearing(body, derived, body.pillars[index, 0], body.pillars[index, 1])
        if distance - radius < SENSOR_RANGE:
            half = math.asin(min(1.0, radius / max(distance, 1e-6)))
            for sector in range(SECTORS):
                outside = abs(wrap_angle(bearing - (SECTORS // 2 - sector) * _SECTOR)) - half
                covered = min(1.0, 1 - outside / _SECTOR)
                sectors[sector] = max(sectors[sector], covered * (1 - (distance - radius) / SENSOR_RANGE))
