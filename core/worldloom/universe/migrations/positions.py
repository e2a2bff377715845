"""Migrate towns of run format 1, whose formulas read `position` as the observation encodes it, not as coordinates."""

import ast
from dataclasses import dataclass
from typing import Any

import numpy as np

from worldloom.universe.editing.mentions import mentions
from worldloom.universe.findings import Findings, Path
from worldloom.universe.parse import parse
from worldloom.universe.source import PackSource
from worldloom.universe.town.expressions import ExpressionError, syntax_tree
from worldloom.universe.town.symbols import declare
from worldloom.universe.town.variables import share_name


def read_encoded_position(source: PackSource) -> dict[Path, Any]:
    """Make expressions and the reward read `position_share`, and write out the sizes that `scaled` let them read."""
    pack = parse(findings := Findings(source))
    symbols = declare(pack, findings)
    geometry, share = symbols.geometry, share_name(pack)
    if not geometry.axes or geometry.encoding == "absolute" or "position" in symbols.meters:
        return {}
    sizes = (np.subtract(geometry.high, geometry.low) + geometry.has_cells).tolist()
    respelling = _Respelling(share, dict(enumerate(sizes, geometry.axes)))
    values: dict[Path, Any] = {
        mention.path: share
        for mention in mentions(source, pack, "variable", "position")
        if mention.path[0] == "drive_as_code"
    }
    for number, action in enumerate(pack.global_actions.custom_actions):
        path = ("global_actions", "custom_actions", number)
        for index, write in enumerate(action.writes):
            if expression := respelling.of(write.expression):
                values[*path, "writes", index, "expression"] = expression
                if action.reads:
                    values[*path, "reads"] = [*map(str, action.reads), share]
    return values


@dataclass
class _Respelling(ast.NodeTransformer):
    """Rewrites an expression to read `new_name` in place of `position`, and constants in place of the map's sizes."""

    share: str
    sizes: dict[int, float]
    """The map's size along each axis, by the index under which `position` gave it."""

    def of(self, expression: str) -> str | None:
        """Return the rewritten expression, or None if it does not read the position or cannot be parsed."""
        try:
            before, after = ast.unparse(tree := syntax_tree(expression)), ast.unparse(self.visit(tree))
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
                return ast.Name(self.share)
        return self.generic_visit(node)
