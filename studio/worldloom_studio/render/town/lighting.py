"""Darken a town's map: all of it at night, and as fog beyond the agent's vision range."""

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import QColor, QPainterPath

from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import Canvas, clamp, square, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.town.ground import corner_radius
from worldloom_studio.render.town.projection import Projection

_NIGHT_COLOR = "#101c78"


def paint_night(canvas: Canvas, projection: Projection, frame: Frame) -> None:
    darkness = frame.lerp(_darkness(frame.start_scene.hour), _darkness(frame.scene.hour))
    if darkness > 0:
        canvas.rounded_rect(projection.rect, translucent(_NIGHT_COLOR, 0.14 * darkness), _radius(projection))


def paint_fog(canvas: Canvas, projection: Projection, agent: Point, vision_range: int) -> None:
    radius = _radius(projection)
    unseen = QPainterPath()
    unseen.addRoundedRect(projection.rect, radius, radius)
    if projection.floor is None or abs(agent[projection.hidden_axes[0]] - projection.floor) <= vision_range:
        scale_x, scale_y = projection.scale
        seen = square(projection.to_screen(agent), 0) + QMarginsF(scale_x, scale_y, scale_x, scale_y) * (
            vision_range + 0.5
        )
        unseen.addRoundedRect(seen & projection.rect, radius, radius)
        canvas.stroke(translucent(canvas.theme.accent, 0.5), 1).drawRoundedRect(seen & projection.rect, radius, radius)
    canvas.painter.fillPath(unseen, translucent(QColor(canvas.theme.window).darker(118), 0.55))


def _radius(projection: Projection) -> float:
    return corner_radius(min(*projection.scale, 70))


def _darkness(hour: int | None) -> float:
    """Return 1 from 22:00 to 04:00 and 0 from 07:00 to 19:00, with linear ramps between."""
    if hour is None:
        return 0.0
    hours_from_darkest = abs((hour - 1 + 12) % 24 - 12)
    return clamp((6 - hours_from_darkest) / 3, 0, 1)
