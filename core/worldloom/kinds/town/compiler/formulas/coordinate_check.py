"""Detect an expression that treats a coordinate as if it were a fraction of its axis, from 0 to 1."""

import ast
import itertools
import operator
from collections.abc import Iterator
from typing import Any

from worldloom.kinds.town.compiler.formulas.expressions import parse_expression
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.schema.actions import Write

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONG_AXIS = 2.0
"""On a continuous axis no longer than this, a number between 0 and 1 is an ordinary coordinate."""


def axis_used_as_fraction(write: Write, symbols: SymbolTable) -> int | None:
    """Return the first axis whose coordinate a valid write seems to expect between 0 and 1, or None."""
    geometry = symbols.geometry
    if geometry.encoding == "absolute" or "position" in symbols.meters or not geometry.axes:
        return None
    tree = parse_expression(write.expression)
    suspects = [_coordinate_axis(tree)] if write.variable_id in symbols.meters else []
    for node in ast.walk(tree):
        suspects += _suspect_axes(node, symbols, writes_meter=write.variable_id in symbols.meters)
    for axis in suspects:
        if axis is not None and geometry.high[axis] - geometry.low[axis] > (1 if geometry.has_cells else _LONG_AXIS):
            return axis
    return None


def _suspect_axes(node: ast.AST, symbols: SymbolTable, *, writes_meter: bool) -> Iterator[int]:
    """Yield the axes whose coordinate this node combines with a value that makes sense only for a fraction."""
    match node:
        case ast.Compare(left, _, rights):
            pairs, is_product = list(itertools.pairwise([left, *rights])), False
        case ast.BinOp(left, ast.Sub() | ast.Mult() as op, right):
            if (
                isinstance(op, ast.Sub)
                and writes_meter
                and _constant_value(left) == 1
                and (axis := _coordinate_axis(right)) is not None
            ):
                yield axis
            pairs, is_product = [(left, right)], isinstance(op, ast.Mult)
        case _:
            return
    for one, other in (order for pair in pairs for order in itertools.permutations(pair)):
        if (axis := _coordinate_axis(one)) is None:
            continue
        number, span = _constant_value(other), symbols.geometry.high[axis] - symbols.geometry.low[axis]
        if is_product:
            suits_a_fraction = number == span
        else:
            suits_a_fraction = (number is not None and 0 < number < 1) or getattr(other, "id", None) in symbols.meters
        if suits_a_fraction:
            yield axis


def _coordinate_axis(node: ast.AST) -> int | None:
    """Return the axis if the node is a bare coordinate, such as `position[1]`, or else None."""
    match node:
        case ast.Subscript(ast.Name("position") | ast.Constant("position"), ast.Constant(int() as index)):
            return index
        case ast.Name("position") | ast.Constant("position"):
            return 0
    return None


def _constant_value(node: ast.AST) -> float | None:
    """Return the value of arithmetic on numbers alone, such as `4 / 7`, or None for any other node."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            a, b = _constant_value(left), _constant_value(right)
            return None if a is None or not b else _OPERATORS[type(op)](a, b)
    return None
