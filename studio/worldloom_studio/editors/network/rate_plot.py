"""A small plot of the learning rate schedule over gradient updates."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.wording import compact
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter
from worldloom_studio.theme import DARK, Theme


class RatePlot(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.updates, self.rates = [0, 1], [1.0, 1.0]
        self._theme, self._type = DARK, Typesetter()
        self.setAccessibleName("Learning rate over updates")
        self.setFixedHeight(96)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_rates(self, updates: list[int], rates: list[float]) -> None:
        self.updates, self.rates = updates, rates
        self.setAccessibleDescription(f"From {rates[0]:g} to {rates[-1]:.2g} in {updates[-1]:,} updates")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        area, top, last = QRectF(self.rect()).adjusted(54, 10, -4, -20), max(self.rates), self.updates[-1]
        points = [
            QPointF(area.left() + area.width() * count / last, area.bottom() - area.height() * rate / top)
            for count, rate in zip(self.updates, self.rates, strict=True)
        ]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas, theme = Canvas(painter, self._theme, self._type), self._theme
            for y, rate in ((area.top(), top), (area.bottom(), 0)):
                canvas.stroke(theme.line, 1).drawLine(QPointF(area.left(), y), QPointF(area.right(), y))
                canvas.text(QRectF(0, y - 8, area.left() - 6, 16), f"{rate:.3g}", 11, theme.muted, RIGHT)
            below = QRectF(area.left(), area.bottom() + 3, area.width(), 16)
            canvas.text(below, "0", 11, theme.muted)
            canvas.text(below, f"{compact(last)} updates", 11, theme.muted, RIGHT)
            canvas.stroke(theme.accent, 2).drawPolyline(points)
