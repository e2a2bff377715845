"""The planner's heuristic policy: take the option that reduces the agent's needs most per step.

It depends only on the current state, so it is both the rollouts' base policy and something that a network can imitate.
A need's cost is its weight times the cube of the meter's distance from its setpoint. A heuristic is a row of
coefficients: each need's weight, each need's setpoint, a preference for each option group, an offset that is added to
every duration, and two bonuses for an affordance that was never completed: one if it unlocks another, and one for any.
"""

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation import interaction, register_machine
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.simulation.meters import clip
from worldloom.kinds.town.simulation.movement import in_reach
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE, TownRules
from worldloom.search.planner.options import NEVER, OptionKind
from worldloom.search.planner.pathfinding import step_toward, steps_to
from worldloom.search.planner.scratch import Scratch

TIME_OFFSET, UNLOCK_BONUS, FIRST_USE_BONUS = -3, -2, -1
INFEASIBLE = np.float32(-1e30)
_DEATH_PENALTY = np.float32(100)


@jit_compact
def choose_action(
    rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, heuristic: int, current_option: int
) -> int:
    """Return an allowed action: the next of `current_option` if that can continue, or else the heuristic's choice."""
    action = NONE if current_option == NONE else _option_action(rules, scratch, batch, w, current_option)
    if action == NONE:
        score_options(rules, scratch, batch, w, heuristic)
    while action == NONE:
        option = pop_best_option(scratch, False)
        if option == NONE:
            break
        action = _option_action(rules, scratch, batch, w, option)
    return action if action != NONE and batch.masks[w, action] else _idle_action(scratch, batch, w)


@jit_compact
def pop_best_option(scratch: Scratch, include_infeasible: bool) -> int:
    """Return the option of highest utility, or NONE, and exclude it until the options are scored again."""
    best, best_utility = NONE, np.float32(-np.inf) if include_infeasible else INFEASIBLE
    for option in range(len(scratch.option_scores)):
        if scratch.option_scores[option].utility > best_utility:
            best, best_utility = option, scratch.option_scores[option].utility
    if best != NONE:
        scratch.option_scores[best].utility = -np.inf
    return best


@jit_compact
def score_options(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, heuristic: int) -> None:
    """Write each option's utility per step, and its duration, to `scratch.option_scores`."""
    coefficients, need_count = scratch.heuristics[heuristic], len(rules.depletion) + len(scratch.variable_slots)
    for index in range(len(scratch.options)):
        option, score = scratch.options[index], scratch.option_scores[index]
        travel_steps = 0 if option.kind == OptionKind.IN_PLACE else steps_to(rules, scratch, batch, w, option.place)
        utility, wait, ticks, begins, finish, skill = coefficients[2 * need_count + option.group], 0, 1, True, NONE, ONE
        if option.kind == OptionKind.USE:
            number = rules.places[option.place].affordance
            affordance = rules.affordances[number]
            wait, ticks, begins, finish = _schedule_use(rules, scratch, batch, w, option.place, travel_steps)
            if affordance.skill != NONE:
                skill = affordance.skill_base + affordance.skill_range * clip(batch.slots[affordance.skill, w])
            if not batch.history[w, number].completed_at:
                utility += coefficients[FIRST_USE_BONUS] + (coefficients[UNLOCK_BONUS] if option.unlocks else ZERO)
        elif (
            option.kind == OptionKind.IN_PLACE and rules.actions[option.action].end > rules.actions[option.action].first
        ):
            utility += _utility_of_writes(rules, scratch, batch, w, coefficients, option.action)
        if travel_steps + wait >= NEVER or not ticks:
            score.utility, score.steps = INFEASIBLE, min(travel_steps + 1, NEVER)
            continue
        score.steps = steps = travel_steps + wait + ticks
        drain = np.float32(steps) * batch.difficulty[w]
        for row in range(option.first, option.end):
            effect = scratch.effects[row]
            gain = effect.tick * np.float32(ticks) + (effect.start if begins else ZERO)
            change = effect.step * np.float32(travel_steps) + effect.cost * np.float32(ticks)
            if finish != NONE:
                gain, change = gain + effect.finish[finish], change + effect.failure
            level = batch.slots[effect.meter, w] - rules.depletion[effect.meter] * drain
            utility += _need_reduction(
                scratch, coefficients, need_count, effect.meter, level, level + change + gain * skill
            )
        score.utility = utility / (np.float32(steps) + coefficients[TIME_OFFSET])


@jit_inline
def _schedule_use(
    rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, place: int, travel_steps: int
) -> tuple[int, int, bool, int]:
    """Predict a use that follows `travel_steps` steps of travel.

    Returns the wait, the ticks that hours and money allow, whether the use begins anew, and its hour of completion or
    NONE.
    """
    agent, number = batch.agents[w], rules.places[place].affordance
    affordance, begins = (
        rules.affordances[number],
        not (travel_steps == 0 and interaction.continues_use(rules, batch, w, place)),
    )
    ready = max(agent.step + travel_steps, batch.ready[w, place])
    opening = scratch.openings[number, ready % HOURS_PER_DAY]
    left = affordance.ticks - (0 if begins else agent.progress)
    ticks = min(left, opening.stay, 10 * HOURS_PER_DAY)
    if affordance.price > ZERO and rules.money != NONE:
        ticks = int(min(np.float32(ticks), batch.slots[rules.money, w] / (affordance.price + rules.money_per_interact)))
    start = ready + opening.wait
    for index in range(affordance.first_gate, affordance.end_gate if begins else 0):
        gate = rules.gates[index]
        drain = rules.depletion[gate.meter] * batch.difficulty[w] * np.float32(start - agent.step)
        ticks *= gate.low <= clip(batch.slots[gate.meter, w] - drain - gate.interaction_cost) <= gate.high
    for index in range(affordance.first_required, affordance.end_required if begins else 0):
        ticks *= batch.history[w, rules.prerequisites[index]].completed_at > 0
    return (
        start - agent.step - travel_steps,
        ticks,
        begins,
        (start + ticks - 1) % HOURS_PER_DAY if ticks == left else NONE,
    )


@jit_inline
def _need_cost(coefficients: Table, need_count: int, need: int, level: np.float32) -> np.float32:
    gap = abs(coefficients[need_count + need] - level)
    return coefficients[need] * gap * gap * gap


@jit_inline
def _need_reduction(
    scratch: Scratch, coefficients: Table, need_count: int, meter: int, old: np.float32, new: np.float32
) -> np.float32:
    """Return how much moving a meter from `old` to `new` lowers its need's cost, less a penalty if that kills."""
    reduction = _need_cost(coefficients, need_count, meter, clip(old)) - _need_cost(
        coefficients, need_count, meter, clip(new)
    )
    kills = (new <= scratch.safe_ranges[meter, 0] and new < old) or (new >= scratch.safe_ranges[meter, 1] and new > old)
    return reduction - _DEATH_PENALTY if kills else reduction


@jit_compact
def _utility_of_writes(
    rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, coefficients: Table, action: int
) -> np.float32:
    """Return the utility of an action's formulas. They can do anything, so they are run and then undone."""
    slots, before, meters, utility = batch.slots, scratch.saved_slots, len(rules.depletion), ZERO
    need_count, this_world = meters + len(scratch.variable_slots), range(np.uint64(w), np.uint64(w + 1))
    for slot in range(len(before)):
        before[slot] = slots[slot, w]
    register_machine.run_program(rules, batch, this_world, rules.actions[action].first, rules.actions[action].end, 0)
    for meter in range(meters):
        utility += _need_reduction(scratch, coefficients, need_count, meter, before[meter], slots[meter, w])
    for need in range(meters, need_count):
        old, new = before[scratch.variable_slots[need - meters]], slots[scratch.variable_slots[need - meters], w]
        utility += _need_cost(coefficients, need_count, need, old / (ONE + abs(old))) - _need_cost(
            coefficients, need_count, need, new / (ONE + abs(new))
        )
    for slot in range(len(before)):
        slots[slot, w] = before[slot]
    return utility


@jit_compact
def _option_action(rules: TownRules, scratch: Scratch, batch: TownBatch, w: int, index: int) -> int:
    """Return an option's next action, or NONE if its place cannot be reached."""
    option = scratch.options[index]
    if option.kind == OptionKind.IN_PLACE:
        return option.action
    if not in_reach(rules, batch, w, option.place):
        return step_toward(rules, scratch, batch, w, option.place)
    is_usable = option.kind == OptionKind.USE and interaction.is_usable(rules, batch, w, option.place, True)
    return (
        option.action
        if is_usable and interaction.can_afford(rules, batch, w, option.place, True)
        else _idle_action(scratch, batch, w)
    )


@jit_compact
def _idle_action(scratch: Scratch, batch: TownBatch, w: int) -> int:
    for index in range(len(scratch.idle_actions)):
        if batch.masks[w, scratch.idle_actions[index]]:
            return scratch.idle_actions[index]
    return scratch.idle_actions[0]
