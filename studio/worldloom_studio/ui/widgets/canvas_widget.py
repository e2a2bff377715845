"""The base class of the widgets that paint themselves in the theme's colours."""

from typing import Any

from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom_studio.render.canvas import Canvas, FontCache
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import plain_tooltip


class CanvasWidget(QWidget):
    """A themed widget that paints on a `Canvas`. A subclass implements `draw`, and `tooltip_at` if it has tooltips."""

    def __init__(self, name: str = "", **properties: Any) -> None:
        """`name` is the accessible name, and `properties` are Qt's."""
        super().__init__(accessibleName=name, **properties)
        self.theme, self.fonts = DARK, FontCache()

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        raise NotImplementedError

    def tooltip_at(self, point: QPointF) -> str:
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(Canvas(painter, self.theme, self.fonts), QRectF(self.rect()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip():
            QToolTip.showText(event.globalPos(), plain_tooltip(self.tooltip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)
