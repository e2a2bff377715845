"""The list of keyboard shortcuts."""

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QWidget

from worldloom_studio.controls import Command, column
from worldloom_studio.noted_list import NotedList

_IN_TEXT = {
    "In text: complete a key or a name": "Ctrl+Space",
    "In text: indent": "Tab",
    "In text: unindent": "Shift+Tab",
    "In text: move on to the next control": "Ctrl+Tab",
    "In a search: next match": "Return",
    "In a search: previous match": "Shift+Return",
}


class ShortcutList(QDialog):
    """It stays open beside the work."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts")
        self._window = window
        self.list = NotedList("Keyboard shortcuts")
        self.setLayout(column(self.list, margins=(10, 10, 10, 10)))
        self.resize(460, 620)

    def present(self) -> None:
        commands = [command for command in self._window.actions() if isinstance(command, Command) and command.keys]
        native = QKeySequence.SequenceFormat.NativeText
        others = [(title, QKeySequence(keys).toString(native)) for title, keys in _IN_TEXT.items()]
        self.list.show_rows([*((command.long_name, command.keys) for command in commands), *others])
        self.show()
        self.raise_()
