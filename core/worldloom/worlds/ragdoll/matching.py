"""The motion-matching teacher: a playhead that jumps to the nearest frame when the body has strayed from the clip."""

import math
from typing import Any

from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.situation import by_heading
from worldloom.worlds.ragdoll.tables import Body, Rules


@part
def play_on(rules: Rules, body: Body, me: Any, now: Any) -> None:
    """Move to the next frame, and search for a better one: at once on a new command, or else only between blends."""
    lesson = rules.lesson[0]
    me.frame, me.former = rules.links[me.frame].following, rules.links[me.former].following
    me.blending = max(0, me.blending - 1)
    me.recovering = max(0, me.recovering - 1) if now.move == at.STAND else 0
    if now.move == at.STAND and not me.recovering and now.imbalance > lesson.stumble:
        me.recovering = lesson.recovery
    move = at.RECOVER if me.recovering else now.move
    is_stale = rules.links[me.frame].move != move
    if is_stale or (not me.blending and me.step % lesson.search_every == 0):
        features = body.guide[at.FEATURES : at.HEIGHT]  # scratch: `blend_reference` refills it
        _describe(body, now, features)
        best, least = nearest(rules, features, move)
        if best != me.frame and (is_stale or least < distance(rules, features, me.frame) - lesson.margin):
            me.former, me.frame, me.blending = me.frame, best, lesson.blend


@part
def nearest(rules: Rules, features: Table, move: int) -> tuple[int, float]:
    """Return the nearest frame that serves a move, and its distance. It is the standing pose if no frame does."""
    best, least = 0, math.inf
    for frame in range(len(rules.links)):
        apart = distance(rules, features, frame) if rules.links[frame].move == move else math.inf
        if apart < least:
            best, least = frame, apart
    return best, least


@part
def distance(rules: Rules, features: Table, frame: int) -> float:
    """Return the squared distance between some features and a frame's: positions, plus weighted velocities."""
    places = velocities = 0.0
    for index in range(at.SPAN):
        places += (features[index] - rules.frames[frame, at.FEATURES + index]) ** 2
        velocities += (features[at.SPAN + index] - rules.frames[frame, at.FEATURES + at.SPAN + index]) ** 2
    return places + rules.lesson[0].velocity_weight ** 2 * velocities


@part
def blend(rules: Rules, body: Body, me: Any) -> None:
    """Write the body's reference frame, cross-fading from the former frame to the current one."""
    former = me.blending / max(1, me.blending, rules.lesson[0].blend)
    for index in range(at.FRAME_SIZE):
        body.guide[index] = (1 - former) * rules.frames[me.frame, index] + former * rules.frames[me.former, index]


@part
def influence(rules: Rules, me: Any) -> float:
    """Return the factor on the imitation rewards, which decays as the body trains."""
    lesson = rules.lesson[0]
    return lesson.floor + (1 - lesson.floor) * 0.5 ** (me.practised / lesson.half_life)


@part
def _describe(body: Body, now: Any, features: Table) -> None:
    """Write the body's landmark positions and velocities, relative to its pelvis and heading."""
    for first, marks, root in ((0, at.MARKS, at.PLACE), (at.SPAN, at.MARK_VELOCITIES, at.VELOCITY)):
        for index in range(0, at.SPAN, 3):
            x, y, z = body.sensors[marks + index : marks + index + 3]
            ahead, left = by_heading(now, x - body.state[root], y - body.state[root + 1])
            features[first + index], features[first + index + 1] = ahead, left
            features[first + index + 2] = z - body.state[root + 2]
