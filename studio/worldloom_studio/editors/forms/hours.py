"""The input widget for opening hours: a bar of 24 cells to drag over."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom.universe.town.rules import HOURS
from worldloom_studio.models.forms.hours import ALWAYS, Hours, hours_in_words, open_hours, shifted, swept
from worldloom_studio.models.forms.rows import Row
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.style import mixed
from worldloom_studio.theme import DARK, Theme

_TOP, _CELL_HEIGHT = 4, 20
_STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class HoursBar(QWidget):
    entered = Signal(object, object)
    usage = "Drag from the first open hour to the last. Left and Right move the closing; with Shift, the opening."

    def __init__(self) -> None:
        super().__init__(focusPolicy=Qt.FocusPolicy.StrongFocus, minimumWidth=4 * HOURS)
        self.setFixedHeight(46)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self._hours, self._is_faint, self._theme = ALWAYS, False, DARK
        self._first: int | None = None
        self._gesture = object()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_row(self, row: Row) -> None:
        self._hours, self._is_faint = row.value or ALWAYS, row.is_idle or not row.is_set
        self.setAccessibleName(f"{row.name}: {hours_in_words(self._hours)}")
        self.update()

    def cell(self, hour: int) -> QRectF:
        pitch = (self.width() - 2) / HOURS
        return QRectF(2 + hour * pitch, _TOP, pitch - 2, _CELL_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        lit = mixed(theme.accent, theme.raised, 0.6 if self._is_faint or not self.isEnabled() else 0)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for hour, is_open in enumerate(open_hours(self._hours)):
                painter.setBrush(QColor(lit if is_open else mixed(theme.raised, theme.text, 0.04)))
                painter.drawRoundedRect(self.cell(hour), 2, 2)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if self.hasFocus():
                painter.setPen(QColor(theme.text))
                painter.drawRoundedRect(QRectF(0.5, _TOP - 1.5, self.width() - 1, _CELL_HEIGHT + 3), 3, 3)
            painter.setPen(QColor(theme.muted))
            painter.setFont(ui_font(11))
            painter.drawText(QPointF(2, self.height() - 5), hours_in_words(self._hours))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a drag. A click alone changes nothing, so that it can give the bar the focus."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._first, self._gesture = self._hour_at(event), object()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._first is not None:
            self._enter(swept(self._first, self._hour_at(event)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._first = None

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._gesture = object()
        if event.key() == Qt.Key.Key_Home:
            self._enter(ALWAYS)
        elif not (step := _STEPS.get(event.key())):
            event.ignore()
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._enter(shifted(self._hours, opening=step))
        else:
            self._enter(shifted(self._hours, closing=step))

    def _hour_at(self, event: QMouseEvent) -> int:
        return min(max(int((event.position().x() - 1) / (self.width() - 2) * HOURS), 0), HOURS - 1)

    def _enter(self, hours: Hours) -> None:
        if hours != self._hours:
            self.entered.emit(hours, self._gesture)
