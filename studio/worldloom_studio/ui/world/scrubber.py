"""A seek slider over an episode's lifespan, which also shows how much of it has been played."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractSlider, QSizePolicy, QStyle

from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.style import mix_hex

_RADIUS = 7
_INSET = _RADIUS + 3


class Scrubber(QAbstractSlider):
    def __init__(self) -> None:
        super().__init__(orientation=Qt.Orientation.Horizontal)
        self._theme, self._played = DARK, 0
        self.setAccessibleName("Step of the episode")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setMinimumSize(60, 28)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_position(self, step: int, played: int, lifespan: int) -> None:
        if (step, played, lifespan) != (self.value(), self._played, self.maximum()):
            self._played = played
            self.setMaximum(lifespan)
            self.setValue(step)
            self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(True)
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        offset = round(event.position().x()) - _INSET
        self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), offset, self.width() - 2 * _INSET))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        segments = (
            (self.maximum(), theme.raised),
            (self._played, mix_hex(theme.raised, theme.accent, 0.35)),
            (self.value(), theme.accent),
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for step, color in segments:
                painter.setPen(QPen(QColor(color), 4, c=Qt.PenCapStyle.RoundCap))
                painter.drawLine(self._point(0), self._point(step))
            painter.setPen(QPen(QColor(theme.accent), 2) if self.hasFocus() else QPen(Qt.PenStyle.NoPen))
            painter.setBrush(QColor(theme.text))
            painter.drawEllipse(self._point(self.value()), _RADIUS, _RADIUS)

    def _point(self, step: int) -> QPointF:
        return QPointF(_INSET + (self.width() - 2 * _INSET) * step / max(1, self.maximum()), self.height() / 2)
