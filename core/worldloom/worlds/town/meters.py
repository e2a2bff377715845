"""Meter dynamics: depletion, modulations, cascades and effects, and the conditions that test meters."""

from typing import Any

import numpy as np

from worldloom.universe.town.rules import Coupling, Rules, Table
from worldloom.worlds.compiling import inline, rule, sweep
from worldloom.worlds.town.batch import ONE, ZERO, Batch


@inline
def write(slots: Table, slot: int, w: int, value: np.float32) -> None:
    """Set a slot. Every change of a meter during a step goes through here."""
    slots[slot, w] = value


@inline
def clip(value: np.float32) -> np.float32:
    value = value if value > ZERO else ZERO  # max() would spend instructions on NaN
    return value if value < ONE else ONE


@inline
def clip_all(rules: Rules, batch: Batch, w: int) -> None:
    slots = batch.slots
    for meter in range(len(rules.depletion)):
        write(slots, meter, w, clip(slots[meter, w]))


@rule
def add(rules: Rules, batch: Batch, w: int, amounts: int, factor: np.float32, clipped: bool) -> None:
    """Add each entry of an amount list, times `factor`, to its meter."""
    for index in range(rules.lists[amounts], rules.lists[amounts + 1]):
        entry = rules.amounts[index]
        value = batch.slots[entry.meter, w] + entry.amount * factor
        write(batch.slots, entry.meter, w, clip(value) if clipped else value)


@sweep
def decline(rules: Rules, batch: Batch, worlds: range) -> None:
    """Apply depletion, then the modulations and cascades in order, each seeing what the one before it left."""
    slots, difficulty = batch.slots, batch.difficulty
    for meter in range(len(rules.depletion)):
        rate = rules.depletion[meter]
        for w in worlds:
            write(slots, meter, w, clip(slots[meter, w] - rate * difficulty[w]))
    for index in range(len(rules.couplings)):
        coupling = rules.couplings[index]
        source, target, rate = coupling.source, coupling.target, coupling.rate
        if coupling.kind == Coupling.MODULATION:
            base, spread = coupling["base"], coupling.range
            for w in worlds:
                write(slots, target, w, clip(slots[target, w] - rate * (base + spread * (ONE - slots[source, w]))))
        else:
            threshold, proportional = coupling.threshold, coupling.kind == Coupling.MULTIPLIER
            for w in worlds:
                value, deficit = slots[target, w], clip((threshold - slots[source, w]) / threshold)
                write(slots, target, w, clip(value - rate * deficit * (value if proportional else ONE)))


@inline
def holds(condition: Any, slots: Table, w: int) -> bool:
    value = slots[condition.meter, w]
    return ((condition.low <= value) & (value <= condition.high)) == condition.inside


@inline
def shows_cue(rules: Rules, batch: Batch, w: int, index: int) -> bool:
    cue, count = rules.cues[index], 0
    for condition in range(cue.first, cue.end):
        count += holds(rules.conditions[condition], batch.slots, w)
    return count >= cue.needed
