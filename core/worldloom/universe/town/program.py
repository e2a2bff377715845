"""Assemble formulas into instructions for the kernel's small register machine.

Arithmetic on a `Register` emits the instruction that computes it, so a formula is written as ordinary Python.
"""

from dataclasses import dataclass
from typing import Any

from worldloom.universe.town.rules import INSTRUCTION, Filling, Op, Sensor, Table, table
from worldloom.universe.town.variables import Variable


@dataclass(frozen=True, eq=False)
class Value:
    """A slot that holds a value at run time. Operators on it append instructions to its program."""

    program: "Program"
    slot: int

    def __add__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.ADD, self, other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.SUBTRACT, self, other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.MULTIPLY, self, other)

    def __truediv__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.DIVIDE, self, other)

    def __pow__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.POWER, self, other)

    def __lt__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.LESS, self, other)

    def __le__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.AT_MOST, self, other)

    def __gt__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.LESS, other, self)

    def __ge__(self, other: "Operand") -> "Value":
        return self.program.apply(Op.AT_MOST, other, self)

    def equals(self, other: "Operand") -> "Value":
        return self.program.apply(Op.EQUAL, self, other)

    def min(self, other: "Operand") -> "Value":
        return self.program.apply(Op.MIN, self, other)

    def max(self, other: "Operand") -> "Value":
        return self.program.apply(Op.MAX, self, other)

    def select(self, if_true: "Operand", if_false: "Operand") -> "Value":
        return self.program.apply(Op.SELECT, self, if_true, if_false)


Operand = Value | float


class Program:
    """Collects the register machine's instructions, and allocates slots for constants and intermediate values."""

    def __init__(self, first_free_slot: int) -> None:
        self.slots = first_free_slot
        """The number of slots that a world needs for everything assembled so far."""
        self.constants: dict[float, int] = {}
        """The slot of each constant, which is filled at the start of an episode."""
        self._instructions: list[dict[str, Any]] = []
        self._scratch: list[int] = []
        self._scratch_in_use = 0

    def __len__(self) -> int:
        return len(self._instructions)

    def value(self, operand: Operand) -> Value:
        """Return the register that holds an operand, allocating a slot for a new constant."""
        if isinstance(operand, Value):
            return operand
        if operand not in self.constants:
            self.constants[operand] = self._new_slot()
        return self.slot(self.constants[operand])

    def slot(self, slot: int) -> Value:
        return Value(self, slot)

    def read(self, variable: Variable, index: int = 0) -> Value:
        if variable.members:
            return self.read(variable.members[index])
        if variable.filling != Filling.SENSOR:
            return self.slot(variable.slot + index)
        reading = variable.readings[index]
        return self.sense(*reading) if isinstance(reading, tuple) else self.value(reading)

    def sense(self, sensor: Sensor, argument: int = 0) -> Value:
        return self._emit(Op.SENSE, sensor, argument)

    def apply(self, op: Op, *operands: Operand) -> Value:
        return self._emit(op, *(self.value(operand).slot for operand in operands))

    def store(self, slot: int, value: Operand) -> Value:
        """Store a formula's result in a slot, and free its intermediate slots. What is stored is always finite."""
        self._instructions.append({"op": Op.STORE, "out": slot, "a": self.value(value).slot})
        self._scratch_in_use = 0
        return self.slot(slot)

    def instructions(self) -> Table:
        return table(INSTRUCTION, self._instructions)

    def _emit(self, op: Op, a: int, b: int = 0, c: int = 0) -> Value:
        if self._scratch_in_use == len(self._scratch):
            self._scratch.append(self._new_slot())
        out = self._scratch[self._scratch_in_use]
        self._scratch_in_use += 1
        self._instructions.append({"op": op, "out": out, "a": a, "b": b, "c": c})
        return self.slot(out)

    def _new_slot(self) -> int:
        self.slots += 1
        return self.slots - 1
