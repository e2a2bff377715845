"""The view of the current file's text, kept in sync with the document and its selection."""

from functools import partial

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from worldloom.universe import PackSource, Report, editing
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.text.completer import Completer
from worldloom_studio.editors.text.find_bar import FindBar
from worldloom_studio.editors.text.yaml_editor import YamlEditor
from worldloom_studio.models.completion import Offer, names_in, offer
from worldloom_studio.models.document import Document, Focus

_RESTING_MILLISECONDS = 120
"""How long the cursor must rest on a value before the other editors select it."""


class TextView(QWidget):
    """A stack with a YAML editor for each file shown so far, so that each keeps its cursor and scroll position."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self._document: Document | None = None
        self._source: PackSource | None = None
        self._focus: Focus | None = None
        self._report: Report | None = None
        self._editors: dict[str, YamlEditor] = {}
        self._stack = QStackedWidget()
        self._resting = QTimer(self, singleShot=True, interval=_RESTING_MILLISECONDS)
        self._resting.timeout.connect(self._select_under_cursor)
        self.find_bar = FindBar(lambda: self.editor, self._replace_text)
        commands.text_typed.connect(self._follow_typing)
        self.setLayout(column(self.find_bar, self._stack, gap=4))

    @property
    def editor(self) -> YamlEditor:
        file = self._studio.document.focus.file
        if file not in self._editors:
            editor = self._editors[file] = YamlEditor(self._studio.document.content(file), self._studio.theme)
            editor.setAccessibleName(f"Text of {file}")
            editor.edited.connect(partial(self._take_typing, file))
            editor.moved.connect(self._resting.start)
            editor.menu_wanted.connect(self._pop_up)
            Completer(editor, self._offer)
            self._stack.addWidget(editor)
        return self._editors[file]

    def refresh(self) -> None:
        document, checker = self._studio.document, self._studio.checker
        if document is not self._document:
            self._document = document
            while self._editors:
                self._editors.popitem()[1].deleteLater()
        if document.source is not self._source or document.focus is not self._focus:
            self._follow(document)
        if checker.report is not self._report and checker.is_current(document.source):
            self._report = checker.report
            self.editor.show_problems([problem for problem in checker.problems if problem.file == document.focus.file])

    def _follow_typing(self) -> None:
        """Sync at once, or the next key in this view would overwrite what was typed in another."""
        if self.isVisible():
            self.refresh()

    def _follow(self, document: Document) -> None:
        focus, editor = document.focus, self.editor
        is_asked_for = focus is not self._focus
        self._source, self._focus, self._report = document.source, focus, None
        was_typing_here = any(each.hasFocus() for each in self._editors.values())
        self._stack.setCurrentWidget(editor)
        if was_typing_here:
            editor.setFocus()
        editor.setReadOnly(not document.can_edit(focus.file))
        editor.setPlaceholderText(
            "This file is too large, or is not text. The problems list says more." if editor.isReadOnly() else ""
        )
        changed = editor.catch_up(document.content(focus.file))
        if is_asked_for:
            self._resting.stop()
        if is_asked_for and focus.problem:
            editor.go_to(focus.problem)
        elif is_asked_for and self._holds(focus) and not (focus.from_text and editor.hasFocus()):
            start, end = editing.locate(document.source, focus.path)
            place = changed if changed is not None and start <= changed <= end else start
            editor.bring_into_view(place, max(place, end - 1))
        elif changed is not None:
            editor.reveal(changed, changed)
        self.find_bar.refresh()

    def _holds(self, focus: Focus) -> bool:
        is_inside = len(focus.path) > 1 and focus.path[0] == focus.stem
        return is_inside and editing.can_edit(self._studio.document.source, focus.stem)

    def _take_typing(self, file: str, content: str, burst: object) -> None:
        self._studio.document.edit(file, content, burst)
        self._commands.text_typed.emit()

    def _replace_text(self, content: str) -> None:
        document = self._studio.document
        self._commands.obey(partial(document.edit, document.focus.file, content))

    def _pop_up(self, offset: int, at: QPoint) -> None:
        document = self._studio.document
        path = editing.path_at(document.source, document.focus.stem, offset)
        self._commands.doctor.pop_up(self.editor.createStandardContextMenu(), path, at)

    def _offer(self) -> Offer:
        document = self._studio.document
        names = names_in(document.draft.pack, self._studio.checker.universe)
        return offer(document.source.kind.schemas[document.focus.stem], self.editor.content, self.editor.offset, names)

    def _select_under_cursor(self) -> None:
        document = self._studio.document
        stem = document.focus.stem
        if document.draft.is_behind:
            self._resting.start()
        elif document.focus is self._focus and self.editor.hasFocus() and editing.can_edit(document.source, stem):
            path = editing.path_at(document.source, stem, self.editor.offset)
            if path != document.selection:
                document.select(path, from_text=True)
                self._commands.performed.emit()
