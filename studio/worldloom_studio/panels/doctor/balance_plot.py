"""The Balance tab's plot of each player's survival against the swept number."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QLineF, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from worldloom.analysis.doctor.diagnosis import Player
from worldloom_studio.models.doctor.wording import PLAYERS, interval, player_name
from worldloom_studio.models.forms.numbers import number_text
from worldloom_studio.models.scales import ticks
from worldloom_studio.models.wording import compact
from worldloom_studio.panels.doctor.scores import player_color
from worldloom_studio.render.canvas import CENTER, RIGHT, Canvas, Typesetter, clamp, square, translucent
from worldloom_studio.theme import DARK, Theme

if TYPE_CHECKING:
    from worldloom.analysis.doctor.balance import Point

_MARGINS = (44, 42, -18, -24)
_LINE = 18
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class BalancePlot(QWidget):
    """A plot whose points show a tooltip on hover or with the arrow keys, and are chosen with a click or Enter."""

    chosen = Signal(object, QPoint)
    """Emitted with the chosen value and its global point on screen."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Survival across the range", mouseTracking=True)
        self.points: Sequence[Point] = ()
        self.present: float | None = None
        self._values: Sequence[float] = (0, 1)
        self._lifespan, self._is_stale = 1, False
        self._pointed: int | None = None
        self._theme, self._type = DARK, Typesetter()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(240, 150)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def show_points(
        self, values: Sequence[float], points: Sequence["Point"], present: float | None, lifespan: int, is_stale: bool
    ) -> None:
        """Show the `points` measured so far, for the first few `values`. With none, `lifespan` sets the scale."""
        lifespan = max((point.lifespan for point in points), default=0) or lifespan
        state = values, points, present, lifespan, is_stale
        if state != (self._values, self.points, self.present, self._lifespan, self._is_stale):
            self._values, self.points, self.present, self._lifespan, self._is_stale = state
            self._point_at(self._pointed)

    def place(self, value: float, steps: float = 0) -> QPointF:
        area, low, high = self._area, self._values[0], self._values[-1]
        x = area.x() + area.width() * (value - low) / (high - low)
        return QPointF(x, area.bottom() - area.height() * steps / self._lifespan)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        gaps = [abs(self.place(value).x() - event.position().x()) for value in self._values]
        self._point_at(gaps.index(min(gaps)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._choose(event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self._point_at(0 if self._pointed is None else (self._pointed + step) % max(1, len(self.points)))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self._pointed is not None:
            self._choose(self.place(self._values[self._pointed], self._lifespan / 2))
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, self._theme, self._type)
            self._paint_scales(canvas)
            self._paint_legend(canvas)
            with canvas.saved(0.4 if self._is_stale else 1):
                for player in reversed(PLAYERS):
                    self._paint_player(canvas, player)
            for point in self.points:
                if point.problem:
                    canvas.icon(square(self.place(point.value) - QPointF(0, 10), 15), "close", self._theme.danger)
            self._paint_present(canvas)
            if self._pointed is not None:
                self._paint_reading(canvas, self.points[self._pointed])

    @property
    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(*_MARGINS)

    def _point_at(self, index: int | None) -> None:
        self._pointed = index if index is not None and index < len(self.points) else None
        rows = [] if self._pointed is None else self._reading(self.points[self._pointed])
        self.setAccessibleDescription("\n".join(f"{name} {figures}".strip() for name, figures, _ in rows))
        self.setCursor(Qt.CursorShape.PointingHandCursor if rows else Qt.CursorShape.ArrowCursor)
        self.update()

    def _choose(self, at: QPointF) -> None:
        if self._pointed is not None and not (point := self.points[self._pointed]).problem:
            self.chosen.emit(point.value, self.mapToGlobal(at.toPoint()))

    def _paint_scales(self, canvas: Canvas) -> None:
        area, theme, low, high = self._area, self._theme, self._values[0], self._values[-1]
        for steps in (0, round(self._lifespan / 2), self._lifespan):
            y = round(self.place(low, steps).y()) + 0.5
            canvas.stroke(theme.line, 1).drawLine(QLineF(area.left(), y, area.right(), y))
            canvas.text(QRectF(0, y - 8, area.left() - 8, 16), compact(steps, 4), 11, theme.muted, RIGHT)
        for value in ticks(low, high, 6):
            if area.left() - 0.5 <= (x := self.place(value).x()) <= area.right() + 0.5:
                canvas.text(QRectF(x - 40, area.bottom() + 6, 80, 16), f"{value:.6g}", 11, theme.muted, CENTER)

    def _paint_legend(self, canvas: Canvas) -> None:
        canvas.text(QRectF(4, 0, 80, _LINE), "Survival", 11, self._theme.muted, bold=True)
        x = 76.0
        for player in PLAYERS:
            if any(player in point.scores for point in self.points):
                canvas.disc(QPointF(x, _LINE / 2), 3.5, player_color(player, self._theme))
                canvas.text(QRectF(x + 8, 0, 140, _LINE), player_name(player), 12, self._theme.muted)
                x += self._type.width(player_name(player), 12) + 26

    def _paint_player(self, canvas: Canvas, player: Player) -> None:
        color = player_color(player, self._theme)
        for is_measured, stretch in groupby(self.points, lambda point: player in point.scores):
            known = [(point.value, point.scores[player].survival) for point in stretch if is_measured]
            means = [self.place(value, survival.mean) for value, survival in known]
            band = [self.place(value, survival.low) for value, survival in known]
            band += [self.place(value, survival.high) for value, survival in reversed(known)]
            canvas.stroke(translucent(color, 0.2), 1).setBrush(translucent(color, 0.2))
            canvas.painter.drawPolygon(band)
            canvas.stroke(color, 1.7).drawPolyline(means)
            for mean in means:
                canvas.disc(mean, 5 if player == "reward_planner" else 3, color)  # The two planners often overlap.

    def _paint_present(self, canvas: Canvas) -> None:
        if self.present is not None:
            area, x, label = self._area, self.place(self.present).x(), f"now {number_text(self.present)}"
            if area.left() <= x <= area.right():
                canvas.painter.setPen(QPen(QColor(self._theme.text), 1, Qt.PenStyle.DashLine))
                canvas.painter.drawLine(QLineF(x, area.top() - 4, x, area.bottom()))
            else:
                label = f"← {label}" if x < area.left() else f"{label} →"
            width = self._type.width(label, 11) + 2
            box = QRectF(clamp(x - width / 2, 0, self.width() - width), area.top() - 21, width, 16)
            canvas.text(box, label, 11, self._theme.text)

    def _reading(self, point: "Point") -> list[tuple[str, str, str]]:
        """Return the tooltip's rows for a point, as (name, value text, colour)."""
        theme, scores = self._theme, point.scores
        rows = [
            (player_name(player, scores[player]), interval(scores[player].survival), player_color(player, theme))
            for player in PLAYERS
            if player in scores
        ]
        last = (point.problem, "", theme.danger) if point.problem else ("Click to set this value", "", theme.muted)
        return [(f"At {number_text(point.value)}", "", theme.text), *rows, last]

    def _paint_reading(self, canvas: Canvas, point: "Point") -> None:
        area, x, rows = self._area, self.place(point.value).x(), self._reading(point)
        canvas.stroke(self._theme.muted, 1).drawLine(QLineF(x, area.top(), x, area.bottom()))
        width = min(max(self._type.width(name + figures, 12) for name, figures, _ in rows) + 36, self.width())
        left = clamp(x + 10 if x < area.center().x() else x - 10 - width, 0, self.width() - width)
        box = QRectF(left, 0, width, _LINE * len(rows) + 12)
        box.moveTop(area.center().y() - box.height() / 2)
        canvas.box(box, self._theme.raised, 6)
        for index, (name, figures, color) in enumerate(rows):
            line = QRectF(box.x() + 10, box.y() + 6 + _LINE * index, width - 20, _LINE)
            canvas.text(line, name, 12, color, bold=not index)
            canvas.text(line, figures, 12, self._theme.text, RIGHT)
