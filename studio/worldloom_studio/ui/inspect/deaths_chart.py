"""The Deaths view's chart: a stacked bar of causes at each checkpoint, over training's curves of endings."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPolygonF

from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.plots.curve import PlotPoints
from worldloom_studio.render.canvas import RIGHT, Canvas, Color, clamp, inset, translucent
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

_AXIS_WIDTH, _HEADER_HEIGHT, _FOOTER_HEIGHT, _STACK_WIDTH, _FONT_SIZE = 34, 20, 16, 12, 11

CauseStacks = dict[int, list[tuple[float, Color]]]
"""For each checkpoint's step count, the fraction and colour of each cause, from the bottom up."""


@dataclass(frozen=True, eq=False)
class EndingCurve:
    name: str
    points: PlotPoints
    color: Color


class DeathsChart(CanvasWidget):
    checkpoint_selected = Signal(object)
    """Emitted with the selected checkpoint's step count."""
    activated = Signal(int)
    """Emitted with the index of a clicked cause in the selected checkpoint's stack."""

    def __init__(self) -> None:
        super().__init__("Deaths by checkpoint", focusPolicy=Qt.FocusPolicy.TabFocus)
        self._stacks: CauseStacks = {}
        self._curves: Sequence[EndingCurve] = ()
        self._last_step, self._selected = 1.0, 0
        self.setMinimumHeight(72)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(
            "Columns: the deaths of each checkpoint's best actions, by cause.\n"
            "Lines: the share of training's own episodes that ended in each way."
        )

    def set_deaths(self, stacks: CauseStacks, curves: Sequence[EndingCurve], last_step: float, selected: int) -> None:
        self._stacks, self._curves, self._last_step, self._selected = stacks, curves, max(last_step, 1), selected
        self.update()

    def to_pixels(self, steps: float, fraction: float) -> QPointF:
        width, height = self.width() - _AXIS_WIDTH - 2 * _STACK_WIDTH, self.height() - _FOOTER_HEIGHT - _HEADER_HEIGHT
        return QPointF(
            _AXIS_WIDTH + _STACK_WIDTH + width * steps / self._last_step, _HEADER_HEIGHT + height * (1 - fraction)
        )

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        theme, footer = (
            self.theme,
            QRectF(
                _AXIS_WIDTH + 6, self.height() - _FOOTER_HEIGHT + 3, self.width() - _AXIS_WIDTH - 6, _FOOTER_HEIGHT - 3
            ),
        )
        for fraction in (0, 1):
            y = self.to_pixels(0, fraction).y()
            canvas.stroke(theme.line, 1).drawLine(QPointF(_AXIS_WIDTH, y), QPointF(self.width(), y))
            canvas.text(QRectF(0, y - 7, _AXIS_WIDTH - 3, 14), f"{fraction:.0%}", _FONT_SIZE, theme.muted, RIGHT)
        canvas.text(footer, "0", _FONT_SIZE, theme.muted)
        canvas.text(footer, f"{format_compact(self._last_step)} steps", _FONT_SIZE, theme.muted, RIGHT)
        self._paint_legend(canvas)
        for curve in self._curves:
            points = map(self.to_pixels, curve.points.steps.tolist(), curve.points.values.tolist())
            canvas.stroke(translucent(curve.color, 0.7), 1).drawPolyline(QPolygonF(list(points)))
        for steps in sorted(self._stacks, key=lambda steps: steps == self._selected):
            self._paint_stack(canvas, steps)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self._stacks:
            return
        steps = min(self._stacks, key=lambda steps: abs(self.to_pixels(steps, 0).x() - event.position().x()))
        hits = [index for index, rect in enumerate(self._segment_rects(steps)) if rect.contains(event.position())]
        self.checkpoint_selected.emit(steps)
        if hits:
            self.activated.emit(hits[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        order = list(self._stacks)
        if self._selected in order and event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            index = order.index(self._selected) + (1 if event.key() == Qt.Key.Key_Right else -1)
            self.checkpoint_selected.emit(order[int(clamp(index, 0, len(order) - 1))])
        else:
            event.ignore()

    def _stack_rect(self, steps: int, low: float, high: float) -> QRectF:
        half = QPointF(_STACK_WIDTH / 2, 0)
        return QRectF(self.to_pixels(steps, high) - half, self.to_pixels(steps, low) + half)

    def _segment_rects(self, steps: int) -> list[QRectF]:
        rects, low = [], 0.0
        for fraction, _ in self._stacks[steps]:
            rects.append(self._stack_rect(steps, low, low := low + fraction))
        return rects

    def _paint_legend(self, canvas: Canvas) -> None:
        """Paint a legend of the commonest endings, as many as fit."""
        left = 0.0
        for curve in sorted(self._curves, key=lambda curve: -curve.points.values.sum()):
            width = self.fonts.text_width(curve.name, _FONT_SIZE) + 1
            if left and left + 14 + width > self.width():
                return
            canvas.stroke(curve.color, 2).drawLine(QPointF(left + 1, 6), QPointF(left + 9, 6))
            canvas.text(
                QRectF(left + 14, 0, min(width, self.width() - 14), 12), curve.name, _FONT_SIZE, canvas.theme.muted
            )
            left += width + 24

    def _paint_stack(self, canvas: Canvas, steps: int) -> None:
        theme, stack_rect = canvas.theme, self._stack_rect(steps, 0, 1)
        canvas.rounded_rect(stack_rect, theme.raised, 2)
        for rect, (_, color) in zip(self._segment_rects(steps), self._stacks[steps], strict=True):
            canvas.rounded_rect(rect.adjusted(0, min(1, rect.height() / 4), 0, 0), color, 1)
        if steps == self._selected:
            canvas.stroke(theme.accent if self.hasFocus() else theme.text, 1).drawRoundedRect(
                inset(stack_rect, -2.5), 3, 3
            )
