"""Edit many items of one list in bulk, without parsing their file again after each."""

from collections.abc import Sequence
from dataclasses import replace

from worldloom.universe.editing import packs, spelling, splices
from worldloom.universe.editing.texts import Change
from worldloom.universe.source import PackSource
from worldloom.universe.text import Text

_MOST_ONE_BY_ONE = 16


def change_items(source: PackSource, changes: Sequence[Change]) -> PackSource:
    """Apply changes to the keys of items of one list, given in the list's order.

    A few changes are made one by one, which touches the least text.
    """
    if len(changes) <= _MOST_ONE_BY_ONE:
        return _one_by_one(source, changes)
    present, absent = list[Change](), list[Change]()
    for change in changes:
        is_present = change.path[-1] in packs.written(source, change.path[:-1])
        (present if is_present else absent).append(replace(change, value=spelling.as_read(change.value)))
    return _with_new_keys(packs.apply(source, present), [change for change in absent if change.value is not None])


def _one_by_one(source: PackSource, changes: Sequence[Change]) -> PackSource:
    for change in changes:
        if change.value is None:
            source = packs.remove(source, change.path)
        else:
            source = (packs.rename_key if change.is_key else packs.put)(source, change.path, change.value)
    return source


def _with_new_keys(source: PackSource, changes: Sequence[Change]) -> PackSource:
    """Add keys that the items lack. It works backwards through the file, so that the remaining spans stay valid."""
    if not changes:
        return source
    home = changes[0].path[:-2]
    file, items = source.file_name(str(home[0])), packs.written(source, home)
    text, wanted = Text.decode(source.files[file]), list(items)
    content = text.content
    for change in reversed(changes):
        number, key = int(change.path[-2]), str(change.path[-1])
        content = splices.add_entry(content, items[number], key, change.value)
        wanted[number] = wanted[number] | {key: change.value}
    edited = source.with_file(file, text.encode(content))
    # An item that is merged into others would pass its new key on.
    return edited if spelling.same(packs.written(edited, home), wanted) else _one_by_one(source, changes)
