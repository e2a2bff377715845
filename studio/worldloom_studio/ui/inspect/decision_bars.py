"""The labelled bars of the Decision view, for action probabilities, Q-values and input attributions."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QWheelEvent

from worldloom_studio.models.inspect.action_bars import BarRow
from worldloom_studio.render.canvas import RIGHT, Canvas, clamp, square
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT, _FONT_SIZE, _PADDING = 15, 28, 12, 4


class DecisionBars(CanvasWidget):
    """A bar for each row, as many as fit. With `is_signed`, bars grow either way from the centre."""

    picked = Signal(int)
    """Emitted with the number of the row that the user selects, if `can_pick` is set."""

    def __init__(self, name: str, *, can_pick: bool = False, is_signed: bool = False) -> None:
        super().__init__(name)
        self.rows: Sequence[BarRow] = ()
        self._selected: int | None = None
        self._scroll_offset = 0
        self._can_pick, self._is_signed = can_pick, is_signed
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumHeight(_MIN_ROW_HEIGHT)
        if can_pick:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(160, _MIN_ROW_HEIGHT)

    def limit_height(self, row_count: int) -> None:
        """Limit the widget's height to what `row_count` rows need."""
        self.setMaximumHeight(row_count * _MAX_ROW_HEIGHT)

    def set_rows(self, rows: Sequence[BarRow], selected: int | None = None) -> None:
        if (rows, selected) != (self.rows, self._selected):
            self.rows, self._selected = rows, selected
            self.setAccessibleDescription("\n".join(row.description for row in rows))
            self.update()

    def visible_rows(self) -> list[tuple[BarRow, QRectF]]:
        """Return the rows of highest priority that fit, in order, with their rectangles. The wheel scrolls."""
        ranked = sorted(self.rows, key=lambda row: (row.number == self._selected, row.priority), reverse=True)
        visible = ranked[min(self._scroll_offset, self._hidden_count) :][: len(ranked) - self._hidden_count]
        height = min(_MAX_ROW_HEIGHT, (self.height() - _MIN_ROW_HEIGHT * self._has_footer) / max(1, len(visible)))
        ordered = sorted(visible, key=lambda row: row.number)
        return [(row, QRectF(0, index * height, self.width(), height)) for index, row in enumerate(ordered)]

    @property
    def _row_capacity(self) -> int:
        return max(1, self.height() // (_MIN_ROW_HEIGHT + 5 * self._is_signed))

    @property
    def _has_footer(self) -> bool:
        """Whether to say how many rows are hidden. Signed bars are a ranking, whose tail is dropped silently."""
        return not self._is_signed and len(self.rows) > self._row_capacity > 2

    @property
    def _hidden_count(self) -> int:
        return max(0, len(self.rows) - self._row_capacity + self._has_footer)

    def wheelEvent(self, event: QWheelEvent) -> None:
        direction = (event.angleDelta().y() < 0) - (event.angleDelta().y() > 0)
        self._scroll_offset = (
            int(clamp(self._scroll_offset + direction, 0, self._hidden_count)) if self._has_footer else 0
        )
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        visible, width = self.visible_rows(), self.fonts.text_width
        label_width = 0.4 * self.width()
        if not self._is_signed:  # Signed bars keep a fixed width, as their labels change with every step.
            label_width = min(
                label_width, max((width(row.label, _FONT_SIZE, True) for row in self.rows), default=0) + 16
            )
        value_width = max(44, *(width(row.value_text, _FONT_SIZE) + 1 for row, _ in visible), 0)
        canvas.painter.fillRect(self.rect(), QColor(self.theme.panel))
        for row, row_rect in visible:
            self._paint_row(canvas, row, row_rect, label_width, value_width)
        if self._has_footer:
            footer = QRectF(_PADDING, self.height() - _MIN_ROW_HEIGHT, self.width() - _PADDING, _MIN_ROW_HEIGHT)
            canvas.text(footer, f"Scroll for {self._hidden_count} more", 11, self.theme.muted)

    def _paint_row(self, canvas: Canvas, row: BarRow, rect: QRectF, label_width: float, value_width: float) -> None:
        theme, middle, is_chosen = self.theme, rect.center().y(), row.tone == "accent" and not self._is_signed
        if row.number == self._selected:
            painter = canvas.stroke(theme.accent if self.hasFocus() else theme.line, 1)
            painter.drawRoundedRect(rect.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)
        name = QRectF(_PADDING, rect.y(), label_width - 12 * bool(row.icon or row.color), rect.height())
        canvas.text(name, row.label, _FONT_SIZE, theme.text if is_chosen else theme.muted, bold=is_chosen)
        if row.icon:
            canvas.icon(square(QPointF(label_width - 2, middle), 12), row.icon, theme.danger)
        elif row.color:
            canvas.disc(
                QPointF(self.fonts.elide(row.label, _FONT_SIZE, False, name.width())[1] + 12, middle), 3, row.color
            )
        thickness = clamp(0.36 * rect.height(), 6, 9)
        track = QRectF(
            _PADDING + label_width + 2, middle - thickness / 2, rect.width() - label_width - value_width - 16, thickness
        )
        if self._is_signed:
            canvas.painter.fillRect(QRectF(track.center().x() - 0.5, rect.y(), 1, rect.height()), QColor(theme.line))
        else:
            canvas.pill(track, theme.raised)
        start, end = row.span
        canvas.pill(track.translated(start * track.width(), 0), getattr(theme, row.tone), end - start)
        if row.tick is not None:
            x = track.x() + row.tick * track.width()
            canvas.stroke(theme.text, 2).drawLine(QLineF(x, track.top() - 2, x, track.bottom() + 2))
        color = theme.muted if row.span == (0, 0) else theme.text
        canvas.text(rect.adjusted(0, 0, -_PADDING, 0), row.value_text, _FONT_SIZE, color, RIGHT)

    def tooltip_at(self, point: QPointF) -> str:
        row = self._row_at(point)
        return row.description if row else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._can_pick and (row := self._row_at(event.position())):
            self.picked.emit(row.number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        direction = (event.key() == Qt.Key.Key_Down) - (event.key() == Qt.Key.Key_Up)
        numbers = [row.number for row in self.rows]
        if direction and self._selected in numbers:
            self.picked.emit(numbers[(numbers.index(self._selected) + direction) % len(numbers)])
        else:
            event.ignore()

    def _row_at(self, point: QPointF) -> BarRow | None:
        return next((row for row, rect in self.visible_rows() if rect.contains(point)), None)
