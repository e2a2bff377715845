"""Find every mention of a name in a town's files, and how each is rewritten when the name changes."""

import ast
import keyword
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from worldloom.universe.editing.packs import written
from worldloom.universe.editing.texts import Change
from worldloom.universe.findings import KEY, Path
from worldloom.universe.references import references
from worldloom.universe.schema.pack import Pack
from worldloom.universe.source import PackSource

NameKind = Literal["meter", "affordance", "modifier", "action", "variable"]

HOMES: dict[NameKind, Path] = {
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

    path: Path
    is_key: bool = False
    spell: Callable[[str], str] = str
    """Maps a new name to the whole text of this key or value."""

    def changed_to(self, name: str) -> Change:
        return Change(self.path, self.spell(name), self.is_key)


def declared(pack: Pack, kind: NameKind) -> list[str]:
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


def declarations(source: PackSource, pack: Pack, kind: NameKind, name: str) -> Iterator[Mention]:
    """Yield the declarations of a name. A meter may have a second one, as a variable."""
    names = declared(pack, kind)
    if name in names and kind == "modifier":
        yield _as_written(source, (*HOMES[kind], name, KEY))
    elif name in names:
        yield Mention((*HOMES[kind], names.index(name), "id" if kind == "variable" else "name"))
    if kind == "meter":
        yield from declarations(source, pack, "variable", name)


def mentions(source: PackSource, pack: Pack, kind: NameKind, name: str) -> Iterator[Mention]:
    """Yield every mention of a name, except its declarations and those in the overrides of stages."""
    kinds = {kind, "variable"} if kind == "meter" else {kind}
    is_action = kind == "affordance" and f"USE_{name}" not in declared(pack, "action")
    for reference, path in references(pack):
        if reference.kind in kinds and reference == name:
            yield _as_written(source, path)
        elif is_action and reference.kind == "action" and reference == f"USE_{name}":
            yield Mention(path, spell="USE_{}".format)
    if "variable" in kinds:
        yield from _in_writes(pack, name)


def _as_written(source: PackSource, path: Path) -> Mention:
    """Map a path in the parsed pack to one in the text. The schema normalises keys and expands shorthand names."""
    is_key = path[-1] == KEY
    found, data = path[:1], written(source, path[:1])
    for key in path[1 : -1 if is_key else None]:
        if isinstance(data, str):
            break
        is_tidied = isinstance(data, dict) and key not in data
        typed = next(raw for raw in data if unicodedata.normalize("NFC", raw.strip()) == key) if is_tidied else key
        found, data = (*found, typed), data[typed]
    return Mention(found, is_key)


def _in_writes(pack: Pack, name: str) -> Iterator[Mention]:
    for number, action in enumerate(pack.global_actions.custom_actions):
        for index, write in enumerate(action.writes):
            path = (*HOMES["action"], number, "writes", index)
            if target := re.fullmatch(rf"{re.escape(name)}(\[\d+])?", write.variable_id):
                yield Mention((*path, "variable_id"), spell=f"{{}}{target[1] or ''}".format)
            if spans := _reads(write.expression, name):
                yield Mention((*path, "expression"), spell=partial(_respelt, write.expression, spans))


def _reads(expression: str, name: str) -> list[slice]:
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


def _respelt(expression: str, spans: list[slice], name: str) -> str:
    """Replace the spans with a name, in quotes if Python would not read it as an identifier."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)
    text = bytearray(expression.strip().encode())
    for span in spans:
        text[span] = (name if is_plain else repr(name)).encode()
    return expression.replace(expression.strip(), text.decode(), 1)
