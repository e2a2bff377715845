"""Meter dynamics: depletion, modulations, cascades and effects, and the conditions that test meters."""

from typing import Any

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline, jit_vectorised
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.tables import CouplingKind, TownRules


@jit_inline
def write_slot(slots: Table, slot: int, w: int, value: np.float32) -> None:
    """Set a slot. Every change of a meter during a step goes through here."""
    slots[slot, w] = value


@jit_inline
def clip(value: np.float32) -> np.float32:
    value = value if value > ZERO else ZERO  # max() would spend instructions on NaN
    return value if value < ONE else ONE


@jit_inline
def clip_all(rules: TownRules, batch: TownBatch, w: int) -> None:
    slots = batch.slots
    for meter in range(len(rules.depletion)):
        write_slot(slots, meter, w, clip(slots[meter, w]))


@jit_compact
def add_amounts(
    rules: TownRules, batch: TownBatch, w: int, amount_list: int, factor: np.float32, clipped: bool
) -> None:
    """Add each entry of an amount list, times `factor`, to its meter."""
    for index in range(rules.amount_offsets[amount_list], rules.amount_offsets[amount_list + 1]):
        entry = rules.amounts[index]
        value = batch.slots[entry.meter, w] + entry.amount * factor
        write_slot(batch.slots, entry.meter, w, clip(value) if clipped else value)


@jit_vectorised
def deplete(rules: TownRules, batch: TownBatch, worlds: range) -> None:
    """Apply depletion, then the modulations and cascades in order, each seeing what the one before it left."""
    slots, difficulty = batch.slots, batch.difficulty
    for meter in range(len(rules.depletion)):
        rate = rules.depletion[meter]
        for w in worlds:
            write_slot(slots, meter, w, clip(slots[meter, w] - rate * difficulty[w]))
    for index in range(len(rules.couplings)):
        coupling = rules.couplings[index]
        source, target, rate = coupling.source, coupling.target, coupling.rate
        if coupling.kind == CouplingKind.MODULATION:
            base, scale = coupling["base"], coupling.range
            for w in worlds:
                write_slot(slots, target, w, clip(slots[target, w] - rate * (base + scale * (ONE - slots[source, w]))))
        else:
            threshold, proportional = coupling.threshold, coupling.kind == CouplingKind.MULTIPLIER
            for w in worlds:
                value, deficit = slots[target, w], clip((threshold - slots[source, w]) / threshold)
                write_slot(slots, target, w, clip(value - rate * deficit * (value if proportional else ONE)))


@jit_inline
def condition_holds(condition: Any, slots: Table, w: int) -> bool:
    value = slots[condition.meter, w]
    return ((condition.low <= value) & (value <= condition.high)) == condition.inside


@jit_inline
def shows_cue(rules: TownRules, batch: TownBatch, w: int, index: int) -> bool:
    cue, count = rules.cues[index], 0
    for condition in range(cue.first, cue.end):
        count += condition_holds(rules.conditions[condition], batch.slots, w)
    return count >= cue.needed
