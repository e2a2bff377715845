"""The text of the file in focus."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget

from worldloom.universe import Report
from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, column
from worldloom_studio.editors.yaml_editor import YamlEditor
from worldloom_studio.models.document import Document, Focus
from worldloom_studio.models.folders import shortened
from worldloom_studio.panels.panel import Panel


class TextPanel(Panel):
    """Keeps an editor for each file that has been shown, so that its cursor and undo history last."""

    title = "Text"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._document: Document | None = None
        self._focus: Focus | None = None
        self._report: Report | None = None
        self._editors: dict[str, YamlEditor] = {}
        self._stack = QStackedWidget()
        self._home = ElidedLabel(tone="small")
        header = (self.heading, 4, self._home, None, CommandButton(commands.save))
        self.assemble(column(self._stack, margins=(2, 2, 4, 8)), *header)

    @property
    def editor(self) -> YamlEditor:
        return self._editors[self.studio.document.focus.file]

    def refresh(self) -> None:
        document, checker = self.studio.document, self.studio.checker
        if document is not self._document:
            self._document = document
            while self._editors:
                self._editors.popitem()[1].deleteLater()
        if document.focus is not self._focus:
            self._focus, self._report = document.focus, None
            self._turn_to(document, document.focus)
        if checker.report is not self._report and checker.is_current(document.source):
            self._report = checker.report
            self.editor.show_problems([problem for problem in checker.problems if problem.file == document.focus.file])
        self._home.setText(_home_of(document))

    def _turn_to(self, document: Document, focus: Focus) -> None:
        if focus.file not in self._editors:
            editor = self._editors[focus.file] = YamlEditor(document.content(focus.file), self.studio.theme)
            editor.setAccessibleName(f"Text of {focus.file}")
            if document.can_edit(focus.file):
                editor.edited.connect(partial(document.edit, focus.file))
            else:
                editor.setReadOnly(True)
                editor.setPlaceholderText("This file is too large, or is not text. The problems list says more.")
            self._stack.addWidget(editor)
        self.editor.catch_up(document.content(focus.file))
        self._stack.setCurrentWidget(self.editor)
        self.heading.setText(focus.file)
        if focus.problem:
            self.editor.go_to(focus.problem)


def _home_of(document: Document) -> str:
    if document.saves_as_copy:
        is_stored = document.source.folder.exists()
        return "Part of a run" if document.run else "Bundled with Worldloom" if is_stored else "Not saved anywhere yet"
    if document.focus.file in document.source.inherited:
        return "Shared with the packs beside this one"
    return shortened(document.source.folder)
