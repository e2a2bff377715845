"""The Deaths view's chart: a stacked bar of causes at each checkpoint, over training's curves of endings."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.curve import Trace
from worldloom_studio.models.wording import compact
from worldloom_studio.render.canvas import RIGHT, Canvas, Color, Typesetter, clamp, inset, translucent
from worldloom_studio.theme import DARK, Theme

_AXIS, _HEAD, _FOOT, _STACK, _SIZE = 34, 20, 16, 12, 11

Stacks = dict[int, list[tuple[float, Color]]]
"""For each checkpoint's step count, the fraction and colour of each cause, from the bottom up."""


@dataclass(frozen=True, eq=False)
class Line:
    name: str
    trace: Trace
    color: Color


class DeathsChart(QWidget):
    chosen = Signal(object)
    """Emitted with the selected checkpoint's step count."""
    activated = Signal(int)
    """Emitted with the index of a clicked cause in the selected checkpoint's stack."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Deaths by checkpoint", focusPolicy=Qt.FocusPolicy.TabFocus)
        self._stacks: Stacks = {}
        self._lines: Sequence[Line] = ()
        self._last, self._choice = 1.0, 0
        self._theme, self._type = DARK, Typesetter()
        self.setMinimumHeight(72)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "Columns: the deaths of each checkpoint's best actions, by cause.\n"
            "Lines: the share of training's own episodes that ended in each way."
        )

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def show_deaths(self, stacks: Stacks, lines: Sequence[Line], last: float, choice: int) -> None:
        self._stacks, self._lines, self._last, self._choice = stacks, lines, max(last, 1), choice
        self.update()

    def point(self, steps: float, share: float) -> QPointF:
        width, height = self.width() - _AXIS - 2 * _STACK, self.height() - _FOOT - _HEAD
        return QPointF(_AXIS + _STACK + width * steps / self._last, _HEAD + height * (1 - share))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, foot = self._theme, QRectF(_AXIS + 6, self.height() - _FOOT + 3, self.width() - _AXIS - 6, _FOOT - 3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            for share in (0, 1):
                y = self.point(0, share).y()
                canvas.stroke(theme.line, 1).drawLine(QPointF(_AXIS, y), QPointF(self.width(), y))
                canvas.text(QRectF(0, y - 7, _AXIS - 3, 14), f"{share:.0%}", _SIZE, theme.muted, RIGHT)
            canvas.text(foot, "0", _SIZE, theme.muted)
            canvas.text(foot, f"{compact(self._last)} steps", _SIZE, theme.muted, RIGHT)
            self._paint_legend(canvas)
            for line in self._lines:
                points = map(self.point, line.trace.steps.tolist(), line.trace.values.tolist())
                canvas.stroke(translucent(line.color, 0.7), 1).drawPolyline(QPolygonF(list(points)))
            for steps in sorted(self._stacks, key=lambda steps: steps == self._choice):
                self._paint_stack(canvas, steps)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._stacks:
            return
        steps = min(self._stacks, key=lambda steps: abs(self.point(steps, 0).x() - event.position().x()))
        hits = [number for number, rect in enumerate(self._segments(steps)) if rect.contains(event.position())]
        self.chosen.emit(steps)
        if hits:
            self.activated.emit(hits[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        order = list(self._stacks)
        if self._choice in order and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            place = order.index(self._choice) + (1 if event.key() == Qt.Key.Key_Right else -1)
            self.chosen.emit(order[int(clamp(place, 0, len(order) - 1))])
        else:
            event.ignore()

    def _column(self, steps: int, low: float, high: float) -> QRectF:
        half = QPointF(_STACK / 2, 0)
        return QRectF(self.point(steps, high) - half, self.point(steps, low) + half)

    def _segments(self, steps: int) -> list[QRectF]:
        rects, low = [], 0.0
        for share, _ in self._stacks[steps]:
            rects.append(self._column(steps, low, low := low + share))
        return rects

    def _paint_legend(self, canvas: Canvas) -> None:
        """Paint a legend of the commonest endings, as many as fit."""
        left = 0.0
        for line in sorted(self._lines, key=lambda line: -line.trace.values.sum()):
            width = self._type.width(line.name, _SIZE) + 1
            if left and left + 14 + width > self.width():
                return
            canvas.stroke(line.color, 2).drawLine(QPointF(left + 1, 6), QPointF(left + 9, 6))
            canvas.text(QRectF(left + 14, 0, min(width, self.width() - 14), 12), line.name, _SIZE, canvas.theme.muted)
            left += width + 24

    def _paint_stack(self, canvas: Canvas, steps: int) -> None:
        theme, whole = canvas.theme, self._column(steps, 0, 1)
        canvas.box(whole, theme.raised, 2)
        for rect, (_, color) in zip(self._segments(steps), self._stacks[steps], strict=True):
            canvas.box(rect.adjusted(0, min(1, rect.height() / 4), 0, 0), color, 1)
        if steps == self._choice:
            canvas.stroke(theme.accent if self.hasFocus() else theme.text, 1).drawRoundedRect(inset(whole, -2.5), 3, 3)
