"""The line under the inspected world: a hint, or an overlay's caption and colour bar."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QLinearGradient
from PySide6.QtWidgets import QSizePolicy

from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.render.canvas import RIGHT, Canvas, mix
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import plain_tooltip

_FONT_SIZE, _COLORBAR_WIDTH = 11, 70


class OverlayLegend(CanvasWidget):
    def __init__(self) -> None:
        super().__init__("Legend")
        self.caption, self._tint = "", ("", 0.0)
        self._legend_ends: tuple[str, str] | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_legend(self, caption: str, tint: tuple[str, float] = ("", 0), ends: tuple[str, str] | None = None) -> None:
        """`tint` is the name and the opacity of the theme's colour at the bar's high end, and `ends` label the bar."""
        if (state := (caption, tint, ends)) != (self.caption, self._tint, self._legend_ends):
            self.caption, self._tint, self._legend_ends = state
            self.setAccessibleDescription(
                description := join_dotted(self.caption, " to ".join(self._legend_ends or ()))
            )
            self.setToolTip(plain_tooltip(description))
            self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        theme = self.theme
        if self._legend_ends:
            low, high = (max(30, self.fonts.text_width(end, _FONT_SIZE)) + 6 for end in self._legend_ends)
            colorbar = QRectF(rect.right() - high - _COLORBAR_WIDTH, rect.center().y() - 4, _COLORBAR_WIDTH, 8)
            gradient = QLinearGradient(colorbar.topLeft(), colorbar.topRight())
            gradient.setColorAt(0, QColor(theme.cell))
            gradient.setColorAt(1, mix(theme.cell, getattr(theme, self._tint[0]), self._tint[1]))
            canvas.stroke(theme.line, 1).setBrush(gradient)
            canvas.painter.drawRoundedRect(colorbar, 4, 4)
            canvas.text(rect.adjusted(colorbar.right() + 6, 0, 1, 0), self._legend_ends[1], _FONT_SIZE, theme.text)
            rect.setRight(colorbar.left() - 6)
            canvas.text(rect, self._legend_ends[0], _FONT_SIZE, theme.text, RIGHT)
            rect.setRight(rect.right() - low)
        canvas.text(rect, self.caption, _FONT_SIZE + 1, theme.muted)
