"""Find every mention of a name in a town's files, and how each is rewritten when the name changes."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from worldloom.kinds.town.schema.pack import TownPack
from worldloom.kinds.town.schema.references import find_references
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.editing.operations import raw_value
from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.source.pack_source import PackSource

NameKind = Literal["meter", "affordance", "modifier", "action", "variable"]

DECLARATION_PATHS: dict[NameKind, PackPath] = {
    "meter": ("bars", "bars"),
    "affordance": ("affordances", "affordances"),
    "modifier": ("drive_as_code", "drive_as_code", "modifiers"),
    "action": ("global_actions", "custom_actions"),
    "variable": ("variables_reference", "variables"),
}
"""The path of the collection in which each kind of name is declared."""


@dataclass(frozen=True)
class Mention:
    """A key or value of the pack that holds a name."""

    path: PackPath
    is_key: bool = False
    render: Callable[[str], str] = str
    """Maps a new name to the whole text of this key or value."""

    def changed_to(self, name: str) -> PackChange:
        return PackChange(self.path, self.render(name), self.is_key)


def names_declared(pack: TownPack, kind: NameKind) -> list[str]:
    """Return the names of one kind that the pack declares, in file order."""
    match kind:
        case "meter":
            return [bar.name for bar in pack.bars.bars]
        case "affordance":
            return [affordance.name for affordance in pack.affordances.affordances]
        case "modifier":
            return list(pack.reward.modifiers)
        case "action":
            return [action.name for action in pack.global_actions.custom_actions]
    return [variable.id for variable in pack.variables_reference.variables]


def find_declarations(source: PackSource, pack: TownPack, kind: NameKind, name: str) -> Iterator[Mention]:
    """Yield the declarations of a name. A meter may have a second one, as a variable."""
    names = names_declared(pack, kind)
    if name in names and kind == "modifier":
        yield _mention_at(source, (*DECLARATION_PATHS[kind], name, KEY))
    elif name in names:
        yield Mention((*DECLARATION_PATHS[kind], names.index(name), "id" if kind == "variable" else "name"))
    if kind == "meter":
        yield from find_declarations(source, pack, "variable", name)


def find_mentions(source: PackSource, pack: TownPack, kind: NameKind, name: str) -> Iterator[Mention]:
    """Yield every mention of a name, except its declarations and those in the overrides of stages."""
    kinds = {kind, "variable"} if kind == "meter" else {kind}
    is_action = kind == "affordance" and f"USE_{name}" not in names_declared(pack, "action")
    for reference, path in find_references(pack):
        if reference.kind in kinds and reference == name:
            yield _mention_at(source, path)
        elif is_action and reference.kind == "action" and reference == f"USE_{name}":
            yield Mention(path, render="USE_{}".format)
    if "variable" in kinds:
        yield from _mentions_in_writes(pack, name)


def _mention_at(source: PackSource, path: PackPath) -> Mention:
    """Map a path in the parsed pack to one in the text. The schema normalises keys and expands shorthand names."""
    is_key = path[-1] == KEY
    found, data = path[:1], raw_value(source, path[:1])
    for key in path[1 : -1 if is_key else None]:
        if isinstance(data, str):
            break
        is_normalised = isinstance(data, dict) and key not in data
        raw_key = (
            next(raw for raw in data if unicodedata.normalize("NFC", raw.strip()) == key) if is_normalised else key
        )
        found, data = (*found, raw_key), data[raw_key]
    return Mention(found, is_key)


def _mentions_in_writes(pack: TownPack, name: str) -> Iterator[Mention]:
    for number, action in enumerate(pack.global_actions.custom_actions):
        for index, write in enumerate(action.writes):
            path = (*DECLARATION_PATHS["action"], number, "writes", index)
            if target := re.fullmatch(rf"{re.escape(name)}(\[\d+])?", write.variable_id):
                yield Mention((*path, "variable_id"), render=f"{{}}{target[1] or ''}".format)
            if spans := _read_spans(write.expression, name):
                yield Mention((*path, "expression"), render=partial(_rename_in_expression, write.expression, spans))


def _read_spans(expression: str, name: str) -> list[slice]:
    """Return where an expression reads a variable, from last to first, as byte ranges of its stripped text."""
    try:
        nodes = list(ast.walk(ast.parse(expression.replace("\n", " ").strip(), mode="eval")))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []  # compiling reports it
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    found = [
        slice(node.col_offset, node.end_col_offset)
        for node in nodes
        if (isinstance(node, ast.Name) and node.id == name and node not in functions)
        or (isinstance(node, ast.Constant) and node.value == name)
    ]
    return sorted(found, key=lambda span: span.start, reverse=True)


def _rename_in_expression(expression: str, spans: list[slice], name: str) -> str:
    """Replace the spans with a name, in quotes if Python would not read it as an identifier."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)
    text = bytearray(expression.strip().encode())
    for span in spans:
        text[span] = (name if is_plain else repr(name)).encode()
    return expression.replace(expression.strip(), text.decode(), 1)
