"""Autocompletion in a pack's text: the keys, choices and declared names that can be typed at the cursor.

The text is half typed, so a marker stands in for the word at the cursor, and the parser's events tell where it is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, get_args, get_origin

import yaml

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.editing.yaml_format import inline, to_raw
from worldloom.universe.schema.base import File, Reference
from worldloom.universe.schema.introspection import is_section, key_help, union_members

DeclaredNames = Mapping[str, Sequence[str]]
"""The names that a pack declares, by the kind of reference."""

_CURSOR_MARKER = "\ue000"
_MENTIONED = re.compile(r"""^(?:algorithm: *["']?)?([\w-]+)""", re.MULTILINE)
"""The top-level keys and the learner's name, even in text that is not yet valid."""
_WORD_BEFORE = re.compile(r"[\w.]*\Z")
_WORD_AFTER = re.compile(r"[\w.]*")


class Completion(NamedTuple):
    label: str
    help: str
    text: str
    """The text that replaces the word at the cursor."""


class CompletionList(NamedTuple):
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


def completions_at(schema: type[File], text: str, offset: int, names: DeclaredNames) -> CompletionList:
    """Return the completions at `offset`: those that begin with the typed word, then, if it is more than a letter,
    those that contain it."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset][-200:]
    typed = _WORD_BEFORE.findall(line)[0]
    start, end = offset - len(typed), offset + len(_WORD_AFTER.findall(text[offset : offset + 200])[0])
    head, tail = text[:start] + _CURSOR_MARKER, text[end:]
    attempts = (head + tail, f"{head}: {tail}", head, f"{head}: ")
    levels = next(filter(None, map(_levels_at_marker, attempts)), None)
    with suppress(WorldloomError):  # The editor underlines a plug-in that fails to load.
        schema = schema.extended_for(dict.fromkeys(_MENTIONED.findall(text)))
    may_be_key = not line.removesuffix(typed).rstrip().endswith(":")
    found = _completions(schema, levels, names, "" if tail.startswith(":") else ": ", may_be_key) if levels else ()
    pattern = re.compile(re.escape(typed) if len(typed) > 1 else f"^{re.escape(typed)}", re.IGNORECASE)
    unique = {completion.label: completion for completion in found if pattern.search(completion.label)}
    ranked = sorted(unique.values(), key=lambda completion: not completion.label.lower().startswith(typed.lower()))
    return CompletionList(start, end, ranked)


def _completions(
    schema: Any, levels: list[_Level], names: DeclaredNames, colon: str, may_be_key: bool
) -> Iterator[Completion]:
    annotations = [schema]
    for level in levels:
        annotations = [annotation for annotation in annotations if _matches_type_key(annotation, level)]
        if level.is_mapping and level.key is None:
            yield from (key for key in _key_completions(annotations, names, colon) if key.label not in level.scalars)
            return
        annotations = [
            option for annotation in annotations for option in union_members(_child_type(annotation, level.key))
        ]
    yield from _value_completions(annotations, names)
    if may_be_key:  # The first key of a mapping reads as a value until its colon is typed.
        yield from _key_completions(annotations, names, colon)


def _matches_type_key(annotation: Any, level: _Level) -> bool:
    """Whether a member of a union agrees with the mapping's `type` key."""
    chosen = level.scalars.get("type")
    if not is_section(annotation) or "type" not in annotation.model_fields or chosen in (None, _CURSOR_MARKER):
        return True
    choices = annotation.model_fields["type"].annotation
    return get_origin(choices) is not Literal or chosen in get_args(choices)


def _child_type(annotation: Any, key: str | None) -> Any:
    if is_section(annotation):
        return annotation.model_fields[key].annotation if key in annotation.model_fields else None
    if get_origin(annotation) is dict:
        return get_args(annotation)[1] if key is not None else None
    return get_args(annotation)[0] if get_origin(annotation) in (list, tuple) and key is None else None


def _key_completions(annotations: list[Any], names: DeclaredNames, colon: str) -> Iterator[Completion]:
    for annotation in annotations:
        if is_section(annotation):
            yield from (
                Completion(key, key_help(annotation, key).replace("`", ""), key + colon)
                for key in annotation.model_fields
            )
        elif get_origin(annotation) is dict:
            keys = _value_completions(union_members(get_args(annotation)[0]), names)
            yield from (key._replace(text=key.text + colon) for key in keys)


def _value_completions(annotations: list[Any], names: DeclaredNames) -> Iterator[Completion]:
    for annotation in annotations:
        if annotation is bool or get_origin(annotation) is Literal:
            for choice in map(to_raw, get_args(annotation) or (True, False)):
                yield Completion(str(choice), "", inline(choice))
        elif get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Reference):
            yield from (Completion(name, annotation.kind, inline(name)) for name in names.get(annotation.kind, ()))


def _levels_at_marker(text: str) -> list[_Level] | None:
    """Return the collections that enclose the marker, outermost first. None if parsing fails before the marker."""
    stack: list[_Level] = []
    found, keys_to_marker = None, list[str | None]()
    with suppress(yaml.YAMLError, UnicodeError):
        for event in yaml.parse(text, Loader=yaml.CSafeLoader):
            value = getattr(event, "value", None)
            if value == _CURSOR_MARKER and found is None:
                found, keys_to_marker = list(stack), [level.key for level in stack]
            if isinstance(event, yaml.CollectionStartEvent):
                stack.append(_Level(isinstance(event, yaml.MappingStartEvent)))
            elif isinstance(event, yaml.CollectionEndEvent):
                stack.pop()
                _end_node(stack, None)
            elif isinstance(event, yaml.NodeEvent):
                _end_node(stack, value)
            if len(stack) > limits.NESTING:
                break
    if found == []:
        return [_Level(is_mapping=True)]
    return found and [
        _Level(level.is_mapping, key, level.scalars) for level, key in zip(found, keys_to_marker, strict=True)
    ]


def _end_node(stack: list[_Level], scalar: str | None) -> None:
    """Record that a key or a value of the innermost collection has ended."""
    if stack and (level := stack[-1]).is_mapping:
        if level.key is None:
            level.key = scalar or ""
        else:
            level.scalars[level.key], level.key = scalar, None
