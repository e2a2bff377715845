"""The planner's options (actions that last several steps), and their estimated effects on the meters."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Any

import numpy as np

from worldloom.jit.tables import Table, f4, flag, i8, make_table, row_dtype
from worldloom.kinds.town.tables import HOURS_PER_DAY, NONE, ActionKind, Op, Sensor, TownRules

NEVER = 1 << 30
"""A step count that stands for infinity: an unreachable place, or a wait with no end."""


class OptionKind(IntEnum):
    USE = auto()
    """Go to a place, wait until it opens, and use it."""
    VISIT = auto()
    """Go to a place and stay there, which only a reward for being near makes worthwhile."""
    IN_PLACE = auto()
    """Wait, or take a custom action, where the agent stands."""


OPTION = row_dtype(**dict.fromkeys(("kind", "place", "action", "group", "first", "end"), i8), unlocks=flag)
"""One option. Copies of an affordance share a `group` and their EFFECT rows, from `first` up to `end`. `unlocks` marks
an affordance that is another's prerequisite."""
EFFECT = row_dtype(
    meter=i8,
    **dict.fromkeys(("step", "cost", "start", "tick", "failure"), f4),
    finish=(f4, HOURS_PER_DAY),  # type: ignore[arg-type]
)
"""An option's changes to one meter: for each `step` of travel, and for each phase of a use. `finish` is by hour, and it
and `failure` are weighted by their probabilities."""
OPENING = row_dtype(wait=i8, stay=i8)
"""From a given hour: the steps to `wait` until an affordance opens, and the steps for which it then stays open."""


def list_options(rules: TownRules) -> tuple[Table, Table]:
    """Return a town's table of OPTION rows and its table of EFFECT rows."""
    options: list[dict[str, Any]] = []
    effects: list[dict[str, Any]] = []
    for group, (kind, places, action, changes, unlocks) in enumerate(_option_groups(rules)):
        shared = {"kind": kind, "action": action, "group": group, "unlocks": unlocks, "first": len(effects)}
        effects += [{"meter": meter} | parts for meter, parts in changes.items()]
        options += [shared | {"place": place, "end": len(effects)} for place in places]
    return make_table(OPTION, options), make_table(EFFECT, effects)


def opening_table(rules: TownRules) -> Table:
    """Return the OPENING row of each affordance at each hour, [affordances, HOURS]."""
    is_open = rules.affordances["hours"][:, None] >> np.arange(3 * HOURS_PER_DAY) % HOURS_PER_DAY & 1 == 1
    result = np.zeros(is_open.shape, OPENING)
    wait = stay = np.full(len(is_open), NEVER)
    for hour in reversed(range(3 * HOURS_PER_DAY)):
        stay = np.where(is_open[:, hour], np.where((wait == 0) | is_open.all(axis=1), stay, 0) + 1, stay)
        wait = np.where(is_open[:, hour], 0, wait + 1)
        result["wait"][:, hour], result["stay"][:, hour] = wait, stay
    return result[:, :HOURS_PER_DAY].copy()


def idle_actions(rules: TownRules) -> Table:
    """Return all actions, least disruptive first, for when no option is possible or its action is masked."""
    actions = rules.actions
    moves = actions["moves"] | actions["teleports"] | (actions["kind"] == ActionKind.MOVE)
    return np.lexsort((actions["kind"] == ActionKind.INTERACT, actions["kind"] != ActionKind.WAIT, moves))


_Changes = dict[int, dict[str, Any]]


def _option_groups(rules: TownRules) -> Iterator[tuple[OptionKind, range, int, _Changes, bool]]:
    """Yield each group of options: its kind, places, action and meter changes, and whether it unlocks another."""
    enabled = [(number, action) for number, action in enumerate(rules.actions) if action.enabled]
    uses = {int(action.target): number for number, action in enabled if action.kind == ActionKind.INTERACT}
    shared_use = next((number for target, number in uses.items() if target < 0), NONE)
    formula = rules.program[rules.reward_start : rules.sensing_start]
    approached = set(formula["b"][(formula["op"] == Op.SENSE) & (formula["a"] == Sensor.DISTANCE)].tolist())
    for number, affordance in enumerate(rules.affordances):
        places, action = range(affordance.first_place, affordance.end_place), uses.get(number, shared_use)
        if places and action != NONE:
            yield OptionKind.USE, places, action, _use_changes(rules, affordance), number in rules.prerequisites
        if places and number in approached:
            yield OptionKind.VISIT, places, NONE, _changes(rules, ("step", rules.move_costs, 1)), False
    waits = [number for number, action in enabled if action.kind == ActionKind.WAIT]
    for number, action in enabled:
        if action.kind == ActionKind.CUSTOM or number in waits[-1:]:
            yield OptionKind.IN_PLACE, range(NONE, 0), number, _changes(rules, ("start", action.effects, 1)), False


def _use_changes(rules: TownRules, affordance: Any) -> _Changes:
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
        *(
            ("finish", mode.effects, affordance.success * (mode.hours >> np.arange(HOURS_PER_DAY) & 1))
            for mode in modes
        ),
    )


def _changes(rules: TownRules, *parts: tuple[str, int, Any]) -> _Changes:
    """Sum amounts by meter and field. Each part is a field of EFFECT, the index of an amount list, and a factor."""
    changes: _Changes = defaultdict(lambda: defaultdict(float))
    for field, amounts, factor in parts:
        for entry in rules.amounts[rules.amount_offsets[amounts] : rules.amount_offsets[amounts + 1]]:
            if entry.amount:
                changes[int(entry.meter)][field] += entry.amount * factor
    return changes
