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
from worldloom_studio.controls import CONTROL_KEYS, plain_tip
from worldloom_studio.editors.text.indenting import indent
from worldloom_studio.editors.text.wrapping import hanging_document
from worldloom_studio.editors.text.yaml_highlighter import YamlHighlighter, utf16_length
from worldloom_studio.models.text_changes import changes_between
from worldloom_studio.render.fonts import mono_font
from worldloom_studio.style import mixed
from worldloom_studio.theme import Theme

_GUTTER_PADDING = 12
_PAUSE_SECONDS = 1.5
"""A pause in typing of this length starts a new undo step."""


def severity_color(problem: Diagnostic, theme: Theme) -> str:
    return theme.danger if problem.severity == "error" else theme.warning


class YamlEditor(QPlainTextEdit):
    """An editor for one file's text. It has no undo stack, since the document keeps one for the whole pack."""

    edited = Signal(str, object)
    """The user changed the text. Carries the text, and a merge key that lasts through one burst of typing."""
    moved = Signal()
    """The user moved the cursor, by typing or otherwise."""
    menu_wanted = Signal(int, QPoint)
    """Carries the offset in the text, and the global point at which to show the menu."""

    def __init__(self, content: str, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._problems: list[tuple[QTextCursor, Diagnostic]] = []
        self._matches: list[QTextCursor] = []
        self._gutter = _Gutter(self)
        self._is_following = False
        self._burst, self._typed_at, self._typed_to = object(), 0.0, -1
        self.setDocument(hanging_document(self))
        self.setFont(mono_font(13))
        self.setUndoRedoEnabled(False)
        self.setPlainText(content)
        self._highlighter = YamlHighlighter(self.document(), theme)
        self._known = self.content
        self.textChanged.connect(self._report_edit)
        self.blockCountChanged.connect(self._place_gutter)
        self.updateRequest.connect(self._repaint_gutter)
        self.cursorPositionChanged.connect(self._report_move)
        self._place_gutter()
        self._mark()

    @property
    def content(self) -> str:
        # toPlainText would turn no-break spaces into spaces.
        return self.document().toRawText().replace("\u2029", "\n")

    @property
    def offset(self) -> int:
        """The cursor's offset in the text, in code points."""
        return self._offset_of(self.textCursor().position())

    @property
    def selected(self) -> tuple[int, int]:
        return self._offset_of(self.textCursor().selectionStart()), self._offset_of(self.textCursor().selectionEnd())

    def cursor_over(self, start: int, end: int) -> QTextCursor:
        """Return a cursor that selects from `start` to `end`, which count code points."""
        cursor = QTextCursor(self.document())
        cursor.setPosition(utf16_length(self._known[:start]))
        cursor.setPosition(cursor.position() + utf16_length(self._known[start:end]), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def catch_up(self, content: str) -> int | None:
        """Apply an edit that was made elsewhere, leaving unchanged lines alone. Returns where its first change ends."""
        if content == self._known:
            return None
        changes = changes_between(self._known, content)
        with self._following():
            for change in reversed(changes):
                self.cursor_over(change.start, change.end).insertText(change.text)
        self._known = content
        self.end_burst()
        return changes[0].start + len(changes[0].text)

    def reveal(self, start: int, end: int) -> None:
        """Select a span, and scroll only if it is out of view."""
        cursor = self.cursor_over(start, end)
        is_in_view = self.viewport().rect().contains(self.cursorRect(cursor))
        with self._following():
            self.setTextCursor(cursor)
        if not is_in_view:
            self.centerCursor()

    def bring_into_view(self, start: int, end: int) -> None:
        """Put the cursor at the start of a span, and show as much of the rest as fits."""
        self.reveal(start, start)
        with self._following():
            for offset in (end, start):
                self.setTextCursor(self.cursor_over(offset, offset))

    def end_burst(self) -> None:
        """Make whatever is typed next a new undo step."""
        self._burst = object()

    def restyle(self, theme: Theme) -> None:
        if theme is not self._theme:
            self._theme = theme
            self._highlighter.restyle(theme)
            self._mark()

    def show_problems(self, problems: Sequence[Diagnostic]) -> None:
        """Underline the problems. The underlines move with the text until the next call."""
        self._problems = [(self._span(problem), problem) for problem in problems]
        self._mark()

    def show_matches(self, spans: Sequence[tuple[int, int]]) -> None:
        if spans or self._matches:
            self._matches = [self.cursor_over(*span) for span in spans]
            self._mark()

    def go_to(self, problem: Diagnostic) -> None:
        self.setTextCursor(self._cursor_at(problem.line, problem.column))
        self.centerCursor()
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if time.monotonic() - self._typed_at > _PAUSE_SECONDS or self.textCursor().position() != self._typed_to:
            self.end_burst()
        if event.key() in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab) and event.modifiers() & CONTROL_KEYS:
            self.setTabChangesFocus(True)
            self.focusNextPrevChild(event.key() == Qt.Key.Key_Tab)
            self.setTabChangesFocus(False)
        elif not self.isReadOnly() and indent(self.textCursor(), event):
            self.ensureCursorVisible()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        cursor = self.cursorForPosition(event.pos()) if by_mouse else self.textCursor()
        self.menu_wanted.emit(self._offset_of(cursor.position()), event.globalPos())

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        """Refuse a dropped file, so that the window can open it."""
        return not any(url.isLocalFile() for url in source.urls()) and super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        self.end_burst()
        super().insertFromMimeData(source)
        self.end_burst()

    def viewportEvent(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().viewportEvent(event)
        block = self.cursorForPosition(event.pos()).block()
        here = [f"{problem.message}\n{problem.hint}" for span, problem in self._problems if span.block() == block]
        QToolTip.showText(event.globalPos(), plain_tip("\n\n".join(here)), self)
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_gutter()

    def paint_line_numbers(self, painter: QPainter) -> None:
        colors = {self.textCursor().blockNumber(): self._theme.text}
        colors |= {span.blockNumber(): severity_color(problem, self._theme) for span, problem in self._problems}
        faint = mixed(self._theme.muted, self._theme.panel, 0.3)
        painter.setFont(self.font())
        for block, area in self._visible_lines():
            painter.setPen(QColor(colors.get(block.blockNumber(), faint)))
            cell = QRectF(0, area.top(), self._gutter.width() - _GUTTER_PADDING, area.height())
            painter.drawText(cell, Qt.AlignmentFlag.AlignRight, str(block.blockNumber() + 1))

    def _offset_of(self, position: int) -> int:
        units = self._known.encode("utf-16-le", "surrogatepass")[: 2 * position]
        return len(units.decode("utf-16-le", "surrogatepass"))

    @contextmanager
    def _following(self) -> Iterator[None]:
        """Suppress `edited` and `cursor_moved` during changes that the user did not make."""
        self._is_following = True
        try:
            yield
        finally:
            self._is_following = False

    def _report_edit(self) -> None:
        """Emit `edited` if the text really differs. Qt reports a change when it is only recoloured, too."""
        if not self._is_following and (content := self.content) != self._known.replace("\u2029", "\n"):
            self._known = content
            self._typed_at, self._typed_to = time.monotonic(), self.textCursor().position()
            self.edited.emit(content, self._burst)

    def _report_move(self) -> None:
        self._mark()
        if not self._is_following:
            self.moved.emit()

    def _visible_lines(self) -> Iterator[tuple[QTextBlock, QRectF]]:
        block = self.firstVisibleBlock()
        while block.isValid():
            area = self.blockBoundingGeometry(block).translated(self.contentOffset())
            if area.top() > self.height():
                return
            yield block, area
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

    def _mark(self) -> None:
        theme = self._theme
        line, look = self.textCursor(), QTextCharFormat()
        line.clearSelection()
        look.setBackground(QColor(mixed(theme.panel, theme.accent, 0.12)))
        look.setProperty(QTextFormat.Property.FullWidthSelection, True)
        marks, look = [_selection(line, look)], QTextCharFormat()
        look.setBackground(QColor(mixed(theme.panel, theme.warning, 0.3)))
        marks += [_selection(match, look) for match in self._matches]
        for span, problem in self._problems:
            look = QTextCharFormat()
            look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
            look.setUnderlineColor(QColor(severity_color(problem, theme)))
            look.setBackground(QColor(mixed(theme.panel, severity_color(problem, theme), 0.16)))
            marks.append(_selection(span, look))
        self.setExtraSelections(marks)
        self._gutter.update()

    def _place_gutter(self) -> None:
        digits = max(2, len(str(self.blockCount())))
        width = self.fontMetrics().horizontalAdvance("9" * digits) + 2 * _GUTTER_PADDING
        self.setViewportMargins(width, 0, 0, 0)
        self._gutter.setGeometry(0, 0, width, self.viewport().height())

    def _repaint_gutter(self, area: QRect) -> None:
        self._gutter.update(0, area.y(), self._gutter.width(), area.height())


class _Gutter(QWidget):
    def __init__(self, editor: YamlEditor) -> None:
        super().__init__(editor)
        self._editor = editor

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._editor.paint_line_numbers(painter)


def _selection(cursor: QTextCursor, look: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, look
    return selection
