"""Assemble formulas into instructions for the kernel's small register machine.

Arithmetic on a `Register` emits the instruction that computes it, so a formula is written as ordinary Python.
"""

from dataclasses import dataclass
from typing import Any

from worldloom.jit.tables import Table, make_table
from worldloom.kinds.town.compiler.variables import Variable
from worldloom.kinds.town.tables import INSTRUCTION, FillMode, Op, Sensor


@dataclass(frozen=True, eq=False)
class Register:
    """A slot that holds a value at run time. Operators on it append instructions to its program."""

    program: "ProgramBuilder"
    slot: int

    def __add__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.ADD, self, other)

    def __sub__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.SUBTRACT, self, other)

    def __mul__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.MULTIPLY, self, other)

    def __truediv__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.DIVIDE, self, other)

    def __pow__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.POWER, self, other)

    def __lt__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.LESS, self, other)

    def __le__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.LESS_EQUAL, self, other)

    def __gt__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.LESS, other, self)

    def __ge__(self, other: "Operand") -> "Register":
        return self.program.apply(Op.LESS_EQUAL, other, self)

    def equals(self, other: "Operand") -> "Register":
        return self.program.apply(Op.EQUAL, self, other)

    def min(self, other: "Operand") -> "Register":
        return self.program.apply(Op.MIN, self, other)

    def max(self, other: "Operand") -> "Register":
        return self.program.apply(Op.MAX, self, other)

    def select(self, if_true: "Operand", if_false: "Operand") -> "Register":
        return self.program.apply(Op.SELECT, self, if_true, if_false)


Operand = Register | float


class ProgramBuilder:
    """Collects the register machine's instructions, and allocates slots for constants and intermediate values."""

    def __init__(self, first_free_slot: int) -> None:
        self.slot_count = first_free_slot
        """The number of slots that a world needs for everything assembled so far."""
        self.constants: dict[float, int] = {}
        """The slot of each constant, which is filled at the start of an episode."""
        self._instructions: list[dict[str, Any]] = []
        self._scratch: list[int] = []
        self._scratch_in_use = 0

    def __len__(self) -> int:
        return len(self._instructions)

    def register_for(self, operand: Operand) -> Register:
        """Return the register that holds an operand, allocating a slot for a new constant."""
        if isinstance(operand, Register):
            return operand
        if operand not in self.constants:
            self.constants[operand] = self._new_slot()
        return self.slot(self.constants[operand])

    def slot(self, slot: int) -> Register:
        return Register(self, slot)

    def read(self, variable: Variable, index: int = 0) -> Register:
        if variable.members:
            return self.read(variable.members[index])
        if variable.fill_mode != FillMode.SENSOR:
            return self.slot(variable.slot + index)
        reading = variable.readings[index]
        return self.sense(*reading) if isinstance(reading, tuple) else self.register_for(reading)

    def sense(self, sensor: Sensor, argument: int = 0) -> Register:
        return self._emit(Op.SENSE, sensor, argument)

    def apply(self, op: Op, *operands: Operand) -> Register:
        return self._emit(op, *(self.register_for(operand).slot for operand in operands))

    def store(self, slot: int, value: Operand) -> Register:
        """Store a formula's result in a slot, and free its intermediate slots. What is stored is always finite."""
        self._instructions.append({"op": Op.STORE, "out": slot, "a": self.register_for(value).slot})
        self._scratch_in_use = 0
        return self.slot(slot)

    def instructions(self) -> Table:
        return make_table(INSTRUCTION, self._instructions)

    def _emit(self, op: Op, a: int, b: int = 0, c: int = 0) -> Register:
        if self._scratch_in_use == len(self._scratch):
            self._scratch.append(self._new_slot())
        out = self._scratch[self._scratch_in_use]
        self._scratch_in_use += 1
        self._instructions.append({"op": op, "out": out, "a": a, "b": b, "c": c})
        return self.slot(out)

    def _new_slot(self) -> int:
        self.slot_count += 1
        return self.slot_count - 1
