"""Infer the agent's needs from a town's tables: which meters matter, how much, and their best levels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.tables import NONE, CouplingKind, Op, TownRules

_OPERAND_COUNTS = {Op.SENSE: 0, Op.SELECT: 3} | dict.fromkeys((Op.STORE, Op.ABS, Op.FLOOR, Op.TRUNCATE, Op.TANH), 1)
_DIRECT_WEIGHT, _INDIRECT_WEIGHT, _MINOR_WEIGHT = 1.0, 0.5, 0.1


def safe_ranges(rules: TownRules) -> Table:
    """Return the bounds [meters, 2] of each meter. It kills at or below the first, and at or above the second."""
    ranges = np.tile(np.array([-np.inf, np.inf], np.float32), (len(rules.depletion), 1))
    for condition in rules.conditions[rules.deaths["condition"]]:
        low, high = ranges[condition.meter]
        if not condition.inside:
            ranges[condition.meter] = max(low, condition.low), min(high, condition.high)
        elif condition.high < rules.initial_slots[condition.meter]:
            ranges[condition.meter, 0] = max(low, condition.high)
        else:
            ranges[condition.meter, 1] = min(high, condition.low)
    return ranges


def written_variable_slots(rules: TownRules) -> Table:
    """Return the slots of the variables that actions write. They count as needs, after the meters."""
    writes = _action_instructions(rules)
    slots = np.unique(writes["out"][writes["op"] == Op.STORE])
    return slots[(len(rules.depletion) <= slots) & (slots < rules.reward_slot)]


def initial_needs(rules: TownRules, *, for_reward: bool) -> tuple[Table, Table]:
    """Return an initial weight and setpoint for each meter and written variable.

    A meter has weight 0 if survival does not depend on it and, with `for_reward`, neither does the reward.
    """
    meters = len(rules.depletion)
    weights, setpoints = (
        np.zeros(meters + len(written_variable_slots(rules))),
        np.ones(meters + len(written_variable_slots(rules))),
    )
    weights[meters:] = _MINOR_WEIGHT

    def raise_weight(meter: int, weight: float, setpoint: float) -> bool:
        if is_raised := meter < meters and weight > weights[meter]:
            weights[meter], setpoints[meter] = weight, setpoint
        return is_raised

    for meter, (low, high) in enumerate(safe_ranges(rules)):
        if low > -np.inf or high < np.inf:
            raise_weight(meter, _DIRECT_WEIGHT, 1 if high == np.inf else 0 if low == -np.inf else (low + high) / 2)
    for slot in _slots_read(rules.program[rules.reward_start : rules.sensing_start]) if for_reward else ():
        raise_weight(slot, _INDIRECT_WEIGHT, 1)
    for need in _enabling_meters(rules):
        raise_weight(*need)
    while any([raise_weight(*source) for source in _coupling_sources(rules, weights, setpoints)]):  # noqa: C419  # each is to be noted
        pass
    return weights, setpoints


def _enabling_meters(rules: TownRules) -> Iterator[tuple[int, float, float]]:
    """Yield (meter, weight, setpoint) for meters that decide whether an action can be used, or how well it works."""
    for affordance in rules.affordances[rules.affordances["channel"] != NONE]:
        if affordance.price > 0 and rules.money != NONE:
            yield rules.money, _INDIRECT_WEIGHT, 1
        if affordance.skill != NONE:
            yield affordance.skill, _MINOR_WEIGHT, affordance.skill_range >= 0
        for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
            yield gate.meter, _MINOR_WEIGHT + (gate.low > 0) / 100, gate.low > 0
    yield from ((slot, _MINOR_WEIGHT, 1) for slot in _slots_read(_action_instructions(rules)))


def _coupling_sources(rules: TownRules, weights: Table, setpoints: Table) -> Iterator[tuple[int, float, float]]:
    """Yield (meter, weight, setpoint) for the sources of cascades and modulations, which drain targets when low."""
    for coupling in rules.couplings:
        drain = coupling.rate * (coupling.range if coupling.kind == CouplingKind.MODULATION else 1)
        if drain:
            weight = weights[coupling.target]
            yield (
                coupling.source,
                max(weight / 2, min(weight, _MINOR_WEIGHT)),
                (drain > 0) == (setpoints[coupling.target] > 0),
            )


def _action_instructions(rules: TownRules) -> Table:
    spans = [range(action.first, action.end) for action in rules.actions if action.enabled]
    return rules.program[[index for span in spans for index in span]]


def _slots_read(instructions: Any) -> set[int]:
    return {int(slot) for each in instructions for slot in (each.a, each.b, each.c)[: _OPERAND_COUNTS.get(each.op, 2)]}
