"""The renderer, which lays out and paints a frame's title, world, gauges and status line at any size."""

from collections.abc import Callable
from typing import ClassVar, Protocol

from PySide6.QtCore import QPointF, QRect, QRectF
from PySide6.QtGui import QPainter

from worldloom.worlds.scene import BoardStage, GymStage, Point, RagdollStage, TileStage, TownStage
from worldloom_studio.render.board import BoardPainter
from worldloom_studio.render.canvas import Canvas, Typesetter, clamp, nearest_in
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.gym import GymPainter
from worldloom_studio.render.ragdoll.painter import RagdollPainter, Sight
from worldloom_studio.render.readouts import GaugeGrid, GaugePainter, paint_status
from worldloom_studio.render.sliding_tiles import TilePainter
from worldloom_studio.render.town import TownPainter
from worldloom_studio.theme import DARK, Theme

_ROOMY = (1100, 900)
"""Up to this size text matches the window's; in a larger rectangle the whole picture is magnified."""
_WIDE = 1.5
_TITLE_HEIGHT = 40
_STATUS_HEIGHT = 30


class StagePainter(Protocol):
    """Paints the world of one kind of scene."""

    has_caption: ClassVar[bool]
    """Whether it paints its own caption, in which case the status and gauges never go beside it."""

    def aspect(self, frame: Frame) -> float:
        """Return the preferred ratio of width to height."""

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None: ...


STAGE_PAINTERS: dict[type, Callable[[], StagePainter]] = {
    TownStage: TownPainter,
    GymStage: GymPainter,
    BoardStage: BoardPainter,
    TileStage: TilePainter,
    RagdollStage: RagdollPainter,
}


class Renderer:
    """Paints frames, on a widget or an image. It keeps caches, so give each view and thread its own."""

    def __init__(self, theme: Theme = DARK) -> None:
        self.theme = theme
        self._type = Typesetter()
        self._town, self._corner, self._zoom = TownPainter(), QPointF(), 1.0
        self._board, self._ragdoll = BoardPainter(), RagdollPainter()
        self._stages = {kind: make() for kind, make in STAGE_PAINTERS.items()}
        self._stages |= {TownStage: self._town, BoardStage: self._board, RagdollStage: self._ragdoll}
        self._last: StagePainter | None = None
        self._gauges = GaugePainter()

    def paint(self, painter: QPainter, rect: QRect | QRectF, frame: Frame) -> None:
        """Paint inside `rect`, over a background that the caller has filled with the theme's `panel`."""
        rect = QRectF(rect)
        if min(rect.width(), rect.height()) < 24:
            return
        canvas = Canvas(painter, self.theme, self._type)
        zoom = max(1, min(rect.width() / _ROOMY[0], rect.height() / _ROOMY[1]))
        area = QRectF(0, 0, rect.width() / zoom, rect.height() / zoom)
        self._corner, self._zoom = rect.topLeft(), zoom
        with canvas.saved():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(rect.topLeft())
            painter.scale(zoom, zoom)
            stage = self._last = self._stage(frame)
            stage_width = area.height() * stage.aspect(frame)
            if area.width() > max(_WIDE * area.height(), 600) and stage_width < area.width() and not stage.has_caption:
                self._paint_side_by_side(canvas, area, frame, stage_width)
            else:
                self._paint_stacked(canvas, area, frame)

    def point_at(self, spot: QPointF, through: Point, *, nearest: bool = False) -> Point | None:
        """Return the world position under a point of the map that was last painted.

        `slice_position` gives the coordinates of the hidden axes. Off the map the result is None, or with `nearest`,
        the nearest position on it.
        """
        spot = self.local(spot)
        sheets = [sheet for sheet in self._town.sheets if len(sheet.space.low) == len(through)]
        sheet = min(sheets, key=lambda sheet: (nearest_in(sheet.rect, spot) - spot).manhattanLength(), default=None)
        return sheet.point_at(spot, through) if sheet and (nearest or sheet.rect.contains(spot)) else None

    def action_at(self, spot: QPointF) -> int | None:
        """Return the move under a point of the board that was last painted, if any."""
        return self._board.action_at(self.local(spot)) if self._last is self._board else None

    @property
    def sight(self) -> Sight | None:
        """The ragdoll as it was last painted, for hit testing with points from `to_local`."""
        return self._ragdoll.sight

    def local(self, spot: QPointF) -> QPointF:
        """Convert a point from the caller's coordinates to those that the world was last painted in."""
        return (spot - self._corner) / self._zoom

    def spot_of(self, cell: int) -> QPointF:
        return self._corner + self._board.centre(cell) * self._zoom

    @property
    def agent_spot(self) -> tuple[QPointF, float]:
        """The centre and radius of a town's agent, as it was last painted."""
        return self._corner + self._town.pose.center * self._zoom, self._town.pose.radius * self._zoom

    def _stage(self, frame: Frame) -> StagePainter:
        return self._stages[type(frame.scene.stage)]

    def _paint_stacked(self, canvas: Canvas, area: QRectF, frame: Frame) -> None:
        width, height = area.width(), area.height()
        top = _TITLE_HEIGHT if frame.title and height > 240 else 0
        status = min(_STATUS_HEIGHT, 0.09 * height) if height > 140 and frame.has_status else 0
        gap = clamp(0.02 * height, 2, 14)
        count = len(frame.scene.gauges)
        columns = 1 if width < 300 else 2 if width < 800 or count <= 4 else 3 if count <= 6 else 4
        room = height * (0.12 if height < 260 else 0.2 if count <= 12 else 0.3)
        grid = GaugeGrid.fit(count, width, room, columns=columns, row_height=clamp(0.04 * height, 22, 30))
        gauges = QRectF(0, height - status - grid.height, width, grid.height)

        if top:
            canvas.text(QRectF(0, 0, width, top - gap), frame.title, 20, self.theme.text, bold=True)
        self._stage(frame).paint(canvas, QRectF(0, top, width, gauges.top() - gap - top), frame)
        self._gauges.paint(canvas, gauges, grid, frame)
        if status:
            paint_status(canvas, QRectF(0, height - status, width, status), frame.scene)

    def _paint_side_by_side(self, canvas: Canvas, area: QRectF, frame: Frame, stage_width: float) -> None:
        scene, gap = frame.scene, 32
        width = clamp(area.width() - stage_width - gap, max(280, 0.3 * area.width()), 420)
        stage_width = min(stage_width, area.width() - gap - width)
        stage = QRectF((area.width() - stage_width - gap - width) / 2, 0, stage_width, area.height())
        self._stage(frame).paint(canvas, stage, frame)

        title = _TITLE_HEIGHT if frame.title else 0
        heading = title + _STATUS_HEIGHT + 28
        grid = GaugeGrid.fit(len(scene.gauges), width, area.height() - heading, columns=1, row_height=40)
        left, top = stage.right() + gap, (area.height() - heading - grid.height) / 2
        if title:
            canvas.text(QRectF(left, top, width, title), frame.title, 26, self.theme.text, bold=True)
        paint_status(canvas, QRectF(left, top + title, width, _STATUS_HEIGHT), scene)
        lived = frame.between(frame.origin.step, scene.step) / scene.lifespan
        canvas.bar(QRectF(left, top + title + _STATUS_HEIGHT + 4, width, 3), lived, self.theme.accent)
        self._gauges.paint(canvas, QRectF(left, top + heading, width, grid.height), grid, frame)
