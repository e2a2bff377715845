"""The renderer, which lays out and paints a frame's title, world, gauges and status line at any size."""

from typing import TypeVar

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QPainter

from worldloom_studio.render.canvas import Canvas, FontCache, clamp
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gauges import GaugeGrid, GaugePainter, paint_status_line
from worldloom_studio.render.world_painter import GuardedPainter, WorldPainter
from worldloom_studio.theme import DARK, Theme

_MAX_UNSCALED_SIZE = (1100, 900)
"""Up to this size text matches the window's; in a larger rectangle the whole picture is magnified."""
_SIDE_BY_SIDE_ASPECT = 1.5
_TITLE_HEIGHT = 40
_STATUS_HEIGHT = 30

P = TypeVar("P", bound=WorldPainter)


class Renderer:
    """Paints frames, on a widget or an image. It keeps caches, so give each view and thread its own."""

    def __init__(self, theme: Theme = DARK) -> None:
        self.theme = theme
        self._fonts = FontCache()
        self._origin, self._zoom = QPointF(), 1.0
        self._painters: dict[type, GuardedPainter] = {}
        self.world_painter: GuardedPainter | None = None
        """The painter of the last frame's world. It knows what is under a point from `to_local`."""
        self._gauges = GaugePainter()

    def paint(self, painter: QPainter, rect: QRect | QRectF, frame: Frame) -> None:
        """Paint inside `rect`, over a background that the caller has filled with the theme's `panel`."""
        rect = QRectF(rect)
        if min(rect.width(), rect.height()) < 24:
            return
        canvas = Canvas(painter, self.theme, self._fonts)
        zoom = max(1, min(rect.width() / _MAX_UNSCALED_SIZE[0], rect.height() / _MAX_UNSCALED_SIZE[1]))
        area = QRectF(0, 0, rect.width() / zoom, rect.height() / zoom)
        self._origin, self._zoom = rect.topLeft(), zoom
        with canvas.saved_state():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(rect.topLeft())
            painter.scale(zoom, zoom)
            world_painter = self.world_painter = self._painter_for(frame)
            world_width = area.height() * world_painter.aspect_ratio(frame)
            if (
                area.width() > max(_SIDE_BY_SIDE_ASPECT * area.height(), 600)
                and world_width < area.width()
                and not world_painter.inner.has_caption
            ):
                self._paint_side_by_side(canvas, area, frame, world_width)
            else:
                self._paint_stacked(canvas, area, frame)

    def action_at(self, point: QPointF) -> int | None:
        """Return the action under a point of the world that was last painted, if any."""
        return self.world_painter.action_at(self.to_local(point)) if self.world_painter else None

    def painter_of(self, painter_type: type[P]) -> P | None:
        """Return the painter of the last frame's world, if it is of this class."""
        painter = self.world_painter and self.world_painter.inner
        return painter if isinstance(painter, painter_type) else None

    def to_local(self, point: QPointF) -> QPointF:
        """Convert a point from the caller's coordinates to those that the world was last painted in."""
        return (point - self._origin) / self._zoom

    def from_local(self, point: QPointF) -> QPointF:
        return self._origin + point * self._zoom

    def _painter_for(self, frame: Frame) -> GuardedPainter:
        stage_type = type(frame.scene.stage)
        if stage_type not in self._painters:
            self._painters[stage_type] = GuardedPainter(stage_type)
        return self._painters[stage_type]

    def _paint_stacked(self, canvas: Canvas, area: QRectF, frame: Frame) -> None:
        width, height = area.width(), area.height()
        top = _TITLE_HEIGHT if frame.title and height > 240 else 0
        status = min(_STATUS_HEIGHT, 0.09 * height) if height > 140 and frame.has_status else 0
        gap = clamp(0.02 * height, 2, 14)
        count = len(frame.scene.gauges)
        columns = 1 if width < 300 else 2 if width < 800 or count <= 4 else 3 if count <= 6 else 4
        max_gauge_height = height * (0.12 if height < 260 else 0.2 if count <= 12 else 0.3)
        grid = GaugeGrid.fit(count, width, max_gauge_height, columns=columns, row_height=clamp(0.04 * height, 22, 30))
        gauges = QRectF(0, height - status - grid.height, width, grid.height)

        if top:
            canvas.text(QRectF(0, 0, width, top - gap), frame.title, 20, self.theme.text, bold=True)
        self._painter_for(frame).paint(canvas, QRectF(0, top, width, gauges.top() - gap - top), frame)
        self._gauges.paint(canvas, gauges, grid, frame)
        if status:
            paint_status_line(canvas, QRectF(0, height - status, width, status), frame.scene)

    def _paint_side_by_side(self, canvas: Canvas, area: QRectF, frame: Frame, world_width: float) -> None:
        scene, gap = frame.scene, 32
        width = clamp(area.width() - world_width - gap, max(280, 0.3 * area.width()), 420)
        world_width = min(world_width, area.width() - gap - width)
        world_rect = QRectF((area.width() - world_width - gap - width) / 2, 0, world_width, area.height())
        self._painter_for(frame).paint(canvas, world_rect, frame)

        title = _TITLE_HEIGHT if frame.title else 0
        heading = title + _STATUS_HEIGHT + 28
        grid = GaugeGrid.fit(len(scene.gauges), width, area.height() - heading, columns=1, row_height=40)
        left, top = world_rect.right() + gap, (area.height() - heading - grid.height) / 2
        if title:
            canvas.text(QRectF(left, top, width, title), frame.title, 26, self.theme.text, bold=True)
        paint_status_line(canvas, QRectF(left, top + title, width, _STATUS_HEIGHT), scene)
        progress = frame.lerp(frame.start_scene.step, scene.step) / scene.lifespan
        canvas.progress_bar(QRectF(left, top + title + _STATUS_HEIGHT + 4, width, 3), progress, self.theme.accent)
        self._gauges.paint(canvas, QRectF(left, top + heading, width, grid.height), grid, frame)
