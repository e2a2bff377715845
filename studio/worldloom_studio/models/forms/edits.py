"""Turn what is entered in a form's row into an edit of the pack's text."""

from collections.abc import Callable
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import PackSource, editing
from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.schema.base import Section
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import PackNode, node_at, nodes_along
from worldloom_studio.models.forms.initial_values import initial_section, initial_value, unique_name
from worldloom_studio.models.forms.rows import CollectionEntry, ControlKind, FormRow
from worldloom_studio.models.forms.value_text import to_plain_data

SourceEdit = Callable[[PackSource], PackSource]
_INITIAL_AMOUNT = 0.1
_NAME_KEYS = ("name", "cue_id", "id")


def set_edit(row: FormRow, value: Any, context: FormContext) -> SourceEdit:
    """Return the edit that sets a row's value. None resets it to its default."""
    path = row.path
    if row.control is ControlKind.NEW_ENTRY:
        return chain_edits(*(_put_edit((*path, key), member, context) for key, member in value.items()))
    if path[-1] == KEY:
        if not value:
            raise WorldloomError("Not changed: it needs a name.")
        return lambda source: editing.rename_key(source, path[:-1], value)
    if value is None:
        return remove_edit(row.entry or CollectionEntry(path, 0), context)
    if row.field_type.variants:
        section, old = row.field_type.variants[value], editing.raw_value(context.source, path[:-1])
        kept = {key: member for key, member in old.items() if key in section.model_fields} | {"type": value}
        return _put_edit(path[:-1], initial_section(section, context, kept), context)
    edit, owner = _put_edit(path, value, context), node_at(context.pack, path[:-1])
    block = owner.child(value) if owner and row.field_type.choices else None
    if block and block.field_type.is_section and block.value is None:  # the choice names the block that describes it
        return chain_edits(edit, _put_edit(block.path, initial_value(block.field_type, context), context))
    return edit


def add_edit(node: PackNode, option: str | None, context: FormContext) -> tuple[SourceEdit, PackPath]:
    """Return the edit that adds an entry to a collection, or creates an unset section, and the new value's path."""
    if node.field_type.is_section:
        return _put_edit(node.path, initial_value(node.field_type, context), context), node.path
    field_type, present = node.field_type.type_args[-1], list(node.value or ())
    if node.field_type.origin is dict:
        path = (*node.path, option or unique_name("new", present))
        value = _INITIAL_AMOUNT if field_type.is_number else initial_value(field_type, context)
        return _put_edit(path, value, context), path
    if field_type.variants:
        value = initial_section(field_type.variants[str(option)], context)
    elif field_type.is_section:
        value = initial_section(field_type.origin, context, {"meter": option} if option else None)
        for key in value.keys() & _NAME_KEYS:
            value[key] = unique_name(value[key], _sibling_names(node, key, context))
    else:
        is_multiline = bool(present) and "\n" in str(present[-1])
        value = option or (present[-1] if is_multiline else initial_value(field_type, context))
    path = (*node.path, len(present))
    return chain_edits(_expand_edit(path, context), lambda source: editing.insert(source, node.path, value)), path


def remove_edit(member: CollectionEntry, context: FormContext) -> SourceEdit:
    """Return the edit that removes an entry. Containers that it leaves empty go too, where that means the same or is
    required."""

    def remove(source: PackSource) -> PackSource:
        source, ancestors = editing.remove(source, member.path), list(nodes_along(context.pack, member.path[:-1]))
        for owner, node in zip(ancestors[-2::-1], ancestors[:0:-1], strict=True):
            if editing.raw_value(source, node.path) or not _can_prune(owner, node):
                break
            source = editing.remove(source, node.path)
        return source

    return chain_edits(_expand_edit(member.path, context), remove)


def move_edit(member: CollectionEntry, to: int, context: FormContext) -> SourceEdit:
    return chain_edits(_expand_edit(member.path, context), lambda source: context.move(source, member.path, to))


def _sibling_names(node: PackNode, key: str, context: FormContext) -> set[str]:
    """Return the names in a list and in its sibling lists, which may share a namespace."""
    siblings = (editing.raw_value(context.source, node.path[:-1]) or {}).values()
    lists = (entries for entries in siblings if isinstance(entries, list))
    return {str(entry.get(key)) for entries in lists for entry in entries if isinstance(entry, dict)}


def _can_prune(owner: PackNode, node: PackNode) -> bool:
    if not isinstance(owner.value, Section):
        return False
    default = type(owner.value).model_fields[str(node.path[-1])].default
    return not node.field_type.is_section if default is None else to_plain_data(default) in ([], {})


def _put_edit(path: PackPath, value: Any, context: FormContext) -> SourceEdit:
    return chain_edits(_expand_edit(path, context), lambda source: editing.put(source, path, value))


def _expand_edit(path: PackPath, context: FormContext) -> SourceEdit:
    """Return the edit that expands any default or shorthand on the way to `path`, so that a part can change."""

    def expand(source: PackSource) -> PackSource:
        for node in list(nodes_along(context.pack, path[:-1]))[1:]:
            given = editing.raw_value(source, node.path)
            is_full = isinstance(given, list if isinstance(node.value, list) else dict)
            if is_full and isinstance(given, list) and len(given) > len(node.value):
                is_full = not node.field_type.type_args[0].is_number_sequence  # one point, standing for a list of one
            if not is_full and (expanded := to_plain_data(node.value)):
                source = editing.put(source, node.path, expanded)
        return source

    return expand


def chain_edits(*edits: SourceEdit) -> SourceEdit:
    def edit(source: PackSource) -> PackSource:
        for each in edits:
            source = each(source)
        return source

    return edit
