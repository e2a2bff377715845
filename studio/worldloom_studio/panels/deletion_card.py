"""Confirm the deletion of an entry by listing its uses. The prompt is not modal, so each use can be inspected."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QWidget

from worldloom.universe import PackSource
from worldloom.universe.editing import names
from worldloom.universe.findings import Path
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, row
from worldloom_studio.editors.entry_list import Entry, EntryList
from worldloom_studio.models import entries
from worldloom_studio.models.outline import line_of, title_of
from worldloom_studio.models.wording import counted

_WIDTH, _ROW_HEIGHT, _MOST_ROWS = 580, 28, 5


class DeletionCard(QFrame):
    """A confirmation that floats at the bottom of its parent, and closes if the pack changes."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._source: PackSource | None = None
        self._path: Path = ()
        self._title = ""
        self._uses: list[names.Use] = []
        self._asker: QWidget | None = None
        self.question, self.list = ElidedLabel("title"), EntryList("What uses it")
        self.list.setMinimumHeight(0)
        self.list.chosen.connect(self._go_to)
        self._keep, self._delete = Button("Keep it"), Button("Delete with its uses", "trash-can-outline", "primary")
        self._keep.clicked.connect(self._dismiss)
        self._delete.clicked.connect(self._confirm)
        header = QWidget()
        header.setLayout(row(8, self.question, None, self._keep, self._delete))
        self.setObjectName("deletion")
        self.setLayout(column(header, self.list, margins=(8, 10, 10, 8)))

    def ask(self, path: Path, area: QWidget) -> None:
        """Ask whether to delete the entry at `path`. An entry that nothing uses is deleted at once."""
        document = self._studio.document
        source = document.source
        self._path, self._title = path, title_of(source, path).rpartition(" · ")[2]
        self._uses = names.uses_at(source, path)
        if not self._uses:
            entries.delete(document, path, self._title)
            return
        self._source, self._asker = source, self._asker if self.isVisible() else area.window().focusWidget()
        self.question.setText(f"Delete {self._title}? That changes {counted(len(self._uses), 'other place')}")
        rows = [
            Entry(
                f"{'Remove' if use.is_removed else 'Change'} {title_of(source, use.path)}", line_of(document, use.path)
            )
            for use in self._uses
        ]
        self.list.show_entries(rows, None)
        self.setParent(area)
        for part in (self.list, self._keep, self._delete):
            part.restyle(self._studio.theme)
        self.show()
        self.refresh()
        self._delete.setFocus()

    def refresh(self) -> None:
        if self.isHidden() or not (area := self.parentWidget()):
            return
        if self._studio.document.source.files is not (self._source and self._source.files):
            self.hide()
        width, height = min(_WIDTH, area.width()), 60 + _ROW_HEIGHT * min(len(self._uses), _MOST_ROWS + 0.5)
        self.setGeometry(round(0.42 * area.width() - width / 2), round(area.height() - height), width, round(height))
        self.raise_()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and isinstance(button := self.focusWidget(), Button):
            button.click()
        else:
            event.ignore()

    def _go_to(self, number: int) -> None:
        self._commands.perform(partial(self._studio.document.select, self._uses[number].path))

    def _confirm(self) -> None:
        self._dismiss()
        self._commands.obey(partial(entries.delete, self._studio.document, self._path, self._title))

    def _dismiss(self) -> None:
        if self._asker:
            self._asker.setFocus()
        self.hide()
