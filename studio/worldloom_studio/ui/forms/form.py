"""A form for a section of the pack, generated from its schema."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.findings import PackPath
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.forms.form_model import FormModel
from worldloom_studio.models.forms.problems import nearest_row_index
from worldloom_studio.models.forms.rows import FormRow
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.forms.row_widgets import RowWidget, make_row_widget, reuse_key
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.style import restyle_all
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class SchemaForm(QWidget):
    """The view of a `FormModel`, limited to `keys` if any are given. `refresh` is cheap while nothing has changed."""

    scroll_requested = Signal(QWidget)
    """This row widget should be scrolled into view."""

    def __init__(
        self, workspace: Workspace, edit_commands: EditCommands, path: PackPath, keys: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self._workspace, self._edit_commands = workspace, edit_commands
        self._keys = keys
        self.path, self.row_widgets = path, list[RowWidget]()
        self.model = FormModel(workspace.document, path, keys)
        self._shown_state: object = None
        self._report: object = None
        self._focus: object = None
        self._is_updating = False
        # Lines are made late, and would come last in the window's tab order if they did not follow this.
        self._tab_anchor = QWidget(self, focusPolicy=Qt.FocusPolicy.TabFocus, visible=False)
        self._layout = vbox(spacing=5)
        self.setLayout(self._layout)

    def set_path(self, path: PackPath) -> None:
        """Choose the section to show, from the next refresh on."""
        self.path = path

    def refresh(self) -> None:
        document, checker = self._workspace.document, self._workspace.checker
        if self._is_updating:
            return
        if self.model.document is not document or self.model.path != self.path:
            self.model, self._report = FormModel(document, self.path, self._keys), None
        if checker.report is not self._report and checker.is_current(document.source):
            self._report, self._shown_state = checker.report, None
            self.model.set_problems(checker.problems)
        if has_focus_moved := document.focus is not self._focus:
            self._focus, self._shown_state = document.focus, None
            self.model.reveal(document.selection)
        if (state := (self.model, document.draft.revision)) != self._shown_state:
            self._shown_state = state
            self._set_rows(self.model.rows())
        if has_focus_moved and (row_widget := self.row_widget_at(document.selection)):
            self.scroll_requested.emit(row_widget)

    def row_widget_at(self, path: PackPath) -> RowWidget | None:
        """Return the row widget that comes nearest to showing `path`."""
        index = nearest_row_index([row_widget.row for row_widget in self.row_widgets], path)
        return None if index is None else self.row_widgets[index]

    def follow_link(self, link: FormRow) -> None:
        self._run_edit(lambda: self.model.select(link))

    def select(self, row: FormRow) -> None:
        if not self._is_updating:
            self.model.select(row)
            self._focus = self._workspace.document.focus

    def commit(self, row: FormRow, value: object, merge_key: object = None) -> None:
        self._run_edit(lambda: self.model.set_value(row, value, merge_key))

    def add(self, row: FormRow, option: str | None = None) -> None:
        self._run_edit(lambda: self.model.add(row, option))

    def remove(self, row: FormRow) -> None:
        if row.entry and FormContext.of(self._workspace.document).may_be_referenced(row.entry.path):
            self._edit_commands.deletion_requested.emit(row.entry.path)
        else:
            self._run_edit(lambda: self.model.remove(row))

    def move_entry(self, row: FormRow, step: int) -> None:
        self._run_edit(lambda: self.model.move(row, step))

    def show_context_menu(self, menu: QMenu, row: FormRow, global_point: QPoint) -> None:
        self._edit_commands.show_context_menu(menu, row.path, global_point)

    def revert(self) -> None:
        if self.model.clear_rejections():
            self._run_edit(lambda: None)

    def _run_edit(self, edit: Callable[[], PackPath | None]) -> None:
        """Run an edit and refresh. If `edit` returns a path, the row at that path gets the focus."""
        if self._is_updating:
            return
        focus_paths: list[PackPath | None] = []

        def run() -> None:
            focus_paths.append(edit())
            self._shown_state, self._focus = None, self._workspace.document.focus
            if self.model.warning:
                self._workspace.notice, self.model.warning = Notice(self.model.warning, is_warning=True), None

        self._workspace.execute(run)
        self.refresh()
        if any(focus_paths) and self.row_widgets:
            row_widget = self.row_widget_at(focus_paths[0] or ()) or self.row_widgets[0]
            row_widget.focus_control()
            self.scroll_requested.emit(row_widget)

    def _set_rows(self, rows: list[FormRow]) -> None:
        """Update the row widgets. Edits are ignored meanwhile, as deleting a row moves the focus like a user would."""
        self._is_updating = True
        try:
            if [reuse_key(row_widget.row) for row_widget in self.row_widgets] != [*map(reuse_key, rows)]:
                self._rebuild_rows(rows)
            for row_widget, row in zip(self.row_widgets, rows, strict=True):
                row_widget.set_row(row)
        finally:
            self._is_updating = False

    def _rebuild_rows(self, rows: list[FormRow]) -> None:
        reusable = {reuse_key(row_widget.row): row_widget for row_widget in self.row_widgets}
        self.row_widgets = [
            reusable.pop(key) if (key := reuse_key(row)) in reusable else self._make_row_widget(row) for row in rows
        ]
        tab_stops = [self._tab_anchor, *(stop for row_widget in self.row_widgets for stop in row_widget.tab_stops)]
        for row_widget in reusable.values():
            self._layout.removeWidget(row_widget)
            row_widget.hide()
            row_widget.deleteLater()
        for index, row_widget in enumerate(self.row_widgets):
            if self._layout.indexOf(row_widget) != index:
                self._layout.removeWidget(row_widget)
                self._layout.insertWidget(index, row_widget)
                row_widget.show()
        for first, second in pairwise(tab_stops):
            QWidget.setTabOrder(first, second)

    def _make_row_widget(self, row: FormRow) -> RowWidget:
        row_widget = make_row_widget(self, row, parent=self)
        restyle_all(row_widget, self._workspace.theme)
        row_widget.set_row(row)
        return row_widget
