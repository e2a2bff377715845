"""Edit one YAML document, and verify that the new text parses to the intended data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from worldloom.universe.editing import splices, yaml_format
from worldloom.universe.editing.yaml_format import raw_equal
from worldloom.universe.parsing.yaml_tree import Key, TextSpan, YamlDocument, YamlList, YamlMap, read_document

Keys = Sequence[Key]
Splice = Callable[[str, Any], str]
"""A function that takes the text and a collection in it, and returns the new text."""

_MAX_SPLICES = 16
"""Each splice parses the text again, so a collection that needs more than this many is rewritten whole."""


@dataclass(frozen=True)
class PackChange:
    """A change to an existing value or key of a pack. The path begins with the file's stem."""

    path: tuple[Key, ...]
    value: Any = None
    """The new value. None removes the entry."""
    is_key: bool = False
    """Whether the key at `path` is renamed to `value`, instead of having its value replaced."""

    def applied_to(self, parent: Any) -> Any:
        """Return a copy of the parent collection's data with this change made."""
        key = self.path[-1]
        if self.is_key:
            return {self.value if old == key else old: member for old, member in parent.items()}
        if self.value is not None:
            return _with_value(parent, [key], self.value)
        if isinstance(parent, list):
            return [member for index, member in enumerate(parent) if index != key]
        return {old: member for old, member in parent.items() if old != key}


def put(document: YamlDocument, keys: Keys, value: Any) -> YamlDocument:
    """Set a value, creating the mappings that lead to it. Of a collection, only what differs is touched."""
    *parent_keys, key = keys
    parent = value_at(document.data, parent_keys)
    if not isinstance(parent, YamlMap | YamlList) or not parent:
        return put(document, parent_keys, {key: value}) if parent_keys else _rewrite(document, [], {key: value})
    is_new, old = isinstance(parent, YamlMap) and key not in parent, value_at(parent, [key])
    if not is_new and raw_equal(old, value):
        return document
    if isinstance(parent, YamlMap) and (is_new or splices.is_merged(parent, str(key))):
        return _edit(
            document, parent_keys, parent | {key: value}, partial(splices.add_entry, key=str(key), value=value)
        )
    steps = _diff_edits(keys, old, value) if old and value else []
    if not 0 < len(steps) <= _MAX_SPLICES:
        return _edit(
            document, parent_keys, _with_value(parent, [key], value), partial(splices.replace, key=key, value=value)
        )
    for step in steps:
        document = step(document)
    return document


def insert(document: YamlDocument, keys: Keys, index: int, value: Any) -> YamlDocument:
    items = value_at(document.data, keys)
    if not isinstance(items, YamlList) or not items:
        return put(document, keys, [value])
    expected = [*items[:index], value, *items[index:]]
    return _edit(document, keys, expected, partial(splices.add_item, index=min(index, len(items)), value=value))


def remove(document: YamlDocument, keys: Keys) -> YamlDocument:
    """Remove a key or a list item, if it is there."""
    *parent_keys, key = keys
    parent = value_at(document.data, parent_keys)
    expected: Any
    if isinstance(parent, YamlMap) and key in parent:
        expected = {name: member for name, member in parent.items() if name != key}
    elif isinstance(parent, YamlList) and isinstance(key, int) and key < len(parent):
        expected = parent[:key] + parent[key + 1 :]
    else:
        return document
    if not expected:
        return put(document, parent_keys, expected) if parent_keys else _rewrite(document, [], expected)
    return _edit(document, parent_keys, expected, partial(splices.remove, key=key))


def move(document: YamlDocument, keys: Keys, index: int, to: int) -> YamlDocument:
    items = value_at(document.data, keys)
    order = list(range(len(items)))
    order.insert(to, order.pop(index))
    return _edit(document, keys, [items[old] for old in order], partial(splices.reorder, order=order))


def rename_key(document: YamlDocument, keys: Keys, name: str) -> YamlDocument:
    *parent_keys, key = keys
    expected = {name if old == key else old: member for old, member in value_at(document.data, parent_keys).items()}
    return _edit(document, parent_keys, expected, partial(splices.rename, key=str(key), name=name))


def apply_all(document: YamlDocument, changes: Sequence[PackChange]) -> YamlDocument:
    """Apply changes whose paths all refer to the document as it is now, parsing the result only once if possible.

    A value that aliases repeat is changed at its anchor, provided that every repetition is to change alike.
    """
    changes = sorted(changes, key=lambda change: (change.path, not change.is_key), reverse=True)
    expected, spliced = document.data, {}
    for change in changes:
        *parent_keys, key = change.path[1:]
        expected = _with_value(expected, parent_keys, change.applied_to(value_at(expected, parent_keys)))
        parent = value_at(document.data, parent_keys)
        start = parent.entries[key].key.start if change.is_key else parent.entries[key].value.start
        if change.value is None or not document.text.startswith("*", start):
            spliced[start] = parent, key, change
    text = document.text
    for _, (parent, key, change) in sorted(spliced.items(), reverse=True):
        if change.value is None:
            text = splices.remove(text, parent, key)
        elif change.is_key:
            text = splices.rename(text, parent, str(key), change.value)
        else:
            text = splices.replace(text, parent, key, change.value)
    edited = read_document(text)
    if raw_equal(edited.data, expected) and not edited.errors:
        return edited
    for change in changes:
        keys, edit = change.path[1:], rename_key if change.is_key else put
        document = remove(document, keys) if change.value is None else edit(document, keys, change.value)
    return document


def value_at(data: Any, keys: Keys) -> Any:
    """Return the value that the keys lead to, or None if there is none."""
    for key in keys:
        has = key in data if isinstance(data, dict) else isinstance(data, list) and key in range(len(data))
        data = data[key] if has else None
    return data


def _diff_edits(keys: Keys, old: Any, new: Any) -> list[Callable[[YamlDocument], YamlDocument]]:
    """Return the edits of members that turn one collection into another, or none if their types differ."""
    steps: list[Callable[[YamlDocument], YamlDocument]] = []
    if isinstance(old, dict) and isinstance(new, dict):
        changed = [key for key in new if key not in old or not raw_equal(old[key], new[key])]
        steps += [partial(put, keys=[*keys, key], value=new[key]) for key in changed]
        steps += [partial(remove, keys=[*keys, key]) for key in old if key not in new]
    elif isinstance(old, list) and isinstance(new, list):
        matcher = SequenceMatcher(None, [*map(yaml_format.inline, old)], [*map(yaml_format.inline, new)])
        for change, start, end, first, last in reversed(matcher.get_opcodes()):
            if change != "equal":
                kept = min(end - start, last - first)
                steps += [partial(put, keys=[*keys, start + n], value=new[first + n]) for n in range(kept)]
                steps += [
                    partial(insert, keys=keys, index=start + n, value=new[first + n]) for n in range(kept, last - first)
                ]
                steps += [partial(remove, keys=[*keys, start + kept])] * (end - start - kept)
    return steps


def _edit(document: YamlDocument, keys: Keys, collection: Any, splice: Splice) -> YamlDocument:
    """Use a splice to make the collection at `keys` equal `collection`, and rewrite it whole if that fails.

    Aliases that are in the way are expanded first: those that lead to it, then those that repeat it, and then all.
    """
    expected = _with_value(document.data, keys, collection)
    while (alias := _first_alias(document, keys)) is not None:
        document = _expand_aliases(document, [alias])
    span = value_at(document.data, keys).span
    inside = [alias.span for alias in document.aliases if alias.anchor.start <= span.start < alias.anchor.end]
    touching = [
        alias.span for alias in document.aliases if alias.anchor.start < span.end and span.start < alias.anchor.end
    ]
    for aliases in dict.fromkeys(map(tuple, ([], inside, touching))):
        plain = _expand_aliases(document, aliases)
        edited = read_document(splice(plain.text, value_at(plain.data, keys)))
        if raw_equal(edited.data, expected) and not edited.errors:
            return edited
    return _rewrite(_expand_aliases(document, touching), keys, collection)


def _rewrite(document: YamlDocument, keys: Keys, collection: Any) -> YamlDocument:
    """Rewrite a whole collection, which loses the comments inside it."""
    if keys:
        *parent_keys, key = keys
        parent = _with_value(value_at(document.data, parent_keys), [key], collection)
        return _edit(document, parent_keys, parent, partial(splices.replace, key=key, value=collection))
    text, (start, end) = document.text, document.span
    if document.data is None:
        text = text.rstrip("\n") + "\n" * bool(text.strip())
        start = end = len(text)
    lines = yaml_format.block_lines(collection) if collection else ["{}"]
    before = text[:start].rstrip(" ")
    after = text[start + len(text[start:end].rstrip()) :]
    return read_document(before + "\n" * (before[-1:] not in "\n") + "\n".join(lines) + (after or "\n"))


def _first_alias(document: YamlDocument, keys: Keys) -> TextSpan | None:
    """Return the span of the first alias through which the keys lead, or None."""
    data = document.data
    for key in keys:
        entry = data.entries[key]
        if isinstance(data, YamlMap) and splices.is_merged(data, str(key)):
            merges = (alias for alias in document.aliases if data.span.start <= alias.span.start < data.span.end)
            return next(
                (alias.span for alias in merges if isinstance(alias.value, YamlMap) and key in alias.value), None
            )
        if document.text.startswith("*", entry.value.start):
            return entry.value
        data = data[key]
    return None


def _expand_aliases(document: YamlDocument, spans: Sequence[TextSpan]) -> YamlDocument:
    text = document.text
    for alias in reversed(document.aliases):
        if alias.span in spans:
            text = text[: alias.span.start] + yaml_format.inline(alias.value) + text[alias.span.end :]
    return read_document(text) if spans else document


def _with_value(data: Any, keys: Keys, value: Any) -> Any:
    """Return a copy of the data with the value at `keys` replaced."""
    if not keys:
        return value
    key, *rest = keys
    if isinstance(data, list):
        return [_with_value(member, rest, value) if index == key else member for index, member in enumerate(data)]
    return data | {key: _with_value(data.get(key), rest, value)}
