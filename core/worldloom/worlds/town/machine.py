"""The register machine that runs a pack's formulas, and the sensors that they and the observation read."""

import math

import numpy as np

from worldloom.universe.town.rules import HOURS, NONE, Metric, Op, Rules, Sensor
from worldloom.universe.town.variables import LARGEST
from worldloom.worlds.town import meters
from worldloom.worlds.town.batch import ONE, ZERO, Batch, rule
from worldloom.worlds.town.space import distance, nearest_copy

_LARGEST = np.float32(LARGEST)


@rule
def sense(rules: Rules, batch: Batch, w: int, sensor: int, axis: int, now: int) -> np.float32:
    """A sensor that can be observed. `now` is the step whose hour the clock shows."""
    if sensor == Sensor.RELATIVE_POSITION:
        return (batch.position[w, axis] - rules.axes[axis].low) / rules.axes[axis].span
    if sensor == Sensor.VELOCITY:
        return batch.velocity[w, axis]
    if sensor == Sensor.SPEED:
        squares = ZERO
        for each in range(len(rules.axes)):
            squares += batch.velocity[w, each] * batch.velocity[w, each]
        return np.float32(math.sqrt(squares))
    if sensor == Sensor.TIME_SIN:
        return rules.dial[now % HOURS, 0]
    if sensor == Sensor.TIME_COS:
        return rules.dial[now % HOURS, 1]
    if sensor == Sensor.PROGRESS:
        return np.float32(batch.agents[w].progress) / np.float32(10)
    if sensor == Sensor.LIFETIME:
        return meters.clip(np.float32(batch.agents[w].step) / np.float32(rules.lifespan))
    if sensor == Sensor.POSITION:
        return batch.position[w, axis]
    if sensor == Sensor.EXTENT:
        return rules.axes[axis].extent
    if sensor == Sensor.HOUR:
        return np.float32(now % HOURS if rules.clock else 0)
    return np.float32(batch.agents[w].step)


@rule
def _sense_history(rules: Rules, batch: Batch, w: int, sensor: int, affordance: int) -> np.float32:
    """A sensor that only the reward reads."""
    me = batch.agents[w]
    if sensor == Sensor.DISTANCE:
        euclidean = Metric.EUCLIDEAN.value
        place = nearest_copy(rules, batch, w, affordance, euclidean, False)
        return _LARGEST if place == NONE else distance(rules, batch, w, place, euclidean, False)
    if sensor == Sensor.JUST_COMPLETED:
        return np.float32(batch.history[w, affordance].completed_at == me.step)
    if sensor == Sensor.LAST_USED:
        return np.float32(me.last_used == affordance)
    if sensor == Sensor.STREAK:
        return np.float32(me.streak if me.last_used == affordance else 0)
    return np.float32(me.variety)


@rule
def _operand(rules: Rules, batch: Batch, w: int, operand: int) -> np.float32:
    return batch.slots[w, operand] if operand >= 0 else rules.constants[-1 - operand]


@rule
def _compute(op: int, a: np.float32, b: np.float32) -> np.float32:
    """What has no real result, such as a division by zero, gives 0."""
    if op == Op.MULTIPLY:
        return a * b
    if op == Op.ADD:
        return a + b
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
    if op == Op.ABS:
        return abs(a)
    if op == Op.FLOOR:
        return a // ONE
    if op == Op.TRUNCATE:
        return a // ONE if a >= ZERO else -(-a // ONE)
    return np.float32(math.tanh(a))


@rule
def run(rules: Rules, batch: Batch, w: int, first: int, end: int, now: int) -> None:
    for index in range(first, end):
        instruction = rules.program[index]
        if instruction.op == Op.SENSE:
            if instruction.a >= Sensor.DISTANCE:
                value = _sense_history(rules, batch, w, instruction.a, instruction.b)
            else:
                value = sense(rules, batch, w, instruction.a, instruction.b, now)
        else:
            value = _operand(rules, batch, w, instruction.a)
            if instruction.op == Op.STORE:
                value = ZERO if math.isnan(value) else max(-_LARGEST, min(value, _LARGEST))
            elif instruction.op == Op.SELECT:
                value = _operand(rules, batch, w, instruction.b if value != ZERO else instruction.c)
            else:
                value = _compute(instruction.op, value, _operand(rules, batch, w, instruction.b))
        meters.write(batch, w, instruction.out, value)
