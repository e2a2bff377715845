"""Animate a town's agent between steps, and paint the trail behind it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise

from PySide6.QtCore import QLineF, QPointF, QRectF

from worldloom.kinds.town.scene import TownSpace
from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import Canvas, clamp, clamp_to_rect, inset, mix, square, translucent
from worldloom_studio.render.frame import TRAIL_STEPS, Frame
from worldloom_studio.render.town.agent import AgentPose
from worldloom_studio.render.town.overlay import MapOverlay
from worldloom_studio.render.town.projection import Projection, extent
from worldloom_studio.render.town.scene import town_of
from worldloom_studio.render.town.tile_layout import AffordanceTile


def is_jump(space: TownSpace, start: Point, end: Point) -> bool:
    """Whether a move is too long to be a walk, as a wrap or a teleport is."""
    for axis, (a, b) in enumerate(zip(start, end, strict=True)):
        span = extent(space, axis)
        if abs(a - b) > (clamp(span / 4, 1, 3) if space.kind == "grid" else span / 3):
            return True
    return False


@dataclass(frozen=True)
class AgentMotion:
    """The agent's move during one frame, on the projections that show it."""

    frame: Frame
    projections: Sequence[Projection]
    tile_size: float
    """The side of a tile, in pixels."""

    @cached_property
    def start(self) -> Point:
        before, now = town_of(self.frame.start_scene), town_of(self.frame.scene)
        return before.agent if before.space == now.space and self._projection_of(before.agent) else now.agent

    @property
    def end(self) -> Point:
        return town_of(self.frame.scene).agent

    @property
    def position(self) -> Point:
        if self._projection_of_walk(self.start, self.end):
            return tuple(map(self.frame.lerp, self.start, self.end)) if self.start != self.end else self.end
        return self.start if self.frame.blend < 0.5 else self.end

    def pose(self, tiles: Sequence[AffordanceTile], world_rect: QRectF) -> AgentPose:
        """Return the interpolated pose. A walk slides, and a jump shrinks away in one place and grows in the other."""
        start, end, blend = (
            self._resting_pose(self.start, tiles, world_rect),
            self._resting_pose(self.end, tiles, world_rect),
            self.frame.blend,
        )
        projection = self._projection_of_walk(self.start, self.end)
        if projection is None:
            pose = start if blend < 0.5 else end
            return replace(pose, radius=pose.radius * max(abs(2 * blend - 1), 0.05))
        heading = projection.to_screen(self.end) - projection.to_screen(self.start)
        gaze = heading / (math.hypot(heading.x(), heading.y()) or 1)
        center = start.center + (end.center - start.center) * blend
        lerp = self.frame.lerp
        return AgentPose(center, lerp(start.radius, end.radius), gaze, lerp(start.tile_width, end.tile_width))

    def paint_trail(self, canvas: Canvas) -> None:
        earlier = [position for position in list(self.frame.trail)[-TRAIL_STEPS:] if len(position) == len(self.end)]
        positions = [position for position, _ in groupby([*earlier, self.start, self.position] if earlier else [])]
        for age, (start, end) in zip(range(len(positions) - 2, -1, -1), pairwise(positions), strict=True):
            if projection := self._projection_of_walk(start, end):
                opacity = 0.5 * max(0, 1 - age / min(TRAIL_STEPS, len(positions) + 2)) ** 1.5
                theme = canvas.theme
                color = (
                    translucent(theme.text, opacity)
                    if self.frame.extra(MapOverlay)
                    else mix(theme.cell, theme.text, opacity)
                )
                painter = canvas.stroke(color, clamp(0.05 * self.tile_size, 1.5, 4))
                painter.drawLine(QLineF(projection.to_screen(start), projection.to_screen(end)))

    def _resting_pose(self, position: Point, tiles: Sequence[AffordanceTile], world_rect: QRectF) -> AgentPose:
        """Return the pose at a position.

        On a tile, the agent shrinks into the corner to leave the icon and name clear.
        """
        projection = self._projection_of(position) or self.projections[0]
        center, radius = projection.to_screen(position), clamp(0.26 * self.tile_size, 5, 30)
        body = square(center, 0.6 * radius)
        under = next((tile.rect for tile in tiles if tile.rect.intersects(body)), None)
        if under is not None:
            radius = max(4, 0.62 * radius)
            center = under.topRight() + QPointF(-0.4, 0.4) * radius
        return AgentPose(
            clamp_to_rect(inset(world_rect, 1.1 * radius), center), radius, tile_width=under.width() if under else 0
        )

    def _projection_of(self, position: Point) -> Projection | None:
        return next((projection for projection in self.projections if projection.contains(position)), None)

    def _projection_of_walk(self, start: Point, end: Point) -> Projection | None:
        projection = self._projection_of(start)
        return (
            projection
            if projection and projection.contains(end) and not is_jump(projection.space, start, end)
            else None
        )
