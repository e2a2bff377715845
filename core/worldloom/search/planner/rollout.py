"""The planner's lookahead: roll out copies of a world by the town's true rules, and take the best option.

This is a rollout algorithm (Bertsekas, Tsitsiklis and Wu, 1997) over options, with the heuristic as its base policy.
"""

import numpy as np

from worldloom.jit.decorators import by_value, jit_compact, jit_inline
from worldloom.jit.rng import splitmix64
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import TownBatch
from worldloom.kinds.town.simulation.step import TownTask, town_kernel
from worldloom.kinds.town.tables import NONE, TownRules
from worldloom.search.planner.heuristic import choose_action, pop_best_option, score_options
from worldloom.search.planner.scratch import MAX_ROLLOUT_OPTIONS, Scratch

_STEP = TownTask.STEP.value
_SAFETY_BONUS = 0.05
"""The extra survival score of a step on which every meter is as far from death as it can be."""
_SURVIVAL_WEIGHT = 1e-4
"""The weight of survival when playing for reward, which only breaks ties."""
_MIN_IMPROVEMENT = 1e-3
"""When playing for reward, the fraction by which a rollout must beat the heuristic's."""
_STOCHASTIC_REPLAN_STEPS = 8
"""In a stochastic town, a rollout that survived is repeated after this many steps."""


@jit_inline
def decide(rules: TownRules, scratch: Scratch, real: TownBatch, simulated: TownBatch, w: int, plans: Table) -> int:
    """Return a real world's next action. It looks ahead when the current option ends, if its budget allows."""
    agent, plan = real.agents[w], plans[w]
    if agent.step != plan.step + 1 or agent.action != plan.action:
        plan.until = plan.replan_at = 0
        plan.budget = max(plan.budget, 0) if agent.step == 0 else plan.budget
    plan.budget += scratch.effort
    if (
        scratch.effort
        and plan.budget > 0
        and agent.step >= plan.replan_at
        and agent.ending == NONE
        and agent.step < rules.lifespan
    ):
        _look_ahead(rules, scratch, real, simulated, w, plans)
    plan.step, plan.action = (
        agent.step,
        choose_action(rules, scratch, real, w, 0, plan.option if agent.step < plan.until else NONE),
    )
    return plan.action


@jit_inline
def _look_ahead(
    rules: TownRules, scratch: Scratch, real: TownBatch, simulated: TownBatch, w: int, plans: Table
) -> None:
    """Roll out the heuristic and, unless surviving is enough, the best options. Store the winner in the plan."""
    plan, step, rollouts, base = plans[w], real.agents[w].step, scratch.rollouts, scratch.rollouts[0]
    base.heuristic, base.until, plan.until = 0, 0, 0
    plan.budget -= run_rollouts(rules, scratch, real, simulated, w, 1)
    if not scratch.for_reward and simulated.agents[0].ending == NONE:
        reaches_lifespan = step + base.steps >= rules.lifespan
        plan.replan_at = step + (
            _STOCHASTIC_REPLAN_STEPS
            if not scratch.is_deterministic
            else base.steps
            if reaches_lifespan
            else base.steps // 4
        )
        return
    score_to_beat = base.score + (_MIN_IMPROVEMENT * abs(base.score) if scratch.for_reward else 0.0)
    score_options(rules, scratch, real, w, 0)
    count = min(len(scratch.options), MAX_ROLLOUT_OPTIONS)
    for index in range(count):
        rollouts[index].heuristic, rollouts[index].option = 0, pop_best_option(scratch, True)
        rollouts[index].until = step + scratch.option_scores[rollouts[index].option].steps
    plan.replan_at = min(rollouts[0].until, step + scratch.horizon)
    plan.budget -= run_rollouts(rules, scratch, real, simulated, w, count)
    for index in range(count):
        if rollouts[index].score > score_to_beat:
            score_to_beat, plan.option = rollouts[index].score, rollouts[index].option
            plan.until = plan.replan_at = min(rollouts[index].until, step + scratch.horizon)


@jit_compact
def run_rollouts(rules: TownRules, scratch: Scratch, real: TownBatch, simulated: TownBatch, w: int, count: int) -> int:
    """Score `count` rollouts of a real world up to the horizon, and return the number of steps simulated."""
    for v in range(count):
        _copy_world(real, w, simulated, v)
        scratch.rollouts[v].steps = scratch.rollouts[v].score = 0
    for step in range(real.agents[w].step, min(real.agents[w].step + scratch.horizon, rules.lifespan)):
        active = 0
        for v in range(count):
            rollout = scratch.rollouts[v]
            if simulated.agents[v].ending == NONE:
                current_option = rollout.option if step < rollout.until else NONE
                scratch.rollout_actions[v], active = (
                    choose_action(rules, scratch, simulated, v, rollout.heuristic, current_option),
                    v + 1,
                )
                rollout.steps += 1
        if not active:
            break
        town_kernel(_STEP, by_value(rules), by_value(simulated), scratch.rollout_actions, 0, active)
        for v in range(active):
            if scratch.rollouts[v].steps == step + 1 - real.agents[w].step:
                survival = 1 + _SAFETY_BONUS * _safety_margin(scratch, simulated, v)
                scratch.rollouts[v].score += (
                    simulated.rewards[v] + _SURVIVAL_WEIGHT * survival if scratch.for_reward else survival
                )
    total = 0
    for v in range(count):
        total += scratch.rollouts[v].steps
    return total


@jit_inline
def _safety_margin(scratch: Scratch, batch: TownBatch, w: int) -> float:
    """Return the square root of the smallest distance from any meter to a deadly level, from 0 to 1."""
    margin = 1.0
    for meter in range(len(scratch.safe_ranges)):
        margin = min(
            margin,
            batch.slots[meter, w] - scratch.safe_ranges[meter, 0],
            scratch.safe_ranges[meter, 1] - batch.slots[meter, w],
        )
    return max(margin, 0.0) ** 0.5


@jit_inline
def _copy_world(real: TownBatch, w: int, simulated: TownBatch, v: int) -> None:
    """Copy a real world into a simulated one, but reseed it: knowing future random draws would be cheating."""
    simulated.agents[v], simulated.difficulty[v] = real.agents[w], real.difficulty[w]
    simulated.agents[v].key = splitmix64(real.agents[w].key, ~np.uint64(real.agents[w].step))
    for slot in range(len(real.slots)):
        simulated.slots[slot, v] = real.slots[slot, w]
    for action in range(real.masks.shape[1]):
        simulated.masks[v, action] = real.masks[w, action]
    for affordance in range(real.history.shape[1]):
        simulated.history[v, affordance] = real.history[w, affordance]
    for place in range(real.cells.shape[1]):
        simulated.cells[v, place], simulated.ready[v, place] = real.cells[w, place], real.ready[w, place]
    for axis in range(real.position.shape[1]):
        simulated.position[v, axis], simulated.anchor[v, axis] = real.position[w, axis], real.anchor[w, axis]
        for place in range(real.cells.shape[1]):
            simulated.layout[v, place, axis] = real.layout[w, place, axis]
