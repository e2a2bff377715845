"""Change the keys of many affordances without reading their file again after each."""

from collections.abc import Sequence
from dataclasses import replace

from worldloom.universe import PackSource, editing
from worldloom.universe.editing import packs, spelling, splices
from worldloom.universe.editing.texts import Change
from worldloom.universe.text import Text
from worldloom_studio.models.entries import AFFORDANCES

_MOST_ONE_BY_ONE = 16


def make(source: PackSource, changes: Sequence[Change]) -> PackSource:
    """Each path is that of an affordance's own key. A few are made one by one, which touches the least text."""
    if len(changes) <= _MOST_ONE_BY_ONE:
        return _one_by_one(source, changes)
    present, absent = list[Change](), list[Change]()
    for change in changes:
        is_present = change.path[-1] in editing.written(source, change.path[:-1])
        (present if is_present else absent).append(replace(change, value=spelling.as_read(change.value)))
    return _with_new_keys(packs.apply(source, present), [change for change in absent if change.value is not None])


def _one_by_one(source: PackSource, changes: Sequence[Change]) -> PackSource:
    for change in changes:
        if change.value is None:
            source = editing.remove(source, change.path)
        else:
            source = (editing.rename_key if change.is_key else editing.put)(source, change.path, change.value)
    return source


def _with_new_keys(source: PackSource, changes: Sequence[Change]) -> PackSource:
    """From the end of the file backwards, so that the places of the rest stay true."""
    file, affordances = source.file_name(str(AFFORDANCES[0])), editing.written(source, AFFORDANCES)
    text, wanted = Text.decode(source.files[file]), list(affordances)
    content = text.content
    for change in reversed(changes):
        number, key = int(change.path[-2]), str(change.path[-1])
        content = splices.add_entry(content, affordances[number], key, change.value)
        wanted[number] = wanted[number] | {key: change.value}
    edited = source.with_file(file, text.encode(content)) if changes else source
    # An affordance that is merged into others would pass its new key on.
    return edited if spelling.same(editing.written(edited, AFFORDANCES), wanted) else _one_by_one(source, changes)
