"""The view of the current file's text, kept in sync with the document and its selection."""

from functools import partial

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from worldloom.universe import CompileResult, PackSource, editing
from worldloom_studio.models.design.completion import CompletionList, completions_at
from worldloom_studio.models.forms.context import FormContext
from worldloom_studio.models.workspace.document import Document, Focus
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.text.completer import CompletionPopup
from worldloom_studio.ui.design.text.find_bar import FindBar
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_SELECT_DELAY_MILLISECONDS = 120
"""How long the cursor must rest on a value before the other editors select it."""


class PackTextView(QWidget):
    """A stack with a YAML editor for each file shown so far, so that each keeps its cursor and scroll position."""

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__()
        self._workspace, self._edit_commands = workspace, edit_commands
        self._document: Document | None = None
        self._source: PackSource | None = None
        self._focus: Focus | None = None
        self._report: CompileResult | None = None
        self._editors: dict[str, YamlEditor] = {}
        self._stack = QStackedWidget()
        self._select_timer = QTimer(self, singleShot=True, interval=_SELECT_DELAY_MILLISECONDS)
        self._select_timer.timeout.connect(self._select_under_cursor)
        self.find_bar = FindBar(lambda: self.editor, self._replace_text)
        edit_commands.text_typed.connect(self._on_text_typed)
        self.setLayout(vbox(self.find_bar, self._stack, spacing=4))

    @property
    def editor(self) -> YamlEditor:
        file = self._workspace.document.focus.file
        if file not in self._editors:
            editor = self._editors[file] = YamlEditor(self._workspace.document.content(file), self._workspace.theme)
            editor.setAccessibleName(f"Text of {file}")
            editor.edited.connect(partial(self._on_edited, file))
            editor.cursor_moved.connect(self._select_timer.start)
            editor.context_menu_requested.connect(self._show_context_menu)
            CompletionPopup(editor, self._completions)
            self._stack.addWidget(editor)
        return self._editors[file]

    def refresh(self) -> None:
        document, checker = self._workspace.document, self._workspace.checker
        if document is not self._document:
            self._document = document
            while self._editors:
                self._editors.popitem()[1].deleteLater()
        if document.source is not self._source or document.focus is not self._focus:
            self._sync_with(document)
        if checker.report is not self._report and checker.is_current(document.source):
            self._report = checker.report
            self.editor.set_problems([problem for problem in checker.problems if problem.file == document.focus.file])

    def _on_text_typed(self) -> None:
        """Sync at once, or the next key in this view would overwrite what was typed in another."""
        if self.isVisible():
            self.refresh()

    def _sync_with(self, document: Document) -> None:
        focus, editor = document.focus, self.editor
        has_focus_moved = focus is not self._focus
        self._source, self._focus, self._report = document.source, focus, None
        was_typing_here = any(each.hasFocus() for each in self._editors.values())
        self._stack.setCurrentWidget(editor)
        if was_typing_here:
            editor.setFocus()
        editor.setReadOnly(not document.is_editable(focus.file))
        editor.setPlaceholderText(
            "This file is too large, or is not text. The problems list says more." if editor.isReadOnly() else ""
        )
        change_end = editor.sync_content(document.content(focus.file))
        if has_focus_moved:
            self._select_timer.stop()
        if has_focus_moved and focus.problem:
            editor.go_to(focus.problem)
        elif has_focus_moved and self._can_locate(focus) and not (focus.from_text and editor.hasFocus()):
            start, end = editing.locate(document.source, focus.path)
            offset = change_end if change_end is not None and start <= change_end <= end else start
            editor.scroll_to_span(offset, max(offset, end - 1))
        elif change_end is not None:
            editor.select_span(change_end, change_end)
        self.find_bar.refresh()

    def _can_locate(self, focus: Focus) -> bool:
        is_inside = len(focus.path) > 1 and focus.path[0] == focus.stem
        return is_inside and editing.can_edit(self._workspace.document.source, focus.stem)

    def _on_edited(self, file: str, content: str, merge_key: object) -> None:
        self._workspace.document.set_text(file, content, merge_key)
        self._edit_commands.text_typed.emit()

    def _replace_text(self, content: str) -> None:
        document = self._workspace.document
        self._workspace.execute(partial(document.set_text, document.focus.file, content))

    def _show_context_menu(self, offset: int, global_point: QPoint) -> None:
        document = self._workspace.document
        path = editing.path_at(document.source, document.focus.stem, offset)
        self._edit_commands.show_context_menu(self.editor.createStandardContextMenu(), path, global_point)

    def _completions(self) -> CompletionList:
        document = self._workspace.document
        names = FormContext.of(document).completions(self._workspace.checker.universe)
        return completions_at(
            document.source.kind.schemas[document.focus.stem], self.editor.content, self.editor.cursor_offset, names
        )

    def _select_under_cursor(self) -> None:
        document = self._workspace.document
        stem = document.focus.stem
        if document.draft.is_stale:
            self._select_timer.start()
        elif document.focus is self._focus and self.editor.hasFocus() and editing.can_edit(document.source, stem):
            path = editing.path_at(document.source, stem, self.editor.cursor_offset)
            if path != document.selection:
                document.select(path, from_text=True)
                self._workspace.request_refresh()
