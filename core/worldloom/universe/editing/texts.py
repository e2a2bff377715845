"""Edit one YAML document, and verify that the new text parses to the intended data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import partial
from typing import Any

from worldloom.universe.document import Document, Key, List, Map, Span, read_document
from worldloom.universe.editing import spelling, splices
from worldloom.universe.editing.spelling import same

Keys = Sequence[Key]
Splice = Callable[[str, Any], str]
"""A function that takes the text and a collection in it, and returns the new text."""

_MOST_SPLICES = 16
"""Each splice parses the text again, so a collection that needs more than this many is rewritten whole."""


@dataclass(frozen=True)
class Change:
    """A change to an existing value or key of a pack. The path begins with the file's stem."""

    path: tuple[Key, ...]
    value: Any = None
    """The new value. None removes the entry."""
    is_key: bool = False
    """Whether the key at `path` is renamed to `value`, instead of having its value replaced."""

    def made_in(self, parent: Any) -> Any:
        """Return a copy of the parent collection's data with this change made."""
        key = self.path[-1]
        if self.is_key:
            return {self.value if old == key else old: member for old, member in parent.items()}
        if self.value is not None:
            return _with(parent, [key], self.value)
        if isinstance(parent, list):
            return [member for index, member in enumerate(parent) if index != key]
        return {old: member for old, member in parent.items() if old != key}


def put(document: Document, keys: Keys, value: Any) -> Document:
    """Set a value, creating the mappings that lead to it. Of a collection, only what differs is touched."""
    *above, key = keys
    parent = find(document.data, above)
    if not isinstance(parent, Map | List) or not parent:
        return put(document, above, {key: value}) if above else _rewrite(document, [], {key: value})
    is_new, old = isinstance(parent, Map) and key not in parent, find(parent, [key])
    if not is_new and same(old, value):
        return document
    if isinstance(parent, Map) and (is_new or splices.is_merged(parent, str(key))):
        return _edit(document, above, parent | {key: value}, partial(splices.add_entry, key=str(key), value=value))
    steps = _steps(keys, old, value) if old and value else []
    if not 0 < len(steps) <= _MOST_SPLICES:
        return _edit(document, above, _with(parent, [key], value), partial(splices.replace, key=key, value=value))
    for step in steps:
        document = step(document)
    return document


def insert(document: Document, keys: Keys, index: int, value: Any) -> Document:
    items = find(document.data, keys)
    if not isinstance(items, List) or not items:
        return put(document, keys, [value])
    wanted = [*items[:index], value, *items[index:]]
    return _edit(document, keys, wanted, partial(splices.add_item, index=min(index, len(items)), value=value))


def remove(document: Document, keys: Keys) -> Document:
    """Remove a key or a list item, if it is there."""
    *above, key = keys
    parent = find(document.data, above)
    wanted: Any
    if isinstance(parent, Map) and key in parent:
        wanted = {name: member for name, member in parent.items() if name != key}
    elif isinstance(parent, List) and isinstance(key, int) and key < len(parent):
        wanted = parent[:key] + parent[key + 1 :]
    else:
        return document
    if not wanted:
        return put(document, above, wanted) if above else _rewrite(document, [], wanted)
    return _edit(document, above, wanted, partial(splices.remove, key=key))


def move(document: Document, keys: Keys, index: int, to: int) -> Document:
    items = find(document.data, keys)
    order = list(range(len(items)))
    order.insert(to, order.pop(index))
    return _edit(document, keys, [items[old] for old in order], partial(splices.reorder, order=order))


def rename_key(document: Document, keys: Keys, name: str) -> Document:
    *above, key = keys
    wanted = {name if old == key else old: member for old, member in find(document.data, above).items()}
    return _edit(document, above, wanted, partial(splices.rename, key=str(key), name=name))


def at_once(document: Document, changes: Sequence[Change]) -> Document:
    """Apply changes whose paths all refer to the document as it is now, parsing the result only once if possible.

    A value that aliases repeat is changed at its anchor, provided that every repetition is to change alike.
    """
    changes = sorted(changes, key=lambda change: (change.path, not change.is_key), reverse=True)
    wanted, spliced = document.data, {}
    for change in changes:
        *above, key = change.path[1:]
        wanted = _with(wanted, above, change.made_in(find(wanted, above)))
        parent = find(document.data, above)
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
    if same(edited.data, wanted) and not edited.flaws:
        return edited
    for change in changes:
        keys, edit = change.path[1:], rename_key if change.is_key else put
        document = remove(document, keys) if change.value is None else edit(document, keys, change.value)
    return document


def find(data: Any, keys: Keys) -> Any:
    """Return the value that the keys lead to, or None if there is none."""
    for key in keys:
        has = key in data if isinstance(data, dict) else isinstance(data, list) and key in range(len(data))
        data = data[key] if has else None
    return data


def _steps(keys: Keys, old: Any, new: Any) -> list[Callable[[Document], Document]]:
    """Return the edits of members that turn one collection into another, or none if their types differ."""
    steps: list[Callable[[Document], Document]] = []
    if isinstance(old, dict) and isinstance(new, dict):
        changed = [key for key in new if key not in old or not same(old[key], new[key])]
        steps += [partial(put, keys=[*keys, key], value=new[key]) for key in changed]
        steps += [partial(remove, keys=[*keys, key]) for key in old if key not in new]
    elif isinstance(old, list) and isinstance(new, list):
        matcher = SequenceMatcher(None, [*map(spelling.inline, old)], [*map(spelling.inline, new)])
        for change, start, end, first, last in reversed(matcher.get_opcodes()):
            if change != "equal":
                kept = min(end - start, last - first)
                steps += [partial(put, keys=[*keys, start + n], value=new[first + n]) for n in range(kept)]
                steps += [
                    partial(insert, keys=keys, index=start + n, value=new[first + n]) for n in range(kept, last - first)
                ]
                steps += [partial(remove, keys=[*keys, start + kept])] * (end - start - kept)
    return steps


def _edit(document: Document, keys: Keys, collection: Any, splice: Splice) -> Document:
    """Use a splice to make the collection at `keys` equal `collection`, and rewrite it whole if that fails.

    Aliases that are in the way are expanded first: those that lead to it, then those that repeat it, and then all.
    """
    wanted = _with(document.data, keys, collection)
    while (alias := _alias_on(document, keys)) is not None:
        document = _without_aliases(document, [alias])
    span = find(document.data, keys).span
    inside = [alias.span for alias in document.aliases if alias.anchor.start <= span.start < alias.anchor.end]
    touching = [
        alias.span for alias in document.aliases if alias.anchor.start < span.end and span.start < alias.anchor.end
    ]
    for aliases in dict.fromkeys(map(tuple, ([], inside, touching))):
        plain = _without_aliases(document, aliases)
        edited = read_document(splice(plain.text, find(plain.data, keys)))
        if same(edited.data, wanted) and not edited.flaws:
            return edited
    return _rewrite(_without_aliases(document, touching), keys, collection)


def _rewrite(document: Document, keys: Keys, collection: Any) -> Document:
    """Rewrite a whole collection, which loses the comments inside it."""
    if keys:
        *above, key = keys
        parent = _with(find(document.data, above), [key], collection)
        return _edit(document, above, parent, partial(splices.replace, key=key, value=collection))
    text, (start, end) = document.text, document.span
    if document.data is None:
        text = text.rstrip("\n") + "\n" * bool(text.strip())
        start = end = len(text)
    lines = spelling.block(collection) if collection else ["{}"]
    before = text[:start].rstrip(" ")
    after = text[start + len(text[start:end].rstrip()) :]
    return read_document(before + "\n" * (before[-1:] not in "\n") + "\n".join(lines) + (after or "\n"))


def _alias_on(document: Document, keys: Keys) -> Span | None:
    """Return the span of the first alias through which the keys lead, or None."""
    data = document.data
    for key in keys:
        entry = data.entries[key]
        if isinstance(data, Map) and splices.is_merged(data, str(key)):
            merges = (alias for alias in document.aliases if data.span.start <= alias.span.start < data.span.end)
            return next((alias.span for alias in merges if isinstance(alias.value, Map) and key in alias.value), None)
        if document.text.startswith("*", entry.value.start):
            return entry.value
        data = data[key]
    return None


def _without_aliases(document: Document, spans: Sequence[Span]) -> Document:
    text = document.text
    for alias in reversed(document.aliases):
        if alias.span in spans:
            text = text[: alias.span.start] + spelling.inline(alias.value) + text[alias.span.end :]
    return read_document(text) if spans else document


def _with(data: Any, keys: Keys, value: Any) -> Any:
    """Return a copy of the data with the value at `keys` replaced."""
    if not keys:
        return value
    key, *rest = keys
    if isinstance(data, list):
        return [_with(member, rest, value) if index == key else member for index, member in enumerate(data)]
    return data | {key: _with(data.get(key), rest, value)}
