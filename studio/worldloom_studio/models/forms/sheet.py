"""The model of one form: its rows as the pack now stands, and the edits that the user can make in it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from worldloom.errors import WorldloomError
from worldloom.universe import Diagnostic, PackSource, editing
from worldloom.universe.findings import KEY, Path
from worldloom.universe.schema.affordances import Amount
from worldloom.universe.schema.base import Section
from worldloom.universe.schema.structure import summary
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms import edits
from worldloom_studio.models.forms.listing import PAGE_LENGTH, Listing, in_order
from worldloom_studio.models.forms.problems import problems_within, row_for, with_problems
from worldloom_studio.models.forms.rows import Control, Member, Problem, Row, in_words
from worldloom_studio.models.forms.shapes import spot_at
from worldloom_studio.models.forms.spelling import entry_from_text, from_text
from worldloom_studio.models.forms.tailoring import tailored_fields
from worldloom_studio.models.forms.vocabulary import Vocabulary
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.wording import some_of

TRUTHS: dict[Any, str] = {True: "yes", False: "no"}
_COMPACT = (Control.ICON, Control.COLOR)
_TYPED = (Control.TEXT, Control.LINES, Control.SLIDER)


@dataclass(frozen=True)
class _Refusal:
    row: Row
    """The row, with the value that was entered."""
    reason: str
    source: PackSource
    edit: edits.Edit | None = None


class Sheet:
    """The form of the section at `path`; the empty path lists the pack's files.

    A rejected value stays in its row with the reason, and is tried again together with the next one. So two values that
    only fit each other can be changed one after the other.
    """

    def __init__(self, document: Document, path: Path, only: Sequence[str] = ()) -> None:
        """With `only`, the form has just those keys, and no "More"."""
        self.document, self.path, self._only = document, path, only
        self.shows_more = False
        self.caution: str | None = None
        """A warning on what the last edit did beyond what was asked. The view shows and clears it."""
        self._firsts: dict[Path, int] = {}
        self._problems: dict[Path, Problem] = {}
        self._refusals: list[_Refusal] = []

    def take_problems(self, diagnostics: Sequence[Diagnostic]) -> None:
        """Set the diagnostics to show, which must be those of the document's current text."""
        self._problems = problems_within(self.document, self.path, diagnostics) if self.path else {}

    def rows(self) -> list[Row]:
        rows, unplaced = with_problems(self._all_rows(), self._problems)
        for refusal in self._standing():
            rows = [_refused(row, refusal) for row in rows]
        if self._only:
            return rows
        notes = [Row((*self.path, n), Control.NOTE, "", problem=problem) for n, problem in enumerate(unplaced[:3])]
        if not (rare := [row for row in rows if row.is_rare]):
            return [*notes, *rows]
        if not self.shows_more:
            return [*notes, *(row for row in rows if not row.is_rare), self._more(rare)]
        above, below = list[Row](), list[Row]()
        side = above
        for row in rows:  # a nested row stays under its heading
            side = side if row.depth else below if row.is_rare else above
            side.append(row)
        return [*notes, *above, self._more(rare), *below]

    def reveal(self, path: Path) -> None:
        """Make sure that the row for `path` is among those shown."""
        if path[: len(self.path)] == self.path != path:
            self._firsts |= {path[:depth]: key for depth, key in enumerate(path) if isinstance(key, int)}
            rows = self._all_rows()
            self.shows_more |= (index := row_for(rows, path)) is not None and rows[index].is_rare

    def choices(self, row: Row) -> dict[Any, str]:
        """Return the label of each value in the menu of a choice, or of a heading's + button."""
        shape, words = row.shape, Vocabulary(self.document)
        if row.control is Control.PAGER:
            return {first: stretch(first, row.value[1]) for first in range(0, row.value[1], PAGE_LENGTH)}
        if row.control is Control.HEADING:
            if variants := shape.parts[0].variants:
                return {tag: in_words(tag) for tag in variants}
            spot = spot_at(words.pack, row.path)
            taken = {getattr(entry, "meter", entry) for entry in (spot and spot.value) or ()}
            return {name: name for name in words.names(shape.parts[0].reference or "meter") if name not in taken}
        if shape.kind is bool:
            return TRUTHS
        names = words.names(shape.reference) if shape.reference else shape.variants or shape.choices
        return {name: name for name in names}

    def select(self, row: Row) -> Path:
        path = row.path[:-1] if row.path[-1:] == (KEY,) else row.path
        if path != self.document.selection and row.control not in (Control.NOTE, Control.MORE, Control.PAGER):
            self.document.select(path)
        return path

    def enter(self, row: Row, value: Any, gesture: Hashable | None = None) -> None:
        """Apply the value from a row's control. None, or no text, resets it to its default."""
        if row.control is Control.MORE:
            self.shows_more = not self.shows_more
        elif row.control is Control.PAGER:
            self._firsts[row.path] = value
        else:
            self.select(row)
            self._set(replace(row, value=value), gesture)

    def add(self, row: Row, option: str | None = None) -> Path | None:
        """Add an entry under a heading, and return its path."""
        words, before = Vocabulary(self.document), self.document.source
        try:
            if row.action:
                row.action(self.document, option)
            elif spot := spot_at(words.pack, row.path):
                edit, place = edits.adding(spot, option, words)
                self._change("add to", row, edit, place)
                self._firsts[row.path] = len(spot.value or ()) if spot.shape.is_collection else 0
        except WorldloomError as error:
            self._refuse(row, error)
        return self.document.selection if self.document.source is not before else None

    def remove(self, row: Row) -> None:
        """Remove an entry from its collection, or reset anything else to its default."""
        if row.action and row.control is Control.TEXT:
            self._set(replace(row, value=None), None)
            return
        edit = edits.removing(row.member or Member(row.path, 0), Vocabulary(self.document))
        place = row.member.path[:-1] if row.member else row.path
        self._change("remove" if row.member else "reset", row if row.member else replace(row, value=None), edit, place)

    def move(self, row: Row, step: int) -> Path | None:
        """Move a list's entry by `step`, and return its new path."""
        if not (member := row.member) or isinstance(index := member.path[-1], str):
            return None
        if not 0 <= (to := index + step) < member.among:
            return None
        edit, home = edits.moving(member, to, Vocabulary(self.document)), member.path[:-1]
        self._change("move", row, edit, home if row.control is Control.LINK else (*home, to))
        self._firsts[home] = to
        return (*home, to)

    def take_back(self) -> bool:
        """Forget the rejected values, and return whether there were any."""
        had_any, self._refusals = bool(self._standing()), []
        return had_any

    def _all_rows(self) -> list[Row]:
        document, words = self.document, Vocabulary(self.document)
        if not self.path:
            files = document.source.kind.schemas.items()
            return [Row((stem,), Control.LINK, in_words(stem), help=summary(file)) for stem, file in files]
        if not (spot := spot_at(words.pack, self.path)) or not isinstance(spot.value, Section):
            return []
        fields = tailored_fields(Listing(words, self._firsts), spot)
        rows = in_order(fields[key] for key in self._only or fields)
        compact = [row for control in _COMPACT for row in rows[1:] if row.control is control and not row.depth]
        if compact and rows[0].control is Control.TEXT:
            return [replace(rows[0], extras=tuple(compact)), *(row for row in rows[1:] if row not in compact)]
        return rows

    def _more(self, rare: list[Row]) -> Row:
        """Return the More row. While closed, it names the keys set behind it, and shows their first problem."""
        given = [row.label.lower() for row in rare if row.can_reset and not row.depth and not self.shows_more]
        problem = None if self.shows_more else next((row.problem for row in rare if row.problem), None)
        return Row(self.path, Control.MORE, "More", self.shows_more, hint=some_of(given, 4, ", "), problem=problem)

    def _set(self, row: Row, gesture: Hashable | None) -> None:
        """Apply the value that was entered, which is `row.value`."""
        try:
            value = self._read(row, row.value)
            if row.action:
                self.caution = row.action(self.document, value)
                self._refusals = []
            else:
                edit = edits.setting(row, value, Vocabulary(self.document))
                self._change("change", row, edit, (*row.path[:-2], value) if row.path[-1] == KEY else row.path, gesture)
        except WorldloomError as error:
            self._refuse(row, error)

    def _read(self, row: Row, entered: Any) -> Any:
        if row.control is Control.NEW:
            return entry_from_text(entered) if entered else {}
        if isinstance(entered, str) and row.control in _TYPED and row.path[-1] != KEY:
            return from_text(row, entered, editing.written(self.document.source, row.path))
        return entered

    def _change(self, verb: str, row: Row, edit: edits.Edit, place: Path, gesture: Hashable | None = None) -> None:
        """Try the edit together with all the rejected edits of other rows, then with fewer and fewer of them."""
        held = [refusal.edit for refusal in self._standing(but=row) if refusal.edit]
        for first in range(len(held) + 1):
            try:
                self.document.change(f"{verb} {row.name.lower()}", edits.in_turn(*held[first:], edit), place, gesture)
            except WorldloomError as error:
                reason = error
            else:
                self._refusals = []
                self.document.select(place)
                return
        self._refuse(row, reason, edit)

    def _refuse(self, row: Row, error: WorldloomError, edit: edits.Edit | None = None) -> None:
        refusal = _Refusal(row, Notice.of_error(error).text.replace("`", ""), self.document.source, edit)
        self._refusals = [*self._standing(but=row), refusal]
        self.shows_more |= row.control is Control.CHOICE and not row.shape.reference  # it may need a key from there

    def _standing(self, but: Row | None = None) -> list[_Refusal]:
        """Return the rejections that still apply. One lapses when the text changes."""
        current = (refusal for refusal in self._refusals if refusal.source is self.document.source)
        return [refusal for refusal in current if not but or refusal.row.path != but.path]


def stretch(first: int, count: int) -> str:
    return f"{first + 1} to {min(first + PAGE_LENGTH, count)} of {count}"


def adds_by_menu(row: Row) -> bool:
    """Whether what is added under a heading is picked from `FormModel.choices`."""
    part = row.shape.parts[0] if row.shape.is_collection else row.shape
    return row.shape.is_collection and bool(part.variants or part.reference or part.kind is Amount)


def _refused(row: Row, refusal: _Refusal) -> Row:
    entered = refusal.row
    if not any((part.path, part.control) == (entered.path, entered.control) for part in row.parts):
        return row
    if row.lead and row.lead.path == entered.path:
        row = replace(row, lead=replace(row.lead, value=entered.value))
    elif row.path == entered.path:
        row = replace(row, value=entered.value, is_set=True)
    return replace(row, problem=Problem(refusal.reason))
