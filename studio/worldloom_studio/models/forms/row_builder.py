"""Build the rows of a section's form from its schema alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from worldloom.universe import editing
from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.schema.base import Section, YamlBool
from worldloom.universe.schema.introspection import is_prose, key_help, section_help
from worldloom.universe.schema.markers import Advanced, ValueRole
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import FieldType, PackNode, is_amount, type_of_field
from worldloom_studio.models.forms.pages import holds_pages, section_title
from worldloom_studio.models.forms.rows import CollectionEntry, ControlKind, FormRow, key_label
from worldloom_studio.models.forms.value_text import value_to_text

RowsByKey = dict[str, list[FormRow]]
"""The rows of each key of a section."""

PAGE_LENGTH = 25
"""The most entries of one collection that are shown at once."""
_CONTROL_BY_MARKER = {
    ValueRole.COLOR: ControlKind.COLOR,
    ValueRole.ICON: ControlKind.ICON,
    ValueRole.HOURS: ControlKind.HOURS,
}
_DEFAULT_PATTERN = re.compile(r"By default,? (.*?)\.(?: |$)")


class RowBuilder:
    def __init__(self, context: FormContext, page_starts: Mapping[PackPath, int]) -> None:
        """`page_starts` has the index of the first entry to show of each long collection."""
        self.context, self._page_starts = context, page_starts

    def rows_by_key(self, node: PackNode, depth: int = 0, owner: str = "") -> RowsByKey:
        section: type[Section] = type(node.value)
        found: RowsByKey = {}
        is_given = self._written(node.path) is not None
        for key, info in section.model_fields.items():
            inner = PackNode((*node.path, key), getattr(node.value, key), type_of_field(section, key))
            is_set, label = is_given and key in node.value.model_fields_set, key_label(key)
            text = key_help(section, key).replace("`", "")
            row = FormRow(
                inner.path,
                ControlKind.TEXT,
                label,
                name=f"{owner}: {label}" if owner else label,
                help=" ".join([text, *[f"It must be {limits}." for limits in [inner.field_type.range_text] if limits]]),
                placeholder=""
                if inner.value is not None
                else _default_from_help(text, "" if is_prose(section, key) else "not set"),
                depth=depth,
                is_set=is_set,
                can_reset=is_set and not info.is_required(),
            )
            if key == "type" and node.field_type.variants:
                inner = inner._replace(field_type=node.field_type)
                rows = [replace(row, control=ControlKind.CHOICE, value=inner.value, field_type=node.field_type)]
            elif is_prose(section, key):
                rows = [self._prose_row(inner, row)]
            else:
                rows = list(self._rows(inner, row, as_links=holds_pages(node.path)))
            is_advanced = inner.field_type.has_marker(Advanced) or is_prose(section, key)
            found[key] = [replace(each, is_advanced=True) for each in rows] if is_advanced else rows
        return found

    def _rows(self, node: PackNode, row: FormRow, *, as_links: bool) -> Iterator[FormRow]:
        """Yield the rows of one value. `row` already has the label, help and state that its parent gives it."""
        row = replace(row, field_type=node.field_type)
        if node.field_type.is_collection:
            yield from self._collection_rows(node, row, as_links=as_links)
        elif not node.field_type.is_section:
            yield self._value_row(node, row)
        elif node.value is None:
            yield replace(row, control=ControlKind.HEADING, can_add=True)
        elif as_links:
            yield replace(
                row, control=ControlKind.LINK, can_reset=row.can_reset and node.field_type.is_optional, key_row=None
            )
        else:
            yield replace(row, control=ControlKind.HEADING)
            fields = self.rows_by_key(node, row.depth + 1, row.name)
            yield from flatten_rows(
                rows for key, rows in fields.items() if key != "type" or not node.field_type.variants
            )

    def _value_row(self, node: PackNode, row: FormRow) -> FormRow:
        field_type, value = node.field_type, node.value
        control = next(
            (control for marker, control in _CONTROL_BY_MARKER.items() if field_type.has_marker(marker)), None
        )
        if field_type.choices or field_type.reference_kind:
            control = ControlKind.CHOICE
        elif field_type.origin is bool:
            control = ControlKind.SWITCH if not field_type.is_optional else ControlKind.CHOICE
        elif field_type.is_number and field_type.slider_range:
            control = ControlKind.SLIDER
        elif isinstance(value, str) and "\n" in value:
            control = ControlKind.MULTILINE
        if control is None:
            control, value = ControlKind.TEXT, value_to_text(field_type, value, self._written(node.path))
        color = self.context.meter_colors.get(node.value, "") if field_type.reference_kind else row.color
        return replace(row, control=control, value=value, field_type=field_type, color=color)

    def _prose_row(self, node: PackNode, row: FormRow) -> FormRow:
        control = (
            ControlKind.MULTILINE
            if isinstance(node.value, str | None) and not isinstance(node.value, YamlBool)
            else ControlKind.TEXT
        )
        return replace(
            row, control=control, value=value_to_text(node.field_type, node.value, None), field_type=node.field_type
        )

    def _collection_rows(self, node: PackNode, heading: FormRow, *, as_links: bool) -> Iterator[FormRow]:
        entries, parts = node.value or (), node.field_type.type_args
        has_free_keys = node.field_type.origin is dict and not (parts[0].reference_kind or parts[1].is_section)
        yield replace(heading, control=ControlKind.HEADING, can_add=not has_free_keys)
        keys: list[Any] = list(entries if isinstance(entries, dict) else range(len(entries)))
        first = min(self._page_starts.get(node.path, 0), max(len(keys) - 1, 0)) // PAGE_LENGTH * PAGE_LENGTH
        template = FormRow(node.path, ControlKind.TEXT, "", name=heading.name, help=heading.help, depth=heading.depth)
        if len(keys) > PAGE_LENGTH:
            yield replace(template, control=ControlKind.PAGER, label="Showing", value=(first, len(keys)))
        for key in keys[first : first + PAGE_LENGTH]:
            entry = PackNode((*node.path, key if node.field_type.origin is list else str(key)), entries[key], parts[-1])
            row = replace(
                template, path=entry.path, is_set=heading.is_set, entry=CollectionEntry(entry.path, len(keys))
            )
            row = (
                self._with_key_control(row, parts[0])
                if node.field_type.origin is dict
                else _with_item_title(row, entry, self.context)
            )
            if is_amount(type(entry.value)):
                yield self._amount_row(entry, row, heading.name)
            else:
                yield from self._rows(entry, row, as_links=as_links)
        if has_free_keys:
            yield replace(
                template,
                control=ControlKind.NEW_ENTRY,
                name=f"Add to {heading.name}",
                value="",
                placeholder="Add  key: value",
            )

    def _with_key_control(self, row: FormRow, field_type: FieldType) -> FormRow:
        key = str(row.path[-1])
        key_row = FormRow((*row.path, KEY), ControlKind.TEXT, "", name=f"{row.name}: key {key}", help=key)
        key_row = (
            self._value_row(PackNode(key_row.path, key, field_type), key_row)
            if field_type.reference_kind
            else replace(key_row, value=key)
        )
        return replace(row, label=key, name=f"{row.name}: {key}", key_row=key_row, color=key_row.color)

    def _amount_row(self, node: PackNode, row: FormRow, owner: str) -> FormRow:
        """Return one row for a meter and its amount, in the meter's colour."""
        name, field_type = (
            f"{owner}: {node.value.meter}",
            type_of_field(type(node.value), "amount").with_range_of(node.field_type),
        )
        meter = PackNode((*node.path, "meter"), node.value.meter, type_of_field(type(node.value), "meter"))
        key_row = self._value_row(meter, FormRow(meter.path, ControlKind.CHOICE, "", name=f"{owner}: meter"))
        row = replace(row, path=(*node.path, "amount"), name=name, key_row=key_row, color=key_row.color)
        return self._value_row(PackNode(row.path, node.value.amount, field_type), row)

    def _written(self, path: PackPath) -> Any:
        return editing.raw_value(self.context.source, path)


def flatten_rows(groups: Iterable[list[FormRow]]) -> list[FormRow]:
    """Flatten groups of rows. Those with a heading come last, or the rows after them would seem to belong to them."""
    return [row for rows in sorted(groups, key=lambda rows: rows[0].control is ControlKind.HEADING) for row in rows]


def _with_item_title(row: FormRow, entry: PackNode, context: FormContext) -> FormRow:
    if isinstance(entry.value, Section):
        title = section_title(entry, context)
        return replace(
            row, label=title, name=f"{row.name}: {title}", help=section_help(type(entry.value)).replace("`", "")
        )
    return replace(row, name=f"{row.name} {int(row.path[-1]) + 1}")


def _default_from_help(help_text: str, otherwise: str) -> str:
    """Return the default that a help text states with "By default", for use as a placeholder."""
    return found[1] if (found := _DEFAULT_PATTERN.search(help_text)) else otherwise
