"""Darken a town's map: all of it at night, and as fog beyond the agent's vision range."""

from PySide6.QtCore import QMarginsF
from PySide6.QtGui import QColor, QPainterPath

from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import Canvas, clamp, square, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.town.ground import corner_radius
from worldloom_studio.render.town.sheets import Sheet

_NIGHT = "#101c78"


def paint_night(canvas: Canvas, sheet: Sheet, frame: Frame) -> None:
    darkness = frame.between(_darkness(frame.origin.hour), _darkness(frame.scene.hour))
    if darkness > 0:
        canvas.box(sheet.rect, translucent(_NIGHT, 0.14 * darkness), _radius(sheet))


def paint_fog(canvas: Canvas, sheet: Sheet, agent: Point, vision: int) -> None:
    radius = _radius(sheet)
    unseen = QPainterPath()
    unseen.addRoundedRect(sheet.rect, radius, radius)
    if sheet.floor is None or abs(agent[sheet.hidden_axes[0]] - sheet.floor) <= vision:
        across, down = sheet.scale
        seen = square(sheet.locate(agent), 0) + QMarginsF(across, down, across, down) * (vision + 0.5)
        unseen.addRoundedRect(seen & sheet.rect, radius, radius)
        canvas.stroke(translucent(canvas.theme.accent, 0.5), 1).drawRoundedRect(seen & sheet.rect, radius, radius)
    canvas.painter.fillPath(unseen, translucent(QColor(canvas.theme.window).darker(118), 0.55))


def _radius(sheet: Sheet) -> float:
    return corner_radius(min(*sheet.scale, 70))


def _darkness(hour: int | None) -> float:
    """Return 1 from 22:00 to 04:00 and 0 from 07:00 to 19:00, with linear ramps between."""
    if hour is None:
        return 0.0
    from_deepest = abs((hour - 1 + 12) % 24 - 12)
    return clamp((6 - from_deepest) / 3, 0, 1)
