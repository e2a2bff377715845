"""Trace each change of a meter to its cause, by running the kernel's rule functions again as plain Python.

The rules are table-driven, so the cause of a write is the row that they read last. They are given proxy tables that
record that row, and proxy slots that record each write. The compiled kernel knows nothing of either.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from worldloom.jit.tables import Table
from worldloom.kinds.town.analysis.causes import UNEXPLAINED, Cause, CauseTables
from worldloom.kinds.town.simulation import episode, meters, register_machine
from worldloom.kinds.town.simulation.batch import STATE_FIELDS, TownBatch, batch_array_specs
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import Floats, WorldState

Entries = dict[Cause, float]
"""Ledger entries: the amount that is due to each cause."""

_FIXED_POINT_ONE = 2**149
"""The fixed-point value of 1. Every 32-bit float is an integer at this scale, so sums are exact."""


def trace_meter_changes(
    town: Town, causes: CauseTables, steps: Sequence[tuple[WorldState, WorldState]]
) -> list[dict[int, Entries]]:
    """Return, for each step, the ledger entries of each meter that changed, by the meter's index.

    A step is given as the states before and after it. The steps run side by side, as the worlds of one batch.
    """
    rules, meter_count, reward_slot = town.rules, len(town.meters), town.rules.reward_slot
    batch, after = (
        _batch_from_states(town, [step[0] for step in steps]),
        _batch_from_states(town, [step[1] for step in steps]),
    )
    batch.difficulty[:] = after.difficulty
    # Reload the programs' constants, in case the rules have just changed.
    batch.slots[reward_slot:] = rules.initial_slots[reward_slot:, None]
    slots = _TracedSlots(batch.slots, meter_count)
    tables: dict[str, Any] = {
        name: _TracedTable(getattr(rules, name), rows, slots) for name, rows in vars(causes).items()
    }
    rules, batch, worlds = rules._replace(**tables), batch._replace(slots=slots), range(len(steps))  # type: ignore[arg-type]
    with np.errstate(all="ignore"):  # the random stream overflows on purpose
        register_machine.run_program(rules, batch, worlds, 0, rules.reward_start, 0)
        episode.apply_actions(rules, batch, worlds, after.agents["action"])
        meters.deplete(rules, batch, worlds)
    slots.cause = UNEXPLAINED
    for meter, w in np.argwhere(slots.values[:meter_count] != after.slots[:meter_count]).tolist():
        slots[meter, w] = after.slots[meter, w]
    return [{meter: _sum_by_cause(changes) for meter, changes in step.items()} for step in slots.changes]


def reward_terms_at(town: Town, states: Sequence[WorldState]) -> Floats:
    """Return the reward terms [states, T] of the step that led to each state, whose slots still hold them."""
    batch = _batch_from_states(town, states)
    episode.write_rewards(town.rules, batch, range(len(states)))
    return batch.terms


class _TracedSlots:
    """A proxy for a batch's slots that records each write to a meter, with the current cause."""

    def __init__(self, values: Table, meter_count: int) -> None:
        self.values, self.cause, self._meter_count = values, UNEXPLAINED, meter_count
        self.changes = [defaultdict[int, list[tuple[Cause, int]]](list) for _ in range(values.shape[1])]

    def __getitem__(self, key: Any) -> Any:
        return self.values[key]

    def __setitem__(self, key: tuple[int, int], value: np.float32) -> None:
        (slot, w), old = key, self.values.item(key)
        self.values[key] = value
        if slot < self._meter_count and (new := self.values.item(key)) != old:
            changes, change = self.changes[w][int(slot)], int(new * _FIXED_POINT_ONE) - int(old * _FIXED_POINT_ONE)
            if (old < 0 and new == 0) or (old > 1 and new == 1):
                _deduct_clipped(changes, -change)
            else:
                changes.append((self.cause, change))


class _TracedTable:
    """A proxy for a rule table that makes the row last read the current cause."""

    def __init__(self, rows: Table, causes: dict[int, Cause], slots: _TracedSlots) -> None:
        self._rows, self._causes, self._slots = rows, causes, slots

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> Any:
        self._slots.cause = self._causes.get(row, UNEXPLAINED)
        return self._rows[row]


def _deduct_clipped(changes: list[tuple[Cause, int]], excess: int) -> None:
    """Deduct a clipped excess from the latest changes that caused it, since some rules clip a meter only later."""
    for index, (cause, change) in reversed(list(enumerate(changes))):
        if change * excess > 0:
            cut = min(change, excess, key=abs)
            changes[index], excess = (cause, change - cut), excess - cut


def _sum_by_cause(changes: list[tuple[Cause, int]]) -> Entries:
    totals = defaultdict[Cause, int](int)
    for cause, change in changes:
        totals[cause] += change
    return {cause: total / _FIXED_POINT_ONE for cause, total in totals.items() if total}


def _batch_from_states(town: Town, states: Sequence[WorldState]) -> TownBatch:
    array_specs = batch_array_specs(town.rules, 0, len(town.reward_terms))
    arrays = {name: np.zeros((len(states), *shape), dtype) for name, (shape, dtype) in array_specs.items()}
    for name in STATE_FIELDS[1:]:
        for field in arrays[name].dtype.names or [None]:
            target, key = (arrays[name][field], f"{name}.{field}") if field else (arrays[name], name)
            target[...] = np.concatenate([state[key] for state in states])
    for slots, state in zip(arrays["slots"], states, strict=True):
        shared = min(len(slots), state["slots"].shape[1])  # other rules need other working space
        slots[:shared] = state["slots"][0, :shared]
    return TownBatch(**arrays | {"slots": arrays["slots"].T})
