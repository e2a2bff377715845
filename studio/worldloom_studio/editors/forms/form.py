"""A form for a section of the pack, generated from its schema."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.findings import Path
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.forms.lines import Line, build_of, line_for
from worldloom_studio.models.forms.problems import row_for
from worldloom_studio.models.forms.rows import Row
from worldloom_studio.models.forms.sheet import Sheet
from worldloom_studio.models.forms.tailoring import has_uses
from worldloom_studio.models.notice import Notice
from worldloom_studio.style import restyle_all


class Form(QWidget):
    """The view of a `FormModel`, limited to `keys` if any are given. `refresh` is cheap while nothing has changed."""

    pointed_at = Signal(QWidget)
    """This row widget should be scrolled into view."""

    def __init__(self, commands: Commands, path: Path, only: Sequence[str] = ()) -> None:
        super().__init__()
        self._commands, self._studio, self._only = commands, commands.studio, only
        self.path, self.lines = path, list[Line]()
        self.sheet = Sheet(self._studio.document, path, only)
        self._shown: object = None
        self._report: object = None
        self._focus: object = None
        self._is_busy = False
        # Lines are made late, and would come last in the window's tab order if they did not follow this.
        self._anchor = QWidget(self, focusPolicy=Qt.FocusPolicy.TabFocus, visible=False)
        self._layout = column(gap=5)
        self.setLayout(self._layout)

    def show_path(self, path: Path) -> None:
        """Choose the section to show, from the next refresh on."""
        self.path = path

    def refresh(self) -> None:
        document, checker = self._studio.document, self._studio.checker
        if self._is_busy:
            return
        if self.sheet.document is not document or self.sheet.path != self.path:
            self.sheet, self._report = Sheet(document, self.path, self._only), None
        if checker.report is not self._report and checker.is_current(document.source):
            self._report, self._shown = checker.report, None
            self.sheet.take_problems(checker.problems)
        if is_asked_for := document.focus is not self._focus:
            self._focus, self._shown = document.focus, None
            self.sheet.reveal(document.selection)
        if (state := (self.sheet, document.draft.edition)) != self._shown:
            self._shown = state
            self._show(self.sheet.rows())
        if is_asked_for and (line := self.line_at(document.selection)):
            self.pointed_at.emit(line)

    def line_at(self, path: Path) -> Line | None:
        """Return the row widget that comes nearest to showing `path`."""
        index = row_for([line.row for line in self.lines], path)
        return None if index is None else self.lines[index]

    def follow(self, link: Row) -> None:
        self._do(lambda: self.sheet.select(link))

    def select(self, row: Row) -> None:
        if not self._is_busy:
            self.sheet.select(row)
            self._focus = self._studio.document.focus

    def enter(self, row: Row, value: object, gesture: object = None) -> None:
        self._do(lambda: self.sheet.enter(row, value, gesture))

    def add(self, row: Row, option: str | None = None) -> None:
        self._do(lambda: self.sheet.add(row, option))

    def remove(self, row: Row) -> None:
        if row.member and has_uses(self._studio.document, row.member.path):
            self._commands.deletion_wanted.emit(row.member.path)
        else:
            self._do(lambda: self.sheet.remove(row))

    def move_entry(self, row: Row, step: int) -> None:
        self._do(lambda: self.sheet.move(row, step))

    def pop_up(self, menu: QMenu, row: Row, at: QPoint) -> None:
        self._commands.doctor.pop_up(menu, row.path, at)

    def take_back(self) -> None:
        if self.sheet.take_back():
            self._do(lambda: None)

    def _do(self, work: Callable[[], Path | None]) -> None:
        """Run an edit and refresh. If `edit` returns a path, the row at that path gets the focus."""
        if self._is_busy:
            return
        places: list[Path | None] = []

        def act() -> None:
            places.append(work())
            self._shown, self._focus = None, self._studio.document.focus
            if self.sheet.caution:
                self._studio.notice, self.sheet.caution = Notice(self.sheet.caution, is_warning=True), None

        self._commands.obey(act)
        self.refresh()
        if any(places) and self.lines:
            line = self.line_at(places[0] or ()) or self.lines[0]
            line.take_focus()
            self.pointed_at.emit(line)

    def _show(self, rows: list[Row]) -> None:
        """Update the row widgets. Edits are ignored meanwhile, as deleting a row moves the focus like a user would."""
        self._is_busy = True
        try:
            if [build_of(line.row) for line in self.lines] != [*map(build_of, rows)]:
                self._arrange(rows)
            for line, row in zip(self.lines, rows, strict=True):
                line.show_row(row)
        finally:
            self._is_busy = False

    def _arrange(self, rows: list[Row]) -> None:
        spare = {build_of(line.row): line for line in self.lines}
        self.lines = [spare.pop(build) if (build := build_of(row)) in spare else self._made(row) for row in rows]
        stops = [self._anchor, *(stop for line in self.lines for stop in line.stops)]
        for line in spare.values():
            self._layout.removeWidget(line)
            line.hide()
            line.deleteLater()
        for index, line in enumerate(self.lines):
            if self._layout.indexOf(line) != index:
                self._layout.removeWidget(line)
                self._layout.insertWidget(index, line)
                line.show()
        for first, second in pairwise(stops):
            QWidget.setTabOrder(first, second)

    def _made(self, row: Row) -> Line:
        line = line_for(self, row)
        restyle_all(line, self._studio.theme)
        line.show_row(row)
        return line
