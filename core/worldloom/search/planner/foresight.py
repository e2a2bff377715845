"""The planner's lookahead: roll out copies of a world by the town's true rules, and take the best option.

This is a rollout algorithm (Bertsekas, Tsitsiklis and Wu, 1997) over options, with the heuristic as its base policy.
"""

import numpy as np

from worldloom.search.planner.mind import MOST_TRIED, Mind
from worldloom.search.planner.routine import appraise, choose, take_best
from worldloom.universe.town.rules import NONE, Rules, Table
from worldloom.worlds.compiling import by_value, inline, rule
from worldloom.worlds.town.batch import Batch
from worldloom.worlds.town.chance import mix
from worldloom.worlds.town.kernel import Task, advance

_STEP = Task.STEP.value
_SAFETY = 0.05
"""The extra survival score of a step on which every meter is as far from death as it can be."""
_LIFE = 1e-4
"""The weight of survival when playing for reward, which only breaks ties."""
_CLEARLY = 1e-3
"""When playing for reward, the fraction by which a rollout must beat the heuristic's."""
_STEPS_ON_TRUST = 8
"""In a stochastic town, a rollout that survived is repeated after this many steps."""


@inline
def decide(rules: Rules, mind: Mind, real: Batch, imagined: Batch, w: int, plans: Table) -> int:
    """Return a real world's next action. It looks ahead when the current option ends, if its budget allows."""
    me, plan = real.agents[w], plans[w]
    if me.step != plan.step + 1 or me.action != plan.action:
        plan.until = plan.calm = 0
        plan.credit = max(plan.credit, 0) if me.step == 0 else plan.credit
    plan.credit += mind.effort
    if mind.effort and plan.credit > 0 and me.step >= plan.calm and me.ending == NONE and me.step < rules.lifespan:
        _look_ahead(rules, mind, real, imagined, w, plans)
    plan.step, plan.action = me.step, choose(rules, mind, real, w, 0, plan.errand if me.step < plan.until else NONE)
    return plan.action


@inline
def _look_ahead(rules: Rules, mind: Mind, real: Batch, imagined: Batch, w: int, plans: Table) -> None:
    """Roll out the heuristic and, unless surviving is enough, the best options. Store the winner in the plan."""
    plan, step, futures, own = plans[w], real.agents[w].step, mind.futures, mind.futures[0]
    own.routine, own.until, plan.until = 0, 0, 0
    plan.credit -= play_out(rules, mind, real, imagined, w, 1)
    if not mind.paid and imagined.agents[0].ending == NONE:
        is_final = step + own.steps >= rules.lifespan
        plan.calm = step + (_STEPS_ON_TRUST if not mind.certain else own.steps if is_final else own.steps // 4)
        return
    needed = own.score + (_CLEARLY * abs(own.score) if mind.paid else 0.0)
    appraise(rules, mind, real, w, 0)
    count = min(len(mind.options), MOST_TRIED)
    for number in range(count):
        futures[number].routine, futures[number].errand = 0, take_best(mind, True)
        futures[number].until = step + mind.appraisals[futures[number].errand].steps
    plan.calm = min(futures[0].until, step + mind.horizon)
    plan.credit -= play_out(rules, mind, real, imagined, w, count)
    for number in range(count):
        if futures[number].score > needed:
            needed, plan.errand = futures[number].score, futures[number].errand
            plan.until = plan.calm = min(futures[number].until, step + mind.horizon)


@rule
def play_out(rules: Rules, mind: Mind, real: Batch, imagined: Batch, w: int, count: int) -> int:
    """Score `count` rollouts of a real world up to the horizon, and return the number of steps simulated."""
    for v in range(count):
        _fork(real, w, imagined, v)
        mind.futures[v].steps = mind.futures[v].score = 0
    for step in range(real.agents[w].step, min(real.agents[w].step + mind.horizon, rules.lifespan)):
        living = 0
        for v in range(count):
            future = mind.futures[v]
            if imagined.agents[v].ending == NONE:
                errand = future.errand if step < future.until else NONE
                mind.orders[v], living = choose(rules, mind, imagined, v, future.routine, errand), v + 1
                future.steps += 1
        if not living:
            break
        advance(_STEP, by_value(rules), by_value(imagined), mind.orders, 0, living)
        for v in range(living):
            if mind.futures[v].steps == step + 1 - real.agents[w].step:
                life = 1 + _SAFETY * _margin(mind, imagined, v)
                mind.futures[v].score += imagined.rewards[v] + _LIFE * life if mind.paid else life
    total = 0
    for v in range(count):
        total += mind.futures[v].steps
    return total


@inline
def _margin(mind: Mind, batch: Batch, w: int) -> float:
    """Return the square root of the smallest distance from any meter to a deadly level, from 0 to 1."""
    margin = 1.0
    for meter in range(len(mind.safe)):
        margin = min(margin, batch.slots[meter, w] - mind.safe[meter, 0], mind.safe[meter, 1] - batch.slots[meter, w])
    return max(margin, 0.0) ** 0.5


@inline
def _fork(real: Batch, w: int, imagined: Batch, v: int) -> None:
    """Copy a real world into a simulated one, but reseed it: knowing future random draws would be cheating."""
    imagined.agents[v], imagined.difficulty[v] = real.agents[w], real.difficulty[w]
    imagined.agents[v].key = mix(real.agents[w].key, ~np.uint64(real.agents[w].step))
    for slot in range(len(real.slots)):
        imagined.slots[slot, v] = real.slots[slot, w]
    for action in range(real.masks.shape[1]):
        imagined.masks[v, action] = real.masks[w, action]
    for affordance in range(real.history.shape[1]):
        imagined.history[v, affordance] = real.history[w, affordance]
    for place in range(real.cells.shape[1]):
        imagined.cells[v, place], imagined.ready[v, place] = real.cells[w, place], real.ready[w, place]
    for axis in range(real.position.shape[1]):
        imagined.position[v, axis], imagined.anchor[v, axis] = real.position[w, axis], real.anchor[w, axis]
        for place in range(real.cells.shape[1]):
            imagined.layout[v, place, axis] = real.layout[w, place, axis]
