"""The register machine that runs a pack's formulas, one instruction at a time over many worlds."""

import math

import numpy as np

from worldloom.jit.decorators import jit_compact, jit_inline, jit_vectorised
from worldloom.jit.tables import Table
from worldloom.kinds.town.simulation import meters
from worldloom.kinds.town.simulation.batch import ONE, ZERO, TownBatch
from worldloom.kinds.town.simulation.movement import distance_to, nearest_place
from worldloom.kinds.town.tables import HOURS_PER_DAY, MAX_VALUE, NONE, Metric, Op, Sensor, TownRules

_MAX_VALUE = np.float32(MAX_VALUE)


@jit_compact
def run_program(rules: TownRules, batch: TownBatch, worlds: range, first: int, end: int, clock_lag: int) -> None:
    """Run instructions `first` up to `end`. The clock that they read is `clock_lag` hours behind the step count."""
    slots = batch.slots
    for index in range(first, end):
        instruction = rules.program[index]
        op, out, a, b, c = instruction.op, instruction.out, instruction.a, instruction.b, instruction.c
        if op == Op.SENSE:
            _read_sensor(rules, batch, worlds, a, b, clock_lag, slots[out])
        elif op == Op.STORE:
            for w in worlds:
                value = slots[a, w]
                meters.write_slot(
                    slots, out, w, ZERO if math.isnan(value) else max(-_MAX_VALUE, min(value, _MAX_VALUE))
                )
        elif op == Op.MULTIPLY or op == Op.ADD:
            _add_or_multiply(slots, worlds, op, out, a, b)
        else:
            for w in worlds:
                slots[out, w] = _apply_op(op, slots[a, w], slots[b, w], slots[c, w])


@jit_vectorised
def _add_or_multiply(slots: Table, worlds: range, op: int, out: int, a: int, b: int) -> None:
    """Run an ADD or a MULTIPLY in a vectorised loop, since these make up most of any formula."""
    for w in worlds:
        slots[out, w] = slots[a, w] * slots[b, w] if op == Op.MULTIPLY else slots[a, w] + slots[b, w]


@jit_inline
def _apply_op(op: int, a: np.float32, b: np.float32, c: np.float32) -> np.float32:
    """Return the result of one operation, or 0 where it has no real result, as in a division by zero."""
    if op == Op.SUBTRACT:
        return a - b
    if op == Op.DIVIDE:
        return a / b if b != ZERO else ZERO
    if op == Op.MODULO:
        return a % b if b != ZERO else ZERO
    if op == Op.POWER:
        return ZERO if (a == ZERO and b < ZERO) or (a < ZERO and b % ONE != ZERO) else a**b
    if op == Op.MIN:
        return min(a, b)
    if op == Op.MAX:
        return max(a, b)
    if op == Op.LESS:
        return np.float32(a < b)
    if op == Op.LESS_EQUAL:
        return np.float32(a <= b)
    if op == Op.EQUAL:
        return np.float32(a == b)
    if op == Op.SELECT:
        return b if a != ZERO else c
    if op == Op.ABS:
        return abs(a)
    if op == Op.FLOOR:
        return a // ONE
    if op == Op.TRUNCATE:
        return a // ONE if a >= ZERO else -(-a // ONE)
    return np.float32(math.tanh(a))


@jit_inline
def _read_sensor(
    rules: TownRules, batch: TownBatch, worlds: range, sensor: int, argument: int, clock_lag: int, out: Table
) -> None:
    """Write a sensor's value for each world. Those in every default observation have loops of their own, for speed."""
    agents, position, velocity = batch.agents, batch.position, batch.velocity
    if sensor == Sensor.RELATIVE_POSITION:
        low, span = rules.axes[argument].low, rules.axes[argument].span
        for w in worlds:
            out[w] = (position[w, argument] - low) / span
    elif sensor == Sensor.VELOCITY:
        for w in worlds:
            out[w] = velocity[w, argument]
    elif sensor == Sensor.SPEED:
        for w in worlds:
            squares = ZERO
            for axis in range(velocity.shape[1]):
                squares += velocity[w, axis] * velocity[w, axis]
            out[w] = math.sqrt(squares)
    elif sensor == Sensor.LIFETIME:
        lifespan = np.float32(rules.lifespan)
        for w in worlds:
            out[w] = meters.clip(np.float32(agents[w].step) / lifespan)
    else:
        for w in worlds:
            out[w] = _sensor_value(rules, batch, w, sensor, argument, clock_lag)


@jit_inline
def _sensor_value(rules: TownRules, batch: TownBatch, w: int, sensor: int, argument: int, clock_lag: int) -> np.float32:
    agent = batch.agents[w]
    if sensor == Sensor.TIME_SIN:
        return rules.hour_sin_cos[(agent.step - clock_lag) % HOURS_PER_DAY, 0]
    if sensor == Sensor.TIME_COS:
        return rules.hour_sin_cos[(agent.step - clock_lag) % HOURS_PER_DAY, 1]
    if sensor == Sensor.HOUR:
        return np.float32((agent.step - clock_lag) % HOURS_PER_DAY)
    if sensor == Sensor.STEP:
        return np.float32(agent.step)
    if sensor == Sensor.PROGRESS:
        return np.float32(agent.progress) / np.float32(10)
    if sensor == Sensor.POSITION:
        return batch.position[w, argument]
    if sensor == Sensor.JUST_COMPLETED:
        return np.float32(batch.history[w, argument].completed_at == agent.step)
    if sensor == Sensor.LAST_USED:
        return np.float32(agent.last_used == argument)
    if sensor == Sensor.STREAK:
        return np.float32(agent.streak if agent.last_used == argument else 0)
    if sensor == Sensor.UNIQUE_USED:
        return np.float32(agent.variety)
    place = nearest_place(rules, batch, w, argument, Metric.EUCLIDEAN.value, False)
    return _MAX_VALUE if place == NONE else distance_to(rules, batch, w, place, Metric.EUCLIDEAN.value, False)
