"""The ragdoll's step apart from the physics: a numba kernel that runs around MuJoCo's step, without the GIL."""

import math
from typing import Any

from numba import njit

from worldloom.universe.ragdoll import ragdoll, senses
from worldloom.universe.schema import task
from worldloom.universe.town.rules import Table
from worldloom.worlds.compiling import OPTIONS, part
from worldloom.worlds.editions import edition_of
from worldloom.worlds.games import seats
from worldloom.worlds.ragdoll import ground, judging, matching, rewards, seeing, situation, starting
from worldloom.worlds.ragdoll import tables as at
from worldloom.worlds.ragdoll.tables import Body, Rules

BEGIN, LAND, LOOK, SHOVE, JUDGE = range(5)
"""The kernel's phases. Before each except RESET and PUSH, MuJoCo must have brought the sensors up to date."""


@part
def _shove(lesson: Any, body: Body, me: Any) -> None:
    if me.step >= me.next_push and lesson.most_push:
        speed, bearing = starting.between(me, lesson.least_push, lesson.most_push), starting.between(me, 0, math.tau)
        me.push_x, me.push_y = speed * math.cos(bearing), speed * math.sin(bearing)
        me.pushed_at, me.next_push = me.step, me.step + lesson.push_every
        body.state[at.VELOCITY] += me.push_x
        body.state[at.VELOCITY + 1] += me.push_y


@part
def _judge(rules: Rules, body: Body, me: Any, now: Any, tally: Any, jerk: float, terms: Table) -> None:
    """After the physics, advance the teacher, write the reward and check for termination.

    The step is rewarded under the command that it followed, and only then does the command move on.
    """
    lesson = rules.lesson[0]
    situation.command(rules, body, me, now)
    me.step, me.practised = me.step + 1, me.practised + 1
    matching.play_on(rules, body, me, now)
    matching.blend(rules, body, me)
    me.reward = rewards.pay(rules, body, me, now, matching.influence(rules, me), jerk, terms)
    me.heading = now.heading
    judging.measure(rules, body, me, now, tally)

    me.target += now.distance <= lesson.reach
    last = lesson.lifespan + me.extra
    if me.ends > me.step and (me.step >= last - lesson.pause or 0 < me.targets == me.target):
        me.ends = me.step
    me.ending = judging.mishap(rules, body, now)
    if me.ending == at.RUNNING and (me.step >= last or (not me.extra and me.step >= me.ends + lesson.pause)):
        me.ending = judging.verdict(rules, body, me, now, tally)


def _compile() -> Any:
    modules = (at, ground, judging, matching, rewards, seeing, situation, starting, ragdoll, senses, task, seats)
    edition = edition_of(__file__, *(str(module.__file__) for module in modules))

    @njit(nogil=True, cache=True, no_cfunc_wrapper=True, **OPTIONS)
    def advance(phase: int, chosen: Table, tables: Any, bodies: Any, records: Any, buffers: Any) -> None:
        edition  # noqa: B018
        rules = Rules(*tables)
        states, sensors, controls, actions, routes, pillars, guides = bodies
        (agents, tallies, situations), (jerks, seen, terms, factors) = records, buffers
        for w in chosen:
            body = Body(states[w], sensors[w], controls[w], actions[w], routes[w], pillars[w], guides[w])
            me, now = agents[w], situations[w]
            if phase == BEGIN:
                starting.begin(rules, body, me)
            elif phase == LAND:
                starting.land(rules, body, me)
            elif phase == SHOVE:
                _shove(rules.lesson[0], body, me)
            else:
                situation.survey(rules, body, now)
                if phase == JUDGE:
                    _judge(rules, body, me, now, tallies[w], jerks[w], terms[w])
                else:
                    matching.blend(rules, body, me)
                situation.command(rules, body, me, now)
                seeing.observe(rules, body, now, seen[w])
                factors[w, 0] = matching.influence(rules, me)

    return advance


advance = _compile()
"""The kernel, which runs one phase for some bodies. It takes plain tuples, which numba types faster than named ones."""
