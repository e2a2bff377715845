"""The model of one form: its rows as the pack now stands, and the edits that the user can make in it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackSource, editing
from worldloom.universe.findings import KEY, PackPath
from worldloom.universe.relevance.settings import is_relevant
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.introspection import section_help
from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.forms import edits
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.field_types import PackNode, is_amount, node_at
from worldloom_studio.models.forms.problems import nearest_row_index, problems_within, with_problems
from worldloom_studio.models.forms.row_builder import PAGE_LENGTH, RowBuilder, RowsByKey, flatten_rows
from worldloom_studio.models.forms.rows import (
    CollectionEntry,
    ControlKind,
    FormRow,
    RowProblem,
    key_label,
    marked_inactive,
)
from worldloom_studio.models.forms.value_text import entry_from_text, value_from_text
from worldloom_studio.models.kind_hooks import kind_hook
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.document import Document

BOOLEAN_LABELS: dict[Any, str] = {True: "yes", False: "no"}
_INLINE_CONTROLS = (ControlKind.ICON, ControlKind.COLOR)
_TEXT_CONTROLS = (ControlKind.TEXT, ControlKind.MULTILINE, ControlKind.SLIDER)


@dataclass(frozen=True)
class _RejectedValue:
    row: FormRow
    """The row, with the value that was entered."""
    reason: str
    source: PackSource
    edit: edits.SourceEdit | None = None


class FormModel:
    """The form of the section at `path`; the empty path lists the pack's files.

    A rejected value stays in its row with the reason, and is tried again together with the next one. So two values that
    only fit each other can be changed one after the other.
    """

    def __init__(self, document: Document, path: PackPath, only: Sequence[str] = ()) -> None:
        """With `only`, the form has just those keys, and no "More"."""
        self.document, self.path, self._only = document, path, only
        self.shows_more = False
        self.warning: str | None = None
        """A warning on what the last edit did beyond what was asked. The view shows and clears it."""
        self._page_starts: dict[PackPath, int] = {}
        self._problems: dict[PackPath, RowProblem] = {}
        self._rejections: list[_RejectedValue] = []

    def set_problems(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Set the diagnostics to show, which must be those of the document's current text."""
        self._problems = problems_within(self.document, self.path, diagnostics) if self.path else {}

    def rows(self) -> list[FormRow]:
        rows, unplaced = with_problems(self._all_rows(), self._problems)
        for rejection in self._current_rejections():
            rows = [_with_rejection(row, rejection) for row in rows]
        if self._only:
            return rows
        notes = [
            FormRow((*self.path, n), ControlKind.NOTE, "", problem=problem) for n, problem in enumerate(unplaced[:3])
        ]
        if not (advanced := [row for row in rows if row.is_advanced]):
            return [*notes, *rows]
        if not self.shows_more:
            return [*notes, *(row for row in rows if not row.is_advanced), self._more_row(advanced)]
        above, below = list[FormRow](), list[FormRow]()
        side = above
        for row in rows:  # a nested row stays under its heading
            side = side if row.depth else below if row.is_advanced else above
            side.append(row)
        return [*notes, *above, self._more_row(advanced), *below]

    def reveal(self, path: PackPath) -> None:
        """Make sure that the row for `path` is among those shown."""
        if path[: len(self.path)] == self.path != path:
            self._page_starts |= {path[:depth]: key for depth, key in enumerate(path) if isinstance(key, int)}
            rows = self._all_rows()
            self.shows_more |= (index := nearest_row_index(rows, path)) is not None and rows[index].is_advanced

    def choices(self, row: FormRow) -> dict[Any, str]:
        """Return the label of each value in the menu of a choice, or of a heading's + button."""
        field_type, context = row.field_type, FormContext.of(self.document)
        if row.control is ControlKind.PAGER:
            return {first: page_label(first, row.value[1]) for first in range(0, row.value[1], PAGE_LENGTH)}
        if row.control is ControlKind.HEADING:
            if variants := field_type.type_args[0].variants:
                return {tag: key_label(tag) for tag in variants}
            node = node_at(context.pack, row.path)
            taken = {getattr(entry, "meter", entry) for entry in (node and node.value) or ()}
            return {
                name: name
                for name in context.names(field_type.type_args[0].reference_kind or "meter")
                if name not in taken
            }
        if field_type.origin is bool:
            return BOOLEAN_LABELS
        names = (
            context.names(field_type.reference_kind)
            if field_type.reference_kind
            else field_type.variants or field_type.choices
        )
        return {name: name for name in names}

    def select(self, row: FormRow) -> PackPath:
        path = row.path[:-1] if row.path[-1:] == (KEY,) else row.path
        if path != self.document.selection and row.control not in (
            ControlKind.NOTE,
            ControlKind.MORE,
            ControlKind.PAGER,
        ):
            self.document.select(path)
        return path

    def set_value(self, row: FormRow, value: Any, merge_key: Hashable | None = None) -> None:
        """Apply the value from a row's control. None, or no text, resets it to its default."""
        if row.control is ControlKind.MORE:
            self.shows_more = not self.shows_more
        elif row.control is ControlKind.PAGER:
            self._page_starts[row.path] = value
        else:
            self.select(row)
            self._set(replace(row, value=value), merge_key)

    def add(self, row: FormRow, option: str | None = None) -> PackPath | None:
        """Add an entry under a heading, and return its path."""
        context, before = FormContext.of(self.document), self.document.source
        try:
            if row.handler:
                row.handler(self.document, option)
            elif node := node_at(context.pack, row.path):
                edit, target_path = edits.add_edit(node, option, context)
                self._apply_edit("add to", row, edit, target_path)
                self._page_starts[row.path] = len(node.value or ()) if node.field_type.is_collection else 0
        except WorldloomError as error:
            self._reject(row, error)
        return self.document.selection if self.document.source is not before else None

    def remove(self, row: FormRow) -> None:
        """Remove an entry from its collection, or reset anything else to its default."""
        if row.handler and row.control is ControlKind.TEXT:
            self._set(replace(row, value=None), None)
            return
        edit = edits.remove_edit(row.entry or CollectionEntry(row.path, 0), FormContext.of(self.document))
        target_path = row.entry.path[:-1] if row.entry else row.path
        self._apply_edit(
            "remove" if row.entry else "reset", row if row.entry else replace(row, value=None), edit, target_path
        )

    def move(self, row: FormRow, step: int) -> PackPath | None:
        """Move a list's entry by `step`, and return its new path."""
        if not (list_entry := row.entry) or isinstance(index := list_entry.path[-1], str):
            return None
        if not 0 <= (to := index + step) < list_entry.collection_size:
            return None
        edit, list_path = edits.move_edit(list_entry, to, FormContext.of(self.document)), list_entry.path[:-1]
        self._apply_edit("move", row, edit, list_path if row.control is ControlKind.LINK else (*list_path, to))
        self._page_starts[list_path] = to
        return (*list_path, to)

    def clear_rejections(self) -> bool:
        """Forget the rejected values, and return whether there were any."""
        had_any, self._rejections = bool(self._current_rejections()), []
        return had_any

    def _all_rows(self) -> list[FormRow]:
        document, context = self.document, FormContext.of(self.document)
        if not self.path:
            files = document.source.kind.schemas.items()
            return [
                FormRow((stem,), ControlKind.LINK, key_label(stem), help=section_help(file)) for stem, file in files
            ]
        if not (node := node_at(context.pack, self.path)) or not isinstance(node.value, Section):
            return []
        fields = _rows_for_pack(RowBuilder(context, self._page_starts), node)
        rows = flatten_rows(fields[key] for key in self._only or fields)
        inline = [row for control in _INLINE_CONTROLS for row in rows[1:] if row.control is control and not row.depth]
        if inline and rows[0].control is ControlKind.TEXT:
            return [replace(rows[0], extras=tuple(inline)), *(row for row in rows[1:] if row not in inline)]
        return rows

    def _more_row(self, advanced: list[FormRow]) -> FormRow:
        """Return the More row. While closed, it names the keys set behind it, and shows their first problem."""
        given = [row.label.lower() for row in advanced if row.can_reset and not row.depth and not self.shows_more]
        problem = None if self.shows_more else next((row.problem for row in advanced if row.problem), None)
        return FormRow(
            self.path,
            ControlKind.MORE,
            "More",
            self.shows_more,
            placeholder=join_truncated(given, 4, ", "),
            problem=problem,
        )

    def _set(self, row: FormRow, merge_key: Hashable | None) -> None:
        """Apply the value that was entered, which is `row.value`."""
        try:
            value = self._parse(row, row.value)
            if row.handler:
                self.warning = row.handler(self.document, value)
                self._rejections = []
            else:
                edit = edits.set_edit(row, value, FormContext.of(self.document))
                self._apply_edit(
                    "change", row, edit, (*row.path[:-2], value) if row.path[-1] == KEY else row.path, merge_key
                )
        except WorldloomError as error:
            self._reject(row, error)

    def _parse(self, row: FormRow, entered: Any) -> Any:
        if row.control is ControlKind.NEW_ENTRY:
            return entry_from_text(entered) if entered else {}
        if isinstance(entered, str) and row.control in _TEXT_CONTROLS and row.path[-1] != KEY:
            return value_from_text(row, entered, editing.raw_value(self.document.source, row.path))
        return entered

    def _apply_edit(
        self, verb: str, row: FormRow, edit: edits.SourceEdit, target_path: PackPath, merge_key: Hashable | None = None
    ) -> None:
        """Try the edit together with all the rejected edits of other rows, then with fewer and fewer of them."""
        held = [rejection.edit for rejection in self._current_rejections(exclude=row) if rejection.edit]
        for first in range(len(held) + 1):
            try:
                self.document.apply_edit(
                    f"{verb} {row.name.lower()}", edits.chain_edits(*held[first:], edit), target_path, merge_key
                )
            except WorldloomError as error:
                reason = error
            else:
                self._rejections = []
                self.document.select(target_path)
                return
        self._reject(row, reason, edit)

    def _reject(self, row: FormRow, error: WorldloomError, edit: edits.SourceEdit | None = None) -> None:
        rejection = _RejectedValue(row, Notice.from_error(error).text.replace("`", ""), self.document.source, edit)
        self._rejections = [*self._current_rejections(exclude=row), rejection]
        # A refused choice may need a key that is among the hidden rows.
        self.shows_more |= row.control is ControlKind.CHOICE and not row.field_type.reference_kind

    def _current_rejections(self, exclude: FormRow | None = None) -> list[_RejectedValue]:
        """Return the rejections that still apply. One lapses when the text changes."""
        current = (rejection for rejection in self._rejections if rejection.source is self.document.source)
        return [rejection for rejection in current if not exclude or rejection.row.path != exclude.path]


def page_label(first: int, count: int) -> str:
    return f"{first + 1} to {min(first + PAGE_LENGTH, count)} of {count}"


def adds_by_menu(row: FormRow) -> bool:
    """Whether what is added under a heading is picked from `FormModel.choices`."""
    part = row.field_type.type_args[0] if row.field_type.is_collection else row.field_type
    return row.field_type.is_collection and bool(part.variants or part.reference_kind or is_amount(part.origin))


def _rows_for_pack(builder: RowBuilder, node: PackNode) -> RowsByKey:
    """Return a section's rows, with those that have no effect marked inactive, and as the pack's kind adapts them."""
    fields = {
        key: rows if is_relevant(builder.context.pack, node.value, key) else marked_inactive(rows)
        for key, rows in builder.rows_by_key(node).items()
    }
    adapt = kind_hook(builder.context.source.kind, "adapt_rows", lambda builder, node, fields: fields)
    return adapt(builder, node, fields)


def _with_rejection(row: FormRow, rejection: _RejectedValue) -> FormRow:
    entered = rejection.row
    if not any((part.path, part.control) == (entered.path, entered.control) for part in row.parts):
        return row
    if row.key_row and row.key_row.path == entered.path:
        row = replace(row, key_row=replace(row.key_row, value=entered.value))
    elif row.path == entered.path:
        row = replace(row, value=entered.value, is_set=True)
    return replace(row, problem=RowProblem(rejection.reason))
