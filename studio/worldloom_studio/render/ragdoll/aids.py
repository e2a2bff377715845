"""The visual aids drawn with a ragdoll: its target, contacts, centre of mass, torques and pushes."""

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from worldloom.worlds.scene import RagdollStage
from worldloom_studio.render.canvas import CENTER, Canvas, Color, mix, square, translucent
from worldloom_studio.render.ragdoll.land import laid_on
from worldloom_studio.render.ragdoll.lens import NEAREST, UP, Array, Lens, circle, polygon

METRES_PER_SHOVE = 0.8
"""The length of a push's arrow, in standing heights for each metre a second."""

_RING = circle(28)
_POINTER = np.array([(0.25, 0), (0, 0.16), (0.06, 0), (0, -0.16)])
_ARC = np.linspace(0, 1.6 * math.pi, 12)
_LEAST_LOAD = 0.04


def paint_target(canvas: Canvas, lens: Lens, stage: RagdollStage, centre: Array) -> None:
    """Paint a ring for each target, the next one brightest, and a pointer ahead of the body for its heading."""
    color, route = canvas.theme.good, stage.route.array
    for number, place in enumerate(route):
        spots, depths = lens.project(laid_on(stage.ground, place + stage.reach * _RING))
        if depths.min() > NEAREST:
            with canvas.saved(0.4 if number else 1):
                canvas.stroke(color, 2).setBrush(translucent(color, 0.18))
                canvas.painter.drawPolygon(polygon(spots.tolist()))
                canvas.painter.drawLine(lens.spot(place), top := lens.spot(place + 0.5 * UP))
                canvas.disc(top, 0.05 * lens.focal / depths.mean(), color)
    bearing = math.atan2(*(route[0] - centre)[1::-1]) if len(route) else stage.course
    if bearing is not None:
        ahead, left = np.array([(math.cos(bearing), math.sin(bearing), 0), (-math.sin(bearing), math.cos(bearing), 0)])
        corners = centre + stage.stature * (0.65 * ahead + _POINTER @ [ahead, left])
        _paint_patch(canvas, lens, laid_on(stage.ground, corners), translucent(color, 0.8))


def paint_contacts(canvas: Canvas, lens: Lens, stage: RagdollStage) -> None:
    spots, depths = lens.project(stage.contacts.array.reshape(-1, 3))
    for (x, y), depth in zip(spots.tolist(), depths.tolist(), strict=True):
        canvas.stroke(canvas.theme.window, 1).setBrush(QColor(canvas.theme.danger))
        canvas.painter.drawEllipse(square(QPointF(x, y), max(5, 0.04 * lens.focal / depth)))


def paint_centre(canvas: Canvas, lens: Lens, stage: RagdollStage, centre: Array) -> None:
    """Paint the centre of mass, with a plumb line to the ground."""
    theme, below = canvas.theme, laid_on(stage.ground, centre)
    _paint_patch(canvas, lens, below + 0.045 * _RING, theme.text)
    canvas.painter.setPen(QPen(QColor(theme.text), 1.2, Qt.PenStyle.DashLine))
    canvas.painter.drawLine(spot := lens.spot(centre), lens.spot(below))
    canvas.disc(spot, 8, theme.window)
    canvas.painter.setBrush(QColor(theme.text))
    for quarter in (0, 2):
        canvas.painter.drawPie(square(spot, 14), quarter * 90 * 16, 90 * 16)


def paint_torques(canvas: Canvas, lens: Lens, stage: RagdollStage, torques: Array) -> None:
    """Paint an arc around each joint in the direction of its torque, longer and redder nearer the motor's limit."""
    places, twists = torques[:, 0], torques[:, 1]
    loads = np.linalg.norm(twists, axis=1)
    axes = twists / loads[:, None].clip(1e-6)
    first = np.cross(axes, (0.01, 0.02, 1))
    first /= np.linalg.norm(first, axis=1, keepdims=True).clip(1e-6)
    angles = np.sqrt(loads)[:, None, None] * _ARC[:, None]
    rims = first[:, None] * np.cos(angles) + np.cross(axes, first)[:, None] * np.sin(angles)
    spots, _ = lens.project(places[:, None] + 0.11 * stage.stature * rims)
    for arc, load in zip(spots.tolist(), loads.tolist(), strict=True):
        if load > _LEAST_LOAD:
            color = mix(canvas.theme.good, canvas.theme.danger, min(1, 1.6 * load))
            canvas.stroke(color, 2.2).drawPolyline(polygon(arc))
            canvas.disc(QPointF(*arc[-1]), 2.8, color)


def paint_shove(canvas: Canvas, lens: Lens, stage: RagdollStage, centre: Array, shove: ArrayLike, color: str) -> None:
    velocity = np.append(shove, 0)
    arrow = QLineF(lens.spot(centre), lens.spot(centre + METRES_PER_SHOVE * stage.stature * velocity))
    canvas.stroke(color, 4).drawLine(arrow)
    for side in (-150, 150):
        canvas.painter.drawLine(QLineF.fromPolar(min(13, arrow.length()), arrow.angle() + side).translated(arrow.p2()))
    label = QRectF(arrow.x2() - 40, min(arrow.y1(), arrow.y2()) - 32, 80, 20)
    canvas.text(label, f"{np.linalg.norm(velocity):.1f} m/s", 13, color, CENTER, bold=True)


def _paint_patch(canvas: Canvas, lens: Lens, corners: Array, color: Color) -> None:
    spots, depths = lens.project(corners)
    if depths.min() > NEAREST:
        canvas.painter.setPen(Qt.PenStyle.NoPen)
        canvas.painter.setBrush(QColor(color))
        canvas.painter.drawPolygon(polygon(spots.tolist()))
