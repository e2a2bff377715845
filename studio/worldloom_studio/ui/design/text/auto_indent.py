"""Auto-indent for Return, Tab and Shift+Tab. YAML forbids tabs, so these insert spaces."""

import re

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor

from worldloom_studio.ui.widgets.controls import CONTROL_MODIFIERS

_INDENT = "  "
_LEADING_INDENT = re.compile(r" *(?:- +(?=[\w.-]+:(?: |$)))?")
"""Matches a line's indent, including the dash if the line begins a mapping in a list."""


def handle_indent_key(cursor: QTextCursor, event: QKeyEvent) -> bool:
    """Handle Return, Tab or Shift+Tab. Returns whether the key was one of them."""
    key = event.key()
    if event.modifiers() & CONTROL_MODIFIERS:
        return False
    if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
        block = cursor.document().findBlock(cursor.selectionStart())
        before = block.text()[: cursor.selectionStart() - block.position()]
        cursor.insertText("\n" + " " * len(_LEADING_INDENT.findall(before)[0]))
    elif key == Qt.Key.Key_Tab and not cursor.hasSelection():
        cursor.insertText(_INDENT)
    elif key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
        _shift_lines(cursor, inwards=key == Qt.Key.Key_Tab)
    else:
        return False
    return True


def _shift_lines(selection: QTextCursor, *, inwards: bool) -> None:
    document = selection.document()
    first, end = selection.selectionStart(), max(selection.selectionStart(), selection.selectionEnd() - 1)
    selection.beginEditBlock()
    for number in range(document.findBlock(first).blockNumber(), document.findBlock(end).blockNumber() + 1):
        cursor = QTextCursor(document.findBlockByNumber(number))
        if inwards:
            cursor.insertText(_INDENT)
        else:
            for _ in _INDENT:
                if cursor.block().text().startswith(" "):
                    cursor.deleteChar()
    selection.endEditBlock()
