"""Reset a ragdoll: draw the episode's move, route, obstacles and first pose."""

import math
from typing import Any

from worldloom.jit.decorators import jit_only
from worldloom.jit.rng import random_index, uniform
from worldloom.kinds.ragdoll import tables
from worldloom.kinds.ragdoll.physics import ground
from worldloom.kinds.ragdoll.simulation.derived_state import foot_lift
from worldloom.kinds.ragdoll.tables import BodyArrays, RagdollRules

FAR_AWAY = 1e4
"""The coordinate of a pillar that found no room."""
_MIN_GAP = 1.3
"""The least gap between two pillars, and between a pillar and a point of the route."""
_PLACEMENT_TRIES = 30
_DRILL_HEADING_NOISE = 0.8
"""The most radians by which a drill starts off its heading, so that every walk also practises turning."""


@jit_only
def uniform_between(agent: Any, low: float, high: float) -> float:
    return low + (high - low) * uniform(agent)


@jit_only
def reset_body(rules: RagdollRules, body: BodyArrays, agent: Any) -> None:
    """Draw a new episode. The body's height is left for `set_on_ground`, which needs the sensors."""
    config = rules.config[0]
    agent.move, agent.case = rules.moves[random_index(agent, len(rules.moves))]
    agent.step, agent.ending, agent.reward, agent.extra, agent.pushed_at = 0, tables.RUNNING, 0, 0, -tables.NEVER
    agent.next_push = 1 + random_index(agent, config.push_every) if config.is_drill else config.push_every
    is_moving = config.is_drill and uniform(agent) < config.moving_starts
    agent.begins, agent.ends = 0 if is_moving else config.pause, tables.NEVER
    agent.target, agent.targets = 0, config.targets if agent.move in (tables.WALK, tables.RUN) else 0
    if config.lanes:
        _draw_course(config, body, agent)
    else:
        _draw_route(config, body, agent)
    if agent.move == tables.TURN:
        agent.course += uniform_between(agent, math.pi / 2, math.pi) * (1 - 2 * random_index(agent, 2))
    _draw_pillars(rules, body, agent)
    agent.blending, agent.recovering = 0, 2 * config.recovery if is_moving and agent.move == tables.STAND else 0
    agent.frame = agent.former = (
        _random_frame(rules, agent, tables.RECOVER if agent.recovering else agent.move) if is_moving else 0
    )
    body.action[:] = 0
    _draw_pose(rules, body, agent)


@jit_only
def set_on_ground(rules: RagdollRules, body: BodyArrays, agent: Any) -> None:
    """Set the lower foot on the ground, or as far above it as the teacher's is."""
    clearance = min(rules.frames[agent.frame, tables.FOOT_HEIGHTS], rules.frames[agent.frame, tables.FOOT_HEIGHTS + 1])
    body.state[tables.POSITION + 2] += clearance - min(foot_lift(rules, body, 0), foot_lift(rules, body, 1))


@jit_only
def _draw_course(config: Any, body: BodyArrays, agent: Any) -> None:
    """Draw a lane of the heightfield, a start in it, and targets along it."""
    lane = random_index(agent, config.lanes)
    agent.case += lane
    agent.origin_x = uniform_between(agent, 0, ground.FINISH_X - 3) if config.is_drill else 0.0
    agent.origin_y = lane * ground.LANE_WIDTH + uniform_between(agent, -1.5, 1.5)
    agent.heading, agent.course = uniform_between(agent, -0.3, 0.3), 0
    for index in range(agent.targets):
        body.route[index, 0] = ground.FINISH_X * (index + 1) / agent.targets
        body.route[index, 1] = agent.origin_y + uniform_between(agent, -0.5, 0.5)
        agent.target += index + 1 < agent.targets and body.route[index, 0] < agent.origin_x + 1


@jit_only
def _draw_route(config: Any, body: BodyArrays, agent: Any) -> None:
    """Draw a route of targets on the flat floor."""
    agent.origin_x = agent.origin_y = x = y = 0.0
    agent.course = 0
    agent.heading = uniform_between(agent, -_DRILL_HEADING_NOISE, _DRILL_HEADING_NOISE) if config.is_drill else 0.0
    for index in range(agent.targets):
        distance, bearing = (
            uniform_between(agent, config.nearest, config.farthest),
            uniform_between(agent, -math.pi, math.pi),
        )
        x, y = x + distance * math.cos(bearing), y + distance * math.sin(bearing)
        body.route[index, 0], body.route[index, 1] = x, y
        if config.is_drill and index == 0 and random_index(agent, 2):  # or a drill would be all turning
            agent.heading += bearing


@jit_only
def _draw_pillars(rules: RagdollRules, body: BodyArrays, agent: Any) -> None:
    """Position the pillars. The first on each segment of the route stands in the way, and the rest beside it."""
    segments = max(1, agent.targets)
    for index in range(len(rules.pillar_radii)):
        segment, noise = index % segments, 0.3 if index < segments else 2.5
        x, y = (body.route[segment - 1, 0], body.route[segment - 1, 1]) if segment else (agent.origin_x, agent.origin_y)
        east, north = (
            (body.route[segment, 0] - x, body.route[segment, 1] - y) if agent.targets else (ground.FINISH_X, 0.0)
        )
        for _ in range(_PLACEMENT_TRIES):
            fraction = uniform(agent)
            body.pillars[index, 0] = x + fraction * east + uniform_between(agent, -noise, noise)
            body.pillars[index, 1] = y + fraction * north + uniform_between(agent, -noise, noise)
            if _has_room(rules, body, agent, index):
                break
        else:
            body.pillars[index] = FAR_AWAY


@jit_only
def _has_room(rules: RagdollRules, body: BodyArrays, agent: Any, index: int) -> bool:
    x, y = body.pillars[index]
    gap = math.hypot(x - agent.origin_x, y - agent.origin_y)
    for point in body.route[: agent.targets]:
        gap = min(gap, math.hypot(x - point[0], y - point[1]))
    for other in range(index):
        gap = min(gap, math.hypot(x - body.pillars[other, 0], y - body.pillars[other, 1]) - rules.pillar_radii[other])
    return gap - rules.pillar_radii[index] >= _MIN_GAP


@jit_only
def _random_frame(rules: RagdollRules, agent: Any, move: int) -> int:
    """Draw one of the frames that serve a move, by reservoir sampling."""
    chosen = count = 0
    for frame, link in enumerate(rules.links):
        if link.move == move:
            count += 1
            chosen = chosen if random_index(agent, count) else frame
    return chosen


@jit_only
def _draw_pose(rules: RagdollRules, body: BodyArrays, agent: Any) -> None:
    """Write MuJoCo's state from the teacher's current frame, with noise."""
    config, frame, state = rules.config[0], rules.frames[agent.frame], body.state
    state[: tables.STATE_END] = 0
    state[tables.POSITION], state[tables.POSITION + 1] = agent.origin_x, agent.origin_y
    roll = uniform_between(agent, -config.tilt_noise, config.tilt_noise) / 2
    pitch = (uniform_between(agent, -config.tilt_noise, config.tilt_noise) + frame[tables.LEAN]) / 2
    w, x = math.cos(pitch) * math.cos(roll), math.cos(pitch) * math.sin(roll)
    y, z = math.sin(pitch) * math.cos(roll), -math.sin(pitch) * math.sin(roll)
    cos, sin = math.cos(agent.heading / 2), math.sin(agent.heading / 2)
    for index, value in enumerate((cos * w - sin * z, cos * x - sin * y, cos * y + sin * x, cos * z + sin * w)):
        state[tables.QUATERNION + index] = value
    for index, value in enumerate((math.cos(agent.heading), math.sin(agent.heading))):
        state[tables.VELOCITY + index] = frame[tables.FORWARD_SPEED] * value + uniform_between(
            agent, -config.speed_noise, config.speed_noise
        )
    state[tables.VELOCITY + 2] = frame[tables.VERTICAL_SPEED]
    for joint in range(tables.JOINT_COUNT):
        angle = frame[joint] + uniform_between(agent, -config.joint_noise, config.joint_noise)
        state[tables.JOINT_ANGLES + joint] = min(max(angle, rules.joints[1, joint]), rules.joints[2, joint])
        state[tables.JOINT_VELOCITIES + joint] = frame[tables.FRAME_JOINT_VELOCITIES + joint]
