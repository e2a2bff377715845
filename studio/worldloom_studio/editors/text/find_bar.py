"""The text editor's bar to find and replace in the current file."""

import re
from bisect import bisect_left
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from worldloom_studio.controls import Button, Label, column, row
from worldloom_studio.editors.text.yaml_editor import YamlEditor

_MOST_MARKED = 500


class FindBar(QWidget):
    """Searches for literal text. A replacement calls `replace_text` with the file's whole new text."""

    def __init__(self, editor: Callable[[], YamlEditor], replace_text: Callable[[str], None]) -> None:
        super().__init__()
        self.setObjectName("search")
        self._editor, self._replace_text = editor, replace_text
        self.query, self.replacement = QLineEdit(placeholderText="Find"), QLineEdit(placeholderText="Replace with")
        for field in (self.query, self.replacement):
            field.setAccessibleName(field.placeholderText())
        self.count = Label(tone="small")
        self._case = Button("Match case", "format-letter-case", "toggle", icon_only=True)
        self._case.setCheckable(True)
        back = Button("Previous match", "chevron-up", "toggle", icon_only=True)
        on = Button("Next match", "chevron-down", "toggle", icon_only=True)
        close = Button("Close the search", "close", "toggle", icon_only=True)
        one, every = Button("Replace", tone="toggle"), Button("Replace all", tone="toggle")
        for signal, slot in (
            (self.query.textChanged, self._search_here),
            (self._case.toggled, self._search_here),
            (back.clicked, self._previous),
            (on.clicked, self._next),
            (close.clicked, self._leave),
            (one.clicked, self._replace),
            (every.clicked, self._replace_all),
        ):
            signal.connect(slot)
        self.setLayout(layout := column(margins=(8, 0, 0, 2), gap=3))
        layout.addLayout(row(self.query, 4, self.count, self._case, back, on, close, gap=1))
        layout.addLayout(row(self.replacement, 4, one, every, gap=1))
        self.setTabOrder(self.query, self.replacement)
        self.hide()

    def open(self) -> None:
        selected = self._editor().textCursor().selectedText()
        self.show()
        if selected and "\u2029" not in selected:
            self.query.setText(selected)
        self.query.setFocus()
        self.query.selectAll()
        self.refresh()

    def refresh(self) -> None:
        spans = self._spans() if self.isVisible() else []
        editor = self._editor()
        editor.show_matches(spans[:_MOST_MARKED])
        here = f"{spans.index(editor.selected) + 1} of " if editor.selected in spans else ""
        self.count.setText(f"{here}{len(spans)}" if spans else "None" if self.query.text() else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._leave()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self._replace()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._previous()
        else:
            self._next()

    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.query.text()), re.NOFLAG if self._case.isChecked() else re.IGNORECASE)

    def _spans(self) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern().finditer(self._editor().content)] if self.query.text() else []

    def _go(self, offset: int, step: int = 0) -> None:
        """Select the first match from `offset` on, or the one `step` matches from it, wrapping at the ends."""
        if spans := self._spans():
            self._editor().reveal(*spans[(bisect_left(spans, (offset,)) + step) % len(spans)])
        self.refresh()

    def _search_here(self) -> None:
        self._go(self._editor().selected[0])

    def _next(self) -> None:
        self._go(self._editor().selected[1])

    def _previous(self) -> None:
        self._go(self._editor().selected[0], -1)

    def _replace(self) -> None:
        editor, new = self._editor(), self.replacement.text()
        start, end = editor.selected
        if (start, end) in self._spans():
            self._replace_text(editor.content[:start] + new + editor.content[end:])
            start += len(new)
        self._go(start)

    def _replace_all(self) -> None:
        if self.query.text():
            content, count = self._pattern().subn(lambda _: self.replacement.text(), self._editor().content)
            if count:
                self._replace_text(content)
            self.count.setText(f"{count} replaced")

    def _leave(self) -> None:
        self._editor().setFocus()
        self.hide()
        self.refresh()
