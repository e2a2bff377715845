"""The ragdoll's termination and success tests, and the gait statistics that they use."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.constants import WARM_UP_SECONDS, RagdollEnding, seconds_to_steps
from worldloom.kinds.ragdoll.simulation.derived_state import to_heading_frame, wrap_angle
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

_WARM_UP_STEPS = seconds_to_steps(WARM_UP_SECONDS)
_MIN_CROUCHED_FRACTION = 0.8
_MAX_TURN_DRIFT = 1.0


@jit_only
def update_tally(rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any, tally: Any) -> None:
    """Add this step to the episode's statistics: jumps, flight, crouching, distance and footfalls."""
    config = rules.config[0]
    left_down, right_down = derived.left_lift < tables.CONTACT_HEIGHT, derived.right_lift < tables.CONTACT_HEIGHT
    if agent.begins < agent.step <= agent.ends:
        tally.peak = max(tally.peak, min(derived.left_lift, derived.right_lift))
    if left_down or right_down:
        tally.jumps += tally.peak >= max(config.jump_height, tables.CONTACT_HEIGHT)
        tally.peak = 0
    if agent.begins + _WARM_UP_STEPS < agent.step <= agent.ends:
        tally.steps += 1
        tally.airborne += not (left_down or right_down)
        tally.crouched += derived.height <= config.standing_height - config.crouch_depth
        tally.travelled += tables.DT * _along_course(
            agent, body.sensors[tables.COM_VELOCITY], body.sensors[tables.COM_VELOCITY + 1]
        )
        left, right = body.sensors[tables.LANDMARK_POSITIONS :], body.sensors[tables.LANDMARK_POSITIONS + 3 :]
        left_ahead, _ = to_heading_frame(derived, left[0] - right[0], left[1] - right[1])
        if left_down and not tally.left_down:
            tally.left_falls, tally.left_reach = tally.left_falls + 1, tally.left_reach + left_ahead
            _count_footfall(tally, 1)
        if right_down and not tally.right_down:
            tally.right_falls, tally.right_reach = tally.right_falls + 1, tally.right_reach - left_ahead
            _count_footfall(tally, 2)
    tally.left_down, tally.right_down = left_down, right_down


@jit_only
def early_ending(rules: RagdollRules, body: BodyArrays, derived: Any) -> int:
    """Return the ending if the body has fallen or hit an obstacle, and otherwise RUNNING."""
    config = rules.config[0]
    if derived.height < config.fall_height or derived.up_z < config.fall_uprightness:
        return RagdollEnding.FELL.value
    for touching in body.sensors[tables.PILLAR_CONTACTS :]:
        if touching and not config.may_touch:
            return RagdollEnding.HIT_AN_OBSTACLE.value
    return tables.RUNNING


@jit_only
def final_ending(rules: RagdollRules, body: BodyArrays, agent: Any, derived: Any, tally: Any) -> int:
    """Return the ending of a body that is still upright when its time is up: passed, or how it failed its move."""
    config = rules.config[0]
    east, north = body.state[tables.POSITION] - agent.origin_x, body.state[tables.POSITION + 1] - agent.origin_y
    if agent.targets:
        ending = RagdollEnding.PASSED if agent.target == agent.targets else RagdollEnding.RAN_OUT_OF_TIME
    elif agent.move in (tables.WALK, tables.RUN):
        ending = _gait_ending(config, agent, tally, _along_course(agent, east, north))
    elif agent.move == tables.TURN:
        faces = abs(wrap_angle(agent.course - derived.heading)) <= config.turn_tolerance
        ending = (
            RagdollEnding.PASSED if faces and math.hypot(east, north) <= _MAX_TURN_DRIFT else RagdollEnding.DID_NOT_TURN
        )
    elif agent.move == tables.CROUCH and tally.crouched < _MIN_CROUCHED_FRACTION * max(1, tally.steps):
        ending = RagdollEnding.DID_NOT_CROUCH
    elif agent.move == tables.JUMP and tally.jumps < config.jumps:
        ending = RagdollEnding.DID_NOT_JUMP
    else:
        ending = RagdollEnding.PASSED
    return ending.value


@jit_only
def _gait_ending(config: Any, agent: Any, tally: Any, distance: float) -> RagdollEnding:
    """Return the ending of a walk or a run, judged by its speed, flight, alternation and step length."""
    walks, steps = agent.move == tables.WALK, max(1, tally.steps)
    excess = tally.travelled / (steps * tables.DT) / (config.walk_speed if walks else config.run_speed) - 1
    if excess < -config.speed_tolerance or (walks and config.distance and distance < config.distance):
        return RagdollEnding.WENT_TOO_SLOWLY
    if excess > config.speed_tolerance:
        return RagdollEnding.WENT_TOO_FAST
    flies = tally.airborne > config.flight * steps
    if walks and flies:
        return RagdollEnding.HOPPED
    shorter = min(tally.left_reach / max(1, tally.left_falls), tally.right_reach / max(1, tally.right_falls))
    if tally.alternations < config.alternation * tally.footfalls or (
        config.step_length and shorter < config.step_length
    ):
        return RagdollEnding.HOPPED if flies else RagdollEnding.SHUFFLED
    return RagdollEnding.PASSED if walks or flies else RagdollEnding.DID_NOT_RUN


@jit_only
def _along_course(agent: Any, east: float, north: float) -> float:
    """Return a ground vector's component along the commanded heading."""
    return east * math.cos(agent.course) + north * math.sin(agent.course)


@jit_only
def _count_footfall(tally: Any, foot: int) -> None:
    tally.footfalls += 1
    tally.alternations += foot != tally.last_foot
    tally.last_foot = foot
