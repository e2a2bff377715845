"""Interaction with affordances: whether one can be used, what a tick of use does, and how a use is interrupted."""

import numpy as np

from worldloom.universe.town.rules import HOURS, NEAREST, NONE, Rules
from worldloom.worlds.compiling import inline, rule
from worldloom.worlds.town import meters
from worldloom.worlds.town.batch import ONE, ZERO, Batch
from worldloom.worlds.town.chance import uniform
from worldloom.worlds.town.space import distance, in_reach


@inline
def is_open(rules: Rules, batch: Batch, w: int, place: int) -> bool:
    """Whether a place is within its opening hours, and not cooling down."""
    step, hours = batch.agents[w].step, rules.affordances[rules.places[place].affordance].hours
    return hours >> step % HOURS & 1 != 0 and batch.ready[w, place] <= step


@inline
def goes_on(rules: Rules, batch: Batch, w: int, place: int) -> bool:
    """Whether a tick here would continue the unfinished use."""
    same = batch.agents[w].activity == place
    for axis in range(len(rules.axes)):
        same = same and batch.anchor[w, axis] == batch.position[w, axis]
    return same


@rule
def is_usable(rules: Rules, batch: Batch, w: int, place: int, foresee_toll: bool) -> bool:
    """Whether a place is open and its requirements are met. Reach and money are tested elsewhere.

    The interaction cost is paid before the gates are tested, so an action mask deducts it first, with `after_cost`.
    """
    if not is_open(rules, batch, w, place):
        return False
    affordance, allowed = rules.affordances[rules.places[place].affordance], True
    for index in range(affordance.first_gate, affordance.end_gate):
        gate = rules.gates[index]
        value = batch.slots[gate.meter, w]
        allowed &= gate.low <= (meters.clip(value - gate.toll) if foresee_toll else value) <= gate.high
    for index in range(affordance.first_required, affordance.end_required):
        allowed &= batch.history[w, rules.required[index]].completed_at > 0
    return allowed or goes_on(rules, batch, w, place)


@inline
def can_pay(rules: Rules, batch: Batch, w: int, place: int, foresee_toll: bool) -> bool:
    price = rules.affordances[rules.places[place].affordance].price
    if rules.money == NONE or price <= ZERO:
        return True
    money = batch.slots[rules.money, w]
    return (meters.clip(money - rules.money_toll) if foresee_toll else money) >= price


@rule
def is_bound(rules: Rules, batch: Batch, w: int) -> bool:
    """Whether the unfinished use forbids leaving early and can continue, and so overrides the next action."""
    place = batch.agents[w].activity
    if not rules.affordances[rules.places[place].affordance].binding:
        return False
    return goes_on(rules, batch, w, place) and is_open(rules, batch, w, place) and can_pay(rules, batch, w, place, True)


@inline
def candidates(rules: Rules, batch: Batch, w: int, target: int) -> tuple[int, int]:
    """Return the range of places that an INTERACT with this target considers."""
    first, end = batch.agents[w].first_near, batch.agents[w].end_near
    if target < 0:
        return first, end
    return max(first, rules.affordances[target].first_place), min(end, rules.affordances[target].end_place)


@rule
def interact(rules: Rules, batch: Batch, w: int, target: int, bound: bool) -> None:
    """Pay the interaction cost, then use at most one copy of each affordance that the target admits."""
    me, used = batch.agents[w], NONE
    meters.add(rules, batch, w, rules.interaction_costs, ONE, True)
    first, end = candidates(rules, batch, w, target)
    if bound:
        first, end = me.activity, me.activity + 1
    elif target == NEAREST:
        first, end = _nearest_usable(rules, batch, w)
    for place in range(first, end):
        if not in_reach(rules, batch, w, place) or rules.places[place].affordance == used:
            continue
        if is_usable(rules, batch, w, place, False) and can_pay(rules, batch, w, place, False):
            _tick(rules, batch, w, place)
            used = rules.places[place].affordance
    if used != NONE:
        me.streak = me.streak + 1 if me.last_used == used else 1
        me.variety += not batch.history[w, used].counted
        batch.history[w, used].counted = True
    me.last_used = used


@inline
def _nearest_usable(rules: Rules, batch: Batch, w: int) -> tuple[int, int]:
    """Return the nearest usable place in reach as a range of places, which is empty if there is none."""
    first, end, least = 0, 0, np.float32(np.inf)
    for place in range(batch.agents[w].first_near, batch.agents[w].end_near):
        gap = distance(rules, batch, w, place, rules.metric, False)
        if gap < least and gap <= rules.reach and is_usable(rules, batch, w, place, False):
            first, end, least = place, place + 1, gap
    return first, end


@inline
def _tick(rules: Rules, batch: Batch, w: int, place: int) -> None:
    """Apply one tick of a use, beginning or completing the use if it is due.

    With the clock on, costs come first and meters are clipped once, at the end. With it off, every effect is clipped as
    it is added, and costs come last and may leave a meter below zero for the rest of the action.
    """
    me, number = batch.agents[w], rules.places[place].affordance
    affordance, clipped, skill = rules.affordances[number], not rules.clock, ONE
    if not goes_on(rules, batch, w, place):
        break_off(rules, batch, w)
        me.activity = place
        for axis in range(len(rules.axes)):
            batch.anchor[w, axis] = batch.position[w, axis]
    me.progress += 1
    me.ticked = batch.history[w, number].used_at = me.step + 1
    if affordance.skill != NONE:
        skill = affordance.skill_base + affordance.skill_range * meters.clip(batch.slots[affordance.skill, w])
    if rules.clock:
        meters.add(rules, batch, w, affordance.costs, ONE, False)
    if me.progress == 1:
        meters.add(rules, batch, w, affordance.on_start, skill, clipped)
    meters.add(rules, batch, w, affordance.per_tick, skill, clipped)
    if me.progress >= affordance.ticks:
        _finish(rules, batch, w, place, skill)
    if rules.clock:
        meters.clip_all(rules, batch, w)
    else:
        meters.add(rules, batch, w, affordance.costs, ONE, False)


@inline
def _finish(rules: Rules, batch: Batch, w: int, place: int, skill: np.float32) -> None:
    """Draw whether a use succeeds, apply its completion or failure effects, and start its cooldown."""
    me, number = batch.agents[w], rules.places[place].affordance
    affordance, clipped = rules.affordances[number], not rules.clock
    me.activity, me.progress = NONE, 0
    if affordance.success >= ONE or uniform(batch, w) < affordance.success:
        batch.history[w, number].completed_at = me.step + 1
        meters.add(rules, batch, w, affordance.on_completion, skill, clipped)
        for index in range(affordance.first_mode, affordance.end_mode):
            if rules.modes[index].hours >> me.step % HOURS & 1:
                meters.add(rules, batch, w, rules.modes[index].effects, skill, clipped)
    else:
        meters.add(rules, batch, w, affordance.on_failure, ONE, clipped)
    for copy in range(affordance.first_place, affordance.end_place):
        if copy == place or not affordance.rests_alone:
            batch.ready[w, copy] = me.step + 1 + affordance.cooldown if affordance.cooldown else 0


@rule
def break_off(rules: Rules, batch: Batch, w: int) -> None:
    """End the unfinished use, if there is one: apply its early-exit effects, and lose its progress."""
    me = batch.agents[w]
    if me.activity != NONE:
        meters.add(rules, batch, w, rules.affordances[rules.places[me.activity].affordance].on_early_exit, ONE, True)
        me.activity, me.progress = NONE, 0


@inline
def has_lapsed(rules: Rules, batch: Batch, w: int) -> bool:
    """Whether the unfinished use got no tick on this step, and cannot be resumed."""
    me = batch.agents[w]
    if me.activity == NONE or me.ticked == me.step + 1:
        return False
    return not rules.affordances[rules.places[me.activity].affordance].resumable
