"""How meters change, by themselves and through each other, and tests of their values."""

import numpy as np

from worldloom.universe.town.rules import NONE, Coupling, Rules
from worldloom.worlds.town.batch import ONE, ZERO, Batch, rule


@rule
def write(batch: Batch, w: int, slot: int, value: np.float32) -> None:
    """The only way in which a step changes a meter."""
    batch.slots[w, slot] = value


@rule
def clip(value: np.float32) -> np.float32:
    value = value if value > ZERO else ZERO  # max() would spend instructions on NaN
    return value if value < ONE else ONE


@rule
def clip_all(rules: Rules, batch: Batch, w: int) -> None:
    for meter in range(len(rules.depletion)):
        write(batch, w, meter, clip(batch.slots[w, meter]))


@rule
def add(rules: Rules, batch: Batch, w: int, amounts: int, factor: np.float32, clipped: bool) -> None:
    """Add an amount list, entry by entry."""
    for index in range(rules.lists[amounts], rules.lists[amounts + 1]):
        entry = rules.amounts[index]
        value = batch.slots[w, entry.meter] + entry.amount * factor
        write(batch, w, entry.meter, clip(value) if clipped else value)


@rule
def decline(rules: Rules, batch: Batch, w: int) -> None:
    """Depletion, then modulations and cascades, each seeing what the one before it left."""
    difficulty = batch.difficulty[w]
    for meter in range(len(rules.depletion)):
        write(batch, w, meter, clip(batch.slots[w, meter] - rules.depletion[meter] * difficulty))
    for index in range(len(rules.couplings)):
        coupling = rules.couplings[index]
        source = batch.slots[w, coupling.source]
        if coupling.kind == Coupling.MODULATION:
            loss = coupling.rate * (coupling.base + coupling.range * (ONE - source))
        elif source < coupling.threshold:
            loss = coupling.rate * ((coupling.threshold - source) / coupling.threshold)
            if coupling.kind == Coupling.MULTIPLIER:
                loss *= batch.slots[w, coupling.target]
        else:
            continue
        write(batch, w, coupling.target, clip(batch.slots[w, coupling.target] - loss))


@rule
def holds(rules: Rules, batch: Batch, w: int, index: int) -> bool:
    condition = rules.conditions[index]
    value = batch.slots[w, condition.meter]
    return (condition.low <= value <= condition.high) == condition.inside


@rule
def cause_of_death(rules: Rules, batch: Batch, w: int) -> int:
    """The ending of the first terminal condition that holds, or NONE."""
    for index in range(len(rules.deaths)):
        if holds(rules, batch, w, rules.deaths[index].condition):
            return rules.deaths[index].ending
    return NONE


@rule
def shows_cue(rules: Rules, batch: Batch, w: int, index: int) -> bool:
    cue, count = rules.cues[index], 0
    for condition in range(cue.first, cue.end):
        count += holds(rules, batch, w, condition)
    return count >= cue.needed
