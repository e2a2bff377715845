"""Darken a sheet: all of it at night, and whatever lies beyond a partial view."""

import math

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import Canvas, clamp, translucent
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.town.ground import corner_radius
from worldloom_studio.render.town.sheets import Sheet

_NIGHT = "#101c78"


def paint_night(canvas: Canvas, sheet: Sheet, frame: Frame) -> None:
    darkness = frame.between(_darkness(frame.origin.hour), _darkness(frame.scene.hour))
    if darkness > 0:
        canvas.box(sheet.rect, translucent(_NIGHT, 0.17 * darkness), corner_radius(min(*sheet.scale, 70)))


def paint_fog(canvas: Canvas, sheet: Sheet, agent: Point, vision: int) -> None:
    rect, fog = sheet.rect, translucent(canvas.theme.panel, 0.62)
    with canvas.saved():
        canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # Or seams show between the strips.
        if sheet.floor is not None and abs(agent[sheet.hidden_axes[0]] - sheet.floor) > vision:
            canvas.painter.fillRect(rect, fog)
            return
        seen = QRectF(0, 0, *((2 * vision + 1) * side for side in sheet.scale))
        seen.moveCenter(sheet.locate(agent))
        seen &= rect
        for strip in (
            QRectF(rect.left(), rect.top(), rect.width(), seen.top() - rect.top()),
            QRectF(rect.left(), seen.bottom(), rect.width(), rect.bottom() - seen.bottom()),
            QRectF(rect.left(), seen.top(), seen.left() - rect.left(), seen.height()),
            QRectF(seen.right(), seen.top(), rect.right() - seen.right(), seen.height()),
        ):
            canvas.painter.fillRect(strip, fog)
    radius = corner_radius(min(sheet.scale))
    canvas.stroke(translucent(canvas.theme.accent, 0.45), 1).drawRoundedRect(seen, radius, radius)


def _darkness(hour: int | None) -> float:
    """1 from 22:00 to 04:00, and 0 from 07:00 to 19:00."""
    return 0.0 if hour is None else clamp(1.42 * math.cos((hour - 1) * math.tau / 24) - 1e-9, 0, 1)
