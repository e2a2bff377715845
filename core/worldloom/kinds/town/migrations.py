"""Migrate towns of run format 1, whose formulas read `position` as the observation encodes it, not as coordinates."""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldloom.kinds.town.compiler.formulas.expressions import ExpressionError, parse_expression
from worldloom.kinds.town.compiler.symbols import build_symbol_table
from worldloom.kinds.town.compiler.variables import position_share_name
from worldloom.kinds.town.editing.mentions import find_mentions
from worldloom.universe.findings import Findings, PackPath
from worldloom.universe.parse import parse_pack
from worldloom.universe.source.pack_source import PackSource


def read_encoded_position(source: PackSource) -> dict[PackPath, Any]:
    """Make expressions and the reward read `position_share`, and write out the sizes that `scaled` let them read."""
    pack = parse_pack(findings := Findings(source))
    symbols = build_symbol_table(pack, findings)
    geometry, new_name = symbols.geometry, position_share_name(pack)
    if not geometry.axes or geometry.encoding == "absolute" or "position" in symbols.meters:
        return {}
    sizes = (np.subtract(geometry.high, geometry.low) + geometry.has_cells).tolist()
    rewriter = _PositionRewriter(new_name, dict(enumerate(sizes, geometry.axes)))
    values: dict[PackPath, Any] = {
        mention.path: new_name
        for mention in find_mentions(source, pack, "variable", "position")
        if mention.path[0] == "drive_as_code"
    }
    for number, action in enumerate(pack.global_actions.custom_actions):
        path = ("global_actions", "custom_actions", number)
        for index, write in enumerate(action.writes):
            if expression := rewriter.rewrite(write.expression):
                values[*path, "writes", index, "expression"] = expression
                if action.reads:
                    values[*path, "reads"] = [*map(str, action.reads), new_name]
    return values


@dataclass
class _PositionRewriter(ast.NodeTransformer):
    """Rewrites an expression to read `new_name` in place of `position`, and constants in place of the map's sizes."""

    new_name: str
    sizes: dict[int, float]
    """The map's size along each axis, by the index under which `position` gave it."""

    def rewrite(self, expression: str) -> str | None:
        """Return the rewritten expression, or None if it does not read the position or cannot be parsed."""
        try:
            before, after = ast.unparse(tree := parse_expression(expression)), ast.unparse(self.visit(tree))
        except (ExpressionError, RecursionError):
            return None
        return None if after == before else after

    def visit(self, node: ast.AST) -> Any:
        match node:
            case ast.Subscript(ast.Name("position") | ast.Constant("position"), ast.Constant(int() as index)) if (
                index in self.sizes
            ):
                return ast.Constant(self.sizes[index])
            case ast.Name("position") | ast.Constant("position"):
                return ast.Name(self.new_name)
        return self.generic_visit(node)
