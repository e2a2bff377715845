"""A bar that edits a reward modifier's ranges, from 0 to 1, with a handle on each boundary."""

from bisect import bisect_right
from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom.universe.schema.reward import ModifierRange
from worldloom_studio.render.canvas import CENTER, Canvas, FontCache, clamp, mix
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import DELETE_KEYS

_MARGIN, _BAR_HEIGHT, _HANDLE_RADIUS = 4, 28, 7
_KEY_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
_HELP = """Drag a boundary; double-click to split a range.
Left and Right choose a range; with Shift they move its upper end. + splits it, and Delete removes it."""


class RangeBar(QWidget):
    move_requested = Signal(int, float, object)
    """Carries the index of the range whose upper end moves, the new value, and the undo merge key."""
    split_requested = Signal(int, object)
    """Carries the index of the range, and the value to split it at, or None for its middle."""
    remove_requested = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name, toolTip=_HELP, mouseTracking=True)
        self.current = 0
        self._ranges: Sequence[ModifierRange] = ()
        self._drag: tuple[int, object] | None = None
        self._theme, self._fonts = DARK, FontCache()
        self._color = DARK.accent
        self.setFixedHeight(_BAR_HEIGHT + 18)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_ranges(self, ranges: Sequence[ModifierRange], color: str, theme: Theme) -> None:
        """Show the ranges, which must be in ascending order."""
        self._ranges, self._color, self._theme = ranges, color, theme
        self.setAccessibleDescription(", ".join(f"× {each.multiplier:g} below {each.max:g}" for each in ranges))
        self._set_current(self.current)

    def x_of(self, value: float) -> float:
        return _MARGIN + value * (self.width() - 2 * _MARGIN)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        boundary = self._boundary_at(event.position())
        self._drag = None if boundary is None else (boundary, object())
        self._set_current(self._range_at(event.position()) if boundary is None else boundary)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag:
            self.move_requested.emit(self._drag[0], self._value_at(event.position()), self._drag[1])
        else:
            is_on_handle = self._boundary_at(event.position()) is not None
            self.setCursor(Qt.CursorShape.SplitHCursor if is_on_handle else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._drag = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._boundary_at(event.position()) is None:
            self.split_requested.emit(self._range_at(event.position()), self._value_at(event.position()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, last = Qt.Key(event.key()), len(self._ranges) - 1
        if key in _KEY_STEPS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._set_current(self.current + _KEY_STEPS[key])
        elif key in _KEY_STEPS and last:
            boundary = min(self.current, last - 1)
            self.move_requested.emit(boundary, self._ranges[boundary].max + 0.01 * _KEY_STEPS[key], None)
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal):
            self.split_requested.emit(self.current, None)
        elif key in DELETE_KEYS:
            self.remove_requested.emit(self.current)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        max_multiplier = max((abs(each.multiplier) for each in self._ranges), default=0) or 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            for index, each in enumerate(self._ranges):
                box = QRectF(QPointF(self.x_of(each.min), 3), QPointF(self.x_of(each.max), _BAR_HEIGHT - 1))
                color = theme.danger if each.multiplier < 0 else self._color
                canvas.rounded_rect(box, mix(theme.raised, color, 0.45 * abs(each.multiplier) / max_multiplier), 4)
                canvas.text(box.adjusted(3, 0, -3, 0), f"× {each.multiplier:g}", 12, theme.text, CENTER)
                if index == self.current:
                    canvas.stroke(theme.accent if self.hasFocus() else theme.muted, 1).drawRoundedRect(box, 4, 4)
            for each in self._ranges[:-1]:
                canvas.pill(QRectF(self.x_of(each.max) - 2.5, 0, 5, _BAR_HEIGHT + 2), theme.text)
            self._paint_scale(canvas)

    def _paint_scale(self, canvas: Canvas) -> None:
        """Label the boundaries, and 0 and 1 too if there is room."""
        taken: list[QRectF] = []
        for value in [*(each.max for each in self._ranges), 0]:
            width = self._fonts.text_width(text := f"{value:g}", 11) + 4
            box = QRectF(clamp(self.x_of(value) - width / 2, 0, self.width() - width), _BAR_HEIGHT + 3, width, 14)
            if not any(box.intersects(other) for other in taken):
                taken.append(box)
                canvas.text(box, text, 11, self._theme.muted, CENTER)

    def _set_current(self, index: int) -> None:
        self.current = max(0, min(index, len(self._ranges) - 1))
        self.update()

    def _value_at(self, point: QPointF) -> float:
        return clamp((point.x() - _MARGIN) / (self.width() - 2 * _MARGIN), 0, 1)

    def _range_at(self, point: QPointF) -> int:
        return bisect_right([each.max for each in self._ranges[:-1]], self._value_at(point))

    def _boundary_at(self, point: QPointF) -> int | None:
        distances = [abs(self.x_of(each.max) - point.x()) for each in self._ranges[:-1]]
        return distances.index(min(distances)) if distances and min(distances) <= _HANDLE_RADIUS else None
