"""Detect an expression that treats a coordinate as if it were a fraction of its axis, from 0 to 1."""

import ast
import itertools
import operator
from collections.abc import Iterator
from typing import Any

from worldloom.universe.schema.actions import Write
from worldloom.universe.town.expressions import syntax_tree
from worldloom.universe.town.symbols import Symbols

_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_LONG_AXIS = 2.0
"""On a continuous axis no longer than this, a number between 0 and 1 is an ordinary coordinate."""


def taken_for_a_share(write: Write, symbols: Symbols) -> int | None:
    """Return the first axis whose coordinate a valid write seems to expect between 0 and 1, or None."""
    geometry = symbols.geometry
    if geometry.encoding == "absolute" or "position" in symbols.meters or not geometry.axes:
        return None
    tree = syntax_tree(write.expression)
    suspects = [_axis(tree)] if write.variable_id in symbols.meters else []
    for node in ast.walk(tree):
        suspects += _suspects(node, symbols, feeds_a_meter=write.variable_id in symbols.meters)
    for axis in suspects:
        if axis is not None and geometry.high[axis] - geometry.low[axis] > (1 if geometry.has_cells else _LONG_AXIS):
            return axis
    return None


def _suspects(node: ast.AST, symbols: Symbols, *, feeds_a_meter: bool) -> Iterator[int]:
    """Yield the axes whose coordinate this node combines with a value that makes sense only for a fraction."""
    match node:
        case ast.Compare(left, _, rights):
            pairs, is_product = list(itertools.pairwise([left, *rights])), False
        case ast.BinOp(left, ast.Sub() | ast.Mult() as op, right):
            if isinstance(op, ast.Sub) and feeds_a_meter and _number(left) == 1 and (axis := _axis(right)) is not None:
                yield axis
            pairs, is_product = [(left, right)], isinstance(op, ast.Mult)
        case _:
            return
    for one, other in (order for pair in pairs for order in itertools.permutations(pair)):
        if (axis := _axis(one)) is None:
            continue
        number, span = _number(other), symbols.geometry.high[axis] - symbols.geometry.low[axis]
        if is_product:
            suits_a_share = number == span
        else:
            suits_a_share = (number is not None and 0 < number < 1) or getattr(other, "id", None) in symbols.meters
        if suits_a_share:
            yield axis


def _axis(node: ast.AST) -> int | None:
    """Return the axis if the node is a bare coordinate, such as `position[1]`, or else None."""
    match node:
        case ast.Subscript(ast.Name("position") | ast.Constant("position"), ast.Constant(int() as index)):
            return index
        case ast.Name("position") | ast.Constant("position"):
            return 0
    return None


def _number(node: ast.AST) -> float | None:
    """Return the value of arithmetic on numbers alone, such as `4 / 7`, or None for any other node."""
    match node:
        case ast.Constant(int() | float() as number):
            return float(number)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            a, b = _number(left), _number(right)
            return None if a is None or not b else _OPERATORS[type(op)](a, b)
    return None
