"""Wrap long lines with a hanging indent, so that the YAML's structure still shows."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QTextBlock, QTextDocument, QTextLayout
from PySide6.QtWidgets import QPlainTextDocumentLayout, QWidget

_HANGING_INDENT = 2
"""How many characters further than its first word a line's continuation is indented."""


def hanging_indent_document(editor: QWidget) -> QTextDocument:
    document = QTextDocument(editor)
    document.setDocumentLayout(_HangingIndentLayout(document))
    return document


class _HangingIndentLayout(QPlainTextDocumentLayout):
    """Adds the indents, which Qt's plain layout lacks, when Qt measures each block before showing it."""

    def blockBoundingRect(self, block: QTextBlock) -> QRectF:
        rect, layout = super().blockBoundingRect(block), block.layout()
        if not block.isValid() or layout.lineCount() < 2 or layout.lineAt(1).x() > layout.lineAt(0).x():
            return rect
        text = block.text()
        _indent_wrapped_lines(layout, len(text) - len(text.lstrip(" -")) + _HANGING_INDENT)
        if block.lineCount() != layout.lineCount():
            block.setLineCount(layout.lineCount())
            self.documentSizeChanged.emit(self.documentSize())
        return super().blockBoundingRect(block)


def _indent_wrapped_lines(layout: QTextLayout, characters: int) -> None:
    first = layout.lineAt(0)
    left, width, line_height = first.x(), first.width(), layout.lineAt(1).y()
    hang = max(1, min(characters * first.naturalTextWidth() / first.textLength(), width / 2))
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        indent = hang if line.lineNumber() else 0
        line.setLeadingIncluded(True)
        line.setLineWidth(width - indent)
        line.setPosition(QPointF(left + indent, line.lineNumber() * line_height))
    layout.endLayout()
