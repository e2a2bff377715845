"""Build the rows of a section's form from its schema alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from worldloom.universe import editing
from worldloom.universe.findings import KEY, Path
from worldloom.universe.schema.affordances import Amount
from worldloom.universe.schema.base import Boolean, Section
from worldloom.universe.schema.markers import Rare, Sense
from worldloom.universe.schema.structure import describe, is_prose, summary
from worldloom_studio.models.forms.pages import holds_pages, title_of
from worldloom_studio.models.forms.rows import Control, Member, Row, in_words
from worldloom_studio.models.forms.shapes import Shape, Spot, field
from worldloom_studio.models.forms.spelling import as_text
from worldloom_studio.models.forms.vocabulary import Vocabulary

Fields = dict[str, list[Row]]
"""The rows of each key of a section."""

PAGE_LENGTH = 25
"""The most entries of one collection that are shown at once."""
_BY_SENSE = {Sense.COLOR: Control.COLOR, Sense.ICON: Control.ICON, Sense.HOURS: Control.HOURS}
_DEFAULT = re.compile(r"By default,? (.*?)\.(?: |$)")


class Listing:
    def __init__(self, words: Vocabulary, firsts: Mapping[Path, int]) -> None:
        """`page_starts` has the index of the first entry to show of each long collection."""
        self.words, self._firsts = words, firsts

    def fields(self, spot: Spot, depth: int = 0, owner: str = "") -> Fields:
        section: type[Section] = type(spot.value)
        found: Fields = {}
        is_given = self._written(spot.path) is not None
        for key, info in section.model_fields.items():
            inner = Spot((*spot.path, key), getattr(spot.value, key), field(section, key))
            is_set, label = is_given and key in spot.value.model_fields_set, in_words(key)
            text = describe(section, key).replace("`", "")
            row = Row(
                inner.path,
                Control.TEXT,
                label,
                name=f"{owner}: {label}" if owner else label,
                help=" ".join([text, *[f"It must be {words}." for words in [inner.shape.range_in_words] if words]]),
                hint="" if inner.value is not None else _default_in(text, "" if is_prose(section, key) else "not set"),
                depth=depth,
                is_set=is_set,
                can_reset=is_set and not info.is_required(),
            )
            if key == "type" and spot.shape.variants:
                inner = inner._replace(shape=spot.shape)
                rows = [replace(row, control=Control.CHOICE, value=inner.value, shape=spot.shape)]
            elif is_prose(section, key):
                rows = [self._prose(inner, row)]
            else:
                rows = list(self._rows(inner, row, are_pages=holds_pages(spot.path)))
            is_rare = inner.shape.has(Rare) or is_prose(section, key)
            found[key] = [replace(each, is_rare=True) for each in rows] if is_rare else rows
        return found

    def _rows(self, spot: Spot, row: Row, *, are_pages: bool) -> Iterator[Row]:
        """Yield the rows of one value. `row` already has the label, help and state that its parent gives it."""
        row = replace(row, shape=spot.shape)
        if spot.shape.is_collection:
            yield from self._collection(spot, row, are_pages=are_pages)
        elif not spot.shape.is_section:
            yield self._value(spot, row)
        elif spot.value is None:
            yield replace(row, control=Control.HEADING, can_add=True)
        elif are_pages:
            yield replace(row, control=Control.LINK, can_reset=row.can_reset and spot.shape.is_optional, lead=None)
        else:
            yield replace(row, control=Control.HEADING)
            fields = self.fields(spot, row.depth + 1, row.name)
            yield from in_order(rows for key, rows in fields.items() if key != "type" or not spot.shape.variants)

    def _value(self, spot: Spot, row: Row) -> Row:
        shape, value = spot.shape, spot.value
        control = next((control for sense, control in _BY_SENSE.items() if shape.has(sense)), None)
        if shape.choices or shape.reference:
            control = Control.CHOICE
        elif shape.kind is bool:
            control = Control.SWITCH if not shape.is_optional else Control.CHOICE
        elif shape.is_number and shape.span:
            control = Control.SLIDER
        elif isinstance(value, str) and "\n" in value:
            control = Control.LINES
        if control is None:
            control, value = Control.TEXT, as_text(shape, value, self._written(spot.path))
        color = self.words.colors.get(spot.value, "") if shape.reference else row.color
        return replace(row, control=control, value=value, shape=shape, color=color)

    def _prose(self, spot: Spot, row: Row) -> Row:
        control = (
            Control.LINES
            if isinstance(spot.value, str | None) and not isinstance(spot.value, Boolean)
            else Control.TEXT
        )
        return replace(row, control=control, value=as_text(spot.shape, spot.value, None), shape=spot.shape)

    def _collection(self, spot: Spot, heading: Row, *, are_pages: bool) -> Iterator[Row]:
        entries, parts = spot.value or (), spot.shape.parts
        is_typed = spot.shape.kind is dict and not (parts[0].reference or parts[1].is_section)
        yield replace(heading, control=Control.HEADING, can_add=not is_typed)
        keys: list[Any] = list(entries if isinstance(entries, dict) else range(len(entries)))
        first = min(self._firsts.get(spot.path, 0), max(len(keys) - 1, 0)) // PAGE_LENGTH * PAGE_LENGTH
        like = Row(spot.path, Control.TEXT, "", name=heading.name, help=heading.help, depth=heading.depth)
        if len(keys) > PAGE_LENGTH:
            yield replace(like, control=Control.PAGER, label="Showing", value=(first, len(keys)))
        for key in keys[first : first + PAGE_LENGTH]:
            entry = Spot((*spot.path, key if spot.shape.kind is list else str(key)), entries[key], parts[-1])
            row = replace(like, path=entry.path, is_set=heading.is_set, member=Member(entry.path, len(keys)))
            row = self._keyed(row, parts[0]) if spot.shape.kind is dict else _numbered(row, entry)
            if isinstance(entry.value, Amount):
                yield self._amount(entry, row, heading.name)
            else:
                yield from self._rows(entry, row, are_pages=are_pages)
        if is_typed:
            yield replace(like, control=Control.NEW, name=f"Add to {heading.name}", value="", hint="Add  key: value")

    def _keyed(self, row: Row, shape: Shape) -> Row:
        key = str(row.path[-1])
        lead = Row((*row.path, KEY), Control.TEXT, "", name=f"{row.name}: key {key}", help=key)
        lead = self._value(Spot(lead.path, key, shape), lead) if shape.reference else replace(lead, value=key)
        return replace(row, label=key, name=f"{row.name}: {key}", lead=lead, color=lead.color)

    def _amount(self, spot: Spot, row: Row, owner: str) -> Row:
        """Return one row for a meter and its amount, in the meter's colour."""
        name, shape = f"{owner}: {spot.value.meter}", field(Amount, "amount").with_range_of(spot.shape)
        meter = Spot((*spot.path, "meter"), spot.value.meter, field(Amount, "meter"))
        lead = self._value(meter, Row(meter.path, Control.CHOICE, "", name=f"{owner}: meter"))
        row = replace(row, path=(*spot.path, "amount"), name=name, lead=lead, color=lead.color)
        return self._value(Spot(row.path, spot.value.amount, shape), row)

    def _written(self, path: Path) -> Any:
        return editing.written(self.words.source, path)


def in_order(groups: Iterable[list[Row]]) -> list[Row]:
    """Flatten groups of rows. Those with a heading come last, or the rows after them would seem to belong to them."""
    return [row for rows in sorted(groups, key=lambda rows: rows[0].control is Control.HEADING) for row in rows]


def _numbered(row: Row, entry: Spot) -> Row:
    if isinstance(entry.value, Section):
        title = title_of(entry)
        return replace(row, label=title, name=f"{row.name}: {title}", help=summary(type(entry.value)).replace("`", ""))
    return replace(row, name=f"{row.name} {int(row.path[-1]) + 1}")


def _default_in(help_text: str, otherwise: str) -> str:
    """Return the default that a help text states with "By default", for use as a placeholder."""
    return found[1] if (found := _DEFAULT.search(help_text)) else otherwise
