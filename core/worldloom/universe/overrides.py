"""Apply an override, `file.key.path=value` as `--set` takes it, to a pack's text with the smallest edit."""

from typing import Any, get_args, get_origin

from yaml.reader import Reader

from worldloom.errors import WorldloomError
from worldloom.universe import editing
from worldloom.universe.diagnostics import join_names, suggest
from worldloom.universe.parsing.yaml_tree import Key, plain_scalar, read_document
from worldloom.universe.schema.introspection import is_section, union_members
from worldloom.universe.source.pack_source import PackSource

NAME_KEYS = ("name", "id", "cue_id", "meter", "bar", "variable", "type")
"""The keys by which an address can name a list item. The first that matches wins."""


def apply_override(source: PackSource, override: str) -> PackSource:
    """Return the pack with one override applied.

    A list item is addressed by its name or index. Missing keys, and a missing file, are created.
    """
    address, equals, text = (part.strip() for part in override.partition("="))
    stem, *keys = address.split(".")
    if Reader.NON_PRINTABLE.search(override):
        raise WorldloomError(f"cannot set {override!a}: it holds a control character")
    if not equals or not keys or not all(keys):
        raise WorldloomError(f'cannot set "{override}": write file.key.path=value, as in bars.bars.energy.initial=0.5')
    schemas = source.kind.schemas
    if stem not in schemas:
        hint = suggest(stem, schemas, f"The files are {join_names(schemas)}.")
        raise WorldloomError(f'cannot set {address}: there is no file "{stem}"\nhint: {hint}')
    value = _parse_value(text, address)
    if not editing.can_edit(source, stem):
        return source  # compiling reports what is wrong with the file
    return editing.put(source, resolve_address(source, address), value)


def resolve_address(source: PackSource, address: str) -> tuple[Key, ...]:
    """Turn a dotted address into a path of the same length, with list items' names replaced by their indices."""
    stem, *keys = address.split(".")
    data = editing.raw_value(source, [stem])
    schema = source.kind.schemas[stem].extended_for(dict.fromkeys(keys[:1]))
    if keys[1:] and keys[0] not in (data or {}) and (hint := schema.plugin_hint(keys[0], {})):
        hint = suggest(keys[0], schema.model_fields, f"The manual's YAML keys page lists the keys. {hint}")
        raise WorldloomError(f'cannot set {address}: there is no key "{keys[0]}"\nhint: {hint}')
    return stem, *_resolve_keys(schema, data, keys, address)


def _parse_value(text: str, address: str) -> Any:
    """Parse an override's value. Only brackets and quotes are read as YAML, so `#ff0000` and `>=` need no quotes."""
    if not text.startswith(("[", "{", '"', "'")):
        return plain_scalar(text)
    document = read_document(text)
    if document.errors:
        raise WorldloomError(f"cannot set {address}: {document.errors[0].message}\nhint: {document.errors[0].hint}")
    return document.data


def _resolve_keys(annotation: Any, data: Any, keys: list[str], address: str) -> list[Key]:
    """Walk the data and the schema together, so that a misspelt key is refused instead of added."""
    path: list[Key] = []
    for key in keys:
        kinds = union_members(annotation)
        if isinstance(data, str) or not (data or any(map(_has_members, kinds))):
            raise WorldloomError(f"cannot set {address}: {path[-1]} is a single value")
        if isinstance(data, list) or (data is None and get_origin(kinds[0]) in (list, tuple)):
            items = data or []
            path.append(index := _item_index(items, key, address))
            annotation, data = next(iter(get_args(kinds[0])), Any), items[index]
            continue
        fields = {name: field for kind in filter(is_section, kinds) for name, field in kind.model_fields.items()}
        if key in fields:
            annotation = fields[key].annotation
        elif fields and key not in (data or {}) and not any(kind.has_plugin_keys for kind in filter(is_section, kinds)):
            hint = suggest(key, fields, "The manual's YAML keys page lists the keys.")
            raise WorldloomError(f'cannot set {address}: there is no key "{key}"\nhint: {hint}')
        else:
            annotation = get_args(kinds[0])[1] if get_origin(kinds[0]) is dict else Any
        path.append(key)
        data = (data or {}).get(key)
    return path


def _has_members(kind: Any) -> bool:
    return kind is Any or is_section(kind) or get_origin(kind) in (list, tuple, dict)


def _item_index(items: list[Any], key: str, address: str) -> int:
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
