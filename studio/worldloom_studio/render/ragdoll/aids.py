"""The visual aids drawn with a ragdoll: its target, contacts, centre of mass, torques and pushes."""

import math

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPen

from worldloom.kinds.ragdoll.scene import RagdollScene
from worldloom_studio.render.canvas import CENTER, Canvas, Color, mix, square, translucent
from worldloom_studio.render.ragdoll.camera import NEAR_PLANE, UP, Array, PerspectiveCamera, polygon, unit_circle
from worldloom_studio.render.ragdoll.terrain import drop_to_ground

PUSH_ARROW_SCALE = 0.8
"""The length of a push's arrow, in standing heights for each metre a second."""

_RING = unit_circle(28)
_POINTER = np.array([(0.25, 0), (0, 0.16), (0.06, 0), (0, -0.16)])
_ARC = np.linspace(0, 1.6 * math.pi, 12)
_MIN_LOAD = 0.04


def paint_target(canvas: Canvas, camera: PerspectiveCamera, ragdoll: RagdollScene, centre: Array) -> None:
    """Paint a ring for each target, the next one brightest, and a pointer ahead of the body for its heading."""
    color, route = canvas.theme.good, ragdoll.route.array
    for index, position in enumerate(route):
        points, depths = camera.project(drop_to_ground(ragdoll.ground, position + ragdoll.reach * _RING))
        if depths.min() > NEAR_PLANE:
            with canvas.saved_state(0.4 if index else 1):
                canvas.stroke(color, 2).setBrush(translucent(color, 0.18))
                canvas.painter.drawPolygon(polygon(points.tolist()))
                canvas.painter.drawLine(camera.to_screen(position), top := camera.to_screen(position + 0.5 * UP))
                canvas.disc(top, 0.05 * camera.focal_length / depths.mean(), color)
    bearing = math.atan2(*(route[0] - centre)[1::-1]) if len(route) else ragdoll.course
    if bearing is not None:
        ahead, left = np.array([(math.cos(bearing), math.sin(bearing), 0), (-math.sin(bearing), math.cos(bearing), 0)])
        corners = centre + ragdoll.standing_height * (0.65 * ahead + _POINTER @ [ahead, left])
        _paint_polygon(canvas, camera, drop_to_ground(ragdoll.ground, corners), translucent(color, 0.8))


def paint_contacts(canvas: Canvas, camera: PerspectiveCamera, ragdoll: RagdollScene) -> None:
    points, depths = camera.project(ragdoll.contacts.array.reshape(-1, 3))
    for (x, y), depth in zip(points.tolist(), depths.tolist(), strict=True):
        canvas.stroke(canvas.theme.window, 1).setBrush(QColor(canvas.theme.danger))
        canvas.painter.drawEllipse(square(QPointF(x, y), max(5, 0.04 * camera.focal_length / depth)))


def paint_centre_of_mass(canvas: Canvas, camera: PerspectiveCamera, ragdoll: RagdollScene, centre: Array) -> None:
    """Paint the centre of mass, with a plumb line to the ground."""
    theme, below = canvas.theme, drop_to_ground(ragdoll.ground, centre)
    _paint_polygon(canvas, camera, below + 0.045 * _RING, theme.text)
    canvas.painter.setPen(QPen(QColor(theme.text), 1.2, Qt.PenStyle.DashLine))
    canvas.painter.drawLine(point := camera.to_screen(centre), camera.to_screen(below))
    canvas.disc(point, 8, theme.window)
    canvas.painter.setBrush(QColor(theme.text))
    for quarter in (0, 2):
        canvas.painter.drawPie(square(point, 14), quarter * 90 * 16, 90 * 16)


def paint_torques(canvas: Canvas, camera: PerspectiveCamera, ragdoll: RagdollScene, torques: Array) -> None:
    """Paint an arc around each joint in the direction of its torque, longer and redder nearer the motor's limit."""
    positions, torque_vectors = torques[:, 0], torques[:, 1]
    loads = np.linalg.norm(torque_vectors, axis=1)
    axes = torque_vectors / loads[:, None].clip(1e-6)
    first = np.cross(axes, (0.01, 0.02, 1))
    first /= np.linalg.norm(first, axis=1, keepdims=True).clip(1e-6)
    angles = np.sqrt(loads)[:, None, None] * _ARC[:, None]
    arcs = first[:, None] * np.cos(angles) + np.cross(axes, first)[:, None] * np.sin(angles)
    points, _ = camera.project(positions[:, None] + 0.11 * ragdoll.standing_height * arcs)
    for arc, load in zip(points.tolist(), loads.tolist(), strict=True):
        if load > _MIN_LOAD:
            color = mix(canvas.theme.good, canvas.theme.danger, min(1, 1.6 * load))
            canvas.stroke(color, 2.2).drawPolyline(polygon(arc))
            canvas.disc(QPointF(*arc[-1]), 2.8, color)


def paint_push(
    canvas: Canvas, camera: PerspectiveCamera, ragdoll: RagdollScene, centre: Array, push: ArrayLike, color: str
) -> None:
    velocity = np.append(push, 0)
    arrow = QLineF(
        camera.to_screen(centre), camera.to_screen(centre + PUSH_ARROW_SCALE * ragdoll.standing_height * velocity)
    )
    canvas.stroke(color, 4).drawLine(arrow)
    for side in (-150, 150):
        canvas.painter.drawLine(QLineF.fromPolar(min(13, arrow.length()), arrow.angle() + side).translated(arrow.p2()))
    label = QRectF(arrow.x2() - 40, min(arrow.y1(), arrow.y2()) - 32, 80, 20)
    canvas.text(label, f"{np.linalg.norm(velocity):.1f} m/s", 13, color, CENTER, bold=True)


def _paint_polygon(canvas: Canvas, camera: PerspectiveCamera, corners: Array, color: Color) -> None:
    points, depths = camera.project(corners)
    if depths.min() > NEAR_PLANE:
        canvas.painter.setPen(Qt.PenStyle.NoPen)
        canvas.painter.setBrush(QColor(color))
        canvas.painter.drawPolygon(polygon(points.tolist()))
