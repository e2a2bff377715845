"""Write a ragdoll's observation, in the order of the universe's input names."""

import math
from typing import Any

from worldloom.universe.ragdoll.senses import GROUND_AHEAD, GROUND_ASIDE, SECTOR_DEGREES, SECTORS, SIGHT
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import part
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.situation import by_heading, height_at, seen_from, wrapped
from worldloom.worlds.ragdoll.tables import Body, Rules

_GLIMPSE = 0.1
"""The teacher's velocities are given as metres in this many seconds."""
_SECTOR = math.radians(SECTOR_DEGREES)


@part
def _put(seen: Table, first: int, values: Any) -> int:
    """Write values from index `first` on, and return the index after them."""
    for index, value in enumerate(values):
        seen[first + index] = value
    return first + len(values)


@part
def observe(rules: Rules, body: Body, now: Any, seen: Table) -> None:
    sees_all = rules.lesson[0].sees_all
    end = (
        _put(seen, 0, (now.height, now.up_x, now.up_y, now.up_z)) if sees_all else _put(seen, 0, (now.height, now.up_z))
    )
    end = _put(seen, end, body.state[at.SPIN : at.SPEEDS])
    end = _put(seen, end, (now.forward, now.sideways, now.rising))
    end = _put(seen, end, (now.left_lift < at.GRAZE, now.right_lift < at.GRAZE))
    steps = now.move in (at.WALK, at.RUN, at.TURN)
    end = _put(seen, end, (steps * math.cos(now.bearing), steps * math.sin(now.bearing)))
    if not sees_all:
        return
    end = _put(seen, end, (now.speed, min(max(2 * now.bearing, -1.2), 1.2), max(0.0, 1 - now.distance / SIGHT)))
    end = _put(seen, end, (steps, now.move == at.CROUCH, now.move == at.JUMP))
    for joint in range(at.HINGES):
        seen[end + joint] = body.state[at.ANGLES + joint] - rules.joints[0, joint]
    end = _put(seen, end + at.HINGES, body.state[at.SPEEDS : at.STATE_END])
    end = _feet(body, now, seen, end)
    end = _teacher(rules, body, seen, end)
    end = _ground(rules, body, now, seen, end)
    _obstacles(rules, body, now, seen[end : end + SECTORS])
    _put(seen, end + SECTORS, body.action)


@part
def _feet(body: Body, now: Any, seen: Table, end: int) -> int:
    """Write each foot's offset from the centre of mass, and its height."""
    for first, lift in ((at.MARKS, now.left_lift), (at.MARKS + 3, now.right_lift)):
        east, north = (
            body.sensors[first] - body.sensors[at.CENTRE],
            body.sensors[first + 1] - body.sensors[at.CENTRE + 1],
        )
        ahead, left = by_heading(now, east, north)
        end = _put(seen, end, (ahead, left, lift))
    return end


@part
def _teacher(rules: Rules, body: Body, seen: Table, end: int) -> int:
    """Write the feet and pelvis of the teacher's reference frame."""
    guide = body.guide
    for side in range(2):
        foot = at.FEATURES + 3 * side
        end = _put(seen, end, (guide[foot], guide[at.LIFTS + side], _GLIMPSE * guide[foot + at.SPAN]))
    return _put(seen, end, (guide[at.HEIGHT] - rules.lesson[0].standing_height, _GLIMPSE * guide[at.RISE]))


@part
def _ground(rules: Rules, body: Body, now: Any, seen: Table, end: int) -> int:
    """Write samples of the ground's height, relative to the ground under the pelvis."""
    for left in (GROUND_ASIDE, -GROUND_ASIDE):
        for ahead in GROUND_AHEAD:
            x = body.state[at.PLACE] + now.cos * ahead - now.sin * left
            y = body.state[at.PLACE + 1] + now.sin * ahead + now.cos * left
            seen[end] = height_at(rules.heights, x, y) - now.ground
            end += 1
    return end


@part
def _obstacles(rules: Rules, body: Body, now: Any, fan: Table) -> None:
    """Write how near the nearest pillar in each sector is, from 0 (out of range) to 1. It fades in at the edges."""
    fan[:] = 0
    for number, radius in enumerate(rules.radii):
        distance, bearing = seen_from(body, now, body.pillars[number, 0], body.pillars[number, 1])
        if distance - radius < SIGHT:
            half = math.asin(min(1.0, radius / max(distance, 1e-6)))
            for sector in range(SECTORS):
                outside = abs(wrapped(bearing - (SECTORS // 2 - sector) * _SECTOR)) - half
                covered = min(1.0, 1 - outside / _SECTOR)
                fan[sector] = max(fan[sector], covered * (1 - (distance - radius) / SIGHT))
