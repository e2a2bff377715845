"""A scaled-down preview of the exact frame that a video export would write."""

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy

from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film
from worldloom_studio.render.canvas import CENTER, Canvas, inset
from worldloom_studio.render.film import FilmPainter
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget


class FilmPreview(CanvasWidget):
    def __init__(self) -> None:
        super().__init__("Preview of the video")
        self.film_painter: FilmPainter | None = None
        self._step, self._placeholder_text = 0.0, ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 110)

    def set_film(self, film: Film | None, settings: FilmSettings, step: float, placeholder_text: str) -> None:
        before = self.film_painter, self._step, self._placeholder_text
        if not film:
            self.film_painter = None
        elif not self.film_painter or (film, settings) != (self.film_painter.film, self.film_painter.settings):
            self.film_painter = FilmPainter(film, settings, self.film_painter)
        self._step, self._placeholder_text = step, placeholder_text
        if (self.film_painter, self._step, self._placeholder_text) != before:
            self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        canvas.rounded_rect(rect, self.theme.window, 6)
        if not self.film_painter:
            canvas.text(inset(rect, 8), self._placeholder_text, 12, self.theme.muted, CENTER)
            return
        size = QSizeF(*self.film_painter.settings.effective_size).scaled(
            inset(rect, 6).size(), Qt.AspectRatioMode.KeepAspectRatio
        )
        frame = QRectF(rect.topLeft(), size)
        frame.moveCenter(rect.center())
        canvas.painter.fillRect(inset(frame, -1), QColor(self.theme.line))
        canvas.painter.setClipRect(frame)
        self.film_painter.paint(canvas.painter, frame, self._step)
