"""Write docs/reference/keys.md from the pack's schema: `.venv/bin/python docs/pack_reference.py`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.alias_generators import to_snake
from pydantic.fields import FieldInfo

from worldloom.kinds.town.schema.affordances import Point
from worldloom.universe import limits
from worldloom.universe.kinds import all_schemas, built_in_kinds
from worldloom.universe.schema.base import Reference, Section
from worldloom.universe.schema.introspection import (
    is_prose,
    is_section,
    key_help,
    section_help,
    sections_in,
    union_members,
)

PAGE = Path(__file__).parent / "reference" / "keys.md"
INTRODUCTION = f"""\
# YAML keys

<!-- Generated from core/worldloom/universe/schema by docs/pack_reference.py. Change the schema, then run that. -->

This page lists every key of every file in a pack. [Packs](packs.md) describes the folder, and \
[The rules of a town](rules.md) says how the keys act together.

A key with no value counts as absent. Where no default is shown, the key is optional, and its description says what \
happens without it. The defaults of the hyperparameters depend on the learner, and are in [Learners](learners.md). \
Every file may also give [`format`](packs.md#format-version). Numbers lie within ±{limits.MAGNITUDE:,.0f}. \
An unknown key is an error, unless its section says otherwise.
"""
NOUNS = {bool: "true or false", int: "whole number", float: "number", str: "text", Any: "anything"}
POINT = get_args(Point)[0]


def page() -> str:
    contents = ["| File | Required | What it holds |", "|---|---|---|"]
    chapters = []
    for stem, schema in all_schemas().items():
        file = schema.extended_for({})
        needed = next((f"for {kind.noun}" for kind in built_in_kinds() if stem in kind.required), "no")
        contents.append(f"| [{stem}.yaml](#{stem}yaml) | {needed} | {section_help(file).split('. ')[0].rstrip('.')} |")
        chapters.append(chapter(f"## {stem}.yaml", file))
        chapters += [chapter(f"### {title(section)}", section) for section in dict.fromkeys(sections_below(file))]
    return "\n".join([INTRODUCTION, *contents, "", *chapters])


def sections_below(section: type[Section]) -> Iterator[type[Section]]:
    for field in section.model_fields.values():
        for inner in sections_in(field.annotation):
            yield inner
            yield from sections_below(inner)


def title(section: type[Section]) -> str:
    """The `type` that chooses a mapping, or else its name."""
    if (chooser := section.model_fields.get("type")) and chooser.is_required() and not section.has_plugin_keys:
        return get_args(chooser.annotation)[0]
    return to_snake(section.__name__)


def chapter(heading: str, section: type[Section]) -> str:
    lines = [heading, "", section_help(section), ""]
    if rows := list(key_rows(section)):
        lines += ["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows, ""]
    prose = [f"`{key}`" for key in section.model_fields if is_prose(section, key)]
    notes = [f"These keys have no effect: {', '.join(prose)}."] if prose else []
    if not (section.strict_keys or section.has_plugin_keys):
        notes.append("An unknown key is only a warning.")
    return "\n".join([*lines, " ".join(notes), ""] if notes else lines)


def key_rows(section: type[Section]) -> Iterator[str]:
    for key, field in section.model_fields.items():
        if key != "format" and not is_prose(section, key):
            meaning = key_help(section, key)
            cells = [f"`{key}`", value(field.annotation, field.metadata), default(field)]
            cells.append("This value selects the type." if meaning == section_help(section) else meaning)
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if isinstance(field.default, Section):
        given = field.default.model_dump(exclude_unset=True)
        return f"`{json.dumps(given)}`".replace('"', "") if given else ""
    return "" if field.default in (None, [], {}) else f"`{json.dumps(field.default)}`".replace('"', "")


def value(annotation: Any, constraints: list[Any]) -> str:
    """What a key may hold, in words."""
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner = [item for part in parts[1:] for item in (part.metadata if isinstance(part, FieldInfo) else [part])]
        return value(parts[0], [*constraints, *inner])
    if union_members(annotation) != [annotation]:
        options = [value(part, constraints) for part in parts if union_members(part)]
        return ", ".join(options) if len(options) > 2 else " or ".join(options)
    if origin is Literal:
        return ", ".join(f"`{choice}`" for choice in parts)
    if annotation == POINT:
        return "position"
    if origin is tuple:
        return f"[{'; '.join(value(part, []) for part in parts)}]"
    if origin is list:
        return f"list of {size(constraints)}{value(parts[0], [])}"
    if origin is dict:
        return f"mapping from {value(parts[0], [])} to {value(parts[1], [])}"
    if is_section(annotation):
        return f"[{title(annotation)}](#{title(annotation)})"
    if annotation not in NOUNS and issubclass(annotation, Reference):
        return f"{annotation.kind} name"
    return NOUNS[annotation] + bounds(constraints)


def constraint(constraints: list[Any], name: str) -> Any:
    return next((getattr(item, name) for item in constraints if hasattr(item, name)), None)


def size(constraints: list[Any]) -> str:
    least, most = constraint(constraints, "min_length"), constraint(constraints, "max_length")
    if most:
        return f"{least} to {most:,} × " if least else f"up to {most:,} × "
    return f"{least} or more × " if least else ""


def bounds(constraints: list[Any]) -> str:
    signs = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
    given = {sign: constraint(constraints, name) for name, sign in signs.items()}
    shown = {sign: f"{at:,.10g}" for sign, at in given.items() if at is not None and abs(at) != limits.MAGNITUDE}
    if set(shown) == {"≥", "≤"}:
        return f", {shown['≥']} to {shown['≤']}"
    return "".join(f"{' and' if number else ''} {sign} {at}" for number, (sign, at) in enumerate(shown.items()))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
    print(PAGE)
