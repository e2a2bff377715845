"""Compile the expressions in an action's `writes` into instructions for the register machine.

Python's parser reads the text, and only the arithmetic listed here is translated; nothing is evaluated.
"""

import ast
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

from worldloom.kinds.town.compiler.formulas.program import ProgramBuilder, Register
from worldloom.kinds.town.compiler.symbols import SymbolTable
from worldloom.kinds.town.compiler.variables import Variable
from worldloom.kinds.town.schema.actions import CustomAction, Write
from worldloom.kinds.town.tables import Op
from worldloom.universe import limits
from worldloom.universe.diagnostics import join_names, suggest

_MAX_DEPTH = 100
_ARITHMETIC = {
    ast.Add: Op.ADD,
    ast.Sub: Op.SUBTRACT,
    ast.Mult: Op.MULTIPLY,
    ast.Div: Op.DIVIDE,
    ast.Mod: Op.MODULO,
    ast.Pow: Op.POWER,
}
_COMPARISONS: dict[type, Callable[[Register, Register], Register]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: Register.equals,
    ast.NotEq: lambda a, b: a.equals(b).equals(0),
}
_FUNCTIONS: dict[str, tuple[int | None, Callable[..., Register]]] = {
    "min": (None, lambda *values: reduce(Register.min, values)),
    "max": (None, lambda *values: reduce(Register.max, values)),
    "clip": (3, lambda value, low, high: value.max(low).min(high)),
    "abs": (1, lambda value: value.program.apply(Op.ABS, value)),
    "floor": (1, lambda value: value.program.apply(Op.FLOOR, value)),
    "sqrt": (1, lambda value: value**0.5),
    "tanh": (1, lambda value: value.program.apply(Op.TANH, value)),
}
_SYNTAX_HINT = f"use numbers, names, + - * / % **, comparisons, `a if test else b`, and {', '.join(_FUNCTIONS)}"


@dataclass
class ExpressionError(Exception):
    """An error in one of an action's `writes`."""

    code: str
    key: str
    """The key of the write that has the error: `variable_id` or `expression`."""
    message: str
    hint: str


def compile_write(program: ProgramBuilder, symbols: SymbolTable, action: CustomAction, write: Write) -> None:
    """Append the instructions of one write to the program. Raises ExpressionError."""
    target, index = _write_target(symbols, write.variable_id)
    value = _ExpressionCompiler(program, symbols, action, target).compile(write.expression)
    kind = target.declaration.type if target.declaration else "scalar"
    if target.is_meter:
        value = value.max(0).min(1)
    elif kind == "bool":
        value = value.select(1, 0)
    elif kind.endswith("i"):
        value = program.apply(Op.TRUNCATE, value)
    program.store(target.slot + index, value)


def parse_expression(expression: str) -> ast.expr:
    """Parse an expression into a Python syntax tree. Raises ExpressionError."""
    try:
        return ast.parse(expression.replace("\n", " ").strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise _error("this is not a whole expression") from None


def _write_target(symbols: SymbolTable, text: str) -> tuple[Variable, int]:
    part = None if text in symbols.variables else re.fullmatch(r"(.*)\[(\d{1,9})]", text)
    variable, index = _look_up(symbols, part[1] if part else text, int(part[2]) if part else None, "variable_id")
    if not (variable.is_meter or variable.group == "custom"):
        message = f"the world fills {variable.name}, so an action cannot write it"
        raise ExpressionError("ACCESS", "variable_id", message, "write a meter or a declared variable")
    if not variable.allows("writable_by", "actions"):
        message = f"{variable.name} is not writable by actions"
        raise ExpressionError("ACCESS", "variable_id", message, "add `actions` to its writable_by")
    return variable, index


def _look_up(symbols: SymbolTable, name: str, index: int | None, key: str) -> tuple[Variable, int]:
    if name not in symbols.variables:
        hint = suggest(name, symbols.variables, "Variables are declared in variables_reference.yaml.")
        raise ExpressionError("UAC-RES-005", key, f'no meter or variable is named "{name}"', hint)
    variable = symbols.variables[name].for_formulas()
    if (index is None and variable.size != 1) or not 0 <= (index or 0) < variable.size:
        hint = f"pick one of them, from {name}[0] to {name}[{variable.size - 1}]"
        raise ExpressionError("BAD_EXPRESSION", key, f"{name} has {variable.size} values", hint)
    return variable, index or 0


def _error(message: str, hint: str = _SYNTAX_HINT, code: str = "BAD_EXPRESSION") -> ExpressionError:
    return ExpressionError(code, "expression", message, hint)


@dataclass
class _ExpressionCompiler:
    program: ProgramBuilder
    symbols: SymbolTable
    action: CustomAction
    target: Variable

    def compile(self, text: str) -> Register:
        return self._visit(parse_expression(text), 0)

    def _visit(self, node: ast.expr, depth: int) -> Register:
        if depth > _MAX_DEPTH:
            raise _error(f"the expression is more than {_MAX_DEPTH} operations deep", "split it into several writes")

        def values(*nodes: ast.expr) -> list[Register]:
            return [self._visit(child, depth + 1) for child in nodes]

        match node:
            case ast.Constant(int() | float() as number):
                if number > limits.MAGNITUDE:
                    raise _error(f"a number may be at most {limits.MAGNITUDE:g}", "use a smaller one")
                return self.program.register_for(float(number))
            case ast.Name("true" | "false" as word) if word not in self.symbols.variables:
                return self.program.register_for(float(word == "true"))
            case ast.Name(name) | ast.Constant(str() as name):
                return self._read(name, None)
            case ast.Subscript(ast.Name(name) | ast.Constant(str() as name), ast.Constant(int() as index)):
                return self._read(name, index)
            case ast.BinOp(left, op, right) if type(op) in _ARITHMETIC:
                return self.program.apply(_ARITHMETIC[type(op)], *values(left, right))
            case ast.UnaryOp(ast.Not(), operand):
                return values(operand)[0].equals(0)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return values(operand)[0] * (-1 if isinstance(sign, ast.USub) else 1)
            case ast.BoolOp(op, operands):
                truths = (value.select(1, 0) for value in values(*operands))
                return reduce(Register.min if isinstance(op, ast.And) else Register.max, truths)
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                sides = values(left, *rights)
                return reduce(Register.min, (_COMPARISONS[type(op)](*sides[n : n + 2]) for n, op in enumerate(ops)))
            case ast.IfExp(test, body, otherwise):
                return Register.select(*values(test, body, otherwise))
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(name, values(*arguments))
            case ast.Tuple():
                raise _error("an expression gives one number", "write decimals with a point, not a comma")
        raise _error(f"`{ast.unparse(node)[:60]}` is not arithmetic")

    def _call(self, name: str, arguments: list[Register]) -> Register:
        if name not in _FUNCTIONS:
            raise _error(
                f'there is no function "{name}"', suggest(name, _FUNCTIONS, f"There are {join_names(_FUNCTIONS)}.")
            )
        count, function = _FUNCTIONS[name]
        if not arguments or count not in (None, len(arguments)):
            raise _error(f"{name} takes {count or 'one or more'} arguments", f"it was given {len(arguments)}")
        return function(*arguments)

    def _read(self, name: str, index: int | None) -> Register:
        variable, index = _look_up(self.symbols, name, index, "expression")
        if not variable.is_readable:
            raise _error(f"{name} can only be observed", "read meters, scalars, position or declared variables")
        owner = variable.owner_of(index)
        if not owner.allows("readable_by", "engine", "actions"):
            raise _error(f"{owner.name} is not readable by actions", "add `actions` to its readable_by", "ACCESS")
        if self.action.reads and {name, owner.name}.isdisjoint(self.action.reads) and owner is not self.target:
            raise _error(f"{name} is not among what {self.action.name} reads", "add it to `reads`", "ACCESS")
        return self.program.read(variable, index)
