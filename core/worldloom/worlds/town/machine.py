"""The register machine that runs a pack's formulas, one instruction at a time over many worlds."""

import math

import numpy as np

from worldloom.universe.town.rules import HOURS, NONE, Metric, Op, Rules, Sensor, Table
from worldloom.universe.town.variables import LARGEST
from worldloom.worlds.compiling import inline, rule, sweep
from worldloom.worlds.town import meters
from worldloom.worlds.town.batch import ONE, ZERO, Batch
from worldloom.worlds.town.space import distance, nearest_copy

_LARGEST = np.float32(LARGEST)


@rule
def run(rules: Rules, batch: Batch, worlds: range, first: int, end: int, lag: int) -> None:
    """Run instructions `first` up to `end`. The clock that they read is `clock_lag` hours behind the step count."""
    slots = batch.slots
    for index in range(first, end):
        instruction = rules.program[index]
        op, out, a, b, c = instruction.op, instruction.out, instruction.a, instruction.b, instruction.c
        if op == Op.SENSE:
            _sense(rules, batch, worlds, a, b, lag, slots[out])
        elif op == Op.STORE:
            for w in worlds:
                value = slots[a, w]
                meters.write(slots, out, w, ZERO if math.isnan(value) else max(-_LARGEST, min(value, _LARGEST)))
        elif op == Op.MULTIPLY or op == Op.ADD:
            _combine(slots, worlds, op, out, a, b)
        else:
            for w in worlds:
                slots[out, w] = _compute(op, slots[a, w], slots[b, w], slots[c, w])


@sweep
def _combine(slots: Table, worlds: range, op: int, out: int, a: int, b: int) -> None:
    """Run an ADD or a MULTIPLY in a vectorised loop, since these make up most of any formula."""
    for w in worlds:
        slots[out, w] = slots[a, w] * slots[b, w] if op == Op.MULTIPLY else slots[a, w] + slots[b, w]


@inline
def _compute(op: int, a: np.float32, b: np.float32, c: np.float32) -> np.float32:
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
    if op == Op.AT_MOST:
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


@inline
def _sense(rules: Rules, batch: Batch, worlds: range, sensor: int, argument: int, lag: int, out: Table) -> None:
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
            out[w] = _reading(rules, batch, w, sensor, argument, lag)


@inline
def _reading(rules: Rules, batch: Batch, w: int, sensor: int, argument: int, lag: int) -> np.float32:
    me = batch.agents[w]
    if sensor == Sensor.TIME_SIN:
        return rules.dial[(me.step - lag) % HOURS, 0]
    if sensor == Sensor.TIME_COS:
        return rules.dial[(me.step - lag) % HOURS, 1]
    if sensor == Sensor.HOUR:
        return np.float32((me.step - lag) % HOURS)
    if sensor == Sensor.STEP:
        return np.float32(me.step)
    if sensor == Sensor.PROGRESS:
        return np.float32(me.progress) / np.float32(10)
    if sensor == Sensor.POSITION:
        return batch.position[w, argument]
    if sensor == Sensor.JUST_COMPLETED:
        return np.float32(batch.history[w, argument].completed_at == me.step)
    if sensor == Sensor.LAST_USED:
        return np.float32(me.last_used == argument)
    if sensor == Sensor.STREAK:
        return np.float32(me.streak if me.last_used == argument else 0)
    if sensor == Sensor.VARIETY:
        return np.float32(me.variety)
    place = nearest_copy(rules, batch, w, argument, Metric.EUCLIDEAN.value, False)
    return _LARGEST if place == NONE else distance(rules, batch, w, place, Metric.EUCLIDEAN.value, False)
