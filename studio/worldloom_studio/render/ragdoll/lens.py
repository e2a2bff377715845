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

NEAREST = 0.3
"""The distance of the near clipping plane, in metres."""
LIGHT = np.array([-0.4, -0.42, 0.82]) / math.hypot(0.4, 0.42, 0.82)
"""The unit vector towards the sun."""
UP = np.array([0.0, 0.0, 1.0])

_FOCAL = 1.75
"""The focal length, as a multiple of the picture's height."""


class Lens:
    """A camera that looks at `target` from a bearing and elevation in degrees, and a distance in metres."""

    def __init__(self, rect: QRectF, focus: Array, bearing: float, elevation: float, distance: float) -> None:
        across, up = math.radians(bearing), math.radians(elevation)
        back = np.array([math.cos(up) * math.cos(across), -math.cos(up) * math.sin(across), math.sin(up)])
        self.rect, self.focus, self.eye = rect, focus, focus + distance * back
        self.right = np.array([math.sin(across), math.cos(across), 0])
        self.away = np.array([-math.cos(across), math.sin(across), 0])
        """The unit vector that points into the picture along the ground."""
        self.axes = np.array([self.right, -math.sin(up) * self.away - math.cos(up) * UP, -back])
        """The camera's axes as rows: right, down and forward."""
        self.focal = _FOCAL * min(rect.height(), 1.4 * rect.width())
        self._eye_seen = (self.axes @ self.eye)[:, None]
        self._middle = np.array([rect.center().x(), rect.center().y()])

    @property
    def horizon(self) -> float:
        """The screen y of the horizon."""
        return self._middle[1] + self.focal * (self.axes[1] @ self.away) / (self.axes[2] @ self.away)

    def project(self, places: ArrayLike) -> tuple[Array, Array]:
        """Project positions [..., 3] to points [..., 2] and depths [...].

        A metre spans `focal_length` / depth pixels.
        """
        shape = np.shape(places)[:-1]
        seen = self.axes @ np.reshape(places, (-1, 3)).T - self._eye_seen  # numpy is slow along a short last axis
        depths = np.maximum(seen[2], NEAREST)
        spots = seen[:2] * (self.focal / depths) + self._middle[:, None]
        return spots.T.reshape(*shape, 2), depths.reshape(shape)

    def spot(self, place: ArrayLike) -> QPointF:
        return QPointF(*self.project(place)[0].tolist())

    def sees(self, spots: Array, depths: Array) -> Array:
        """Whether each polygon [N, corners, ...] is in front of the camera and overlaps the picture."""
        rect, (xs, ys) = self.rect, spots.T.copy()
        across = (xs.max(0) > rect.left()) & (xs.min(0) < rect.right())
        return across & (ys.max(0) > rect.top()) & (ys.min(0) < rect.bottom()) & (depths.T.copy().min(0) > NEAREST)

    def ray(self, spot: QPointF) -> Array:
        """Return the direction from the eye through a screen point, scaled to one metre of depth."""
        return np.array([*((spot.x(), spot.y()) - self._middle) / self.focal, 1]) @ self.axes


def polygon(spots: Iterable[Sequence[float]]) -> QPolygonF:
    return QPolygonF(list(starmap(QPointF, spots)))


def circle(count: int) -> Array:
    """Return `count` positions [count, 3] on the unit circle in the ground plane."""
    angles = np.linspace(0, math.tau, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles), 0 * angles], 1)
