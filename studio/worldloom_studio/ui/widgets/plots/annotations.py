"""A plot's annotations: labelled dashed lines for reference values, and for the steps of edits and stage changes."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt  # isort: skip  (pyqtgraph uses the binding imported first)

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from worldloom.runs import Mark
from worldloom_studio.models.plots.chart import Chart
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK

_GAP = 4
_MIN_MARK_SPACING = 3
"""Where marks are closer than this many pixels, only the newest is drawn."""
_LABEL_ROWS = (0.80, 0.68, 0.56)
"""Where labels may go, as fractions of the height from the top. Learning curves rise, so most room is low down."""


class PlotAnnotations(pg.GraphicsWidget):
    """A layer over a view box. It works in pixels, so that labels keep clear of the edges and of each other."""

    def __init__(self, view: pg.ViewBox) -> None:
        super().__init__(view)
        self.chart = Chart("")
        self.theme = DARK
        self._view = view
        self._font = ui_font(11)
        self._metrics = QFontMetricsF(self._font)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.sigResized.connect(self._fit_view)

    def marks_near(self, x: float) -> list[Mark]:
        return [mark for mark in self.chart.marks if abs(self._to_pixels(mark.step, 0).x() - x) <= _GAP]

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(self._font)
        labels = [*self._paint_reference_lines(painter)]
        for x, mark in self._visible_marks():
            color = self.theme.warning if mark.kind == "edit" else self.theme.good
            self._draw_dashed(painter, QLineF(x, 0, x, self.height()), color)
            text, rects = self._label_candidates(mark.text, x) if self.chart.shows_mark_labels else ("", [])
            if rect := next(
                (rect for rect in rects if not any(rect.intersects(taken) for taken, _, _ in labels)), None
            ):
                labels.append((rect, text, color))
        background = QColor(self.theme.panel)
        background.setAlphaF(0.75)
        for rect, text, color in labels:
            painter.fillRect(rect, background)
            painter.setPen(QColor(color))
            painter.drawText(rect.topLeft() + QPointF(0, self._metrics.ascent()), text)

    def _paint_reference_lines(self, painter: QPainter) -> Iterator[tuple[QRectF, str, str]]:
        reference_lines, height, taken = self.chart.reference_lines, self._metrics.height(), list[QRectF]()
        start = max(0.0, self._to_pixels(self.chart.reference_start_step, 0).x())
        for name, value in reference_lines.items():
            y, width = self._to_pixels(0, value).y(), self._metrics.horizontalAdvance(name)
            if 0 <= y <= self.height() and start < self.width():
                self._draw_dashed(painter, QLineF(start, y, self.width(), y), self.theme.muted)
                # Curves run between the reference lines, so the labels keep to the outside.
                is_above = (
                    value > min(reference_lines.values()) or len(reference_lines) == 1 or y + height + 1 > self.height()
                )
                rect = QRectF(self.width() - width - 2, max(0, y - height - 1) if is_above else y + 1, width, height)
                while other := next((other for other in taken if other.intersects(rect)), None):
                    rect.moveRight(other.left() - 2 * _GAP)
                taken.append(rect)
                yield rect, name, self.theme.muted

    def _visible_marks(self) -> Iterator[tuple[float, Mark]]:
        """Yield the visible marks and their x, newest first, so that the newest get labels when room is short."""
        limit = self.width()
        for mark in reversed(self.chart.marks):
            if 0 <= (x := self._to_pixels(mark.step, 0).x()) <= limit:
                limit = x - _MIN_MARK_SPACING
                yield x, mark

    def _label_candidates(self, text: str, x: float) -> tuple[str, list[QRectF]]:
        """Return the text, elided to fit beside a line at `x`, and the rectangles where it might go."""
        left, right = x - _GAP, self.width() - x - _GAP
        text = self._metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max(left, right))
        width = self._metrics.horizontalAdvance(text)
        start = x + _GAP if width <= right or right > left else left - width
        return text, [QRectF(start, row * self.height(), width, self._metrics.height()) for row in _LABEL_ROWS]

    def _draw_dashed(self, painter: QPainter, line: QLineF, color: str) -> None:
        painter.setPen(pg.mkPen(color, dash=[4, 3]))
        painter.drawLine(line)

    def _to_pixels(self, step: float, value: float) -> QPointF:
        return QPointF(self._view.mapFromView(QPointF(step, value)))

    def _fit_view(self) -> None:
        self.setGeometry(self._view.rect())
