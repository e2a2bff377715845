"""The renderer, which lays out and paints a frame's title, world, gauges and status line at any size."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QPainter

from worldloom.worlds.scene import BoardScene, GymStage, Point, RagdollScene, TileScene, TownScene
from worldloom_studio.render.board import BoardPainter
from worldloom_studio.render.canvas import Canvas, FontCache, clamp, clamp_to_rect
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gauges import GaugeGrid, GaugePainter, paint_status_line
from worldloom_studio.render.gym import GymPainter
from worldloom_studio.render.ragdoll.painter import PaintedRagdoll, RagdollPainter
from worldloom_studio.render.tiles import TilePainter
from worldloom_studio.render.town import TownPainter
from worldloom_studio.theme import DARK, Theme

_MAX_UNSCALED_SIZE = (1100, 900)
"""Up to this size text matches the window's; in a larger rectangle the whole picture is magnified."""
_SIDE_BY_SIDE_ASPECT = 1.5
_TITLE_HEIGHT = 40
_STATUS_HEIGHT = 30


class WorldPainter(Protocol):
    """Paints the world of one kind of scene."""

    has_caption: ClassVar[bool]
    """Whether it paints its own caption, in which case the status and gauges never go beside it."""

    def aspect_ratio(self, frame: Frame) -> float:
        """Return the preferred ratio of width to height."""

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None: ...


WORLD_PAINTERS: dict[type, Callable[[], WorldPainter]] = {
    TownScene: TownPainter,
    GymStage: GymPainter,
    BoardScene: BoardPainter,
    TileScene: TilePainter,
    RagdollScene: RagdollPainter,
}


class Renderer:
    """Paints frames, on a widget or an image. It keeps caches, so give each view and thread its own."""

    def __init__(self, theme: Theme = DARK) -> None:
        self.theme = theme
        self._fonts = FontCache()
        self._town, self._origin, self._zoom = TownPainter(), QPointF(), 1.0
        self._board, self._ragdoll = BoardPainter(), RagdollPainter()
        self._painters = {scene_type: painter_class() for scene_type, painter_class in WORLD_PAINTERS.items()}
        self._painters |= {TownScene: self._town, BoardScene: self._board, RagdollScene: self._ragdoll}
        self._last_painter: WorldPainter | None = None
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
            world_painter = self._last_painter = self._painter_for(frame)
            world_width = area.height() * world_painter.aspect_ratio(frame)
            if (
                area.width() > max(_SIDE_BY_SIDE_ASPECT * area.height(), 600)
                and world_width < area.width()
                and not world_painter.has_caption
            ):
                self._paint_side_by_side(canvas, area, frame, world_width)
            else:
                self._paint_stacked(canvas, area, frame)

    def position_at(self, point: QPointF, slice_position: Point, *, nearest: bool = False) -> Point | None:
        """Return the world position under a point of the map that was last painted.

        `slice_position` gives the coordinates of the hidden axes. Off the map the result is None, or with `nearest`,
        the nearest position on it.
        """
        point = self.to_local(point)
        projections = [
            projection for projection in self._town.projections if len(projection.space.low) == len(slice_position)
        ]
        projection = min(
            projections,
            key=lambda projection: (clamp_to_rect(projection.rect, point) - point).manhattanLength(),
            default=None,
        )
        return (
            projection.to_position(point, slice_position)
            if projection and (nearest or projection.rect.contains(point))
            else None
        )

    def action_at(self, point: QPointF) -> int | None:
        """Return the move under a point of the board that was last painted, if any."""
        return self._board.action_at(self.to_local(point)) if self._last_painter is self._board else None

    @property
    def painted_ragdoll(self) -> PaintedRagdoll | None:
        """The ragdoll as it was last painted, for hit testing with points from `to_local`."""
        return self._ragdoll.painted

    def to_local(self, point: QPointF) -> QPointF:
        """Convert a point from the caller's coordinates to those that the world was last painted in."""
        return (point - self._origin) / self._zoom

    def cell_center(self, cell: int) -> QPointF:
        return self._origin + self._board.cell_center(cell) * self._zoom

    @property
    def agent_circle(self) -> tuple[QPointF, float]:
        """The centre and radius of a town's agent, as it was last painted."""
        return self._origin + self._town.pose.center * self._zoom, self._town.pose.radius * self._zoom

    def _painter_for(self, frame: Frame) -> WorldPainter:
        return self._painters[type(frame.scene.stage)]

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
