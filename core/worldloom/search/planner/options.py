"""What a planner can set out to do in a town, and roughly what each would do to the meters."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any

import numpy as np

from worldloom.universe.town.rules import HOURS, NONE, ActionKind, Op, Rules, Sensor, Table, f4, flag, i8, row, table

NEVER = 1 << 30
"""A number of steps that stands for no end, or no way."""


class Kind(IntEnum):
    USE = auto()
    """Go to a place, wait until it opens, and use it."""
    VISIT = auto()
    """Go to a place and stay there, which only a reward for being near makes worthwhile."""
    DO = auto()
    """Wait, or take a custom action, where the agent stands."""


OPTION = row(**dict.fromkeys(("kind", "place", "action", "taste", "first", "end"), i8), unlocks=flag)
"""Copies of an affordance share a `taste` and their effects, which lie from `first` up to `end`. One that `unlocks`
is another's prerequisite."""
EFFECT = row(meter=i8, **dict.fromkeys(("step", "cost", "start", "tick", "failure"), f4), finish=(f4, HOURS))  # type: ignore[arg-type]
"""Added to one meter: for each `step` on the way, and for a use's parts. `finish` is by hour, and it and `failure`
are weighed by their chances."""
OPENING = row(wait=i8, stay=i8)
"""From some hour: the steps until an affordance is open, and for how many it then stays so."""


def list_options(rules: Rules) -> tuple[Table, Table]:
    """The options, and their effects."""
    options: list[dict[str, Any]] = []
    effects: list[dict[str, Any]] = []
    for taste, (kind, places, action, changes, unlocks) in enumerate(_undertakings(rules)):
        shared = {"kind": kind, "action": action, "taste": taste, "unlocks": unlocks, "first": len(effects)}
        effects += [{"meter": meter} | parts for meter, parts in changes.items()]
        options += [shared | {"place": place, "end": len(effects)} for place in places]
    return table(OPTION, options), table(EFFECT, effects)


def openings(rules: Rules) -> Table:
    """[affordances, HOURS]"""
    is_open = rules.affordances["hours"][:, None] >> np.arange(3 * HOURS) % HOURS & 1 == 1
    result = np.zeros(is_open.shape, OPENING)
    wait = stay = np.full(len(is_open), NEVER)
    for hour in reversed(range(3 * HOURS)):
        stay = np.where(is_open[:, hour], np.where((wait == 0) | is_open.all(axis=1), stay, 0) + 1, stay)
        wait = np.where(is_open[:, hour], 0, wait + 1)
        result["wait"][:, hour], result["stay"][:, hour] = wait, stay
    return result[:, :HOURS].copy()


def idlers(rules: Rules) -> Table:
    """Every action, those that disturb least first, for when there is nothing to do or it is forbidden."""
    actions = rules.actions
    moves = actions["moves"] | actions["teleports"] | (actions["kind"] == ActionKind.MOVE)
    return np.lexsort((actions["kind"] == ActionKind.INTERACT, actions["kind"] != ActionKind.WAIT, moves))


_Changes = dict[int, dict[str, Any]]


def _undertakings(rules: Rules) -> Iterator[tuple[Kind, range, int, _Changes, bool]]:
    enabled = [(number, action) for number, action in enumerate(rules.actions) if action.enabled]
    uses = {int(action.target): number for number, action in enabled if action.kind == ActionKind.INTERACT}
    shared_use = next((number for target, number in uses.items() if target < 0), NONE)
    formula = rules.program[rules.reward_first : rules.sensing_first]
    approached = set(formula["b"][(formula["op"] == Op.SENSE) & (formula["a"] == Sensor.DISTANCE)].tolist())
    for number, affordance in enumerate(rules.affordances):
        places, action = range(affordance.first_place, affordance.end_place), uses.get(number, shared_use)
        if places and action != NONE:
            yield Kind.USE, places, action, _use(rules, affordance), number in rules.required
        if places and number in approached:
            yield Kind.VISIT, places, NONE, _changes(rules, ("step", rules.move_costs, 1)), False
    waits = [number for number, action in enabled if action.kind == ActionKind.WAIT]
    for number, action in enabled:
        if action.kind == ActionKind.CUSTOM or number in waits[-1:]:
            yield Kind.DO, range(NONE, 0), number, _changes(rules, ("start", action.effects, 1)), False


def _use(rules: Rules, affordance: Any) -> _Changes:
    modes = rules.modes[affordance.first_mode : affordance.end_mode]
    return _changes(
        rules,
        ("step", rules.move_costs, 1),
        ("cost", rules.interaction_costs, 1),
        ("cost", affordance.costs, 1),
        ("start", affordance.on_start, 1),
        ("tick", affordance.per_tick, 1),
        ("failure", affordance.on_failure, 1 - affordance.success),
        ("finish", affordance.on_completion, affordance.success),
        *(("finish", mode.effects, affordance.success * (mode.hours >> np.arange(HOURS) & 1)) for mode in modes),
    )


def _changes(rules: Rules, *parts: tuple[str, int, Any]) -> _Changes:
    """Each part is a field of EFFECT, an amount list and a factor."""
    changes: _Changes = defaultdict(lambda: defaultdict(float))
    for field, amounts, factor in parts:
        for entry in rules.amounts[rules.lists[amounts] : rules.lists[amounts + 1]]:
            if entry.amount:
                changes[int(entry.meter)][field] += entry.amount * factor
    return changes
