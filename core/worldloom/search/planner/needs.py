"""Infer the agent's needs from a town's tables: which meters matter, how much, and their best levels."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from worldloom.universe.town.rules import NONE, Coupling, Op, Rules, Table

_OPERANDS = {Op.SENSE: 0, Op.SELECT: 3} | dict.fromkeys((Op.STORE, Op.ABS, Op.FLOOR, Op.TRUNCATE, Op.TANH), 1)
_DIRECT, _INDIRECT, _FAINT = 1.0, 0.5, 0.1


def safe_ranges(rules: Rules) -> Table:
    """Return the bounds [meters, 2] of each meter. It kills at or below the first, and at or above the second."""
    ranges = np.tile(np.array([-np.inf, np.inf], np.float32), (len(rules.depletion), 1))
    for test in rules.conditions[rules.deaths["condition"]]:
        low, high = ranges[test.meter]
        if not test.inside:
            ranges[test.meter] = max(low, test.low), min(high, test.high)
        elif test.high < rules.initial[test.meter]:
            ranges[test.meter, 0] = max(low, test.high)
        else:
            ranges[test.meter, 1] = min(high, test.low)
    return ranges


def stocks(rules: Rules) -> Table:
    """Return the slots of the variables that actions write. They count as needs, after the meters."""
    writes = _writes(rules)
    slots = np.unique(writes["out"][writes["op"] == Op.STORE])
    return slots[(len(rules.depletion) <= slots) & (slots < rules.reward_slot)]


def guess_needs(rules: Rules, *, paid: bool) -> tuple[Table, Table]:
    """Return an initial weight and setpoint for each meter and written variable.

    A meter has weight 0 if survival does not depend on it and, with `for_reward`, neither does the reward.
    """
    meters = len(rules.depletion)
    weights, ideals = np.zeros(meters + len(stocks(rules))), np.ones(meters + len(stocks(rules)))
    weights[meters:] = _FAINT

    def note(meter: int, weight: float, ideal: float) -> bool:
        if is_news := meter < meters and weight > weights[meter]:
            weights[meter], ideals[meter] = weight, ideal
        return is_news

    for meter, (low, high) in enumerate(safe_ranges(rules)):
        if low > -np.inf or high < np.inf:
            note(meter, _DIRECT, 1 if high == np.inf else 0 if low == -np.inf else (low + high) / 2)
    for slot in _read_by(rules.program[rules.reward_first : rules.sensing_first]) if paid else ():
        note(slot, _INDIRECT, 1)
    for means in _means(rules):
        note(*means)
    while any([note(*cause) for cause in _causes(rules, weights, ideals)]):  # noqa: C419  # each is to be noted
        pass
    return weights, ideals


def _means(rules: Rules) -> Iterator[tuple[int, float, float]]:
    """Yield (meter, weight, setpoint) for meters that decide whether an action can be used, or how well it works."""
    for affordance in rules.affordances[rules.affordances["channel"] != NONE]:
        if affordance.price > 0 and rules.money != NONE:
            yield rules.money, _INDIRECT, 1
        if affordance.skill != NONE:
            yield affordance.skill, _FAINT, affordance.skill_range >= 0
        for gate in rules.gates[affordance.first_gate : affordance.end_gate]:
            yield gate.meter, _FAINT + (gate.low > 0) / 100, gate.low > 0
    yield from ((slot, _FAINT, 1) for slot in _read_by(_writes(rules)))


def _causes(rules: Rules, weights: Table, ideals: Table) -> Iterator[tuple[int, float, float]]:
    """Yield (meter, weight, setpoint) for the sources of cascades and modulations, which drain targets when low."""
    for coupling in rules.couplings:
        drain = coupling.rate * (coupling.range if coupling.kind == Coupling.MODULATION else 1)
        if drain:
            weight = weights[coupling.target]
            yield coupling.source, max(weight / 2, min(weight, _FAINT)), (drain > 0) == (ideals[coupling.target] > 0)


def _writes(rules: Rules) -> Table:
    spans = [range(action.first, action.end) for action in rules.actions if action.enabled]
    return rules.program[[index for span in spans for index in span]]


def _read_by(instructions: Any) -> set[int]:
    return {int(slot) for each in instructions for slot in (each.a, each.b, each.c)[: _OPERANDS.get(each.op, 2)]}
