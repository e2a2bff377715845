"""Autocompletion in a pack's text: the keys, choices and declared names that can be typed at the cursor.

The text is half typed, so a marker stands in for the word at the cursor, and the parser's events tell where it is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args, get_origin

import yaml

from worldloom.universe import Universe, limits
from worldloom.universe.editing.mentions import HOMES, declared
from worldloom.universe.editing.spelling import as_read, inline
from worldloom.universe.schema.base import Reference, Section
from worldloom.universe.schema.pack import Pack
from worldloom.universe.schema.structure import alternatives, describe, is_section

Names = Mapping[str, Sequence[str]]
"""The names that a pack declares, by the kind of reference."""

_MARKER = "\ue000"
_WORD_BEFORE = re.compile(r"[\w.]*\Z")
_WORD_AFTER = re.compile(r"[\w.]*")


class Completion(NamedTuple):
    label: str
    help: str
    text: str
    """The text that replaces the word at the cursor."""


class Offer(NamedTuple):
    """The completions for the word between the offsets `start` and `end`."""

    start: int
    end: int
    completions: list[Completion]


@dataclass
class _Level:
    """A collection that holds the marker. `key` leads towards it, and is None if the marker is itself a key here."""

    is_mapping: bool
    key: str | None = None
    scalars: dict[str, str | None] = field(default_factory=dict)


def names_in(pack: object, universe: Universe | None) -> Names:
    """Return the names that can be referred to. Built-in actions and standard variables need `universe`."""
    names: dict[str, list[str]] = {kind: declared(pack, kind) for kind in HOMES} if isinstance(pack, Pack) else {}
    if names and universe:
        names["action"] += universe.action_names
        names["variable"] += [*names["meter"], *(observed.name for observed in universe.observation.fields)]
    return names


def offer(schema: type[Section], text: str, offset: int, names: Names) -> Offer:
    """Return the completions at `offset`: those that begin with the typed word, then, if it is more than a letter,
    those that contain it."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset][-200:]
    typed = _WORD_BEFORE.findall(line)[0]
    start, end = offset - len(typed), offset + len(_WORD_AFTER.findall(text[offset : offset + 200])[0])
    head, tail = text[:start] + _MARKER, text[end:]
    attempts = (head + tail, f"{head}: {tail}", head, f"{head}: ")
    levels = next(filter(None, map(_levels, attempts)), None)
    may_be_key = not line.removesuffix(typed).rstrip().endswith(":")
    found = _completions(schema, levels, names, "" if tail.startswith(":") else ": ", may_be_key) if levels else ()
    pattern = re.compile(re.escape(typed) if len(typed) > 1 else f"^{re.escape(typed)}", re.IGNORECASE)
    unique = {completion.label: completion for completion in found if pattern.search(completion.label)}
    ranked = sorted(unique.values(), key=lambda completion: not completion.label.lower().startswith(typed.lower()))
    return Offer(start, end, ranked)


def _completions(schema: Any, levels: list[_Level], names: Names, colon: str, may_be_key: bool) -> Iterator[Completion]:
    kinds = [schema]
    for level in levels:
        kinds = [kind for kind in kinds if _suits(kind, level)]
        if level.is_mapping and level.key is None:
            yield from (key for key in _keys(kinds, names, colon) if key.label not in level.scalars)
            return
        kinds = [option for kind in kinds for option in alternatives(_member(kind, level.key))]
    yield from _values(kinds, names)
    if may_be_key:  # The first key of a mapping reads as a value until its colon is typed.
        yield from _keys(kinds, names, colon)


def _suits(kind: Any, level: _Level) -> bool:
    """Whether a member of a union agrees with the mapping's `type` key."""
    chosen = level.scalars.get("type")
    if not is_section(kind) or "type" not in kind.model_fields or chosen in (None, _MARKER):
        return True
    choices = kind.model_fields["type"].annotation
    return get_origin(choices) is not Literal or chosen in get_args(choices)


def _member(kind: Any, key: str | None) -> Any:
    if is_section(kind):
        return kind.model_fields[key].annotation if key in kind.model_fields else None
    if get_origin(kind) is dict:
        return get_args(kind)[1] if key is not None else None
    return get_args(kind)[0] if get_origin(kind) in (list, tuple) and key is None else None


def _keys(kinds: list[Any], names: Names, colon: str) -> Iterator[Completion]:
    for kind in kinds:
        if is_section(kind):
            yield from (Completion(key, describe(kind, key).replace("`", ""), key + colon) for key in kind.model_fields)
        elif get_origin(kind) is dict:
            keys = _values(alternatives(get_args(kind)[0]), names)
            yield from (key._replace(text=key.text + colon) for key in keys)


def _values(kinds: list[Any], names: Names) -> Iterator[Completion]:
    for kind in kinds:
        if kind is bool or get_origin(kind) is Literal:
            for choice in map(as_read, get_args(kind) or (True, False)):
                yield Completion(str(choice), "", inline(choice))
        elif get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Reference):
            yield from (Completion(name, kind.kind, inline(name)) for name in names.get(kind.kind, ()))


def _levels(text: str) -> list[_Level] | None:
    """Return the collections that enclose the marker, outermost first. None if parsing fails before the marker."""
    opened: list[_Level] = []
    found, ways = None, list[str | None]()
    with suppress(yaml.YAMLError, UnicodeError):
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            value = getattr(event, "value", None)
            if value == _MARKER and found is None:
                found, ways = list(opened), [level.key for level in opened]
            if isinstance(event, yaml.CollectionStartEvent):
                opened.append(_Level(isinstance(event, yaml.MappingStartEvent)))
            elif isinstance(event, yaml.CollectionEndEvent):
                opened.pop()
                _pass(opened, None)
            elif isinstance(event, yaml.NodeEvent):
                _pass(opened, value)
            if len(opened) > limits.NESTING:
                break
    if found == []:
        return [_Level(is_mapping=True)]
    return found and [_Level(level.is_mapping, way, level.scalars) for level, way in zip(found, ways, strict=True)]


def _pass(opened: list[_Level], scalar: str | None) -> None:
    """Record that a key or a value of the innermost collection has ended."""
    if opened and (level := opened[-1]).is_mapping:
        if level.key is None:
            level.key = scalar or ""
        else:
            level.scalars[level.key], level.key = scalar, None
