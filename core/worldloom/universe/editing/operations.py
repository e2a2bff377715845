"""Read, locate and edit the values of a pack, each addressed by its path."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.editing import document_edits
from worldloom.universe.editing.yaml_format import to_raw
from worldloom.universe.parsing.yaml_tree import Key, TextSpan, YamlDocument, YamlList, YamlMap, read_document
from worldloom.universe.source.encoding import DecodedText
from worldloom.universe.source.pack_source import PackSource

KeyPath = Sequence[Key]


def put(source: PackSource, path: KeyPath, value: Any) -> PackSource:
    """Set a value. Missing keys, and a missing file, are created. A number that is there already keeps its spelling."""
    if type(value) in (int, float) and _as_number(raw_value(source, path)) == value:
        return source
    return _edit(source, path, lambda document: document_edits.put(document, path[1:], to_raw(value)))


def insert(source: PackSource, path: KeyPath, value: Any, index: int | None = None) -> PackSource:
    """Add an item to the list at `path`, by default at its end."""
    at = len(raw_value(source, path) or ()) if index is None else index
    return _edit(source, path, lambda document: document_edits.insert(document, path[1:], at, to_raw(value)))


def remove(source: PackSource, path: KeyPath) -> PackSource:
    """Remove a key or a list item, if it is there."""
    return _edit(source, path, lambda document: document_edits.remove(document, path[1:]))


def move(source: PackSource, path: KeyPath, to: int) -> PackSource:
    """Move the list item at `path` to the index `to`."""
    return _edit(source, path, lambda document: document_edits.move(document, path[1:-1], int(path[-1]), to))


def rename_key(source: PackSource, path: KeyPath, name: str) -> PackSource:
    if name != path[-1] and name in raw_value(source, path[:-1]):
        raise WorldloomError(f'"{name}" is there already')
    return _edit(source, path, lambda document: document_edits.rename_key(document, path[1:], name))


def apply_changes(source: PackSource, changes: Sequence[document_edits.PackChange]) -> PackSource:
    """Apply several changes at once. Every path refers to the pack as it is before any of them."""
    for stem in dict.fromkeys(change.path[0] for change in changes):
        here = [change for change in changes if change.path[0] == stem]
        source = _edit(source, [stem], partial(document_edits.apply_all, changes=here))
    return source


def raw_value(source: PackSource, path: KeyPath) -> Any:
    """Return the raw value at `path`, with scalars as the text that was typed; None if it is absent or unreadable.

    It is shared between callers, so do not change it.
    """
    opened = _open(source, str(path[0]))
    return document_edits.value_at(opened[1].data, path[1:]) if opened else None


def locate(source: PackSource, path: KeyPath) -> TextSpan:
    """Return the span from the key at `path` to the end of its value, or that of the nearest entry that exists.

    It counts code points of the file's `DecodedText.content`.
    """
    if not (opened := _open(source, str(path[0]))):
        return TextSpan(0, 0)
    entry, _ = opened[1].find(path[1:])
    return TextSpan(entry.key.start, entry.value.end)


def path_at(source: PackSource, stem: str, offset: int) -> tuple[Key, ...]:
    """Return the path of the deepest entry whose lines contain an offset in a file's text."""
    path: tuple[Key, ...] = (stem,)
    if not (opened := _open(source, stem)):
        return path
    text, data = opened[1].text, opened[1].data
    while isinstance(data, YamlMap | YamlList):
        inside = None
        for key, entry in data.entries.items() if isinstance(data, YamlMap) else enumerate(data.entries):
            start, end = entry.key.start, entry.value.end
            if not data.flow:
                start, end = text.rfind("\n", 0, start) + 1, (text + "\n").find("\n", max(start, end - 1))
            inside = key if start <= offset <= end else inside
        if inside is None:
            break
        path, data = (*path, inside), data[inside]  # type: ignore[index]
    return path


def can_edit(source: PackSource, stem: str) -> bool:
    """Whether a file is absent, or is a YAML mapping without errors."""
    return _open(source, stem) is not None


def _as_number(scalar: Any) -> float | None:
    try:
        return float(scalar)
    except (TypeError, ValueError):
        return None


def _edit(source: PackSource, path: KeyPath, change: Callable[[YamlDocument], YamlDocument]) -> PackSource:
    file = source.file_name(str(path[0]))
    if not (opened := _open(source, str(path[0]))):
        raise WorldloomError(f"{file} cannot be read as YAML, so mend its text first")
    text, document = opened
    edited = change(document)
    if edited.text == document.text:
        return source
    _decode_and_parse(content := text.encode(edited.text))  # keeps `edited` in use, for those who ask next
    return source.with_file(file, content)


def _open(source: PackSource, stem: str) -> tuple[DecodedText, YamlDocument] | None:
    return _decode_and_parse(source.files.get(source.file_name(stem), b""))


@lru_cache(maxsize=32)
def _decode_and_parse(content: bytes) -> tuple[DecodedText, YamlDocument] | None:
    if len(content) > limits.FILE_BYTES:
        return None
    try:
        text = DecodedText.decode(content)
    except ReaderError:
        return None
    document = read_document(text.content)
    return None if document.errors or not isinstance(document.data, YamlMap | None) else (text, document)
