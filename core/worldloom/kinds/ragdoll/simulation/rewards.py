"""The ragdoll's reward terms, as task.yaml describes them."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.jit.tables import Table
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.simulation.derived_state import target_speed, wrap_angle
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

_MAX_TURN_RATE = 1.2
"""The fastest turn that is asked for, in radians a second."""
_BALANCE_SCALE = 0.25
"""The imbalance, in metres, at which the `balance` term falls to 1/e."""


@jit_only
def write_reward_terms(
    rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any, fade: float, jerk: float, terms: Table
) -> float:
    """Write the weighted reward terms, in the order of their weights, and return their sum."""
    config, weights, reference = rules.config[0], rules.weights[0], body.reference
    speed, imitation = target_speed(derived), fade * reference[tables.HAS_REFERENCE]
    height = reference[tables.HEIGHT]
    if derived.move == tables.CROUCH:
        height = min(height, config.standing_height - 1.3 * config.crouch_depth)
    velocity_error = (derived.forward_speed - speed) ** 2 + derived.sideways_speed**2
    if derived.move == tables.JUMP:
        velocity_error += (
            0.2 * reference[tables.HAS_REFERENCE] * (derived.vertical_speed - reference[tables.VERTICAL_SPEED]) ** 2
        )
    bearing = derived.detour_bearing
    along = derived.forward_speed * math.cos(bearing) + derived.sideways_speed * math.sin(bearing)
    turn_error = wrap_angle(derived.heading - agent.heading) / tables.DT - min(
        max(2 * bearing, -_MAX_TURN_RATE), _MAX_TURN_RATE
    )
    values = (
        weights.alive,
        weights.upright * math.exp(-10 * ((derived.up_x + math.sin(reference[tables.LEAN])) ** 2 + derived.up_y**2)),
        weights.height * math.exp(-50 * (derived.height - height) ** 2),
        weights.velocity * math.exp(-4 * velocity_error / max(1.0, speed) ** 2),
        weights.balance
        * (math.exp(-derived.imbalance / _BALANCE_SCALE) if derived.move in (tables.STAND, tables.CROUCH) else 0.0),
        weights.progress * (min(max(along / derived.speed, -1.0), 1.0) if derived.speed else 0.0),
        weights.facing * (math.exp(-4 * bearing**2) + 1 - abs(bearing) / math.pi) / 2,
        weights.turning * math.exp(-(turn_error**2)),
        weights.air * _air_term(config, derived),
        weights.imitation * imitation * _imitation_term(body),
        weights.footwork * imitation * _footwork_term(body, derived),
        -weights.slip * _slip_term(body, derived),
        -weights.jerk * jerk,
        -weights.energy * _energy_term(rules, body),
    )
    total = 0.0
    for index, value in enumerate(values):
        terms[index] = value
        total += value
    return total


@jit_only
def motor_load(rules: RagdollRules, body: BodyArrays, joint: int) -> float:
    """Return a motor's torque as a fraction of its strength, from -1 to 1."""
    spring = rules.joints[3, joint] * (body.controls[joint] - body.state[tables.JOINT_ANGLES + joint])
    return min(max(spring - rules.joints[4, joint] * body.state[tables.JOINT_VELOCITIES + joint], -1.0), 1.0)


@jit_only
def _air_term(config: Any, derived: Any) -> float:
    """Return the `air` term. A jump earns from its push onwards, so one that stays on the ground still earns some."""
    clearance = max(0.0, min(derived.left_lift, derived.right_lift))
    if derived.move == tables.JUMP:
        return min(
            1.0,
            (clearance + max(0.0, derived.vertical_speed) ** 2 / (2 * tables.GRAVITY))
            / max(2 * config.jump_height, 0.01),
        )
    return min(1.0, clearance / (2 * tables.CONTACT_HEIGHT)) if derived.move == tables.RUN else 0.0


@jit_only
def _imitation_term(body: BodyArrays) -> float:
    error = 0.0
    for joint in range(tables.JOINT_COUNT):
        error += (body.state[tables.JOINT_ANGLES + joint] - body.reference[joint]) ** 2
    return math.exp(-2 * error)


@jit_only
def _footwork_term(body: BodyArrays, derived: Any) -> float:
    """Return the `footwork` term: half for feet that are down when the teacher's are, and half for their heights."""
    matching_contacts = error = 0.0
    for side, lift in enumerate((derived.left_lift, derived.right_lift)):
        reference_lift = body.reference[tables.FOOT_HEIGHTS + side]
        matching_contacts += (lift < tables.CONTACT_HEIGHT) == (reference_lift < tables.CONTACT_HEIGHT)
        error += (lift - reference_lift) ** 2
    return matching_contacts / 4 + math.exp(-300 * error) / 2


@jit_only
def _slip_term(body: BodyArrays, derived: Any) -> float:
    slip = 0.0
    for first, lift in (
        (tables.LANDMARK_VELOCITIES, derived.left_lift),
        (tables.LANDMARK_VELOCITIES + 3, derived.right_lift),
    ):
        if lift < tables.CONTACT_HEIGHT:
            slip += min(1.0, body.sensors[first] ** 2 + body.sensors[first + 1] ** 2)
    return slip


@jit_only
def _energy_term(rules: RagdollRules, body: BodyArrays) -> float:
    effort = 0.0
    for control in range(len(body.controls) - len(body.action), len(body.controls)):
        effort += (motor_load(rules, body, control) if control < tables.JOINT_COUNT else body.controls[control]) ** 2
    return effort / len(body.action)
