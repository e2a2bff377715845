"""A slider over an episode, with a playhead for scrubbing and two handles for trimming."""

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy, QStyle

from worldloom_studio.render.canvas import Canvas, FontCache, mix
from worldloom_studio.theme import DARK, Theme

_HANDLE_WIDTH = 10
"""Handles stand outside the clip, so that neither covers the playhead or the other."""
_INSET = _HANDLE_WIDTH + 2
_GRAB_MARGIN = 4
_BAND_TOP, _BAND_HEIGHT = 12, 20


class TrimSlider(QAbstractSlider):
    trimmed = Signal(int, int)
    """Emitted with the dragged handle, 0 for the start and 1 for the end, and the index that it was dragged to."""

    def __init__(self) -> None:
        super().__init__(orientation=Qt.Orientation.Horizontal)
        self._theme, self._fonts, self._clip = DARK, FontCache(), (0, 0)
        self._dragged_handle: tuple[int, float] | None = None
        """The handle being dragged, and the pointer's offset from that edge of the clip."""
        self.setAccessibleName("Step of the episode")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumSize(80, _BAND_TOP + _BAND_HEIGHT + 4)
        self.setMouseTracking(True)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_position(self, index: int, last: int, clip: tuple[int, int]) -> None:
        if (index, last, clip) != (self.value(), self.maximum(), self._clip):
            self._clip = clip
            self.setMaximum(last)
            self.setValue(index)
            self.update()

    def x_of(self, index: int) -> float:
        return _INSET + (self.width() - 2 * _INSET) * index / max(1, self.maximum())

    def handle_rect(self, side: int) -> QRectF:
        return QRectF(
            self.x_of(self._clip[side]) - (0 if side else _HANDLE_WIDTH), _BAND_TOP, _HANDLE_WIDTH, _BAND_HEIGHT
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        if (side := self._handle_at(event.position())) is not None:
            self._dragged_handle = side, event.position().x() - self.x_of(self._clip[side])
        else:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._dragged_handle:
            side, offset = self._dragged_handle
            self.trimmed.emit(side, self._index_at(event.position().x() - offset))
        elif self.isSliderDown():
            self.setSliderPosition(self._index_at(event.position().x()))
        else:
            is_over_handle = self._handle_at(event.position()) is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if is_over_handle else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._dragged_handle = None
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, (start, end), playhead_x = self._theme, map(self.handle_rect, (0, 1)), self.x_of(self.value())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            canvas.rounded_rect(QRectF(2, _BAND_TOP, self.width() - 4, _BAND_HEIGHT), theme.raised, 4)
            canvas.rounded_rect(start.united(end), mix(theme.raised, theme.accent, 0.3), 4)
            for handle in (start, end):
                canvas.rounded_rect(handle, theme.accent, 4)
                grip = QPointF(0, 4)
                canvas.stroke(theme.on_accent, 1.5).drawLine(handle.center() - grip, handle.center() + grip)
            canvas.stroke(theme.text, 2).drawLine(QPointF(playhead_x, 6), QPointF(playhead_x, self.height() - 2))
            if self.hasFocus():
                canvas.disc(QPointF(playhead_x, 6), 6, theme.accent)
            canvas.disc(QPointF(playhead_x, 6), 4, theme.text)

    def _handle_at(self, point: QPointF) -> int | None:
        hit_rects = (
            self.handle_rect(0).adjusted(-_GRAB_MARGIN, 0, 1, _GRAB_MARGIN),
            self.handle_rect(1).adjusted(-1, 0, _GRAB_MARGIN, _GRAB_MARGIN),
        )
        return next((side for side, rect in enumerate(hit_rects) if rect.contains(point)), None)

    def _index_at(self, x: float) -> int:
        return QStyle.sliderValueFromPosition(0, self.maximum(), round(x) - _INSET, self.width() - 2 * _INSET)
