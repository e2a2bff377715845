"""Edit many items of one list in bulk, without parsing their file again after each."""

from collections.abc import Sequence
from dataclasses import replace

from worldloom.universe.editing import operations, splices, yaml_format
from worldloom.universe.editing.document_edits import PackChange
from worldloom.universe.source.encoding import DecodedText
from worldloom.universe.source.pack_source import PackSource

_MAX_SINGLE_EDITS = 16


def change_items(source: PackSource, changes: Sequence[PackChange]) -> PackSource:
    """Apply changes to the keys of items of one list, given in the list's order.

    A few changes are made one by one, which touches the least text.
    """
    if len(changes) <= _MAX_SINGLE_EDITS:
        return _apply_singly(source, changes)
    present, absent = list[PackChange](), list[PackChange]()
    for change in changes:
        is_present = change.path[-1] in operations.raw_value(source, change.path[:-1])
        (present if is_present else absent).append(replace(change, value=yaml_format.to_raw(change.value)))
    return _add_keys(
        operations.apply_changes(source, present), [change for change in absent if change.value is not None]
    )


def _apply_singly(source: PackSource, changes: Sequence[PackChange]) -> PackSource:
    for change in changes:
        if change.value is None:
            source = operations.remove(source, change.path)
        else:
            source = (operations.rename_key if change.is_key else operations.put)(source, change.path, change.value)
    return source


def _add_keys(source: PackSource, changes: Sequence[PackChange]) -> PackSource:
    """Add keys that the items lack. It works backwards through the file, so that the remaining spans stay valid."""
    if not changes:
        return source
    list_path = changes[0].path[:-2]
    file, items = source.file_name(str(list_path[0])), operations.raw_value(source, list_path)
    text, expected = DecodedText.decode(source.files[file]), list(items)
    content = text.content
    for change in reversed(changes):
        number, key = int(change.path[-2]), str(change.path[-1])
        content = splices.add_entry(content, items[number], key, change.value)
        expected[number] = expected[number] | {key: change.value}
    edited = source.with_file(file, text.encode(content))
    # An item that is merged into others would pass its new key on.
    return (
        edited
        if yaml_format.raw_equal(operations.raw_value(edited, list_path), expected)
        else _apply_singly(source, changes)
    )
