"""A slider with a text field, for a number that can be dragged, stepped with the arrow keys, or typed."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider, QToolTip, QWidget

from worldloom_studio.controls import plain_tip, row, set_look
from worldloom_studio.editors.parts import ValueField
from worldloom_studio.models.forms.numbers import Span, number_text, read_number
from worldloom_studio.style import mixed
from worldloom_studio.theme import DARK, Theme

_KNOB = 7
_NARROWEST, _WIDEST = 58, 96
"""The limits on the width of the text field, in pixels."""
_STEPS: dict[int, int] = {
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_Down: -1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Up: 1,
    Qt.Key.Key_PageDown: -10,
    Qt.Key.Key_PageUp: 10,
    Qt.Key.Key_Home: -10_000,
    Qt.Key.Key_End: 10_000,
}


class NumberSlider(QWidget):
    """A slider from `low` to `high`, which widens to show a value beyond them.

    Any number can be typed, so the receiver of `value_changed` must validate it.
    """

    changed = Signal(object, object)
    """Carries the value and an undo merge key, which is one object for a whole drag, or None."""

    def __init__(self, name: str, low: float = 0.0, high: float = 1.0, *, signed: bool = False) -> None:
        """With `signed`, a positive number is shown with a plus."""
        super().__init__()
        self.value: float | None = low
        self._span, self._signed = Span(low, high), signed
        self.track, self.number = _Track(self), ValueField(name)
        self.number.setProperty("tone", "bare")
        self.number.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.number.setTextMargins(0, 0, 0, 0)
        self.number.entered.connect(self._take_text)
        self.setLayout(row(self.track, self.number, gap=2))
        self.set_name(name)
        self.show_value(low)

    def set_name(self, name: str) -> None:
        self.track.setAccessibleName(name)
        self.number.setAccessibleName(f"{name}, as a number")

    def set_span(self, span: Span) -> None:
        """Set the range, from the next `set_value` on. It never changes in the middle of a drag."""
        self._span = span

    def set_color(self, color: str) -> None:
        """Set the track's colour. The empty string means the theme's accent."""
        self.track.color = color
        self.track.update()

    def show_value(self, value: float | None, *, is_default: bool = False) -> None:
        """Show a value without emitting a signal. With None, the track is empty."""
        self.value, is_faint = value, is_default or value is None
        text = "" if value is None else ("+" if self._signed and value > 0 else "") + number_text(value)
        if not self.track.isSliderDown():
            self.track.span = self._span if value is None else self._span.reaching(value)
            needed = self.number.fontMetrics().horizontalAdvance(text) + 12
            self.number.setFixedWidth(max(_NARROWEST, min(needed, _WIDEST)))
        self.track.show_share(self.track.span.share(value or 0), is_faint=is_faint)
        self.number.show_value(text, "not set")
        self.track.setAccessibleDescription(text)
        set_look(self.number, "unset", is_faint)

    def move_to(self, value: float, gesture: object = None) -> None:
        """Set the value as the user would, emitting `value_changed` if it differs."""
        if value != self.value:
            self.show_value(value)
            self.changed.emit(value, gesture)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Pass the focus to the track.

        A focus proxy would make this a tab stop too, which traps Tab after a reorder.
        """
        self.track.setFocus()

    def _take_text(self, text: str) -> None:
        if (value := read_number(text)) is None:
            self.show_value(self.value)
            QToolTip.showText(self.number.mapToGlobal(self.number.rect().bottomLeft()), plain_tip("Type a number."))
        else:
            self.move_to(value)


class _Track(QSlider):
    def __init__(self, owner: NumberSlider) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(1000)
        self.setMinimumSize(48, 24)
        self.span, self.color = Span(), ""
        self._owner, self._theme, self._is_faint = owner, DARK, False
        self._gesture, self._grip = object(), 0.0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_share(self, share: float, *, is_faint: bool) -> None:
        self._is_faint = is_faint
        self.setValue(round(share * self.maximum()))
        self.update()

    def x_of(self, value: float) -> float:
        return _KNOB + 1 + self.span.share(value) * (self.width() - 2 * _KNOB - 2)

    @property
    def _knob_x(self) -> float:
        return self.x_of(self._owner.value or 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, y, x = self._theme, self.height() / 2, self._knob_x
        is_faint = self._is_faint or not self.isEnabled()
        start = self.x_of(0) if self.span.low < 0 < self.span.high else 1 if self.span.high > 0 else self.width() - 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(mixed(theme.raised, theme.text, 0.04)))
            painter.drawRoundedRect(QRectF(1, y - 3.5, self.width() - 2, 7), 3.5, 3.5)
            painter.setBrush(QColor(mixed(self.color or theme.accent, theme.raised, 0.6 * is_faint)))
            if self._owner.value is not None:
                painter.drawRoundedRect(QRectF(min(start, x), y - 3.5, abs(x - start), 7), 3.5, 3.5)
            painter.setBrush(QColor(mixed(theme.muted, theme.panel, 0.2) if is_faint else theme.text))
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme.accent), 2))
            painter.drawEllipse(QPointF(x, y), _KNOB - 0.5, _KNOB - 0.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a drag. Pressing on the handle does not move it, and so does not round its value."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._gesture, offset = object(), event.position().x() - self._knob_x
            self._grip = offset if abs(offset) <= _KNOB else 0
            self.setSliderDown(True)
            if abs(offset) > _KNOB:
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            share = (event.position().x() - self._grip - _KNOB - 1) / (self.width() - 2 * _KNOB - 2)
            self._owner.move_to(self.span.at(share), self._gesture)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Step the value. The repeats of a held key merge into one undo step."""
        if steps := _STEPS.get(event.key()):
            if not event.isAutoRepeat():
                self._gesture = object()
            self._owner.move_to(self.span.stepped(self._owner.value or 0, steps), self._gesture)
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling the form never changes a slider that passes under the pointer."""
        event.ignore()
