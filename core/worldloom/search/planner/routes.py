"""Pathfinding to a place: by a cached breadth-first distance map on a grid that has one, and otherwise greedily."""

import math

import numpy as np

from worldloom.search.planner.mind import Mind
from worldloom.search.planner.options import NEVER
from worldloom.universe.town.rules import NONE, Boundary, Rules
from worldloom.worlds.compiling import inline, rule
from worldloom.worlds.town.batch import ZERO, Batch
from worldloom.worlds.town.space import arrival, in_reach, offset

_STEPS, _WALK = 0, 1


@inline
def steps_to(rules: Rules, mind: Mind, batch: Batch, w: int, place: int) -> int:
    """Return the steps to a place. With distance maps this is exact, and NEVER if the place is unreachable."""
    if len(mind.charts):
        return mind.charts[_chart(mind, batch.cells[w, place]), batch.agents[w].cell, _STEPS]
    return 0 if in_reach(rules, batch, w, place) else _guess_steps(rules, mind, batch, w, place)


@inline
def step_toward(rules: Rules, mind: Mind, batch: Batch, w: int, place: int) -> int:
    """Return the next action on the way to a place, or NONE if no action leads there."""
    if len(mind.charts):
        walk = mind.charts[_chart(mind, batch.cells[w, place]), batch.agents[w].cell, _WALK]
    else:
        walk = _straightest(rules, mind, batch, w, place)
    return NONE if walk == NONE else mind.walks[walk]


@rule
def _guess_steps(rules: Rules, mind: Mind, batch: Batch, w: int, place: int) -> int:
    length = ZERO
    for axis in range(len(rules.axes)):
        gap = abs(offset(rules, batch, w, place, axis, True))
        length += gap * gap if mind.oblique else gap
    beyond = (math.sqrt(length) if mind.oblique else length) - rules.reach
    return max(1, math.ceil(min(float(beyond / mind.stride), NEVER)))


@rule
def _straightest(rules: Rules, mind: Mind, batch: Batch, w: int, place: int) -> int:
    """Return the move that gets closest to a place. A custom move is taken only if no built-in one gets closer."""
    best, least = NONE, np.inf
    for walk in range(NONE, len(mind.walks)):
        if walk == mind.built_in and best != NONE:
            break
        squares = 0.0
        for axis in range(len(rules.axes)):
            there, action = batch.position[w, axis], mind.walks[max(walk, 0)] if len(mind.walks) else 0
            if walk != NONE and rules.actions[action].teleports:
                there = rules.vectors[action, 1, axis]
            elif walk != NONE:
                there = arrival(rules, axis, there, rules.vectors[action, 0, axis])
            gap = abs(batch.layout[w, place, axis] - there)
            squares += (min(gap, abs(rules.axes[axis].extent - gap)) if rules.boundary == Boundary.WRAP else gap) ** 2
        if squares < least:
            best, least = walk, squares
    return best


@inline
def _chart(mind: Mind, target: int) -> int:
    """Return the index of the distance map to a target cell, building it if it is not cached."""
    if mind.chart_of[target] == NONE:
        _draw_chart(mind, target)
    return mind.chart_of[target]


@rule
def _draw_chart(mind: Mind, target: int) -> None:
    """Replace the oldest distance map by a breadth-first search from the target.

    Custom moves serve only the cells that built-in ones cannot. Among equally short paths the lowest first action wins,
    so that the choice is easy to imitate.
    """
    number = mind.charted[-1]
    if mind.charted[number] != NONE:
        mind.chart_of[mind.charted[number]] = NONE
    mind.charted[number], mind.chart_of[target], mind.charted[-1] = target, number, (number + 1) % len(mind.charts)
    chart, queue, end = mind.charts[number], mind.queue, 1
    for cell in range(len(chart)):
        chart[cell, _STEPS], chart[cell, _WALK] = NEVER, NONE
    queue[0], chart[target, _STEPS] = target, 0
    for usable in (mind.built_in, len(mind.walks)):
        at = 0
        while at < end:
            cell = queue[at]
            for index in range(mind.sources[cell], mind.sources[cell + 1]):
                start, walk = mind.arrivals[index, 0], mind.arrivals[index, 1]
                if walk < usable and chart[start, _STEPS] == NEVER:
                    queue[end], end = start, end + 1
                    chart[start, _STEPS], chart[start, _WALK] = chart[cell, _STEPS] + 1, walk
                elif chart[start, _STEPS] == chart[cell, _STEPS] + 1 and walk < chart[start, _WALK]:
                    chart[start, _WALK] = walk
            at += 1
