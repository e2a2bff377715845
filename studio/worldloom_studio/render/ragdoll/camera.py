"""A perspective camera, which projects world positions to screen points and casts rays back."""

import math
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPolygonF

Array = NDArray[Any]

NEAR_PLANE = 0.3
"""The distance of the near clipping plane, in metres."""
LIGHT = np.array([-0.4, -0.42, 0.82]) / math.hypot(0.4, 0.42, 0.82)
"""The unit vector towards the sun."""
UP = np.array([0.0, 0.0, 1.0])

_FOCAL_RATIO = 1.75
"""The focal length, as a multiple of the picture's height."""


class PerspectiveCamera:
    """A camera that looks at `target` from a bearing and elevation in degrees, and a distance in metres."""

    def __init__(self, rect: QRectF, target: Array, bearing: float, elevation: float, distance: float) -> None:
        yaw, pitch = math.radians(bearing), math.radians(elevation)
        back = np.array([math.cos(pitch) * math.cos(yaw), -math.cos(pitch) * math.sin(yaw), math.sin(pitch)])
        self.rect, self.target, self.eye = rect, target, target + distance * back
        self.right = np.array([math.sin(yaw), math.cos(yaw), 0])
        self.ground_forward = np.array([-math.cos(yaw), math.sin(yaw), 0])
        """The unit vector that points into the picture along the ground."""
        self.axes = np.array([self.right, -math.sin(pitch) * self.ground_forward - math.cos(pitch) * UP, -back])
        """The camera's axes as rows: right, down and forward."""
        self.focal_length = _FOCAL_RATIO * min(rect.height(), 1.4 * rect.width())
        self._eye_in_view = (self.axes @ self.eye)[:, None]
        self._center = np.array([rect.center().x(), rect.center().y()])

    @property
    def horizon(self) -> float:
        """The screen y of the horizon."""
        return self._center[1] + self.focal_length * (self.axes[1] @ self.ground_forward) / (
            self.axes[2] @ self.ground_forward
        )

    def project(self, positions: ArrayLike) -> tuple[Array, Array]:
        """Project positions [..., 3] to points [..., 2] and depths [...].

        A metre spans `focal_length` / depth pixels.
        """
        shape = np.shape(positions)[:-1]
        # The coordinates go on the first axis, as numpy is slow along a short last one.
        view_space = self.axes @ np.reshape(positions, (-1, 3)).T - self._eye_in_view
        depths = np.maximum(view_space[2], NEAR_PLANE)
        points = view_space[:2] * (self.focal_length / depths) + self._center[:, None]
        return points.T.reshape(*shape, 2), depths.reshape(shape)

    def to_screen(self, position: ArrayLike) -> QPointF:
        return QPointF(*self.project(position)[0].tolist())

    def in_view(self, points: Array, depths: Array) -> Array:
        """Whether each polygon [N, corners, ...] is in front of the camera and overlaps the picture."""
        rect, (xs, ys) = self.rect, points.T.copy()
        overlaps_x = (xs.max(0) > rect.left()) & (xs.min(0) < rect.right())
        return (
            overlaps_x & (ys.max(0) > rect.top()) & (ys.min(0) < rect.bottom()) & (depths.T.copy().min(0) > NEAR_PLANE)
        )

    def ray(self, point: QPointF) -> Array:
        """Return the direction from the eye through a screen point, scaled to one metre of depth."""
        return np.array([*((point.x(), point.y()) - self._center) / self.focal_length, 1]) @ self.axes


def polygon(points: Iterable[Sequence[float]]) -> QPolygonF:
    return QPolygonF(list(starmap(QPointF, points)))


def unit_circle(count: int) -> Array:
    """Return `count` positions [count, 3] on the unit circle in the ground plane."""
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
