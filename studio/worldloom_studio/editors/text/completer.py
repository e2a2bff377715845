"""The autocomplete pop-up of the YAML editor."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from worldloom_studio.controls import CONTROL_KEYS
from worldloom_studio.editors.text.yaml_editor import YamlEditor
from worldloom_studio.models.completion import Offer
from worldloom_studio.noted_list import ROW_HEIGHT, NotedList
from worldloom_studio.render.fonts import ui_font

_MOST_ROWS = 7
_WIDTH = 520
_ACCEPTING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab)


class Completer(NotedList):
    """A list of completions that opens as a word is typed, or on Ctrl+Space, and never takes the focus."""

    def __init__(self, editor: YamlEditor, ask: Callable[[], Offer]) -> None:
        super().__init__("Completions", editor)
        self._editor, self._ask = editor, ask
        self._offer = Offer(0, 0, [])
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
        return is_press and isinstance(event, QKeyEvent) and not self._editor.isReadOnly() and self._take(event)

    def _take(self, event: QKeyEvent) -> bool:
        key, is_open = event.key(), self.isVisible()
        if key == Qt.Key.Key_Space and event.modifiers() & CONTROL_KEYS:
            self._open(is_asked_for=True)
        elif is_open and key in _ACCEPTING:
            self._accept()
        elif is_open and key == Qt.Key.Key_Escape:
            self.hide()
        elif event.text().isidentifier() or (is_open and key == Qt.Key.Key_Backspace):
            self._editor.keyPressEvent(event)
            self._open()
        else:
            return is_open and self.steer(event)
        return True

    def _open(self, *, is_asked_for: bool = False) -> None:
        """Show the completions. Unless `is_explicit`, stay closed on a complete word, so that Return starts a line."""
        offer = self._offer = self._ask()
        word = self._editor.content[offer.start : offer.end]
        is_unwanted = not is_asked_for and (not word or any(word == each.label for each in offer.completions))
        if not offer.completions or is_unwanted:
            self.hide()
            return
        self.show_rows((completion.label, completion.help) for completion in offer.completions)
        self.setCurrentRow(0)
        self._place(offer)
        self.show()
        self.raise_()

    def _place(self, offer: Offer) -> None:
        editor = self._editor
        word = editor.cursorRect(editor.cursor_over(offer.start, offer.start)).translated(editor.viewport().pos())
        above, below = word.top(), editor.height() - word.bottom()
        border, right = 2 * self.frameWidth(), editor.viewport().geometry().right()
        rows = max(1, min(self.count(), _MOST_ROWS, (max(above, below) - border) // ROW_HEIGHT))
        longest = max(self.fontMetrics().horizontalAdvance(each.label + each.help) for each in offer.completions)
        width, height = min(longest + 64, _WIDTH, right), rows * ROW_HEIGHT + border
        top = word.bottom() + 1 if height <= below else above - height
        self.setGeometry(max(0, min(word.left() - 12, right - width)), top, width, height)

    def _accept(self) -> None:
        start, end, completions = self._offer
        text = completions[self.currentRow()].text
        self._editor.cursor_over(start, end).insertText(text)
        self.hide()
        if text.endswith(": "):
            self._open(is_asked_for=True)
