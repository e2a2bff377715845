"""Confirm the deletion of an entry by listing its uses. The prompt is not modal, so each use can be inspected."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from worldloom.kinds.town.editing import refactor
from worldloom.universe import PackSource
from worldloom.universe.findings import PackPath
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.town import entries
from worldloom_studio.models.town.outline import breadcrumb, file_location
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, vbox
from worldloom_studio.ui.widgets.entry_list import EntryList, ListEntry

_WIDTH, _ROW_HEIGHT, _MAX_ROWS = 580, 28, 5


class DeleteConfirmation(QFrame):
    """A confirmation that floats at the bottom of its parent, and closes if the pack changes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._source: PackSource | None = None
        self._path: PackPath = ()
        self._title = ""
        self._uses: list[refactor.AffectedEntry] = []
        self._previous_focus: QWidget | None = None
        self.question, self.list = ElidedLabel("title"), EntryList("What uses it")
        self.list.setMinimumHeight(0)
        self.list.entry_selected.connect(self._select_use)
        self._keep_button, self._delete_button = (
            Button("Keep it"),
            Button("Delete with its uses", "trash-can-outline", "primary"),
        )
        self._keep_button.clicked.connect(self._dismiss)
        self._delete_button.clicked.connect(self._confirm)
        header = QWidget()
        header.setLayout(hbox(8, self.question, None, self._keep_button, self._delete_button))
        self.setObjectName("deletion")
        self.setLayout(vbox(header, self.list, margins=(8, 10, 10, 8)))

    def ask(self, path: PackPath, parent: QWidget) -> None:
        """Ask whether to delete the entry at `path`. An entry that nothing uses is deleted at once."""
        document = self._workspace.document
        source = document.source
        self._path, self._title = path, breadcrumb(source, path).rpartition(" · ")[2]
        self._uses = refactor.affected_entries_at(source, path)
        if not self._uses:
            entries.delete(document, path, self._title)
            return
        self._source, self._previous_focus = (
            source,
            self._previous_focus if self.isVisible() else parent.window().focusWidget(),
        )
        self.question.setText(f"Delete {self._title}? That changes {pluralise(len(self._uses), 'other place')}")
        rows = [
            ListEntry(
                f"{'Remove' if use.is_removed else 'Change'} {breadcrumb(source, use.path)}",
                file_location(document, use.path),
            )
            for use in self._uses
        ]
        self.list.set_entries(rows, None)
        self.setParent(parent)
        for widget in (self.list, self._keep_button, self._delete_button):
            widget.restyle(self._workspace.theme)
        self.show()
        self.refresh()
        self._delete_button.setFocus()

    def refresh(self) -> None:
        if self.isHidden() or not (parent := self.parentWidget()):
            return
        if self._workspace.document.source.files is not (self._source and self._source.files):
            self.hide()
        width, height = min(_WIDTH, parent.width()), 60 + _ROW_HEIGHT * min(len(self._uses), _MAX_ROWS + 0.5)
        self.setGeometry(
            round(0.42 * parent.width() - width / 2), round(parent.height() - height), width, round(height)
        )
        self.raise_()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(button := self.focusWidget(), Button):
            button.click()
        else:
            event.ignore()

    def _select_use(self, index: int) -> None:
        self._workspace.run_and_refresh(partial(self._workspace.document.select, self._uses[index].path))

    def _confirm(self) -> None:
        self._dismiss()
        self._workspace.execute(partial(entries.delete, self._workspace.document, self._path, self._title))

    def _dismiss(self) -> None:
        if self._previous_focus:
            self._previous_focus.setFocus()
        self.hide()
