"""Explain why an action is masked or had no effect, in the pack's own names. The kernel decides; this only explains.

Every `state` is that of a single world whose agent is alive.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE, ActionKind, Metric, SpaceKind
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import WorldState

Obstacle = Literal["money", "hours", "cooldown", "gate", "prerequisite"]

_NORMS = {Metric.MANHATTAN: 1, Metric.EUCLIDEAN: 2, Metric.CHEBYSHEV: np.inf}


@dataclass(frozen=True)
class AffordanceRefusal:
    """Why an affordance could not be used."""

    affordance: str
    obstacle: Obstacle
    detail: str
    """The words that follow the affordance's name, such as "is closed until 08:00"."""
    reason: str
    """The words that follow "was refused", such as "for lack of money". They are the same on every occasion."""

    def __str__(self) -> str:
        return f"{self.affordance} {self.detail}."


def why_masked(town: Town, state: WorldState, action: int) -> str:
    """Return a sentence that says why the action mask forbids an action."""
    rules, label = town.rules, town.action_labels[action]
    kind, target, busy_at = rules.actions[action].kind, rules.actions[action].target, state["agents.activity"][0]
    if not rules.actions[action].enabled:
        return f"{label} is switched off in this pack."
    if kind == ActionKind.MOVE and not rules.open_moves[state["agents.cell"][0]] >> action & 1:
        destination = state["position"][0] + rules.action_vectors[action, 0]
        is_outside = (destination < rules.axes["low"]).any() or (destination > rules.axes["high"]).any()
        is_closed = town.geometry.boundary in ("clamp", "sticky")
        return f"{label} is blocked by {'the edge of the world' if is_outside and is_closed else 'a wall'}."
    places = places_in_reach(town, state, target) if kind == ActionKind.INTERACT else []
    is_busy = busy_at in places_in_reach(town, state) and busy_at not in places
    if is_busy and rules.affordances[rules.places[busy_at].affordance].binding:
        return f"{_affordance_name(town, busy_at)} cannot be left before its use is finished."
    if not places:
        return f"{town.affordances[target].name} is out of reach." if target >= 0 else "There is nothing here to use."
    return str(mask_refusal(town, state, places[0]) or f"{_affordance_name(town, places[0])} cannot be used now.")


def why_nothing_used(town: Town, state: WorldState, action: int) -> str:
    """Return a sentence that says why an allowed action used no affordance, or "" if none refused it."""
    return str(refusal_of_action(town, state, action, was_allowed=True) or "")


def refusal_of_action(town: Town, state: WorldState, action: int, *, was_allowed: bool) -> AffordanceRefusal | None:
    """Return the refusal behind an action that used no affordance.

    The action mask ignores money, so the price is the first suspect if the action `was_allowed`.
    """
    row = town.rules.actions[action]
    places = places_in_reach(town, state, row.target) if row.kind == ActionKind.INTERACT else []
    checks = (_price_refusal, mask_refusal) if was_allowed else (mask_refusal, _price_refusal)
    return next(filter(None, (check(town, state, place) for check in checks for place in places)), None)


def places_in_reach(town: Town, state: WorldState, target: int = NONE) -> list[int]:
    """Return the places within the agent's reach, nearest first; with a `target`, only those of that affordance."""
    rules, distances = town.rules, np.zeros(len(town.rules.places))
    if rules.space != SpaceKind.ASPATIAL:
        distances = np.linalg.norm(state["layout"][0] - state["position"][0], _NORMS[Metric(rules.metric)], axis=1)
    is_wanted = (rules.places["affordance"] == target) | (target < 0)
    return sorted(np.flatnonzero(is_wanted & (distances <= rules.reach)).tolist(), key=distances.__getitem__)


def mask_refusal(town: Town, state: WorldState, place: int) -> AffordanceRefusal | None:
    """Return why the action mask forbids a place that is in reach: hours, cooldown, a gate or a prerequisite."""
    rules, step, name = town.rules, int(state["agents.step"][0]), _affordance_name(town, place)
    affordance: Table = rules.affordances[rules.places[place].affordance]
    if not affordance["hours"] >> step % HOURS_PER_DAY & 1:
        open_hours = [
            hour % HOURS_PER_DAY
            for hour in range(step, step + HOURS_PER_DAY)
            if affordance["hours"] >> hour % HOURS_PER_DAY & 1
        ]
        detail = f"is closed until {open_hours[0]:02}:00" if open_hours else "is never open"
        return AffordanceRefusal(name, "hours", detail, "outside its hours")
    if (ready := state["ready"][0, place]) > step:
        return AffordanceRefusal(name, "cooldown", f"is cooling down until step {ready}", "while cooling down")
    for gate in rules.gates[affordance["first_gate"] : affordance["end_gate"]]:
        meter = town.meters[gate["meter"]].name
        value = np.clip(state["slots"][0, gate["meter"]] - gate["interaction_cost"], 0, 1)
        if value < gate["low"]:
            return AffordanceRefusal(
                name, "gate", f"needs {meter} to be at least {gate['low']:.3g}", f"for too little {meter}"
            )
        if value > gate["high"]:
            return AffordanceRefusal(
                name, "gate", f"needs {meter} to be at most {gate['high']:.3g}", f"for too much {meter}"
            )
    for required in rules.prerequisites[affordance["first_required"] : affordance["end_required"]]:
        if not state["history.completed_at"][0, required]:
            other = town.affordances[required].name
            return AffordanceRefusal(
                name, "prerequisite", f"needs a completed use of {other} first", f"as {other} comes first"
            )
    return None


def _price_refusal(town: Town, state: WorldState, place: int) -> AffordanceRefusal | None:
    rules, currency = town.rules, town.pack.bars.currency_name
    if rules.money == NONE:
        return None
    money = max(0, state["slots"][0, rules.money] - rules.money_per_interact)
    if money >= (price := rules.affordances[rules.places[place].affordance].price):
        return None
    detail = f"costs {price:.3g} {currency}, and the agent had {round(float(money), 4):g}"
    return AffordanceRefusal(_affordance_name(town, place), "money", detail, f"for lack of {currency}")


def _affordance_name(town: Town, place: int) -> str:
    return town.affordances[town.rules.places[place].affordance].name
