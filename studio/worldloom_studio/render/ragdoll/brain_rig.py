"""The brain rig: a sphere of the network's hidden units, with a tentacle to each bone."""

import math
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainterPath, QPen, QRadialGradient

from worldloom_studio.render.canvas import Canvas, mix, translucent
from worldloom_studio.render.ragdoll.body import PosedBody
from worldloom_studio.render.ragdoll.camera import NEAR_PLANE, UP, Array, PerspectiveCamera, polygon

_CALM_COLOR, _EXCITED_COLOR = "#7c6cf0", "#ff6ad5"
_GLOW_LEVELS, _SHADES = 4, 16
_PULSE_STEPS = 18
"""The number of steps that a pulse takes to run down a tentacle."""


class BrainRig:
    """A sphere that swells and warms with the hidden units' mean activation, and a tentacle to each bone.

    A tentacle's brightness shows the size of its bone's action. The sphere floats above and behind the body, and all
    sizes are fractions of the height of the pelvis.
    """

    def __init__(
        self, body: PosedBody, standing_height: float, activity: Array, action_magnitudes: Array, step: float
    ) -> None:
        self._body, self._standing_height, self._activity, self._action_magnitudes, self._step = (
            body,
            standing_height,
            activity,
            action_magnitudes,
            step,
        )
        forwards = body.pose[0, :, 0]
        self._behind = -np.array([*forwards[:2], 0]) / max(math.hypot(*forwards[:2]), 0.5)
        self.position = body.pose[0, :, 3] + standing_height * (1.17 * UP + 0.5 * self._behind)
        level = min(1.0, 2 * float(activity.mean()))
        self._radius, self._color = standing_height * (0.07 + 0.15 * level), mix(_CALM_COLOR, _EXCITED_COLOR, level)

    def paint(self, canvas: Canvas, camera: PerspectiveCamera) -> None:
        (x, y), depth = camera.project(self.position)
        if depth > NEAR_PLANE:
            self._paint_tentacles(canvas, camera)
            self._paint_sphere(canvas, QPointF(x, y), self._radius * camera.focal_length / float(depth))

    def _paint_tentacles(self, canvas: Canvas, camera: PerspectiveCamera) -> None:
        ends = self._body.midpoints
        phases = np.arange(len(ends)) * 2.4
        drop = (self.position[2] - ends[:, 2:]).clip(0)
        sway = (
            0.06
            * self._standing_height
            * np.stack([np.sin(phases + self._step / 9), np.cos(phases + self._step / 11)], 1)
        )
        outwards = (ends - self._body.pose[0, :, 3]) * (1.6, 1.6, 0)
        outwards[:, :2] += sway
        handles = (
            self.position + outwards + drop * (0.2 * self._behind - 0.3 * UP),
            ends + outwards + 0.3 * drop * (self._behind + UP),
        )
        curves, _ = camera.project(np.stack([np.broadcast_to(self.position, ends.shape), *handles, ends], 1))
        t = ((self._step / _PULSE_STEPS + phases) % 1)[:, None]
        pulses = (
            (np.array([1, 3, 3, 1]) * t ** np.arange(4) * (1 - t) ** np.arange(3, -1, -1))[..., None] * curves
        ).sum(1)
        for curve, pulse, magnitude in zip(
            curves.tolist(), pulses.tolist(), np.sqrt(self._action_magnitudes).tolist(), strict=True
        ):
            start, *rest = (QPointF(*point) for point in curve)
            path, (pen, color) = QPainterPath(start), _tentacle_style(round(magnitude * _SHADES))
            path.cubicTo(*rest)
            canvas.painter.strokePath(path, pen)
            if magnitude:
                canvas.disc(QPointF(*pulse), 1 + 2.6 * magnitude, color)

    def _paint_sphere(self, canvas: Canvas, center: QPointF, radius: float) -> None:
        color, painter = self._color, canvas.painter
        glow = QRadialGradient(center, 1.9 * radius)
        core, halo = color.darker(260), translucent(color, 0.4)
        glow.setStops([(0, core), (0.44, color.darker(170)), (0.52, color), (0.55, halo), (1, translucent(color, 0))])
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(glow)
        painter.drawEllipse(center, 1.9 * radius, 1.9 * radius)
        points = 0.88 * radius * _fibonacci_spiral(len(self._activity)) + (center.x(), center.y())
        glows = (self._activity * _GLOW_LEVELS).astype(int)
        for level in range(_GLOW_LEVELS + 1):
            fraction = level / _GLOW_LEVELS
            canvas.stroke(mix(color, "white", min(1, 1.3 * fraction)), radius * (0.05 + 0.1 * fraction))
            painter.drawPoints(polygon(points[glows == level].tolist()))


@lru_cache(maxsize=_SHADES + 1)
def _tentacle_style(shade: int) -> tuple[QPen, QColor]:
    """Return a tentacle's pen, and the colour of its pulse."""
    color = mix(_CALM_COLOR, _EXCITED_COLOR, shade / _SHADES)
    return QPen(translucent(color, 0.22 + 0.7 * shade / _SHADES), 1), color.lighter(125)


@lru_cache(maxsize=4)
def _fibonacci_spiral(count: int) -> Array:
    """Return `count` points [count, 2] spread evenly over a hemisphere, as seen from the front."""
    numbers = np.arange(count)
    angles, radii = (
        numbers * math.pi * (3 - math.sqrt(5)),
        np.sin(np.sqrt((numbers + 0.5) / count) * 1.25) / math.sin(1.25),
    )
    return radii[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
