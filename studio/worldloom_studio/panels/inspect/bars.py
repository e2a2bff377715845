"""The labelled bars of the Decision view, for action probabilities, Q-values and input attributions."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom_studio.controls import plain_tip
from worldloom_studio.models.inspect.choice import Row
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter, clamp, square
from worldloom_studio.theme import DARK, Theme

_LOWEST, _TALLEST, _SIZE, _PAD = 15, 28, 12, 4


class Bars(QWidget):
    """A bar for each row, as many as fit. With `is_signed`, bars grow either way from the centre."""

    picked = Signal(int)
    """Emitted with the number of the row that the user selects, if `can_pick` is set."""

    def __init__(self, name: str, *, can_pick: bool = False, is_signed: bool = False) -> None:
        super().__init__(accessibleName=name)
        self.rows: Sequence[Row] = ()
        self._selected: int | None = None
        self._scrolled = 0
        self._can_pick, self._is_signed, self._theme, self._type = can_pick, is_signed, DARK, Typesetter()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(_LOWEST)
        if can_pick:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(160, _LOWEST)

    def hold(self, rows: int) -> None:
        """Limit the widget's height to what `row_count` rows need."""
        self.setMaximumHeight(rows * _TALLEST)

    def show_rows(self, rows: Sequence[Row], selected: int | None = None) -> None:
        if (rows, selected) != (self.rows, self._selected):
            self.rows, self._selected = rows, selected
            self.setAccessibleDescription("\n".join(row.words for row in rows))
            self.update()

    def places(self) -> list[tuple[Row, QRectF]]:
        """Return the rows of highest priority that fit, in order, with their rectangles. The wheel scrolls."""
        ranked = sorted(self.rows, key=lambda row: (row.number == self._selected, row.weight), reverse=True)
        kept = ranked[min(self._scrolled, self._left_out) :][: len(ranked) - self._left_out]
        height = min(_TALLEST, (self.height() - _LOWEST * self._has_footer) / max(1, len(kept)))
        ordered = sorted(kept, key=lambda row: row.number)
        return [(row, QRectF(0, index * height, self.width(), height)) for index, row in enumerate(ordered)]

    @property
    def _room(self) -> int:
        return max(1, self.height() // (_LOWEST + 5 * self._is_signed))

    @property
    def _has_footer(self) -> bool:
        """Whether to say how many rows are hidden. Signed bars are a ranking, whose tail is dropped silently."""
        return not self._is_signed and len(self.rows) > self._room > 2

    @property
    def _left_out(self) -> int:
        return max(0, len(self.rows) - self._room + self._has_footer)

    def wheelEvent(self, event: QWheelEvent) -> None:
        way = (event.angleDelta().y() < 0) - (event.angleDelta().y() > 0)
        self._scrolled = int(clamp(self._scrolled + way, 0, self._left_out)) if self._has_footer else 0
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        places, width = self.places(), self._type.width
        label = 0.4 * self.width()
        if not self._is_signed:  # Signed bars keep a fixed width, as their labels change with every step.
            label = min(label, max((width(row.label, _SIZE, True) for row in self.rows), default=0) + 16)
        figure = max(44, *(width(row.figure, _SIZE) + 1 for row, _ in places), 0)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme.panel))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, self._theme, self._type)
            for row, rect in places:
                self._paint_row(canvas, row, rect, label, figure)
            if self._has_footer:
                footer = QRectF(_PAD, self.height() - _LOWEST, self.width() - _PAD, _LOWEST)
                canvas.text(footer, f"Scroll for {self._left_out} more", 11, self._theme.muted)

    def _paint_row(self, canvas: Canvas, row: Row, rect: QRectF, label: float, figure: float) -> None:
        theme, middle, is_chosen = self._theme, rect.center().y(), row.tone == "accent" and not self._is_signed
        if row.number == self._selected:
            painter = canvas.stroke(theme.accent if self.hasFocus() else theme.line, 1)
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        name = QRectF(_PAD, rect.y(), label - 12 * bool(row.icon or row.color), rect.height())
        canvas.text(name, row.label, _SIZE, theme.text if is_chosen else theme.muted, bold=is_chosen)
        if row.icon:
            canvas.icon(square(QPointF(label - 2, middle), 12), row.icon, theme.danger)
        elif row.color:
            canvas.disc(QPointF(self._type.fit(row.label, _SIZE, False, name.width())[1] + 12, middle), 3, row.color)
        thickness = clamp(0.36 * rect.height(), 6, 9)
        track = QRectF(_PAD + label + 2, middle - thickness / 2, rect.width() - label - figure - 16, thickness)
        if self._is_signed:
            canvas.painter.fillRect(QRectF(track.center().x() - 0.5, rect.y(), 1, rect.height()), QColor(theme.line))
        else:
            canvas.pill(track, theme.raised)
        start, end = row.span
        canvas.pill(track.translated(start * track.width(), 0), getattr(theme, row.tone), end - start)
        if row.tick is not None:
            x = track.x() + row.tick * track.width()
            canvas.stroke(theme.text, 2).drawLine(QLineF(x, track.top() - 2, x, track.bottom() + 2))
        ink = theme.muted if row.span == (0, 0) else theme.text
        canvas.text(rect.adjusted(0, 0, -_PAD, 0), row.figure, _SIZE, ink, RIGHT)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            row = self._row_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(row.words if row else ""), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._can_pick and (row := self._row_at(event.position())):
            self.picked.emit(row.number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        way = (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
        numbers = [row.number for row in self.rows]
        if way and self._selected in numbers:
            self.picked.emit(numbers[(numbers.index(self._selected) + way) % len(numbers)])
        else:
            event.ignore()

    def _row_at(self, spot: QPointF) -> Row | None:
        return next((row for row, rect in self.places() if rect.contains(spot)), None)
