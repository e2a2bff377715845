"""A scaled-down preview of the exact frame that a video export would write."""

from PySide6.QtCore import QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom_studio.models.film.settings import FilmSettings
from worldloom_studio.models.film.takes import Film
from worldloom_studio.render.canvas import CENTER, Canvas, Typesetter, inset
from worldloom_studio.render.film import FilmPainter
from worldloom_studio.theme import DARK, Theme


class Preview(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Preview of the video")
        self.page: FilmPainter | None = None
        self._step, self._absence = 0.0, ""
        self._theme, self._type = DARK, Typesetter()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(160, 110)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_film(self, film: Film | None, settings: FilmSettings, step: float, absence: str) -> None:
        before = self.page, self._step, self._absence
        if not film:
            self.page = None
        elif not self.page or (film, settings) != (self.page.film, self.page.settings):
            self.page = FilmPainter(film, settings, self.page)
        self._step, self._absence = step, absence
        if (self.page, self._step, self._absence) != before:
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas, room = Canvas(painter, self._theme, self._type), QRectF(self.rect())
            canvas.box(room, self._theme.window, 6)
            if not self.page:
                canvas.text(inset(room, 8), self._absence, 12, self._theme.muted, CENTER)
                return
            size = QSizeF(*self.page.settings.real_size).scaled(
                inset(room, 6).size(), Qt.AspectRatioMode.KeepAspectRatio
            )
            frame = QRectF(room.topLeft(), size)
            frame.moveCenter(room.center())
            painter.fillRect(inset(frame, -1), QColor(self._theme.line))
            painter.setClipRect(frame)
            self.page.paint(painter, frame, self._step)
