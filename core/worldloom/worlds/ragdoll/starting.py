"""Reset a ragdoll: draw the episode's move, route, obstacles and first pose."""

import math
from typing import Any

from worldloom.worlds.compiling import part
from worldloom.worlds.games.seats import below, uniform
from worldloom.worlds.ragdoll import ground
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.situation import foot_lift
from worldloom.worlds.ragdoll.tables import Body, Rules

FAR_AWAY = 1e4
"""The coordinate of a pillar that found no room."""
_PASSAGE = 1.3
"""The least gap between two pillars, and between a pillar and a point of the route."""
_TRIES = 30
_ASKEW = 0.8
"""The most radians by which a drill starts off its heading, so that every walk also practises turning."""


@part
def between(me: Any, low: float, high: float) -> float:
    return low + (high - low) * uniform(me)


@part
def begin(rules: Rules, body: Body, me: Any) -> None:
    """Draw a new episode. The body's height is left for `set_on_ground`, which needs the sensors."""
    lesson = rules.lesson[0]
    me.move, me.case = rules.moves[below(me, len(rules.moves))]
    me.step, me.ending, me.reward, me.extra, me.pushed_at = 0, at.RUNNING, 0, 0, -at.NEVER
    me.next_push = 1 + below(me, lesson.push_every) if lesson.is_drill else lesson.push_every
    is_moving = lesson.is_drill and uniform(me) < lesson.moving_starts
    me.begins, me.ends = 0 if is_moving else lesson.pause, at.NEVER
    me.target, me.targets = 0, lesson.targets if me.move in (at.WALK, at.RUN) else 0
    if lesson.lanes:
        _set_course(lesson, body, me)
    else:
        _set_route(lesson, body, me)
    if me.move == at.TURN:
        me.course += between(me, math.pi / 2, math.pi) * (1 - 2 * below(me, 2))
    _plant_pillars(rules, body, me)
    me.blending, me.recovering = 0, 2 * lesson.recovery if is_moving and me.move == at.STAND else 0
    me.frame = me.former = _any_frame(rules, me, at.RECOVER if me.recovering else me.move) if is_moving else 0
    body.action[:] = 0
    _pose(rules, body, me)


@part
def land(rules: Rules, body: Body, me: Any) -> None:
    """Set the lower foot on the ground, or as far above it as the teacher's is."""
    clearance = min(rules.frames[me.frame, at.LIFTS], rules.frames[me.frame, at.LIFTS + 1])
    body.state[at.PLACE + 2] += clearance - min(foot_lift(rules, body, 0), foot_lift(rules, body, 1))


@part
def _set_course(lesson: Any, body: Body, me: Any) -> None:
    """Draw a lane of the heightfield, a start in it, and targets along it."""
    lane = below(me, lesson.lanes)
    me.case += lane
    me.origin_x = between(me, 0, ground.FINISH - 3) if lesson.is_drill else 0.0
    me.origin_y = lane * ground.LANE + between(me, -1.5, 1.5)
    me.heading, me.course = between(me, -0.3, 0.3), 0
    for number in range(me.targets):
        body.route[number, 0] = ground.FINISH * (number + 1) / me.targets
        body.route[number, 1] = me.origin_y + between(me, -0.5, 0.5)
        me.target += number + 1 < me.targets and body.route[number, 0] < me.origin_x + 1


@part
def _set_route(lesson: Any, body: Body, me: Any) -> None:
    """Draw a route of targets on the flat floor."""
    me.origin_x = me.origin_y = x = y = 0.0
    me.course = 0
    me.heading = between(me, -_ASKEW, _ASKEW) if lesson.is_drill else 0.0
    for number in range(me.targets):
        distance, bearing = between(me, lesson.nearest, lesson.farthest), between(me, -math.pi, math.pi)
        x, y = x + distance * math.cos(bearing), y + distance * math.sin(bearing)
        body.route[number, 0], body.route[number, 1] = x, y
        if lesson.is_drill and number == 0 and below(me, 2):  # or a drill would be all turning
            me.heading += bearing


@part
def _plant_pillars(rules: Rules, body: Body, me: Any) -> None:
    """Position the pillars. The first on each segment of the route stands in the way, and the rest beside it."""
    legs = max(1, me.targets)
    for number in range(len(rules.radii)):
        leg, stray = number % legs, 0.3 if number < legs else 2.5
        x, y = (body.route[leg - 1, 0], body.route[leg - 1, 1]) if leg else (me.origin_x, me.origin_y)
        east, north = (body.route[leg, 0] - x, body.route[leg, 1] - y) if me.targets else (ground.FINISH, 0.0)
        for _ in range(_TRIES):
            share = uniform(me)
            body.pillars[number, 0] = x + share * east + between(me, -stray, stray)
            body.pillars[number, 1] = y + share * north + between(me, -stray, stray)
            if _has_room(rules, body, me, number):
                break
        else:
            body.pillars[number] = FAR_AWAY


@part
def _has_room(rules: Rules, body: Body, me: Any, number: int) -> bool:
    x, y = body.pillars[number]
    room = math.hypot(x - me.origin_x, y - me.origin_y)
    for point in body.route[: me.targets]:
        room = min(room, math.hypot(x - point[0], y - point[1]))
    for other in range(number):
        room = min(room, math.hypot(x - body.pillars[other, 0], y - body.pillars[other, 1]) - rules.radii[other])
    return room - rules.radii[number] >= _PASSAGE


@part
def _any_frame(rules: Rules, me: Any, move: int) -> int:
    """Draw one of the frames that serve a move, by reservoir sampling."""
    chosen = seen = 0
    for frame, link in enumerate(rules.links):
        if link.move == move:
            seen += 1
            chosen = chosen if below(me, seen) else frame
    return chosen


@part
def _pose(rules: Rules, body: Body, me: Any) -> None:
    """Write MuJoCo's state from the teacher's current frame, with noise."""
    lesson, frame, state = rules.lesson[0], rules.frames[me.frame], body.state
    state[: at.STATE_END] = 0
    state[at.PLACE], state[at.PLACE + 1] = me.origin_x, me.origin_y
    roll = between(me, -lesson.tilt_noise, lesson.tilt_noise) / 2
    pitch = (between(me, -lesson.tilt_noise, lesson.tilt_noise) + frame[at.LEAN]) / 2
    w, x = math.cos(pitch) * math.cos(roll), math.cos(pitch) * math.sin(roll)
    y, z = math.sin(pitch) * math.cos(roll), -math.sin(pitch) * math.sin(roll)
    cos, sin = math.cos(me.heading / 2), math.sin(me.heading / 2)
    for index, value in enumerate((cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w)):
        state[at.QUATERNION + index] = value
    for index, value in enumerate((math.cos(me.heading), math.sin(me.heading))):
        state[at.VELOCITY + index] = frame[at.PACE] * value + between(me, -lesson.speed_noise, lesson.speed_noise)
    state[at.VELOCITY + 2] = frame[at.RISE]
    for joint in range(at.HINGES):
        angle = frame[joint] + between(me, -lesson.joint_noise, lesson.joint_noise)
        state[at.ANGLES + joint] = min(max(angle, rules.joints[1, joint]), rules.joints[2, joint])
        state[at.SPEEDS + joint] = frame[at.FRAME_SPEEDS + joint]
