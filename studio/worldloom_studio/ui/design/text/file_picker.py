"""The drop-down that chooses which of the pack's files the text editor shows."""

from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Dropdown, icon


class FilePicker(Dropdown):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__("File")
        self._workspace = workspace
        self.setObjectName("file")
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._populate_menu)

    def refresh(self) -> None:
        self.set_current_text(self._label(self._workspace.document.focus.file))

    def _populate_menu(self) -> None:
        document, menu = self._workspace.document, self.menu()
        menu.clear()
        for file in document.files:
            menu.addAction(
                self._status_icon(file),
                self._label(file),
                partial(self._workspace.execute, partial(document.show_file, file)),
            )
        if document.missing_files:
            menu.addSeparator()
        for file in document.missing_files:
            add_file = partial(self._workspace.execute, partial(document.add_file, file))
            menu.addAction(icon("plus", self._workspace.theme.muted), f"Add {file}", add_file)

    def _label(self, file: str) -> str:
        return f"{file}  •" if file in self._workspace.document.unsaved_files else file

    def _status_icon(self, file: str) -> QIcon:
        theme = self._workspace.theme
        severities = {problem.severity for problem in self._workspace.checker.problems if problem.file == file}
        if "error" in severities:
            return icon("alert-circle", theme.danger)
        return icon("alert", theme.warning) if severities else icon("file-document-outline", theme.muted)
