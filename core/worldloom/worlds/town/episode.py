"""The beginning of an episode, and one step of it, in the order that the rules run."""

import numpy as np

from worldloom.universe.town.rules import NONE, ActionKind, Rules, SpaceKind, Table
from worldloom.worlds.town import machine, meters, space, using
from worldloom.worlds.town.batch import ONE, ZERO, Batch, rule
from worldloom.worlds.town.chance import below, uniform


@rule
def step(rules: Rules, batch: Batch, w: int, action: int) -> None:
    me = batch.agents[w]
    if rules.reward_first:
        machine.run(rules, batch, w, 0, rules.reward_first, me.step)
    _act(rules, batch, w, action)
    meters.decline(rules, batch, w)
    if me.ending == NONE:
        me.ending = meters.cause_of_death(rules, batch, w)
    me.step += 1
    dead, retired = me.ending != NONE, me.step >= rules.lifespan
    batch.terminated[w], batch.truncated[w] = dead, retired and not dead
    batch.endings[w] = me.ending if dead else 0
    _pay(rules, batch, w, dead, retired)


@rule
def _act(rules: Rules, batch: Batch, w: int, index: int) -> None:
    """The mask is advice: a masked action is carried out like any other. Only a binding use overrides it."""
    me, action = batch.agents[w], rules.actions[index]
    me.action, bound, walked = index, using.is_bound(rules, batch, w), False
    for axis in range(len(rules.axes)):
        batch.velocity[w, axis] = ZERO
    if bound or action.kind == ActionKind.INTERACT:
        using.interact(rules, batch, w, action.target, bound)
    elif action.kind == ActionKind.MOVE:
        walked = space.move(rules, batch, w, index, True)
        meters.add(rules, batch, w, rules.move_costs, ONE, True)
        space.locate(rules, batch, w)
    elif action.kind == ActionKind.CUSTOM:
        _act_custom(rules, batch, w, index)
    if me.activity != NONE and (walked or using.has_lapsed(rules, batch, w)):
        using.break_off(rules, batch, w)


@rule
def _act_custom(rules: Rules, batch: Batch, w: int, index: int) -> None:
    action = rules.actions[index]
    meters.add(rules, batch, w, action.effects, ONE, False)
    meters.clip_all(rules, batch, w)
    if action.moves:
        space.move(rules, batch, w, index, False)
    for axis in range(len(rules.axes) if action.teleports else 0):
        batch.position[w, axis] = rules.vectors[index, 1, axis]
    if action.moves or action.teleports:
        space.locate(rules, batch, w)
    machine.run(rules, batch, w, action.first, action.end, batch.agents[w].step)


@rule
def _pay(rules: Rules, batch: Batch, w: int, dead: bool, retired: bool) -> None:
    """The reward sees the new step count, but still the hour in which the action was taken."""
    me, last = batch.agents[w], batch.terms.shape[1] - 1
    machine.run(rules, batch, w, rules.reward_first, rules.reward_end, me.step - 1)
    for term in range(last):
        batch.terms[w, term] = ZERO if dead else batch.slots[w, rules.reward_slot + 1 + term]
    bonus = batch.terms[w, last] = rules.retirement_bonus if retired else ZERO
    me.reward = batch.rewards[w] = (ZERO if dead else batch.slots[w, rules.reward_slot]) + bonus


@rule
def begin(rules: Rules, batch: Batch, w: int) -> None:
    me = batch.agents[w]
    me.step = me.progress = me.ticked = me.streak = me.variety = 0
    me.action = me.activity = me.last_used = me.ending = NONE
    me.reward = ZERO
    for slot in range(len(rules.initial)):
        batch.slots[w, slot] = rules.initial[slot]
    for axis in range(len(rules.axes)):
        batch.velocity[w, axis] = batch.anchor[w, axis] = ZERO
    for affordance in range(len(rules.affordances)):
        history = batch.history[w, affordance]
        history.used_at = history.completed_at = 0
        history.counted = False
    _lay_out(rules, batch, w)
    space.locate(rules, batch, w)


@rule
def _lay_out(rules: Rules, batch: Batch, w: int) -> None:
    """Fixed places first, then the agent, then the other places. On a grid, whatever is drawn gets a free cell."""
    layout, places, axes = batch.layout[w], len(rules.places), len(rules.axes)
    for place in range(places):
        batch.ready[w, place] = 0
        for axis in range(axes):
            layout[place, axis] = rules.homes[place, axis] if rules.places[place].fixed else -ONE
    exclusive = rules.space != SpaceKind.CONTINUOUS and axes > 0
    if len(rules.starts):
        start = below(batch, w, len(rules.starts))
        for axis in range(axes):
            batch.position[w, axis] = rules.starts[start, axis]
    else:
        _scatter(rules, batch, w, batch.position, w)
        while exclusive and rules.starts_apart and _coincides(batch.position, w, layout, NONE):
            _scatter(rules, batch, w, batch.position, w)
    for place in range(places):
        taken = not rules.places[place].fixed
        while taken:
            _scatter(rules, batch, w, layout, place)
            taken = exclusive and (_same(layout, place, batch.position, w) or _coincides(layout, place, layout, place))
        if rules.space == SpaceKind.GRID:
            batch.cells[w, place] = space.cell_of(rules, layout, place)


@rule
def _scatter(rules: Rules, batch: Batch, w: int, points: Table, index: int) -> None:
    """Draw `points[index]` uniformly from where one can stand."""
    cell = rules.floor[below(batch, w, len(rules.floor))] if rules.space == SpaceKind.GRID else 0
    for number in range(len(rules.axes)):
        axis = rules.axes[number]
        if rules.space == SpaceKind.GRID:
            points[index, number] = np.float32(cell // axis.stride % axis.size)
        elif rules.space == SpaceKind.GRIDND:
            points[index, number] = np.float32(below(batch, w, axis.size))
        else:
            points[index, number] = min(axis.low + uniform(batch, w) * axis.extent, axis.high)


@rule
def _same(points: Table, index: int, others: Table, other: int) -> bool:
    same = True
    for axis in range(points.shape[1]):
        same &= points[index, axis] == others[other, axis]
    return same


@rule
def _coincides(points: Table, index: int, others: Table, but: int) -> bool:
    found = False
    for other in range(len(others)):
        found |= other != but and _same(points, index, others, other)
    return found
