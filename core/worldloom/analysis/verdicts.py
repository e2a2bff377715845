"""Describe why a ragdoll's episode passed or failed, from its measured speed, gait and pushes."""

import math
from types import SimpleNamespace

from worldloom.universe.ragdoll.ragdoll import Ragdoll, Verdict, steps_in
from worldloom.universe.ragdoll.skeleton import RATE
from worldloom.universe.schema.task import MOVES
from worldloom.worlds.protocol import State

_SHOVE_BLAMED = steps_in(2.5)
_SIDES = ("from behind", "from the right", "from the front", "from the left")


def verdict_in_words(ragdoll: Ragdoll, state: State) -> tuple[str, str]:
    """Return a headline and its reasons, given the last state of a single ragdoll."""
    me, tally = (
        SimpleNamespace(**{name.partition(".")[2]: rows[0] for name, rows in state.items() if name.startswith(record)})
        for record in ("agents.", "tally.")
    )
    goal, commands, move = ragdoll.pack.task.goal, ragdoll.pack.task.commands, MOVES[me.move]
    when, steps = f"after {me.step / RATE:.1f} s", max(1, tally.steps)
    speed = f"{tally.travelled * RATE / steps:z.2f} m/s"
    told = f"it was told {commands.run_speed if move == 'run' else commands.walk_speed:g} m/s"
    reached = f"it reached {me.target} of {me.targets} targets" if me.targets else ""
    flight = f"it was in the air {tally.airborne / steps:.0%} of the time"
    left, right = tally.left_reach / max(1, tally.left_falls), tally.right_reach / max(1, tally.right_falls)
    footwork = (
        f"its steps were {left:z.2f} m on the left and {right:z.2f} m on the right, "
        f"and {tally.alternations / max(1, tally.footfalls):.0%} of them alternated"
    )
    covered = math.hypot(state["pose"][0, 0] - me.origin_x, state["pose"][0, 1] - me.origin_y)
    off_course = abs(math.degrees(math.remainder(me.course - me.heading, math.tau)))
    measures = {
        "stand": "it stayed upright",
        "turn": f"it ended {off_course:.0f}° off the new heading, {covered:.1f} m from where it began",
        "crouch": f"it was {goal.crouch_depth:g} m lower {tally.crouched / steps:.0%} of the time",
        "jump": f"it made {tally.jumps} of {goal.jumps} jumps that clear {goal.jump_height:g} m",
    }
    measure = reached or measures.get(move) or f"it covered {covered:.1f} m at {speed}; {footwork}"
    return {
        Verdict.PASSED: (f"It passed {when}", measure),
        Verdict.FELL: (f"It fell {when}", _shove(me) or reached or f"nothing pushed it, and it was told to {move}"),
        Verdict.HIT_AN_OBSTACLE: (f"It hit an obstacle {when}", reached),
        Verdict.RAN_OUT_OF_TIME: ("It ran out of time", reached),
        Verdict.WENT_TOO_SLOWLY: ("It went too slowly", f"it covered {covered:.1f} m at {speed}, and {told}"),
        Verdict.WENT_TOO_FAST: ("It went too fast", f"it made {speed}, and {told}"),
        Verdict.SHUFFLED: ("It shuffled", footwork),
        Verdict.HOPPED: ("It hopped", f"{flight}; {footwork}"),
        Verdict.DID_NOT_RUN: ("It did not run", f"{flight}, and a run needs over {goal.flight:.0%}"),
        Verdict.DID_NOT_TURN: ("It did not turn", measure),
        Verdict.DID_NOT_CROUCH: ("It did not crouch", measure),
        Verdict.DID_NOT_JUMP: ("It did not jump", measure),
        Verdict.BLEW_UP: (f"Its simulation blew up {when}", "more `substeps` in body.yaml make that rarer"),
    }.get(me.ending, (f"It was upright {when}", reached))


def _shove(me: SimpleNamespace) -> str:
    if me.step - me.pushed_at > _SHOVE_BLAMED:
        return ""
    side = _SIDES[round((math.atan2(me.push_y, me.push_x) - me.heading) / (math.pi / 2)) % 4]
    since, speed = (me.step - me.pushed_at) / RATE, math.hypot(me.push_x, me.push_y)
    return f"{since:.1f} s earlier it had a shove of {speed:.2g} m/s {side}"
