"""A slider with a text field, for a number that can be dragged, stepped with the arrow keys, or typed."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QSlider, QToolTip, QWidget

from worldloom_studio.models.forms.numbers import NumberRange, format_number, parse_number
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import hbox, plain_tooltip, set_style_property
from worldloom_studio.ui.widgets.editor_widgets import ValueField
from worldloom_studio.ui.widgets.style import mix_hex

_HANDLE_RADIUS = 7
_MIN_FIELD_WIDTH, _MAX_FIELD_WIDTH = 58, 96
"""The limits on the width of the text field, in pixels."""
_KEY_STEPS: dict[int, int] = {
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

    value_changed = Signal(object, object)
    """Carries the value and an undo merge key, which is one object for a whole drag, or None."""

    def __init__(self, name: str, low: float = 0.0, high: float = 1.0, *, signed: bool = False) -> None:
        """With `signed`, a positive number is shown with a plus."""
        super().__init__()
        self.value: float | None = low
        self._range, self._signed = NumberRange(low, high), signed
        self.track, self.field = _SliderTrack(self), ValueField(name)
        self.field.setProperty("tone", "bare")
        self.field.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.field.setTextMargins(0, 0, 0, 0)
        self.field.committed.connect(self._on_text_committed)
        self.setLayout(hbox(self.track, self.field, spacing=2))
        self.set_name(name)
        self.set_value(low)

    def set_name(self, name: str) -> None:
        self.track.setAccessibleName(name)
        self.field.setAccessibleName(f"{name}, as a number")

    def set_range(self, value_range: NumberRange) -> None:
        """Set the range, from the next `set_value` on. It never changes in the middle of a drag."""
        self._range = value_range

    def set_color(self, color: str) -> None:
        """Set the track's colour. The empty string means the theme's accent."""
        self.track.color = color
        self.track.update()

    def set_value(self, value: float | None, *, is_default: bool = False) -> None:
        """Show a value without emitting a signal. With None, the track is empty."""
        self.value, is_dimmed = value, is_default or value is None
        text = "" if value is None else ("+" if self._signed and value > 0 else "") + format_number(value)
        if not self.track.isSliderDown():
            self.track.value_range = self._range if value is None else self._range.widened_to(value)
            needed = self.field.fontMetrics().horizontalAdvance(text) + 12
            self.field.setFixedWidth(max(_MIN_FIELD_WIDTH, min(needed, _MAX_FIELD_WIDTH)))
        self.track.set_fraction(self.track.value_range.fraction_of(value or 0), is_dimmed=is_dimmed)
        self.field.set_value(text, "not set")
        self.track.setAccessibleDescription(text)
        set_style_property(self.field, "unset", is_dimmed)

    def move_to(self, value: float, merge_key: object = None) -> None:
        """Set the value as the user would, emitting `value_changed` if it differs."""
        if value != self.value:
            self.set_value(value)
            self.value_changed.emit(value, merge_key)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Pass the focus to the track.

        A focus proxy would make this a tab stop too, which traps Tab after a reorder.
        """
        self.track.setFocus()

    def _on_text_committed(self, text: str) -> None:
        if (value := parse_number(text)) is None:
            self.set_value(self.value)
            QToolTip.showText(self.field.mapToGlobal(self.field.rect().bottomLeft()), plain_tooltip("Type a number."))
        else:
            self.move_to(value)


class _SliderTrack(QSlider):
    def __init__(self, owner: NumberSlider) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setMaximum(1000)
        self.setMinimumSize(48, 24)
        self.value_range, self.color = NumberRange(), ""
        self._owner, self._theme, self._is_dimmed = owner, DARK, False
        self._merge_key, self._drag_offset = object(), 0.0
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_fraction(self, fraction: float, *, is_dimmed: bool) -> None:
        self._is_dimmed = is_dimmed
        self.setValue(round(fraction * self.maximum()))
        self.update()

    def x_of(self, value: float) -> float:
        return _HANDLE_RADIUS + 1 + self.value_range.fraction_of(value) * (self.width() - 2 * _HANDLE_RADIUS - 2)

    @property
    def _handle_x(self) -> float:
        return self.x_of(self._owner.value or 0)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, y, x = self._theme, self.height() / 2, self._handle_x
        is_dimmed = self._is_dimmed or not self.isEnabled()
        start = (
            self.x_of(0)
            if self.value_range.low < 0 < self.value_range.high
            else 1
            if self.value_range.high > 0
            else self.width() - 1
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(mix_hex(theme.raised, theme.text, 0.04)))
            painter.drawRoundedRect(QRectF(1, y - 3.5, self.width() - 2, 7), 3.5, 3.5)
            painter.setBrush(QColor(mix_hex(self.color or theme.accent, theme.raised, 0.6 * is_dimmed)))
            if self._owner.value is not None:
                painter.drawRoundedRect(QRectF(min(start, x), y - 3.5, abs(x - start), 7), 3.5, 3.5)
            painter.setBrush(QColor(mix_hex(theme.muted, theme.panel, 0.2) if is_dimmed else theme.text))
            if self.hasFocus():
                painter.setPen(QPen(QColor(theme.accent), 2))
            painter.drawEllipse(QPointF(x, y), _HANDLE_RADIUS - 0.5, _HANDLE_RADIUS - 0.5)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start a drag. Pressing on the handle does not move it, and so does not round its value."""
        if event.button() == Qt.MouseButton.LeftButton:
            self._merge_key, offset = object(), event.position().x() - self._handle_x
            self._drag_offset = offset if abs(offset) <= _HANDLE_RADIUS else 0
            self.setSliderDown(True)
            if abs(offset) > _HANDLE_RADIUS:
                self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            fraction = (event.position().x() - self._drag_offset - _HANDLE_RADIUS - 1) / (
                self.width() - 2 * _HANDLE_RADIUS - 2
            )
            self._owner.move_to(self.value_range.value_at(fraction), self._merge_key)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Step the value. The repeats of a held key merge into one undo step."""
        if steps := _KEY_STEPS.get(event.key()):
            if not event.isAutoRepeat():
                self._merge_key = object()
            self._owner.move_to(self.value_range.stepped(self._owner.value or 0, steps), self._merge_key)
        else:
            event.ignore()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel, so that scrolling the form never changes a slider that passes under the pointer."""
        event.ignore()
