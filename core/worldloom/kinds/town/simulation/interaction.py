"""Interaction with affordances: whether one can be used, what a tick of use does, and how a use is interrupted."""

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline
from worldloom.kinds.town.simulation import meters
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.simulation.movement import distance_to, in_reach
from worldloom.kinds.town.simulation.rng import uniform
from worldloom.kinds.town.tables import HOURS_PER_DAY, NEAREST, NONE, TownRules


@jit_inline
def is_open(rules: TownRules, batch: TownBatch, w: int, place: int) -> bool:
    """Whether a place is within its opening hours, and not cooling down."""
    step, hours = batch.agents[w].step, rules.affordances[rules.places[place].affordance].hours
    return hours >> step % HOURS_PER_DAY & 1 != 0 and batch.ready[w, place] <= step


@jit_inline
def continues_use(rules: TownRules, batch: TownBatch, w: int, place: int) -> bool:
    """Whether a tick here would continue the unfinished use."""
    same = batch.agents[w].activity == place
    for axis in range(len(rules.axes)):
        same = same and batch.anchor[w, axis] == batch.position[w, axis]
    return same


@jit_compact
def is_usable(rules: TownRules, batch: TownBatch, w: int, place: int, after_cost: bool) -> bool:
    """Whether a place is open and its requirements are met. Reach and money are tested elsewhere.

    The interaction cost is paid before the gates are tested, so an action mask deducts it first, with `after_cost`.
    """
    if not is_open(rules, batch, w, place):
        return False
    affordance, usable = rules.affordances[rules.places[place].affordance], True
    for index in range(affordance.first_gate, affordance.end_gate):
        gate = rules.gates[index]
        value = batch.slots[gate.meter, w]
        usable &= gate.low <= (meters.clip(value - gate.interaction_cost) if after_cost else value) <= gate.high
    for index in range(affordance.first_required, affordance.end_required):
        usable &= batch.history[w, rules.prerequisites[index]].completed_at > 0
    return usable or continues_use(rules, batch, w, place)


@jit_inline
def can_afford(rules: TownRules, batch: TownBatch, w: int, place: int, after_cost: bool) -> bool:
    price = rules.affordances[rules.places[place].affordance].price
    if rules.money == NONE or price <= ZERO:
        return True
    money = batch.slots[rules.money, w]
    return (meters.clip(money - rules.money_per_interact) if after_cost else money) >= price


@jit_compact
def is_committed(rules: TownRules, batch: TownBatch, w: int) -> bool:
    """Whether the unfinished use forbids leaving early and can continue, and so overrides the next action."""
    place = batch.agents[w].activity
    if not rules.affordances[rules.places[place].affordance].binding:
        return False
    return (
        continues_use(rules, batch, w, place)
        and is_open(rules, batch, w, place)
        and can_afford(rules, batch, w, place, True)
    )


@jit_inline
def candidate_places(rules: TownRules, batch: TownBatch, w: int, target: int) -> tuple[int, int]:
    """Return the range of places that an INTERACT with this target considers."""
    first, end = batch.agents[w].first_near, batch.agents[w].end_near
    if target < 0:
        return first, end
    return max(first, rules.affordances[target].first_place), min(end, rules.affordances[target].end_place)


@jit_compact
def interact(rules: TownRules, batch: TownBatch, w: int, target: int, committed: bool) -> None:
    """Pay the interaction cost, then use at most one copy of each affordance that the target admits."""
    agent, used = batch.agents[w], NONE
    meters.add_amounts(rules, batch, w, rules.interaction_costs, ONE, True)
    first, end = candidate_places(rules, batch, w, target)
    if committed:
        first, end = agent.activity, agent.activity + 1
    elif target == NEAREST:
        first, end = _nearest_usable(rules, batch, w)
    for place in range(first, end):
        if not in_reach(rules, batch, w, place) or rules.places[place].affordance == used:
            continue
        if is_usable(rules, batch, w, place, False) and can_afford(rules, batch, w, place, False):
            _tick_use(rules, batch, w, place)
            used = rules.places[place].affordance
    if used != NONE:
        agent.streak = agent.streak + 1 if agent.last_used == used else 1
        agent.variety += not batch.history[w, used].counted
        batch.history[w, used].counted = True
    agent.last_used = used


@jit_inline
def _nearest_usable(rules: TownRules, batch: TownBatch, w: int) -> tuple[int, int]:
    """Return the nearest usable place in reach as a range of places, which is empty if there is none."""
    first, end, min_distance = 0, 0, np.float32(np.inf)
    for place in range(batch.agents[w].first_near, batch.agents[w].end_near):
        gap = distance_to(rules, batch, w, place, rules.metric, False)
        if gap < min_distance and gap <= rules.reach and is_usable(rules, batch, w, place, False):
            first, end, min_distance = place, place + 1, gap
    return first, end


@jit_inline
def _tick_use(rules: TownRules, batch: TownBatch, w: int, place: int) -> None:
    """Apply one tick of a use, beginning or completing the use if it is due.

    With the clock on, costs come first and meters are clipped once, at the end. With it off, every effect is clipped as
    it is added, and costs come last and may leave a meter below zero for the rest of the action.
    """
    agent, affordance_index = batch.agents[w], rules.places[place].affordance
    affordance, clipped, skill = rules.affordances[affordance_index], not rules.clock, ONE
    if not continues_use(rules, batch, w, place):
        interrupt_use(rules, batch, w)
        agent.activity = place
        for axis in range(len(rules.axes)):
            batch.anchor[w, axis] = batch.position[w, axis]
    agent.progress += 1
    agent.ticked = batch.history[w, affordance_index].used_at = agent.step + 1
    if affordance.skill != NONE:
        skill = affordance.skill_base + affordance.skill_range * meters.clip(batch.slots[affordance.skill, w])
    if rules.clock:
        meters.add_amounts(rules, batch, w, affordance.costs, ONE, False)
    if agent.progress == 1:
        meters.add_amounts(rules, batch, w, affordance.on_start, skill, clipped)
    meters.add_amounts(rules, batch, w, affordance.per_tick, skill, clipped)
    if agent.progress >= affordance.ticks:
        _complete_use(rules, batch, w, place, skill)
    if rules.clock:
        meters.clip_all(rules, batch, w)
    else:
        meters.add_amounts(rules, batch, w, affordance.costs, ONE, False)


@jit_inline
def _complete_use(rules: TownRules, batch: TownBatch, w: int, place: int, skill: np.float32) -> None:
    """Draw whether a use succeeds, apply its completion or failure effects, and start its cooldown."""
    agent, affordance_index = batch.agents[w], rules.places[place].affordance
    affordance, clipped = rules.affordances[affordance_index], not rules.clock
    agent.activity, agent.progress = NONE, 0
    if affordance.success >= ONE or uniform(batch, w) < affordance.success:
        batch.history[w, affordance_index].completed_at = agent.step + 1
        meters.add_amounts(rules, batch, w, affordance.on_completion, skill, clipped)
        for index in range(affordance.first_mode, affordance.end_mode):
            if rules.modes[index].hours >> agent.step % HOURS_PER_DAY & 1:
                meters.add_amounts(rules, batch, w, rules.modes[index].effects, skill, clipped)
    else:
        meters.add_amounts(rules, batch, w, affordance.on_failure, ONE, clipped)
    for copy in range(affordance.first_place, affordance.end_place):
        if copy == place or not affordance.rests_alone:
            batch.ready[w, copy] = agent.step + 1 + affordance.cooldown if affordance.cooldown else 0


@jit_compact
def interrupt_use(rules: TownRules, batch: TownBatch, w: int) -> None:
    """End the unfinished use, if there is one: apply its early-exit effects, and lose its progress."""
    agent = batch.agents[w]
    if agent.activity != NONE:
        meters.add_amounts(
            rules, batch, w, rules.affordances[rules.places[agent.activity].affordance].on_early_exit, ONE, True
        )
        agent.activity, agent.progress = NONE, 0


@jit_inline
def use_has_lapsed(rules: TownRules, batch: TownBatch, w: int) -> bool:
    """Whether the unfinished use got no tick on this step, and cannot be resumed."""
    agent = batch.agents[w]
    if agent.activity == NONE or agent.ticked == agent.step + 1:
        return False
    return not rules.affordances[rules.places[agent.activity].affordance].resumable
