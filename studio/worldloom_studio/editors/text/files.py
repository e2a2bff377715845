"""The drop-down that chooses which of the pack's files the text editor shows."""

from functools import partial

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Dropdown, icon


class FilePicker(Dropdown):
    def __init__(self, commands: Commands) -> None:
        super().__init__("File")
        self._commands, self._studio = commands, commands.studio
        self.setObjectName("file")
        self.setMenu(QMenu(self))
        self.menu().aboutToShow.connect(self._list_files)

    def refresh(self) -> None:
        self.show_choice(self._label(self._studio.document.focus.file))

    def _list_files(self) -> None:
        document, menu = self._studio.document, self.menu()
        menu.clear()
        for file in document.files:
            menu.addAction(
                self._mark(file), self._label(file), partial(self._commands.obey, partial(document.show, file))
            )
        if document.absent_files:
            menu.addSeparator()
        for file in document.absent_files:
            adding = partial(self._commands.obey, partial(document.add_file, file))
            menu.addAction(icon("plus", self._studio.theme.muted), f"Add {file}", adding)

    def _label(self, file: str) -> str:
        return f"{file}  •" if file in self._studio.document.unsaved_files else file

    def _mark(self, file: str) -> QIcon:
        theme = self._studio.theme
        severities = {problem.severity for problem in self._studio.checker.problems if problem.file == file}
        if "error" in severities:
            return icon("alert-circle", theme.danger)
        return icon("alert", theme.warning) if severities else icon("file-document-outline", theme.muted)
