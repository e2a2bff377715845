"""The text editor's bar to find and replace in the current file."""

import re
from bisect import bisect_left
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.widgets.controls import Button, Label, hbox, vbox

_MAX_HIGHLIGHTED = 500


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
        self._match_case = Button("Match case", "format-letter-case", "toggle", icon_only=True)
        self._match_case.setCheckable(True)
        previous_button = Button("Previous match", "chevron-up", "toggle", icon_only=True)
        next_button = Button("Next match", "chevron-down", "toggle", icon_only=True)
        close_button = Button("Close the search", "close", "toggle", icon_only=True)
        replace_button, replace_all_button = Button("Replace", tone="toggle"), Button("Replace all", tone="toggle")
        for signal, slot in (
            (self.query.textChanged, self._find_from_cursor),
            (self._match_case.toggled, self._find_from_cursor),
            (previous_button.clicked, self._find_previous),
            (next_button.clicked, self._find_next),
            (close_button.clicked, self._dismiss),
            (replace_button.clicked, self._replace),
            (replace_all_button.clicked, self._replace_all),
        ):
            signal.connect(slot)
        self.setLayout(layout := vbox(margins=(8, 0, 0, 2), spacing=3))
        layout.addLayout(
            hbox(self.query, 4, self.count, self._match_case, previous_button, next_button, close_button, spacing=1)
        )
        layout.addLayout(hbox(self.replacement, 4, replace_button, replace_all_button, spacing=1))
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
        spans = self._match_spans() if self.isVisible() else []
        editor = self._editor()
        editor.set_matches(spans[:_MAX_HIGHLIGHTED])
        prefix = f"{spans.index(editor.selected_span) + 1} of " if editor.selected_span in spans else ""
        self.count.setText(f"{prefix}{len(spans)}" if spans else "None" if self.query.text() else "")

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._dismiss()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self._replace()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._find_previous()
        else:
            self._find_next()

    def _pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.query.text()), re.NOFLAG if self._match_case.isChecked() else re.IGNORECASE)

    def _match_spans(self) -> list[tuple[int, int]]:
        return [found.span() for found in self._pattern().finditer(self._editor().content)] if self.query.text() else []

    def _go_to_match(self, offset: int, step: int = 0) -> None:
        """Select the first match from `offset` on, or the one `step` matches from it, wrapping at the ends."""
        if spans := self._match_spans():
            self._editor().select_span(*spans[(bisect_left(spans, (offset,)) + step) % len(spans)])
        self.refresh()

    def _find_from_cursor(self) -> None:
        self._go_to_match(self._editor().selected_span[0])

    def _find_next(self) -> None:
        self._go_to_match(self._editor().selected_span[1])

    def _find_previous(self) -> None:
        self._go_to_match(self._editor().selected_span[0], -1)

    def _replace(self) -> None:
        editor, new = self._editor(), self.replacement.text()
        start, end = editor.selected_span
        if (start, end) in self._match_spans():
            self._replace_text(editor.content[:start] + new + editor.content[end:])
            start += len(new)
        self._go_to_match(start)

    def _replace_all(self) -> None:
        if self.query.text():
            content, count = self._pattern().subn(lambda _: self.replacement.text(), self._editor().content)
            if count:
                self._replace_text(content)
            self.count.setText(f"{count} replaced")

    def _dismiss(self) -> None:
        self._editor().setFocus()
        self.hide()
        self.refresh()
