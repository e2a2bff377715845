"""A text editor for one YAML file, with line numbers and underlined problems."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtCore import QEvent, QMimeData, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextBlock,
    QTextCharFormat,
    QTextCursor,
    QTextFormat,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit, QToolTip, QWidget

from worldloom.universe import Diagnostic
from worldloom_studio.models.design.text_diff import changes_between
from worldloom_studio.render.fonts import mono_font
from worldloom_studio.theme import Theme
from worldloom_studio.ui.design.text.auto_indent import handle_indent_key
from worldloom_studio.ui.design.text.hanging_indent import hanging_indent_document
from worldloom_studio.ui.design.text.yaml_highlighter import YamlHighlighter, utf16_length
from worldloom_studio.ui.widgets.controls import CONTROL_MODIFIERS, plain_tooltip
from worldloom_studio.ui.widgets.style import mix_hex

_GUTTER_PADDING = 12
_UNDO_PAUSE_SECONDS = 1.5
"""A pause in typing of this length starts a new undo step."""


def severity_color(problem: Diagnostic, theme: Theme) -> str:
    return theme.danger if problem.severity == "error" else theme.warning


class YamlEditor(QPlainTextEdit):
    """An editor for one file's text. It has no undo stack, since the document keeps one for the whole pack."""

    edited = Signal(str, object)
    """The user changed the text. Carries the text, and a merge key that lasts through one burst of typing."""
    cursor_moved = Signal()
    """The user moved the cursor, by typing or otherwise."""
    context_menu_requested = Signal(int, QPoint)
    """Carries the offset in the text, and the global point at which to show the menu."""

    def __init__(self, content: str, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._problems: list[tuple[QTextCursor, Diagnostic]] = []
        self._matches: list[QTextCursor] = []
        self._gutter = _LineNumberArea(self)
        self._is_syncing = False
        self._merge_key, self._last_typed_time, self._last_typed_position = object(), 0.0, -1
        self.setDocument(hanging_indent_document(self))
        self.setFont(mono_font(13))
        self.setUndoRedoEnabled(False)
        self.setPlainText(content)
        self._highlighter = YamlHighlighter(self.document(), theme)
        self._synced_content = self.content
        self.textChanged.connect(self._on_text_changed)
        self.blockCountChanged.connect(self._resize_gutter)
        self.updateRequest.connect(self._repaint_gutter)
        self.cursorPositionChanged.connect(self._on_cursor_moved)
        self._resize_gutter()
        self._update_highlights()

    @property
    def content(self) -> str:
        # toPlainText would turn no-break spaces into spaces.
        return self.document().toRawText().replace("\u2029", "\n")

    @property
    def cursor_offset(self) -> int:
        """The cursor's offset in the text, in code points."""
        return self._offset_of(self.textCursor().position())

    @property
    def selected_span(self) -> tuple[int, int]:
        return self._offset_of(self.textCursor().selectionStart()), self._offset_of(self.textCursor().selectionEnd())

    def cursor_over(self, start: int, end: int) -> QTextCursor:
        """Return a cursor that selects from `start` to `end`, which count code points."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(utf16_length(self._synced_content[:start]))
        cursor.setPosition(
            cursor.position() + utf16_length(self._synced_content[start:end]), QTextCursor.MoveMode.KeepAnchor
        )
        return cursor

    def sync_content(self, content: str) -> int | None:
        """Apply an edit that was made elsewhere, leaving unchanged lines alone. Returns where its first change ends."""
        if content == self._synced_content:
            return None
        changes = changes_between(self._synced_content, content)
        with self._syncing():
            for change in reversed(changes):
                self.cursor_over(change.start, change.end).insertText(change.text)
        self._synced_content = content
        self.end_undo_step()
        return changes[0].start + len(changes[0].text)

    def select_span(self, start: int, end: int) -> None:
        """Select a span, and scroll only if it is out of view."""
        cursor = self.cursor_over(start, end)
        is_in_view = self.viewport().rect().contains(self.cursorRect(cursor))
        with self._syncing():
            self.setTextCursor(cursor)
        if not is_in_view:
            self.centerCursor()

    def scroll_to_span(self, start: int, end: int) -> None:
        """Put the cursor at the start of a span, and show as much of the rest as fits."""
        self.select_span(start, start)
        with self._syncing():
            for offset in (end, start):
                self.setTextCursor(self.cursor_over(offset, offset))

    def end_undo_step(self) -> None:
        """Make whatever is typed next a new undo step."""
        self._merge_key = object()

    def restyle(self, theme: Theme) -> None:
        if theme is not self._theme:
            self._theme = theme
            self._highlighter.restyle(theme)
            self._update_highlights()

    def set_problems(self, problems: Sequence[Diagnostic]) -> None:
        """Underline the problems. The underlines move with the text until the next call."""
        self._problems = [(self._span(problem), problem) for problem in problems]
        self._update_highlights()

    def set_matches(self, spans: Sequence[tuple[int, int]]) -> None:
        if spans or self._matches:
            self._matches = [self.cursor_over(*span) for span in spans]
            self._update_highlights()

    def go_to(self, problem: Diagnostic) -> None:
        self.setTextCursor(self._cursor_at(problem.line, problem.column))
        self.centerCursor()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (
            time.monotonic() - self._last_typed_time > _UNDO_PAUSE_SECONDS
            or self.textCursor().position() != self._last_typed_position
        ):
            self.end_undo_step()
        if event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and event.modifiers() & CONTROL_MODIFIERS:
            self.setTabChangesFocus(True)
            self.focusNextPrevChild(event.key() == Qt.Key.Key_Tab)
            self.setTabChangesFocus(False)
        elif not self.isReadOnly() and handle_indent_key(self.textCursor(), event):
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        cursor = self.cursorForPosition(event.pos()) if by_mouse else self.textCursor()
        self.context_menu_requested.emit(self._offset_of(cursor.position()), event.globalPos())

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Refuse a dropped file, so that the window can open it."""
        return not any(url.isLocalFile() for url in source.urls()) and super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.end_undo_step()
        super().insertFromMimeData(source)
        self.end_undo_step()

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        block = self.cursorForPosition(event.pos()).block()
        messages = [f"{problem.message}\n{problem.hint}" for span, problem in self._problems if span.block() == block]
        QToolTip.showText(event.globalPos(), plain_tooltip("\n\n".join(messages)), self)
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._resize_gutter()

    def paint_line_numbers(self, painter: QPainter) -> None:
        colors = {self.textCursor().blockNumber(): self._theme.text}
        colors |= {span.blockNumber(): severity_color(problem, self._theme) for span, problem in self._problems}
        faint = mix_hex(self._theme.muted, self._theme.panel, 0.3)
        painter.setFont(self.font())
        for block, rect in self._visible_lines():
            painter.setPen(QColor(colors.get(block.blockNumber(), faint)))
            cell = QRectF(0, rect.top(), self._gutter.width() - _GUTTER_PADDING, rect.height())
            painter.drawText(cell, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))

    def _offset_of(self, position: int) -> int:
        units = self._synced_content.encode("utf-16-le", "surrogatepass")[: 2 * position]
        return len(units.decode("utf-16-le", "surrogatepass"))

    @contextmanager
    def _syncing(self) -> Iterator[None]:
        """Suppress `edited` and `cursor_moved` during changes that the user did not make."""
        self._is_syncing = True
        try:
            yield
        finally:
            self._is_syncing = False

    def _on_text_changed(self) -> None:
        """Emit `edited` if the text really differs. Qt reports a change when it is only recoloured, too."""
        if not self._is_syncing and (content := self.content) != self._synced_content.replace("\u2029", "\n"):
            self._synced_content = content
            self._last_typed_time, self._last_typed_position = time.monotonic(), self.textCursor().position()
            self.edited.emit(content, self._merge_key)

    def _on_cursor_moved(self) -> None:
        self._update_highlights()
        if not self._is_syncing:
            self.cursor_moved.emit()

    def _visible_lines(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            rect = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if rect.top() > self.height():
                return
            yield block, rect
            block = block.next()

    def _cursor_at(self, line: int, column: int) -> QTextCursor:
        block = self.document().findBlockByNumber(min(line, self.blockCount()) - 1)
        cursor = QTextCursor(block)
        cursor.setPosition(block.position() + utf16_length(block.text()[: column - 1]))
        return cursor

    def _span(self, problem: Diagnostic) -> QTextCursor:
        span = self._cursor_at(problem.line, problem.column)
        end = self._cursor_at(problem.line, problem.column + problem.length).position()
        if end == span.position() and not span.atBlockStart():
            span.movePosition(QTextCursor.MoveOperation.PreviousCharacter)
        span.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        return span

    def _update_highlights(self) -> None:
        theme = self._theme
        line, text_format = self.textCursor(), QTextCharFormat()
        line.clearSelection()
        text_format.setBackground(QColor(mix_hex(theme.panel, theme.accent, 0.12)))
        text_format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        selections, text_format = [_extra_selection(line, text_format)], QTextCharFormat()
        text_format.setBackground(QColor(mix_hex(theme.panel, theme.warning, 0.3)))
        selections += [_extra_selection(match, text_format) for match in self._matches]
        for span, problem in self._problems:
            text_format = QTextCharFormat()
            text_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            text_format.setUnderlineColor(QColor(severity_color(problem, theme)))
            text_format.setBackground(QColor(mix_hex(theme.panel, severity_color(problem, theme), 0.16)))
            selections.append(_extra_selection(span, text_format))
        self.setExtraSelections(selections)
        self._gutter.update()

    def _resize_gutter(self) -> None:
        digits = max(2, len(str(self.blockCount())))
        width = self.fontMetrics().horizontalAdvance("9" * digits) + 2 * _GUTTER_PADDING
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.viewport().height())

    def _repaint_gutter(self, rect: QRect) -> None:
        self._gutter.update(0, rect.y(), self._gutter.width(), rect.height())


class _LineNumberArea(QWidget):
    def __init__(self, editor: YamlEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._editor.paint_line_numbers(painter)


def _extra_selection(cursor: QTextCursor, text_format: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, text_format
    return selection
