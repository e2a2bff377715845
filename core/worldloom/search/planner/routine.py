"""The planner's heuristic policy: take the option that reduces the agent's needs most per step.

It depends only on the current state, so it is both the rollouts' base policy and something that a network can imitate.
A need's cost is its weight times the cube of the meter's distance from its setpoint. A heuristic is a row of
coefficients: each need's weight, each need's setpoint, a preference for each option group, an offset that is added to
every duration, and two bonuses for an affordance that was never completed: one if it unlocks another, and one for any.
"""

import numpy as np

from worldloom.search.planner.mind import Mind
from worldloom.search.planner.options import NEVER, Kind
from worldloom.search.planner.routes import step_toward, steps_to
from worldloom.universe.town.rules import HOURS, NONE, Rules, Table
from worldloom.worlds.compiling import inline, rule
from worldloom.worlds.town import machine, using
from worldloom.worlds.town.batch import ONE, ZERO, Batch
from worldloom.worlds.town.meters import clip
from worldloom.worlds.town.space import in_reach

PATIENCE, UNLOCKING, CURIOSITY = -3, -2, -1
OUT_OF_THE_QUESTION = np.float32(-1e30)
_DEADLY = np.float32(100)


@rule
def choose(rules: Rules, mind: Mind, batch: Batch, w: int, routine: int, errand: int) -> int:
    """Return an allowed action: the next of `current_option` if that can continue, or else the heuristic's choice."""
    action = NONE if errand == NONE else _pursue(rules, mind, batch, w, errand)
    if action == NONE:
        appraise(rules, mind, batch, w, routine)
    while action == NONE:
        option = take_best(mind, False)
        if option == NONE:
            break
        action = _pursue(rules, mind, batch, w, option)
    return action if action != NONE and batch.masks[w, action] else _idle(mind, batch, w)


@rule
def take_best(mind: Mind, hopeless_too: bool) -> int:
    """Return the option of highest utility, or NONE, and exclude it until the options are scored again."""
    best, most = NONE, np.float32(-np.inf) if hopeless_too else OUT_OF_THE_QUESTION
    for option in range(len(mind.appraisals)):
        if mind.appraisals[option].worth > most:
            best, most = option, mind.appraisals[option].worth
    if best != NONE:
        mind.appraisals[best].worth = -np.inf
    return best


@rule
def appraise(rules: Rules, mind: Mind, batch: Batch, w: int, routine: int) -> None:
    """Write each option's utility per step, and its duration, to `scratch.option_scores`."""
    numbers, needs = mind.routines[routine], len(rules.depletion) + len(mind.stocks)
    for index in range(len(mind.options)):
        option, appraisal = mind.options[index], mind.appraisals[index]
        walk = 0 if option.kind == Kind.DO else steps_to(rules, mind, batch, w, option.place)
        worth, wait, ticks, begins, finish, skill = numbers[2 * needs + option.taste], 0, 1, True, NONE, ONE
        if option.kind == Kind.USE:
            number = rules.places[option.place].affordance
            affordance = rules.affordances[number]
            wait, ticks, begins, finish = _schedule(rules, mind, batch, w, option.place, walk)
            if affordance.skill != NONE:
                skill = affordance.skill_base + affordance.skill_range * clip(batch.slots[affordance.skill, w])
            if not batch.history[w, number].completed_at:
                worth += numbers[CURIOSITY] + (numbers[UNLOCKING] if option.unlocks else ZERO)
        elif option.kind == Kind.DO and rules.actions[option.action].end > rules.actions[option.action].first:
            worth += _worth_of_writes(rules, mind, batch, w, numbers, option.action)
        if walk + wait >= NEVER or not ticks:
            appraisal.worth, appraisal.steps = OUT_OF_THE_QUESTION, min(walk + 1, NEVER)
            continue
        appraisal.steps = steps = walk + wait + ticks
        drain = np.float32(steps) * batch.difficulty[w]
        for row in range(option.first, option.end):
            effect = mind.effects[row]
            given = effect.tick * np.float32(ticks) + (effect.start if begins else ZERO)
            change = effect.step * np.float32(walk) + effect.cost * np.float32(ticks)
            if finish != NONE:
                given, change = given + effect.finish[finish], change + effect.failure
            level = batch.slots[effect.meter, w] - rules.depletion[effect.meter] * drain
            worth += _relief(mind, numbers, needs, effect.meter, level, level + change + given * skill)
        appraisal.worth = worth / (np.float32(steps) + numbers[PATIENCE])


@inline
def _schedule(rules: Rules, mind: Mind, batch: Batch, w: int, place: int, walk: int) -> tuple[int, int, bool, int]:
    """Predict a use that follows `travel_steps` steps of travel.

    Returns the wait, the ticks that hours and money allow, whether the use begins anew, and its hour of completion or
    NONE.
    """
    me, number = batch.agents[w], rules.places[place].affordance
    affordance, begins = rules.affordances[number], not (walk == 0 and using.goes_on(rules, batch, w, place))
    ready = max(me.step + walk, batch.ready[w, place])
    opening = mind.openings[number, ready % HOURS]
    left = affordance.ticks - (0 if begins else me.progress)
    ticks = min(left, opening.stay, 10 * HOURS)
    if affordance.price > ZERO and rules.money != NONE:
        ticks = int(min(np.float32(ticks), batch.slots[rules.money, w] / (affordance.price + rules.money_toll)))
    start = ready + opening.wait
    for index in range(affordance.first_gate, affordance.end_gate if begins else 0):
        gate = rules.gates[index]
        drain = rules.depletion[gate.meter] * batch.difficulty[w] * np.float32(start - me.step)
        ticks *= gate.low <= clip(batch.slots[gate.meter, w] - drain - gate.toll) <= gate.high
    for index in range(affordance.first_required, affordance.end_required if begins else 0):
        ticks *= batch.history[w, rules.required[index]].completed_at > 0
    return start - me.step - walk, ticks, begins, (start + ticks - 1) % HOURS if ticks == left else NONE


@inline
def _need(numbers: Table, needs: int, need: int, level: np.float32) -> np.float32:
    gap = abs(numbers[needs + need] - level)
    return numbers[need] * gap * gap * gap


@inline
def _relief(mind: Mind, numbers: Table, needs: int, meter: int, old: np.float32, new: np.float32) -> np.float32:
    """Return how much moving a meter from `old` to `new` lowers its need's cost, less a penalty if that kills."""
    relief = _need(numbers, needs, meter, clip(old)) - _need(numbers, needs, meter, clip(new))
    kills = (new <= mind.safe[meter, 0] and new < old) or (new >= mind.safe[meter, 1] and new > old)
    return relief - _DEADLY if kills else relief


@rule
def _worth_of_writes(rules: Rules, mind: Mind, batch: Batch, w: int, numbers: Table, action: int) -> np.float32:
    """Return the utility of an action's formulas. They can do anything, so they are run and then undone."""
    slots, before, meters, worth = batch.slots, mind.spare, len(rules.depletion), ZERO
    needs, lone = meters + len(mind.stocks), range(np.uint64(w), np.uint64(w + 1))
    for slot in range(len(before)):
        before[slot] = slots[slot, w]
    machine.run(rules, batch, lone, rules.actions[action].first, rules.actions[action].end, 0)
    for meter in range(meters):
        worth += _relief(mind, numbers, needs, meter, before[meter], slots[meter, w])
    for need in range(meters, needs):
        old, new = before[mind.stocks[need - meters]], slots[mind.stocks[need - meters], w]
        worth += _need(numbers, needs, need, old / (ONE + abs(old))) - _need(
            numbers, needs, need, new / (ONE + abs(new))
        )
    for slot in range(len(before)):
        slots[slot, w] = before[slot]
    return worth


@rule
def _pursue(rules: Rules, mind: Mind, batch: Batch, w: int, index: int) -> int:
    """Return an option's next action, or NONE if its place cannot be reached."""
    option = mind.options[index]
    if option.kind == Kind.DO:
        return option.action
    if not in_reach(rules, batch, w, option.place):
        return step_toward(rules, mind, batch, w, option.place)
    is_usable = option.kind == Kind.USE and using.is_usable(rules, batch, w, option.place, True)
    return option.action if is_usable and using.can_pay(rules, batch, w, option.place, True) else _idle(mind, batch, w)


@rule
def _idle(mind: Mind, batch: Batch, w: int) -> int:
    for index in range(len(mind.idlers)):
        if batch.masks[w, mind.idlers[index]]:
            return mind.idlers[index]
    return mind.idlers[0]
