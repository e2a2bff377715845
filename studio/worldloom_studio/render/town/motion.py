"""Animate a town's agent between steps, and paint the trail behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF

from worldloom.worlds.scene import Point, Space
from worldloom_studio.render.canvas import Canvas, clamp, inset, mix, nearest_in, square, translucent
from worldloom_studio.render.frame import TRAIL_STEPS, Frame
from worldloom_studio.render.town.agent import Pose
from worldloom_studio.render.town.sheets import Sheet, extent
from worldloom_studio.render.town.stage import town_of
from worldloom_studio.render.town.tiles import Tile


def is_jump(space: Space, start: Point, end: Point) -> bool:
    """Whether a move is too long to be a walk, as a wrap or a teleport is."""
    for axis, (a, b) in enumerate(zip(start, end, strict=True)):
        span = extent(space, axis)
        if abs(a - b) > (clamp(span / 4, 1, 3) if space.kind == "grid" else span / 3):
            return True
    return False


@dataclass(frozen=True)
class Walk:
    """The agent's move during one frame, on the projections that show it."""

    frame: Frame
    sheets: Sequence[Sheet]
    side: float
    """The side of a tile, in pixels."""

    @cached_property
    def start(self) -> Point:
        before, now = town_of(self.frame.origin), town_of(self.frame.scene)
        return before.agent if before.space == now.space and self._sheet_of(before.agent) else now.agent

    @property
    def end(self) -> Point:
        return town_of(self.frame.scene).agent

    @property
    def position(self) -> Point:
        if self._sheet_walked(self.start, self.end):
            return tuple(map(self.frame.between, self.start, self.end)) if self.start != self.end else self.end
        return self.start if self.frame.blend < 0.5 else self.end

    def pose(self, tiles: Sequence[Tile], stage: QRectF) -> Pose:
        """Return the interpolated pose. A walk slides, and a jump shrinks away in one place and grows in the other."""
        start, end, blend = self._rest(self.start, tiles, stage), self._rest(self.end, tiles, stage), self.frame.blend
        sheet = self._sheet_walked(self.start, self.end)
        if sheet is None:
            pose = start if blend < 0.5 else end
            return replace(pose, radius=pose.radius * max(abs(2 * blend - 1), 0.05))
        heading = sheet.locate(self.end) - sheet.locate(self.start)
        gaze = heading / (math.hypot(heading.x(), heading.y()) or 1)
        center = start.center + (end.center - start.center) * blend
        between = self.frame.between
        return Pose(center, between(start.radius, end.radius), gaze, between(start.perch, end.perch))

    def paint_trail(self, canvas: Canvas) -> None:
        earlier = [point for point in list(self.frame.trail)[-TRAIL_STEPS:] if len(point) == len(self.end)]
        points = [point for point, _ in groupby([*earlier, self.start, self.position] if earlier else [])]
        for age, (start, end) in zip(range(len(points) - 2, -1, -1), pairwise(points), strict=True):
            if sheet := self._sheet_walked(start, end):
                strength = 0.5 * max(0, 1 - age / min(TRAIL_STEPS, len(points) + 2)) ** 1.5
                theme = canvas.theme
                color = translucent(theme.text, strength) if self.frame.wash else mix(theme.cell, theme.text, strength)
                painter = canvas.stroke(color, clamp(0.05 * self.side, 1.5, 4))
                painter.drawLine(QLineF(sheet.locate(start), sheet.locate(end)))

    def _rest(self, point: Point, tiles: Sequence[Tile], stage: QRectF) -> Pose:
        """Return the pose at a position.

        On a tile, the agent shrinks into the corner to leave the icon and name clear.
        """
        sheet = self._sheet_of(point) or self.sheets[0]
        center, radius = sheet.locate(point), clamp(0.26 * self.side, 5, 30)
        body = square(center, 0.6 * radius)
        under = next((tile.rect for tile in tiles if tile.rect.intersects(body)), None)
        if under is not None:
            radius = max(4, 0.62 * radius)
            center = under.topRight() + QPointF(-0.4, 0.4) * radius
        return Pose(nearest_in(inset(stage, 1.1 * radius), center), radius, perch=under.width() if under else 0)

    def _sheet_of(self, point: Point) -> Sheet | None:
        return next((sheet for sheet in self.sheets if sheet.holds(point)), None)

    def _sheet_walked(self, start: Point, end: Point) -> Sheet | None:
        sheet = self._sheet_of(start)
        return sheet if sheet and sheet.holds(end) and not is_jump(sheet.space, start, end) else None
