"""A plot's annotations: labelled dashed lines for reference values, and for the steps of edits and stage changes."""

from collections.abc import Iterator
from typing import Any

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt  # isort: skip  (pyqtgraph uses the binding imported first)

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFontMetricsF, QPainter

from worldloom.runs import Mark
from worldloom_studio.models.chart import Chart
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK

_GAP = 4
_LEAST_APART = 3
"""Where marks are closer than this many pixels, only the newest is drawn."""
_LABEL_ROWS = (0.80, 0.68, 0.56)
"""Where labels may go, as fractions of the height from the top. Learning curves rise, so most room is low down."""


class PlotNotes(pg.GraphicsWidget):
    """A layer over a view box. It works in pixels, so that labels keep clear of the edges and of each other."""

    def __init__(self, view: pg.ViewBox) -> None:
        super().__init__(view)
        self.chart = Chart("")
        self.theme = DARK
        self._view = view
        self._font = ui_font(11)
        self._metrics = QFontMetricsF(self._font)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.sigResized.connect(self._cover)

    def marks_near(self, x: float) -> list[Mark]:
        return [mark for mark in self.chart.marks if abs(self._place(mark.step, 0).x() - x) <= _GAP]

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(self._font)
        labels = [*self._paint_levels(painter)]
        for x, mark in self._visible_marks():
            color = self.theme.warning if mark.kind == "edit" else self.theme.good
            self._dash(painter, QLineF(x, 0, x, self.height()), color)
            text, boxes = self._label_places(mark.text, x) if self.chart.labels_marks else ("", [])
            if box := next((box for box in boxes if not any(box.intersects(taken) for taken, _, _ in labels)), None):
                labels.append((box, text, color))
        backing = QColor(self.theme.panel)
        backing.setAlphaF(0.75)
        for box, text, color in labels:
            painter.fillRect(box, backing)
            painter.setPen(QColor(color))
            painter.drawText(box.topLeft() + QPointF(0, self._metrics.ascent()), text)

    def _paint_levels(self, painter: QPainter) -> Iterator[tuple[QRectF, str, str]]:
        levels, height, taken = self.chart.levels, self._metrics.height(), list[QRectF]()
        start = max(0.0, self._place(self.chart.levels_since, 0).x())
        for name, level in levels.items():
            y, width = self._place(0, level).y(), self._metrics.horizontalAdvance(name)
            if 0 <= y <= self.height() and start < self.width():
                self._dash(painter, QLineF(start, y, self.width(), y), self.theme.muted)
                # Curves run between the reference lines, so the labels keep to the outside.
                is_above = level > min(levels.values()) or len(levels) == 1 or y + height + 1 > self.height()
                box = QRectF(self.width() - width - 2, max(0, y - height - 1) if is_above else y + 1, width, height)
                while other := next((other for other in taken if other.intersects(box)), None):
                    box.moveRight(other.left() - 2 * _GAP)
                taken.append(box)
                yield box, name, self.theme.muted

    def _visible_marks(self) -> Iterator[tuple[float, Mark]]:
        """Yield the visible marks and their x, newest first, so that the newest get labels when room is short."""
        limit = self.width()
        for mark in reversed(self.chart.marks):
            if 0 <= (x := self._place(mark.step, 0).x()) <= limit:
                limit = x - _LEAST_APART
                yield x, mark

    def _label_places(self, text: str, x: float) -> tuple[str, list[QRectF]]:
        """Return the text, elided to fit beside a line at `x`, and the rectangles where it might go."""
        left, right = x - _GAP, self.width() - x - _GAP
        text = self._metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max(left, right))
        width = self._metrics.horizontalAdvance(text)
        start = x + _GAP if width <= right or right > left else left - width
        return text, [QRectF(start, row * self.height(), width, self._metrics.height()) for row in _LABEL_ROWS]

    def _dash(self, painter: QPainter, line: QLineF, color: str) -> None:
        painter.setPen(pg.mkPen(color, dash=[4, 3]))
        painter.drawLine(line)

    def _place(self, step: float, value: float) -> QPointF:
        return QPointF(self._view.mapFromView(QPointF(step, value)))

    def _cover(self) -> None:
        self.setGeometry(self._view.rect())
