"""The phases of a town's episode: apply the actions, check for termination, write the rewards, and reset."""

import numpy as np

from worldloom.universe.town.rules import NONE, ActionKind, Rules, SpaceKind, Table
from worldloom.worlds.compiling import inline, rule
from worldloom.worlds.town import machine, meters, space, using
from worldloom.worlds.town.batch import ONE, ZERO, Batch
from worldloom.worlds.town.chance import below, uniform


@rule
def act(rules: Rules, batch: Batch, worlds: range, actions: Table) -> None:
    """Carry out each world's action, even a masked one. Only a use that forbids leaving early overrides it."""
    for w in worlds:
        me, index = batch.agents[w], actions[w]
        action, walked = rules.actions[index], False
        me.action, bound = index, me.activity != NONE and using.is_bound(rules, batch, w)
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


@inline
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
    if action.end > action.first:
        machine.run(rules, batch, range(w, w + np.uint64(1)), action.first, action.end, 0)


@rule
def judge(rules: Rules, batch: Batch, worlds: range) -> None:
    """Count the step, and set `terminated` for deaths and `truncated` at the lifespan.

    The first terminal condition that holds names the ending, which stands however long the world is stepped afterwards.
    """
    agents, slots, lifespan = batch.agents, batch.slots, rules.lifespan
    for index in range(len(rules.deaths)):
        condition, ending = rules.conditions[rules.deaths[index].condition], rules.deaths[index].ending
        for w in worlds:
            if meters.holds(condition, slots, w) and agents[w].ending == NONE and agents[w].step < lifespan:
                agents[w].ending = ending
    terminated, truncated, endings = batch.terminated, batch.truncated, batch.endings
    for w in worlds:
        me = agents[w]
        me.step += 1
        dead = terminated[w] = me.ending != NONE
        truncated[w], endings[w] = me.step >= lifespan and not dead, max(me.ending, 0)


@rule
def pay(rules: Rules, batch: Batch, worlds: range) -> None:
    """Write the rewards and their terms: the reward program's result, plus the retirement bonus.

    The program's result counts as 0 for an agent that is dead or had already retired.
    """
    agents, slots, terms, rewards = batch.agents, batch.slots, batch.terms, batch.rewards
    total, last, lifespan = rules.reward_slot, terms.shape[1] - 1, rules.lifespan
    for w in worlds:
        me = agents[w]
        earns = me.ending == NONE and me.step <= lifespan
        for term in range(last):
            terms[w, term] = slots[total + 1 + term, w] if earns else ZERO
        bonus = terms[w, last] = rules.retirement_bonus if me.step >= lifespan else ZERO
        me.reward = rewards[w] = (slots[total, w] if earns else ZERO) + bonus


@rule
def begin(rules: Rules, batch: Batch, w: int) -> None:
    """Start a new episode in world `w`."""
    me = batch.agents[w]
    me.step = me.progress = me.ticked = me.streak = me.variety = 0
    me.action = me.activity = me.last_used = me.ending = NONE
    me.reward = ZERO
    for slot in range(len(rules.initial)):
        batch.slots[slot, w] = rules.initial[slot]
    for axis in range(len(rules.axes)):
        batch.velocity[w, axis] = batch.anchor[w, axis] = ZERO
    for affordance in range(len(rules.affordances)):
        history = batch.history[w, affordance]
        history.used_at = history.completed_at = 0
        history.counted = False
    _lay_out(rules, batch, w)
    space.locate(rules, batch, w)


@inline
def _lay_out(rules: Rules, batch: Batch, w: int) -> None:
    """Position the fixed places, then the agent, then the other places. On a grid, each draw gets a free cell."""
    places, axes = len(rules.places), len(rules.axes)
    layout, position, cells = batch.layout[w], batch.position[w], batch.cells[w]
    for place in range(places):
        batch.ready[w, place] = 0
        for axis in range(axes):
            layout[place, axis] = rules.homes[place, axis]
        cells[place] = space.cell_of(rules, layout[place]) if rules.places[place].fixed else NONE
    exclusive = rules.space != SpaceKind.CONTINUOUS and axes > 0
    if len(rules.starts):
        start = below(batch, w, len(rules.starts))
        for axis in range(axes):
            position[axis] = rules.starts[start, axis]
    taken = len(rules.starts) == 0
    while taken:
        cell = _scatter(rules, batch, w, position)
        taken = exclusive and rules.starts_apart and _is_taken(layout, cells, position, cell)
    own_cell = space.cell_of(rules, position)
    for place in range(places):
        taken = not rules.places[place].fixed
        while taken:
            cell = _scatter(rules, batch, w, layout[place])
            taken = exclusive and (
                (cell == own_cell and _same(layout[place], position)) or _is_taken(layout, cells, layout[place], cell)
            )
            cells[place] = NONE if taken else cell


@rule
def _scatter(rules: Rules, batch: Batch, w: int, point: Table) -> int:
    """Fill `point` with a uniformly drawn position that is not in a wall, and return its cell."""
    cell = rules.floor[below(batch, w, len(rules.floor))] if rules.has_walls else 0
    for number in range(len(rules.axes)):
        axis = rules.axes[number]
        if rules.space == SpaceKind.CONTINUOUS:
            point[number] = min(axis.low + uniform(batch, w) * axis.extent, axis.high)
        else:
            point[number] = cell // axis.stride % axis["size"] if rules.has_walls else below(batch, w, axis["size"])
    return space.cell_of(rules, point)


@inline
def _is_taken(layout: Table, cells: Table, point: Table, cell: int) -> bool:
    taken = False
    for place in range(len(cells)):
        if cells[place] == cell and _same(layout[place], point):
            taken = True
    return taken


@rule
def _same(point: Table, other: Table) -> bool:
    same = True
    for axis in range(len(point)):
        same &= point[axis] == other[axis]
    return same
