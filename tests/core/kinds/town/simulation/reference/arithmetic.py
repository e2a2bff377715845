"""32-bit numbers, comparisons, and the expressions of an action's writes."""

import ast
import operator

import numpy as np

f32 = np.float32
LARGEST = f32(1e30)

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else 0,
    ast.Mod: lambda a, b: a % b if b else 0,
    ast.USub: operator.neg,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.And: all,
    ast.Or: any,
}


def clip(value, low=0, high=1):
    return f32(min(max(value, low), high))


def holds(value, comparison, limit):
    if comparison in _ORDERS:
        return _ORDERS[comparison](value, f32(limit))
    return (abs(value - f32(limit)) <= 1e-8 + 1e-5 * abs(limit)) == (comparison == "==")


def evaluate(text, read):
    """`read` gives the list of values that a name stands for."""
    functions = {"min": min, "max": max, "abs": abs, "floor": np.floor, "clip": clip}

    def value(node):
        match node:
            case ast.Constant(number):
                return f32(number)
            case ast.Name(name):
                return f32(read(name)[0])
            case ast.Subscript(ast.Name(name), ast.Constant(index)):
                return f32(read(name)[index])
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return f32(_OPERATORS[type(op)](value(left), value(right)))
            case ast.UnaryOp(op, operand):
                return f32(_OPERATORS[type(op)](value(operand)))
            case ast.BoolOp(op, operands):
                return f32(_OPERATORS[type(op)](map(value, operands)))
            case ast.IfExp(test, body, otherwise):
                return value(body if value(test) else otherwise)
            case ast.Call(ast.Name(name), arguments):
                return functions[name](*map(value, arguments))

    with np.errstate(all="ignore"):
        return value(ast.parse(text, mode="eval").body)
