"""Apply `file.key.path=value` to a pack's text, changing as little of it as possible."""

import json
from typing import Any

from yaml.reader import ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe.diagnostics import listed, suggest
from worldloom.universe.document import Document, Key, List, Map, read_document
from worldloom.universe.schema.base import Boolean
from worldloom.universe.source import FILES, PackSource
from worldloom.universe.text import Text

_NAME_KEYS = ("name", "id", "cue_id", "meter", "bar", "variable", "type")
"""The keys that can name an item of a list, the first that matches winning."""


def apply_override(source: PackSource, override: str) -> PackSource:
    """A list's item is addressed by its name or index. Missing keys, and a missing file, are created."""
    address, equals, written = override.partition("=")
    stem, *keys = address.strip().split(".")
    if not equals or not keys or not all(keys):
        raise WorldloomError(f'cannot set "{override}": write file.key.path=value, as in bars.bars.energy.initial=0.5')
    if stem not in FILES:
        raise WorldloomError(f"cannot set {address}: {suggest(stem, FILES, f'The files are {listed(FILES)}.')}")
    value = read_document(written)
    if value.flaws:
        raise WorldloomError(f"cannot set {address}: {value.flaws[0].message}")
    file = source.file_name(stem)
    try:
        text = Text.decode(source.files.get(file, b""))
    except ReaderError:
        return source  # compiling reports what is wrong with the file
    document = read_document(text.content)
    if document.flaws:
        return source
    path = _follow(document.data, keys, address)
    return source.with_file(file, text.encode(set_value(document, path, value.data)))


def _follow(data: Any, keys: list[str], address: str) -> list[Key]:
    path: list[Key] = []
    for key in keys:
        if isinstance(data, str):
            raise WorldloomError(f"cannot set {address}: {path[-1] if path else 'the file'} is a single value")
        if isinstance(data, list):
            path.append(index := _item(data, key, address))
            data = data[index]
        else:
            path.append(key)
            data = (data or {}).get(key)
    return path


def _item(items: list[Any], key: str, address: str) -> int:
    named = [
        (item.get(name), index) for name in _NAME_KEYS for index, item in enumerate(items) if isinstance(item, dict)
    ]
    by_index = int(key) if key.isdecimal() and len(key) < 9 and int(key) < len(items) else None
    index = by_index if by_index is not None else next((index for name, index in named if name == key), None)
    if index is None:
        hint = suggest(key, (name for name, _ in named if isinstance(name, str)), f"It has {len(items)} items, from 0.")
        raise WorldloomError(f'cannot set {address}: the list has no item "{key}"; {hint}')
    return index


def set_value(document: Document, path: list[Key], value: Any) -> str:
    """The text with one value set. Where aliases share the place, the file is written out anew instead."""
    wanted = _with_value(document.data, path, value)
    edited = _splice(document, path, value)
    reread = read_document(edited)
    return edited if reread.data == wanted and not reread.flaws else _written_anew(wanted)


def _with_value(data: Any, path: list[Key], value: Any) -> Any:
    if not path:
        return value
    key, *rest = path
    if isinstance(key, int):
        return [_with_value(item, rest, value) if index == key else item for index, item in enumerate(data)]
    return {**(data or {}), key: _with_value((data or {}).get(key), rest, value)}


def _splice(document: Document, path: list[Key], value: Any) -> str:
    text, span, data = document.text, document.span, document.data
    while path and (isinstance(data, List) or (isinstance(data, Map) and path[0] in data)):
        span, data, path = data.entries[path[0]].value, data[path[0]], path[1:]  # type: ignore[index]
    new = _with_value(None, path, value)
    if data is document.data and data is None:
        return text + "\n" * bool(text and not text.endswith("\n")) + _written_anew(new)
    if not path or not data:
        return text[: span.start] + " " * (span.start == span.end) + _flow(new) + text[span.end :]
    entry = _flow(new)[1:-1]
    if data.flow:
        end = max(other.value.end for other in data.entries.values())
        return f"{text[:end]}, {entry}{text[end:]}"
    first = min(other.key.start for other in data.entries.values() if other.key.start >= span.start)
    indent = first - text.rfind("\n", 0, first) - 1
    line_end = (text + "\n").index("\n", span.end - 1)
    return f"{text[:line_end]}\n{' ' * indent}{entry}{text[line_end:]}"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if value is None:
        return "null"
    plain = read_document(f"[{value}]").data
    same = plain == [value] and isinstance(plain[0], Boolean) == isinstance(value, Boolean)
    return value if same else json.dumps(value, ensure_ascii=False)


def _written_anew(data: dict[str, Any]) -> str:
    return "".join(f"{_flow(key)}: {_flow(value)}\n" for key, value in data.items())
