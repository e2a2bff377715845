"""The phases of a town's episode: apply the actions, check for termination, write the rewards, and reset."""

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation import interaction, meters, movement, register_machine
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.simulation.rng import random_index, uniform
from worldloom.kinds.town.tables import NONE, ActionKind, SpaceKind, TownRules


@jit_compact
def apply_actions(rules: TownRules, batch: TownBatch, worlds: range, actions: Table) -> None:
    """Carry out each world's action, even a masked one. Only a use that forbids leaving early overrides it."""
    for w in worlds:
        agent, index = batch.agents[w], actions[w]
        action, moved = rules.actions[index], False
        agent.action, committed = index, agent.activity != NONE and interaction.is_committed(rules, batch, w)
        for axis in range(len(rules.axes)):
            batch.velocity[w, axis] = ZERO
        if committed or action.kind == ActionKind.INTERACT:
            interaction.interact(rules, batch, w, action.target, committed)
        elif action.kind == ActionKind.MOVE:
            moved = movement.move(rules, batch, w, index, True)
            meters.add_amounts(rules, batch, w, rules.move_costs, ONE, True)
            movement.update_location(rules, batch, w)
        elif action.kind == ActionKind.CUSTOM:
            _apply_custom_action(rules, batch, w, index)
        if agent.activity != NONE and (moved or interaction.use_has_lapsed(rules, batch, w)):
            interaction.interrupt_use(rules, batch, w)


@jit_inline
def _apply_custom_action(rules: TownRules, batch: TownBatch, w: int, index: int) -> None:
    action = rules.actions[index]
    meters.add_amounts(rules, batch, w, action.effects, ONE, False)
    meters.clip_all(rules, batch, w)
    if action.moves:
        movement.move(rules, batch, w, index, False)
    for axis in range(len(rules.axes) if action.teleports else 0):
        batch.position[w, axis] = rules.action_vectors[index, 1, axis]
    if action.moves or action.teleports:
        movement.update_location(rules, batch, w)
    if action.end > action.first:
        register_machine.run_program(rules, batch, range(w, w + np.uint64(1)), action.first, action.end, 0)


@jit_compact
def check_termination(rules: TownRules, batch: TownBatch, worlds: range) -> None:
    """Count the step, and set `terminated` for deaths and `truncated` at the lifespan.

    The first terminal condition that holds names the ending, which stands however long the world is stepped afterwards.
    """
    agents, slots, lifespan = batch.agents, batch.slots, rules.lifespan
    for index in range(len(rules.deaths)):
        condition, ending = rules.conditions[rules.deaths[index].condition], rules.deaths[index].ending
        for w in worlds:
            if meters.condition_holds(condition, slots, w) and agents[w].ending == NONE and agents[w].step < lifespan:
                agents[w].ending = ending
    terminated, truncated, endings = batch.terminated, batch.truncated, batch.endings
    for w in worlds:
        agent = agents[w]
        agent.step += 1
        dead = terminated[w] = agent.ending != NONE
        truncated[w], endings[w] = agent.step >= lifespan and not dead, max(agent.ending, 0)


@jit_compact
def write_rewards(rules: TownRules, batch: TownBatch, worlds: range) -> None:
    """Write the rewards and their terms: the reward program's result, plus the retirement bonus.

    The program's result counts as 0 for an agent that is dead or had already retired.
    """
    agents, slots, terms, rewards = batch.agents, batch.slots, batch.terms, batch.rewards
    total_slot, bonus_term, lifespan = rules.reward_slot, terms.shape[1] - 1, rules.lifespan
    for w in worlds:
        agent = agents[w]
        is_rewarded = agent.ending == NONE and agent.step <= lifespan
        for term in range(bonus_term):
            terms[w, term] = slots[total_slot + 1 + term, w] if is_rewarded else ZERO
        bonus = terms[w, bonus_term] = rules.retirement_bonus if agent.step >= lifespan else ZERO
        agent.reward = rewards[w] = (slots[total_slot, w] if is_rewarded else ZERO) + bonus


@jit_compact
def reset_world(rules: TownRules, batch: TownBatch, w: int) -> None:
    """Start a new episode in world `w`."""
    agent = batch.agents[w]
    agent.step = agent.progress = agent.ticked = agent.streak = agent.variety = 0
    agent.action = agent.activity = agent.last_used = agent.ending = NONE
    agent.reward = ZERO
    for slot in range(len(rules.initial_slots)):
        batch.slots[slot, w] = rules.initial_slots[slot]
    for axis in range(len(rules.axes)):
        batch.velocity[w, axis] = batch.anchor[w, axis] = ZERO
    for affordance in range(len(rules.affordances)):
        history = batch.history[w, affordance]
        history.used_at = history.completed_at = 0
        history.counted = False
    _draw_layout(rules, batch, w)
    movement.update_location(rules, batch, w)


@jit_inline
def _draw_layout(rules: TownRules, batch: TownBatch, w: int) -> None:
    """Position the fixed places, then the agent, then the other places. On a grid, each draw gets a free cell."""
    places, axes = len(rules.places), len(rules.axes)
    layout, position, cells = batch.layout[w], batch.position[w], batch.cells[w]
    for place in range(places):
        batch.ready[w, place] = 0
        for axis in range(axes):
            layout[place, axis] = rules.fixed_positions[place, axis]
        cells[place] = movement.cell_of(rules, layout[place]) if rules.places[place].fixed else NONE
    exclusive = rules.space != SpaceKind.CONTINUOUS and axes > 0
    if len(rules.starts):
        start = random_index(batch, w, len(rules.starts))
        for axis in range(axes):
            position[axis] = rules.starts[start, axis]
    occupied = len(rules.starts) == 0
    while occupied:
        cell = _draw_position(rules, batch, w, position)
        occupied = exclusive and rules.start_avoids_places and _is_occupied(layout, cells, position, cell)
    agent_cell = movement.cell_of(rules, position)
    for place in range(places):
        occupied = not rules.places[place].fixed
        while occupied:
            cell = _draw_position(rules, batch, w, layout[place])
            occupied = exclusive and (
                (cell == agent_cell and _same_point(layout[place], position))
                or _is_occupied(layout, cells, layout[place], cell)
            )
            cells[place] = NONE if occupied else cell


@jit_compact
def _draw_position(rules: TownRules, batch: TownBatch, w: int, point: Table) -> int:
    """Fill `point` with a uniformly drawn position that is not in a wall, and return its cell."""
    cell = rules.floor_cells[random_index(batch, w, len(rules.floor_cells))] if rules.has_walls else 0
    for index in range(len(rules.axes)):
        axis = rules.axes[index]
        if rules.space == SpaceKind.CONTINUOUS:
            point[index] = min(axis.low + uniform(batch, w) * axis.extent, axis.high)
        else:
            point[index] = (
                cell // axis.stride % axis["size"] if rules.has_walls else random_index(batch, w, axis["size"])
            )
    return movement.cell_of(rules, point)


@jit_inline
def _is_occupied(layout: Table, cells: Table, point: Table, cell: int) -> bool:
    occupied = False
    for place in range(len(cells)):
        if cells[place] == cell and _same_point(layout[place], point):
            occupied = True
    return occupied


@jit_compact
def _same_point(point: Table, other: Table) -> bool:
    same = True
    for axis in range(len(point)):
        same &= point[axis] == other[axis]
    return same
