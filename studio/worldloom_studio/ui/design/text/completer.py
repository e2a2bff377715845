"""The autocomplete pop-up of the YAML editor."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from worldloom_studio.models.design.completion import CompletionList
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.widgets.controls import CONTROL_MODIFIERS
from worldloom_studio.ui.widgets.detail_list import ROW_HEIGHT, DetailList

_MAX_ROWS = 7
_MAX_WIDTH = 520
_ACCEPT_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class CompletionPopup(DetailList):
    """A list of completions that opens as a word is typed, or on Ctrl+Space, and never takes the focus."""

    def __init__(self, editor: YamlEditor, get_completions: Callable[[], CompletionList]) -> None:
        super().__init__("Completions", editor)
        self._editor, self._get_completions = editor, get_completions
        self._completion_list = CompletionList(0, 0, [])
        self.setObjectName("popup")
        self.setFont(ui_font(13))
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.itemClicked.connect(self._accept)
        self.hide()
        editor.installEventFilter(self)
        editor.cursorPositionChanged.connect(self.hide)
        editor.verticalScrollBar().valueChanged.connect(self.hide)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._editor and event.type() == QEvent.Type.FocusOut:
            self.hide()
        is_press = watched is self._editor and event.type() == QEvent.Type.KeyPress
        return is_press and isinstance(event, QKeyEvent) and not self._editor.isReadOnly() and self._handle_key(event)

    def _handle_key(self, event: QKeyEvent) -> bool:
        key, is_open = event.key(), self.isVisible()
        if key == Qt.Key.Key_Space and event.modifiers() & CONTROL_MODIFIERS:
            self._open(is_explicit=True)
        elif is_open and key in _ACCEPT_KEYS:
            self._accept()
        elif is_open and key == Qt.Key.Key_Escape:
            self.hide()
        elif event.text().isidentifier() or (is_open and key == Qt.Key.Key_Backspace):
            self._editor.keyPressEvent(event)
            self._open()
        else:
            return is_open and self.handle_arrow_key(event)
        return True

    def _open(self, *, is_explicit: bool = False) -> None:
        """Show the completions. Unless `is_explicit`, stay closed on a complete word, so that Return starts a line."""
        completion_list = self._completion_list = self._get_completions()
        word = self._editor.content[completion_list.start : completion_list.end]
        is_unwanted = not is_explicit and (not word or any(word == each.label for each in completion_list.completions))
        if not completion_list.completions or is_unwanted:
            self.hide()
            return
        self.set_rows((completion.label, completion.help) for completion in completion_list.completions)
        self.setCurrentRow(0)
        self._move_to_cursor(completion_list)
        self.show()
        self.raise_()

    def _move_to_cursor(self, completion_list: CompletionList) -> None:
        editor = self._editor
        word = editor.cursorRect(editor.cursor_over(completion_list.start, completion_list.start)).translated(
            editor.viewport().pos()
        )
        above, below = word.top(), editor.height() - word.bottom()
        border, right = 2 * self.frameWidth(), editor.viewport().geometry().right()
        rows = max(1, min(self.count(), _MAX_ROWS, (max(above, below) - border) // ROW_HEIGHT))
        longest = max(
            self.fontMetrics().horizontalAdvance(each.label + each.help) for each in completion_list.completions
        )
        width, height = min(longest + 64, _MAX_WIDTH, right), rows * ROW_HEIGHT + border
        top = word.bottom() + 1 if height <= below else above - height
        self.setGeometry(max(0, min(word.left() - 12, right - width)), top, width, height)

    def _accept(self) -> None:
        start, end, completions = self._completion_list
        text = completions[self.currentRow()].text
        self._editor.cursor_over(start, end).insertText(text)
        self.hide()
        if text.endswith(": "):
            self._open(is_explicit=True)
