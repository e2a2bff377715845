"""Why an action is masked or comes to nothing, in the pack's own names. The kernel decides; this only explains."""

import numpy as np

from worldloom.universe.town.rules import HOURS, NONE, ActionKind, Metric, SpaceKind, Table
from worldloom.universe.town.town import Town
from worldloom.worlds.protocol import State

_NORMS = {Metric.MANHATTAN: 1, Metric.EUCLIDEAN: 2, Metric.CHEBYSHEV: np.inf}


def why_masked(town: Town, state: State, action: int) -> str:
    """`state` is that of one world, in which the agent lives."""
    rules, label = town.rules, town.action_labels[action]
    kind, target, busy_at = rules.actions[action].kind, rules.actions[action].target, state["agents.activity"][0]
    if not rules.actions[action].enabled:
        return f"{label} is switched off in this pack."
    if kind == ActionKind.MOVE and not rules.exits[state["agents.cell"][0]] >> action & 1:
        there = state["position"][0] + rules.vectors[action, 0]
        is_outside = (there < rules.axes["low"]).any() or (there > rules.axes["high"]).any()
        is_closed = town.geometry.boundary in ("clamp", "sticky")
        return f"{label} is blocked by {'the edge of the world' if is_outside and is_closed else 'a wall'}."
    places = _in_reach(town, state, target) if kind == ActionKind.INTERACT else []
    is_busy = busy_at in _in_reach(town, state, NONE) and busy_at not in places
    if is_busy and rules.affordances[rules.places[busy_at].affordance].binding:
        return f"{_name(town, busy_at)} cannot be left before its use is finished."
    if not places:
        return f"{town.affordances[target].name} is out of reach." if target >= 0 else "There is nothing here to use."
    return f"{_name(town, places[0])} {_obstacle(town, state, places[0])}."


def why_idle(town: Town, state: State, action: int) -> str:
    """For an action that was allowed from `state` and used nothing. The mask does not look at money."""
    rules = town.rules
    if rules.actions[action].kind == ActionKind.INTERACT and rules.money != NONE:
        money = max(0, state["slots"][0, rules.money] - rules.money_toll)
        for place in _in_reach(town, state, rules.actions[action].target):
            if money < (price := rules.affordances[rules.places[place].affordance].price):
                had = round(float(money), 4)
                return f"{_name(town, place)} costs {price:.3g} {town.pack.bars.money}, and the agent had {had:g}."
    return ""


def _in_reach(town: Town, state: State, target: int) -> list[int]:
    """The places that a use with this target considers, the nearest first."""
    rules, gaps = town.rules, np.zeros(len(town.rules.places))
    if rules.space != SpaceKind.ASPATIAL:
        gaps = np.linalg.norm(state["layout"][0] - state["position"][0], _NORMS[Metric(rules.metric)], axis=1)
    is_wanted = (rules.places["affordance"] == target) | (target < 0)
    return sorted(np.flatnonzero(is_wanted & (gaps <= rules.reach)).tolist(), key=gaps.__getitem__)


def _obstacle(town: Town, state: State, place: int) -> str:
    rules, step = town.rules, int(state["agents.step"][0])
    affordance: Table = rules.affordances[rules.places[place].affordance]
    open_hours = [hour % HOURS for hour in range(step, step + HOURS) if affordance["hours"] >> hour % HOURS & 1]
    if step % HOURS not in open_hours:
        return f"is closed until {open_hours[0]:02}:00" if open_hours else "is never open"
    if (ready := state["ready"][0, place]) > step:
        return f"is cooling down until step {ready}"
    for gate in rules.gates[affordance["first_gate"] : affordance["end_gate"]]:
        meter, value = town.meters[gate["meter"]].name, np.clip(state["slots"][0, gate["meter"]] - gate["toll"], 0, 1)
        if value < gate["low"]:
            return f"needs {meter} to be at least {gate['low']:.3g}"
        if value > gate["high"]:
            return f"needs {meter} to be at most {gate['high']:.3g}"
    for required in rules.required[affordance["first_required"] : affordance["end_required"]]:
        if not state["history.completed_at"][0, required]:
            return f"needs a completed use of {town.affordances[required].name} first"
    return "cannot be used now"


def _name(town: Town, place: int) -> str:
    return town.affordances[town.rules.places[place].affordance].name
