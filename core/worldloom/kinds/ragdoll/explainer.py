"""Describe why a ragdoll's episode passed or failed, from its measured speed, gait and pushes."""

import math
from types import SimpleNamespace

from worldloom.kinds.ragdoll.constants import RagdollEnding, seconds_to_steps
from worldloom.kinds.ragdoll.schema.task import MOVES
from worldloom.kinds.ragdoll.skeleton import CONTROL_HZ
from worldloom.kinds.ragdoll.universe import Ragdoll
from worldloom.worlds.explainer import Explainer
from worldloom.worlds.protocol import WorldState

_RECENT_PUSH_STEPS = seconds_to_steps(2.5)
_PUSH_DIRECTIONS = ("from behind", "from the right", "from the front", "from the left")


class RagdollExplainer(Explainer[Ragdoll]):
    def describe_ending(self, state: WorldState) -> tuple[str, str]:
        return describe_ending(self.universe, state)


def describe_ending(ragdoll: Ragdoll, state: WorldState) -> tuple[str, str]:
    """Return a headline and its reasons, given the last state of a single ragdoll."""
    agent, stats = (
        SimpleNamespace(**{name.partition(".")[2]: rows[0] for name, rows in state.items() if name.startswith(prefix)})
        for prefix in ("agents.", "tally.")
    )
    goal, commands, move = ragdoll.pack.task.goal, ragdoll.pack.task.commands, MOVES[agent.move]
    when, steps = f"after {agent.step / CONTROL_HZ:.1f} s", max(1, stats.steps)
    speed = f"{stats.travelled * CONTROL_HZ / steps:z.2f} m/s"
    commanded = f"it was told {commands.run_speed if move == 'run' else commands.walk_speed:g} m/s"
    reached = f"it reached {agent.target} of {agent.targets} targets" if agent.targets else ""
    flight = f"it was in the air {stats.airborne / steps:.0%} of the time"
    left, right = stats.left_reach / max(1, stats.left_falls), stats.right_reach / max(1, stats.right_falls)
    gait = (
        f"its steps were {left:z.2f} m on the left and {right:z.2f} m on the right, "
        f"and {stats.alternations / max(1, stats.footfalls):.0%} of them alternated"
    )
    covered = math.hypot(state["pose"][0, 0] - agent.origin_x, state["pose"][0, 1] - agent.origin_y)
    off_course = abs(math.degrees(math.remainder(agent.course - agent.heading, math.tau)))
    results = {
        "stand": "it stayed upright",
        "turn": f"it ended {off_course:.0f}° off the new heading, {covered:.1f} m from where it began",
        "crouch": f"it was {goal.crouch_depth:g} m lower {stats.crouched / steps:.0%} of the time",
        "jump": f"it made {stats.jumps} of {goal.jumps} jumps that clear {goal.jump_height:g} m",
    }
    result = reached or results.get(move) or f"it covered {covered:.1f} m at {speed}; {gait}"
    return {
        RagdollEnding.PASSED: (f"It passed {when}", result),
        RagdollEnding.FELL: (
            f"It fell {when}",
            _describe_recent_push(agent) or reached or f"nothing pushed it, and it was told to {move}",
        ),
        RagdollEnding.HIT_AN_OBSTACLE: (f"It hit an obstacle {when}", reached),
        RagdollEnding.RAN_OUT_OF_TIME: ("It ran out of time", reached),
        RagdollEnding.WENT_TOO_SLOWLY: (
            "It went too slowly",
            f"it covered {covered:.1f} m at {speed}, and {commanded}",
        ),
        RagdollEnding.WENT_TOO_FAST: ("It went too fast", f"it made {speed}, and {commanded}"),
        RagdollEnding.SHUFFLED: ("It shuffled", gait),
        RagdollEnding.HOPPED: ("It hopped", f"{flight}; {gait}"),
        RagdollEnding.DID_NOT_RUN: ("It did not run", f"{flight}, and a run needs over {goal.flight:.0%}"),
        RagdollEnding.DID_NOT_TURN: ("It did not turn", result),
        RagdollEnding.DID_NOT_CROUCH: ("It did not crouch", result),
        RagdollEnding.DID_NOT_JUMP: ("It did not jump", result),
        RagdollEnding.BLEW_UP: (f"Its simulation blew up {when}", "more `substeps` in body.yaml make that rarer"),
    }.get(agent.ending, (f"It was upright {when}", reached))


def _describe_recent_push(agent: SimpleNamespace) -> str:
    if agent.step - agent.pushed_at > _RECENT_PUSH_STEPS:
        return ""
    side = _PUSH_DIRECTIONS[round((math.atan2(agent.push_y, agent.push_x) - agent.heading) / (math.pi / 2)) % 4]
    since, speed = (agent.step - agent.pushed_at) / CONTROL_HZ, math.hypot(agent.push_x, agent.push_y)
    return f"{since:.1f} s earlier it had a shove of {speed:.2g} m/s {side}"
