"""The ragdoll's termination and success tests, and the gait statistics that they use."""

import math
from typing import Any

from worldloom.universe.ragdoll.ragdoll import RUN_UP, Verdict, steps_in
from worldloom.worlds.compiling import part
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.situation import by_heading, wrapped
from worldloom.worlds.ragdoll.tables import Body, Rules

_RUN_UP = steps_in(RUN_UP)
_CROUCHED_SHARE = 0.8
_TURNING_ROOM = 1.0


@part
def measure(rules: Rules, body: Body, me: Any, now: Any, tally: Any) -> None:
    """Add this step to the episode's statistics: jumps, flight, crouching, distance and footfalls."""
    lesson = rules.lesson[0]
    left_down, right_down = now.left_lift < at.GRAZE, now.right_lift < at.GRAZE
    if me.begins < me.step <= me.ends:
        tally.peak = max(tally.peak, min(now.left_lift, now.right_lift))
    if left_down or right_down:
        tally.jumps += tally.peak >= max(lesson.jump_height, at.GRAZE)
        tally.peak = 0
    if me.begins + _RUN_UP < me.step <= me.ends:
        tally.steps += 1
        tally.airborne += not (left_down or right_down)
        tally.crouched += now.height <= lesson.standing_height - lesson.crouch_depth
        tally.travelled += at.DT * _along(me, body.sensors[at.CENTRE_VELOCITY], body.sensors[at.CENTRE_VELOCITY + 1])
        left, right = body.sensors[at.MARKS :], body.sensors[at.MARKS + 3 :]
        left_ahead, _ = by_heading(now, left[0] - right[0], left[1] - right[1])
        if left_down and not tally.left_down:
            tally.left_falls, tally.left_reach = tally.left_falls + 1, tally.left_reach + left_ahead
            _footfall(tally, 1)
        if right_down and not tally.right_down:
            tally.right_falls, tally.right_reach = tally.right_falls + 1, tally.right_reach - left_ahead
            _footfall(tally, 2)
    tally.left_down, tally.right_down = left_down, right_down


@part
def mishap(rules: Rules, body: Body, now: Any) -> int:
    """Return the ending if the body has fallen or hit an obstacle, and otherwise RUNNING."""
    lesson = rules.lesson[0]
    if now.height < lesson.fall_height or now.up_z < lesson.fall_uprightness:
        return Verdict.FELL.value
    for touching in body.sensors[at.TOUCHES :]:
        if touching and not lesson.may_touch:
            return Verdict.HIT_AN_OBSTACLE.value
    return at.RUNNING


@part
def verdict(rules: Rules, body: Body, me: Any, now: Any, tally: Any) -> int:
    """Return the ending of a body that is still upright when its time is up: passed, or how it failed its move."""
    lesson = rules.lesson[0]
    east, north = body.state[at.PLACE] - me.origin_x, body.state[at.PLACE + 1] - me.origin_y
    if me.targets:
        found = Verdict.PASSED if me.target == me.targets else Verdict.RAN_OUT_OF_TIME
    elif me.move in (at.WALK, at.RUN):
        found = _gait(lesson, me, tally, _along(me, east, north))
    elif me.move == at.TURN:
        faces = abs(wrapped(me.course - now.heading)) <= lesson.turn_tolerance
        found = Verdict.PASSED if faces and math.hypot(east, north) <= _TURNING_ROOM else Verdict.DID_NOT_TURN
    elif me.move == at.CROUCH and tally.crouched < _CROUCHED_SHARE * max(1, tally.steps):
        found = Verdict.DID_NOT_CROUCH
    elif me.move == at.JUMP and tally.jumps < lesson.jumps:
        found = Verdict.DID_NOT_JUMP
    else:
        found = Verdict.PASSED
    return found.value


@part
def _gait(lesson: Any, me: Any, tally: Any, distance: float) -> Verdict:
    """Return the ending of a walk or a run, judged by its speed, flight, alternation and step length."""
    walks, steps = me.move == at.WALK, max(1, tally.steps)
    excess = tally.travelled / (steps * at.DT) / (lesson.walk_speed if walks else lesson.run_speed) - 1
    if excess < -lesson.speed_tolerance or (walks and lesson.distance and distance < lesson.distance):
        return Verdict.WENT_TOO_SLOWLY
    if excess > lesson.speed_tolerance:
        return Verdict.WENT_TOO_FAST
    flies = tally.airborne > lesson.flight * steps
    if walks and flies:
        return Verdict.HOPPED
    shorter = min(tally.left_reach / max(1, tally.left_falls), tally.right_reach / max(1, tally.right_falls))
    if tally.alternations < lesson.alternation * tally.footfalls or (
        lesson.step_length and shorter < lesson.step_length
    ):
        return Verdict.HOPPED if flies else Verdict.SHUFFLED
    return Verdict.PASSED if walks or flies else Verdict.DID_NOT_RUN


@part
def _along(me: Any, east: float, north: float) -> float:
    """Return a ground vector's component along the commanded heading."""
    return east * math.cos(me.course) + north * math.sin(me.course)


@part
def _footfall(tally: Any, foot: int) -> None:
    tally.footfalls += 1
    tally.alternations += foot != tally.last_foot
    tally.last_foot = foot
