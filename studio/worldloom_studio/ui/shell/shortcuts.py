"""The dialog that lists the keyboard shortcuts."""

import sys

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QWidget

from worldloom_studio.ui.widgets.controls import Command, vbox
from worldloom_studio.ui.widgets.detail_list import DetailList

_CONTEXT_SHORTCUTS = {
    "In text": {
        "complete a key or a name": "Ctrl+Space",
        "indent, unindent": "Tab, Shift+Tab",
        "move on to the next control": "Ctrl+Tab",
    },
    "In a search": {"next or previous match": "Return, Shift+Return"},
    "On the map": {
        "select, walls, starts, erase": "V, W, S, E",
        "move the cursor": "Left, Right, Up, Down",
        "change floor": "PgUp, PgDown",
        "use the tool": "Space",
        "move the selection, or paint": "Shift+Left, Shift+Right, Shift+Up, Shift+Down",
        "next or previous affordance": "N, Shift+N",
        "copy, paste, add a copy": "Ctrl+C, Ctrl+V, Ctrl+D",
        "pin or unpin, pin all": "P, Shift+P",
        "leave out of the world": "O",
        "remove": "Del",
        "zoom in, out, to fit": "+, -, 0",
        "pan": "Alt+Left, Alt+Right, Alt+Up, Alt+Down",
    },
    "In Inspect": {
        "play or pause": "Space",
        "a step back or on, or ten": "Left, Right, Shift+Left, Shift+Right",
        "first or last step": "Home, End",
        "slower, faster": "[, ]",
        "zoom in, out, to fit": "+, -, 0",
        "another layout": "L",
        "breakpoints, next or previous break": "B, N, Shift+N",
        "while driving, take back a step, hand back, let go": "Backspace, Return, Esc",
        "switch between two futures": "F",
        "on the map, suppose the agent elsewhere": "Alt+Left, Alt+Right, Alt+Up, Alt+Down",
        "end a what-if": "Esc",
    },
    "In Play": {
        "move": "Left, Right, Up, Down",
        "move along the third axis": "PgUp, PgDown",
        "interact": "Space",
        "wait": "W",
        "other actions, as their buttons show": "1, 2, 3",
        "new episode": "R",
    },
}
"""The shortcuts that work only in a certain view, and so are not commands of the window."""
_MACOS_KEYS = {"Ctrl+Space": "Meta+Space", "Ctrl+Tab": "Meta+Tab", "Del": "Backspace"}
"""Replacements on macOS, where Qt's Meta is the Control key, and Cmd+Space and Cmd+Tab belong to the system."""


def _native_text(keys: str) -> str:
    keys = _MACOS_KEYS.get(keys, keys) if sys.platform == "darwin" else keys
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)


class ShortcutsDialog(QDialog):
    """A non-modal list of every shortcut."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts")
        self._window = window
        self.list = DetailList("Keyboard shortcuts")
        self.setLayout(vbox(self.list, margins=(10, 10, 10, 10)))
        self.resize(620, 620)

    def show_and_raise(self) -> None:
        commands = [
            command for command in self._window.actions() if isinstance(command, Command) and command.shortcut_text
        ]
        context_rows = [
            (f"{context}: {action}", _native_text(keys))
            for context, actions in _CONTEXT_SHORTCUTS.items()
            for action, keys in actions.items()
        ]
        self.list.set_rows([*((command.long_name, command.shortcut_text) for command in commands), *context_rows])
        self.show()
        self.raise_()
