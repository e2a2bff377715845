"""The input widget for opening hours: a bar of 24 cells to drag over."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.forms.hours import (
    ALWAYS,
    HOURS_PER_DAY,
    Hours,
    format_hours,
    hours_between,
    open_hours,
    shifted,
)
from worldloom_studio.models.forms.rows import FormRow
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.style import mix_hex

_TOP, _CELL_HEIGHT = 4, 20
_KEY_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class HoursBar(QWidget):
    committed = Signal(object, object)
    usage = "Drag from the first open hour to the last. Left and Right move the closing; with Shift, the opening."

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, minimumWidth=4 * HOURS_PER_DAY)
        self.setFixedHeight(46)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._hours, self._is_dimmed, self._theme = ALWAYS, False, DARK
        self._drag_start_hour: int | None = None
        self._merge_key = object()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_row(self, row: FormRow) -> None:
        self._hours, self._is_dimmed = row.value or ALWAYS, row.is_inactive or not row.is_set
        self.setAccessibleName(f"{row.name}: {format_hours(self._hours)}")
        self.update()

    def cell_rect(self, hour: int) -> QRectF:
        pitch = (self.width() - 2) / HOURS_PER_DAY
        return QRectF(2 + hour * pitch, _TOP, pitch - 2, _CELL_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        open_color = mix_hex(theme.accent, theme.raised, 0.6 if self._is_dimmed or not self.isEnabled() else 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for hour, is_open in enumerate(open_hours(self._hours)):
                painter.setBrush(QColor(open_color if is_open else mix_hex(theme.raised, theme.text, 0.04)))
                painter.drawRoundedRect(self.cell_rect(hour), 2, 2)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self.hasFocus():
                painter.setPen(QColor(theme.text))
                painter.drawRoundedRect(QRectF(0.5, _TOP - 1.5, self.width() - 1, _CELL_HEIGHT + 3), 3, 3)
            painter.setPen(QColor(theme.muted))
            painter.setFont(ui_font(11))
            painter.drawText(QPointF(2, self.height() - 5), format_hours(self._hours))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a drag. A click alone changes nothing, so that it can give the bar the focus."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._drag_start_hour, self._merge_key = self._hour_at(event), object()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_start_hour is not None:
            self._commit(hours_between(self._drag_start_hour, self._hour_at(event)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag_start_hour = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._merge_key = object()
        if event.key() == Qt.Key.Key_Home:
            self._commit(ALWAYS)
        elif not (step := _KEY_STEPS.get(event.key())):
            event.ignore()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._commit(shifted(self._hours, opening=step))
        else:
            self._commit(shifted(self._hours, closing=step))

    def _hour_at(self, event: QMouseEvent) -> int:
        return min(max(int((event.position().x() - 1) / (self.width() - 2) * HOURS_PER_DAY), 0), HOURS_PER_DAY - 1)

    def _commit(self, hours: Hours) -> None:
        if hours != self._hours:
            self.committed.emit(hours, self._merge_key)
