"""A small plot of the learning rate schedule over gradient updates."""

from PySide6.QtCore import QPointF, QRectF

from worldloom_studio.models.formatting import format_compact
from worldloom_studio.render.canvas import RIGHT, Canvas
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget


class LearningRatePlot(CanvasWidget):
    def __init__(self) -> None:
        super().__init__("Learning rate over updates")
        self.updates, self.learning_rates = [0, 1], [1.0, 1.0]
        self.setFixedHeight(96)

    def set_schedule(self, updates: list[int], learning_rates: list[float]) -> None:
        self.updates, self.learning_rates = updates, learning_rates
        self.setAccessibleDescription(
            f"From {learning_rates[0]:g} to {learning_rates[-1]:.2g} in {updates[-1]:,} updates"
        )
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        plot_rect, peak, last = (
            rect.adjusted(54, 10, -4, -20),
            max(self.learning_rates),
            self.updates[-1],
        )
        points = [
            QPointF(
                plot_rect.left() + plot_rect.width() * update / last,
                plot_rect.bottom() - plot_rect.height() * learning_rate / peak,
            )
            for update, learning_rate in zip(self.updates, self.learning_rates, strict=True)
        ]
        theme = self.theme
        for y, learning_rate in ((plot_rect.top(), peak), (plot_rect.bottom(), 0)):
            canvas.stroke(theme.line, 1).drawLine(QPointF(plot_rect.left(), y), QPointF(plot_rect.right(), y))
            canvas.text(QRectF(0, y - 8, plot_rect.left() - 6, 16), f"{learning_rate:.3g}", 11, theme.muted, RIGHT)
        axis_rect = QRectF(plot_rect.left(), plot_rect.bottom() + 3, plot_rect.width(), 16)
        canvas.text(axis_rect, "0", 11, theme.muted)
        canvas.text(axis_rect, f"{format_compact(last)} updates", 11, theme.muted, RIGHT)
        canvas.stroke(theme.accent, 2).drawPolyline(points)
