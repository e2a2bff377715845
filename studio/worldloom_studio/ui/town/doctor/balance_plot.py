"""The Balance tab's plot of each player's survival against the swept number."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPen

from worldloom.kinds.town.doctor.diagnosis import Player
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.forms.numbers import format_number
from worldloom_studio.models.plots.ticks import nice_ticks
from worldloom_studio.models.town.doctor.formatting import PLAYERS, format_interval, player_name
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, clamp, square, translucent
from worldloom_studio.ui.town.doctor.scores import player_color
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

if TYPE_CHECKING:
    from worldloom.kinds.town.doctor.balance import BalancePoint

_MARGINS = (44, 42, -18, -24)
_LINE_HEIGHT = 18
_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class BalancePlot(CanvasWidget):
    """A plot whose points show a tooltip on hover or with the arrow keys, and are chosen with a click or Enter."""

    value_chosen = Signal(object, QPoint)
    """Emitted with the chosen value and its global point on screen."""

    def __init__(self) -> None:
        super().__init__("Survival across the range", mouseTracking=True)
        self.points: Sequence[BalancePoint] = ()
        self.current_value: float | None = None
        self._values: Sequence[float] = (0, 1)
        self._lifespan, self._is_stale = 1, False
        self._hovered: int | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 150)

    def set_points(
        self,
        values: Sequence[float],
        points: Sequence["BalancePoint"],
        current_value: float | None,
        lifespan: int,
        is_stale: bool,
    ) -> None:
        """Show the `points` measured so far, for the first few `values`. With none, `lifespan` sets the scale."""
        lifespan = max((point.lifespan for point in points), default=0) or lifespan
        state = values, points, current_value, lifespan, is_stale
        if state != (self._values, self.points, self.current_value, self._lifespan, self._is_stale):
            self._values, self.points, self.current_value, self._lifespan, self._is_stale = state
            self._set_hovered(self._hovered)

    def to_pixels(self, value: float, steps: float = 0) -> QPointF:
        plot_rect, low, high = self._plot_rect, self._values[0], self._values[-1]
        x = plot_rect.x() + plot_rect.width() * (value - low) / (high - low)
        return QPointF(x, plot_rect.bottom() - plot_rect.height() * steps / self._lifespan)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        distances = [abs(self.to_pixels(value).x() - event.position().x()) for value in self._values]
        self._set_hovered(distances.index(min(distances)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._choose_hovered(event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._set_hovered(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _KEY_STEPS.get(Qt.Key(event.key())):
            self._set_hovered(0 if self._hovered is None else (self._hovered + step) % max(1, len(self.points)))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._hovered is not None:
            self._choose_hovered(self.to_pixels(self._values[self._hovered], self._lifespan / 2))
        else:
            event.ignore()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        self._paint_axes(canvas)
        self._paint_legend(canvas)
        with canvas.saved_state(0.4 if self._is_stale else 1):
            for player in reversed(PLAYERS):
                self._paint_player(canvas, player)
        for point in self.points:
            if point.problem:
                canvas.icon(square(self.to_pixels(point.value) - QPointF(0, 10), 15), "close", self.theme.danger)
        self._paint_current_value(canvas)
        if self._hovered is not None:
            self._paint_tooltip(canvas, self.points[self._hovered])

    @property
    def _plot_rect(self) -> QRectF:
        return QRectF(self.rect()).adjusted(*_MARGINS)

    def _set_hovered(self, index: int | None) -> None:
        self._hovered = index if index is not None and index < len(self.points) else None
        rows = [] if self._hovered is None else self._tooltip_rows(self.points[self._hovered])
        self.setAccessibleDescription("\n".join(f"{name} {value_text}".strip() for name, value_text, _ in rows))
        self.setCursor(Qt.CursorShape.PointingHandCursor if rows else Qt.CursorShape.ArrowCursor)
        self.update()

    def _choose_hovered(self, position: QPointF) -> None:
        if self._hovered is not None and not (point := self.points[self._hovered]).problem:
            self.value_chosen.emit(point.value, self.mapToGlobal(position.toPoint()))

    def _paint_axes(self, canvas: Canvas) -> None:
        plot_rect, theme, low, high = self._plot_rect, self.theme, self._values[0], self._values[-1]
        for steps in (0, round(self._lifespan / 2), self._lifespan):
            y = round(self.to_pixels(low, steps).y()) + 0.5
            canvas.stroke(theme.line, 1).drawLine(QLineF(plot_rect.left(), y, plot_rect.right(), y))
            canvas.text(QRectF(0, y - 8, plot_rect.left() - 8, 16), format_compact(steps, 4), 11, theme.muted, RIGHT)
        for value in nice_ticks(low, high, 6):
            if plot_rect.left() - 0.5 <= (x := self.to_pixels(value).x()) <= plot_rect.right() + 0.5:
                canvas.text(QRectF(x - 40, plot_rect.bottom() + 6, 80, 16), f"{value:.6g}", 11, theme.muted, CENTER)

    def _paint_legend(self, canvas: Canvas) -> None:
        canvas.text(QRectF(4, 0, 80, _LINE_HEIGHT), "Survival", 11, self.theme.muted, bold=True)
        x = 76.0
        for player in PLAYERS:
            if any(player in point.scores for point in self.points):
                canvas.disc(QPointF(x, _LINE_HEIGHT / 2), 3.5, player_color(player, self.theme))
                canvas.text(QRectF(x + 8, 0, 140, _LINE_HEIGHT), player_name(player), 12, self.theme.muted)
                x += self.fonts.text_width(player_name(player), 12) + 26

    def _paint_player(self, canvas: Canvas, player: Player) -> None:
        color = player_color(player, self.theme)
        for is_measured, group in groupby(self.points, lambda point: player in point.scores):
            measured = [(point.value, point.scores[player].survival) for point in group if is_measured]
            means = [self.to_pixels(value, survival.mean) for value, survival in measured]
            band = [self.to_pixels(value, survival.low) for value, survival in measured]
            band += [self.to_pixels(value, survival.high) for value, survival in reversed(measured)]
            canvas.stroke(translucent(color, 0.2), 1).setBrush(translucent(color, 0.2))
            canvas.painter.drawPolygon(band)
            canvas.stroke(color, 1.7).drawPolyline(means)
            for mean in means:
                canvas.disc(mean, 5 if player == "reward_planner" else 3, color)  # The two planners often overlap.

    def _paint_current_value(self, canvas: Canvas) -> None:
        if self.current_value is not None:
            plot_rect, x, label = (
                self._plot_rect,
                self.to_pixels(self.current_value).x(),
                f"now {format_number(self.current_value)}",
            )
            if plot_rect.left() <= x <= plot_rect.right():
                canvas.painter.setPen(QPen(QColor(self.theme.text), 1, Qt.PenStyle.DashLine))
                canvas.painter.drawLine(QLineF(x, plot_rect.top() - 4, x, plot_rect.bottom()))
            else:
                label = f"← {label}" if x < plot_rect.left() else f"{label} →"
            width = self.fonts.text_width(label, 11) + 2
            rect = QRectF(clamp(x - width / 2, 0, self.width() - width), plot_rect.top() - 21, width, 16)
            canvas.text(rect, label, 11, self.theme.text)

    def _tooltip_rows(self, point: "BalancePoint") -> list[tuple[str, str, str]]:
        """Return the tooltip's rows for a point, as (name, value text, colour)."""
        theme, scores = self.theme, point.scores
        rows = [
            (player_name(player, scores[player]), format_interval(scores[player].survival), player_color(player, theme))
            for player in PLAYERS
            if player in scores
        ]
        last = (point.problem, "", theme.danger) if point.problem else ("Click to set this value", "", theme.muted)
        return [(f"At {format_number(point.value)}", "", theme.text), *rows, last]

    def _paint_tooltip(self, canvas: Canvas, point: "BalancePoint") -> None:
        plot_rect, x, rows = self._plot_rect, self.to_pixels(point.value).x(), self._tooltip_rows(point)
        canvas.stroke(self.theme.muted, 1).drawLine(QLineF(x, plot_rect.top(), x, plot_rect.bottom()))
        width = min(
            max(self.fonts.text_width(name + value_text, 12) for name, value_text, _ in rows) + 36, self.width()
        )
        left = clamp(x + 10 if x < plot_rect.center().x() else x - 10 - width, 0, self.width() - width)
        rect = QRectF(left, 0, width, _LINE_HEIGHT * len(rows) + 12)
        rect.moveTop(plot_rect.center().y() - rect.height() / 2)
        canvas.rounded_rect(rect, self.theme.raised, 6)
        for index, (name, value_text, color) in enumerate(rows):
            row_rect = QRectF(rect.x() + 10, rect.y() + 6 + _LINE_HEIGHT * index, width - 20, _LINE_HEIGHT)
            canvas.text(row_rect, name, 12, color, bold=not index)
            canvas.text(row_rect, value_text, 12, self.theme.text, RIGHT)
