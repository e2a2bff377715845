"""Apply `file.key.path=value` to a pack's text, changing as little of it as possible."""

import json
from typing import Any, get_args, get_origin

from yaml.reader import Reader, ReaderError

from worldloom.errors import WorldloomError
from worldloom.universe import limits
from worldloom.universe.diagnostics import listed, suggest
from worldloom.universe.document import Document, Key, List, Map, read_document, unquoted
from worldloom.universe.schema.base import Boolean
from worldloom.universe.schema.structure import alternatives, is_section
from worldloom.universe.source import PackSource
from worldloom.universe.text import Text

NAME_KEYS = ("name", "id", "cue_id", "meter", "bar", "variable", "type")
"""The keys that can name an item of a list, the first that matches winning."""


def apply_override(source: PackSource, override: str) -> PackSource:
    """A list's item is addressed by its name or index. Missing keys, and a missing file, are created."""
    address, equals, written = (part.strip() for part in override.partition("="))
    stem, *keys = address.split(".")
    if Reader.NON_PRINTABLE.search(override):
        raise WorldloomError(f"cannot set {override!a}: it holds a control character")
    if not equals or not keys or not all(keys):
        raise WorldloomError(f'cannot set "{override}": write file.key.path=value, as in bars.bars.energy.initial=0.5')
    schemas = source.kind.schemas
    if stem not in schemas:
        hint = suggest(stem, schemas, f"The files are {listed(schemas)}.")
        raise WorldloomError(f'cannot set {address}: there is no file "{stem}"\nhint: {hint}')
    value = _value(written, address)
    file = source.file_name(stem)
    content = source.files.get(file, b"")
    # A file that cannot be read is left as it is, and compiling reports what is wrong with it.
    try:
        text = Text.decode(content)
    except ReaderError:
        return source
    if len(content) > limits.FILE_BYTES:
        return source
    document = read_document(text.content)
    if document.flaws or not isinstance(document.data, Map | None):
        return source
    path = _follow(schemas[stem], document.data, keys, address)
    return source.with_file(file, text.encode(set_value(document, path, value)))


def _value(written: str, address: str) -> Any:
    """Only brackets and quotes are read as YAML, so that `#ff0000` and `>=` need no second pair of quotes."""
    if not written.startswith(("[", "{", '"', "'")):
        return unquoted(written)
    document = read_document(written)
    if document.flaws:
        raise WorldloomError(f"cannot set {address}: {document.flaws[0].message}\nhint: {document.flaws[0].hint}")
    return document.data


def _follow(annotation: Any, data: Any, keys: list[str], address: str) -> list[Key]:
    """Walk the data and the schema together, so that a misspelt key is refused instead of added."""
    path: list[Key] = []
    for key in keys:
        kinds = alternatives(annotation)
        if isinstance(data, str) or not (data or any(map(_has_members, kinds))):
            raise WorldloomError(f"cannot set {address}: {path[-1]} is a single value")
        if isinstance(data, list) or (data is None and get_origin(kinds[0]) in (list, tuple)):
            items = data or []
            path.append(index := _item(items, key, address))
            annotation, data = next(iter(get_args(kinds[0])), Any), items[index]
            continue
        fields = {name: field for kind in filter(is_section, kinds) for name, field in kind.model_fields.items()}
        if key in fields:
            annotation = fields[key].annotation
        elif fields and key not in (data or {}):
            hint = suggest(key, fields, "The pack reference lists the keys.")
            raise WorldloomError(f'cannot set {address}: there is no key "{key}"\nhint: {hint}')
        else:
            annotation = get_args(kinds[0])[1] if get_origin(kinds[0]) is dict else Any
        path.append(key)
        data = (data or {}).get(key)
    return path


def _has_members(kind: Any) -> bool:
    return kind is Any or is_section(kind) or get_origin(kind) in (list, tuple, dict)


def _item(items: list[Any], key: str, address: str) -> int:
    named = [
        (item.get(name), index) for name in NAME_KEYS for index, item in enumerate(items) if isinstance(item, dict)
    ]
    by_index = int(key) if key.isdecimal() and len(key) < 9 and int(key) < len(items) else None
    index = by_index if by_index is not None else next((index for name, index in named if name == key), None)
    if index is None:
        indices = (
            f"Give an item's name, or an index below {len(items)}."
            if items
            else "The file gives none; set the whole list."
        )
        hint = suggest(key, (name for name, _ in named if isinstance(name, str)), indices)
        raise WorldloomError(f'cannot set {address}: the list has no item "{key}"\nhint: {hint}')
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
