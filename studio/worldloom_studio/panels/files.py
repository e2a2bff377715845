"""The files of the pack."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QMenu

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, column, icon
from worldloom_studio.panels.panel import Panel


class FilesPanel(Panel):
    title = "Files"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._shown: object = None
        self.list = QListWidget()
        self.list.setAccessibleName("Files of the pack")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumWidth(202)
        self.list.currentRowChanged.connect(self._select)
        self._add = Button("Add a file", "plus", "quiet", icon_only=True)
        self._add.setMenu(QMenu(self._add))
        self._add.menu().triggered.connect(self._add_file)
        self.assemble(column(self.list, margins=(8, 0, 8, 8)), self.heading, None, self._add)

    def refresh(self) -> None:
        document = self.studio.document
        state = (document, document.files, document.unsaved_files, self.studio.checker.report, self.studio.theme)
        if state != self._shown:
            self._shown = state
            self.list.blockSignals(True)
            self.list.clear()
            for file in document.files:
                self.list.addItem(self._item(file))
            self.list.blockSignals(False)
            self._add.setEnabled(bool(document.absent_files))
            self._add.menu().clear()
            for file in document.absent_files:
                self._add.menu().addAction(file)
        self.list.setCurrentRow(document.files.index(document.focus.file))

    def _item(self, file: str) -> QListWidgetItem:
        document, theme = self.studio.document, self.studio.theme
        severities = {problem.severity for problem in self.studio.checker.problems if problem.file == file}
        if "error" in severities:
            mark = icon("alert-circle", theme.danger)
        else:
            mark = icon("alert", theme.warning) if severities else icon("file-document-outline", theme.muted)
        return QListWidgetItem(mark, f" {file}  •" if file in document.unsaved_files else f" {file}")

    def _select(self, index: int) -> None:
        document = self.studio.document
        if 0 <= index < len(document.files) and document.files[index] != document.focus.file:
            document.show(document.files[index])
            self.commands.performed.emit()

    def _add_file(self, action: QAction) -> None:
        self.studio.document.add_file(action.text())
