"""The map editor's pan and zoom, and the conversion from screen points to world positions."""

import math
from typing import Literal

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.town.compiler.geometry import Geometry, Point
from worldloom.kinds.town.scene import TownSpace
from worldloom_studio.render.canvas import clamp, clamp_to_rect, inset
from worldloom_studio.render.town.projection import Projection, extent

_MAX_FITTED_CELL, _MAX_CELL = 110, 220
_MAX_CONTINUOUS_ZOOM = 40
_GRID_MARGIN, _CONTINUOUS_MARGIN = 9, 26
_TRACK_HEIGHT, _MIN_CONTINUOUS_SIDE = 36, 80


class MapCamera:
    def __init__(self) -> None:
        self.zoom = 1.0
        self._pan = QPointF()
        self._max_zoom = 1.0
        self._viewport = QRectF()

    def fit(self) -> None:
        self.zoom, self._pan = 1.0, QPointF()

    def zoom_by(self, factor: float, pivot: QPointF) -> None:
        """Zoom by `factor`, keeping what is at `pivot` in place."""
        zoom, offset = clamp(self.zoom * factor, 0.5, self._max_zoom), pivot - self._viewport.center()
        self.zoom, self._pan = zoom, offset - (offset - self._pan) * (zoom / self.zoom)

    def pan_by(self, shift: QPointF) -> None:
        self._pan += shift

    def ensure_visible(self, point: QPointF) -> None:
        """Pan until `point` is in view, if the map is zoomed in."""
        if self.zoom > 1:
            self._pan += clamp_to_rect(inset(self._viewport, 50), point) - point

    def projection(self, geometry: Geometry, axes: tuple[int, ...], cursor: Point, viewport: QRectF) -> Projection:
        """Return the map's projection at this pan and zoom. It may exceed the viewport, but never leaves it."""
        kind: Literal["grid", "continuous"] = "grid" if geometry.has_cells else "continuous"
        space = TownSpace(kind, geometry.low, geometry.high, False, geometry.walls, geometry.reach, geometry.metric)
        available = inset(viewport, _GRID_MARGIN if geometry.has_cells else _CONTINUOUS_MARGIN)
        extents = [extent(space, axis) for axis in axes]
        scale = min(max(side, 1) / length for side, length in zip(available.size().toTuple(), extents, strict=False))
        if geometry.has_cells:
            scale = min(scale, _MAX_FITTED_CELL)
        self._viewport, self._max_zoom = viewport, _MAX_CELL / scale if geometry.has_cells else _MAX_CONTINUOUS_ZOOM
        self.zoom = min(self.zoom, self._max_zoom)
        min_side = 0 if geometry.has_cells else _MIN_CONTINUOUS_SIDE
        width, height = (*(max(length * scale, min_side) * self.zoom for length in extents), _TRACK_HEIGHT)[:2]
        slack_x, slack_y = (abs(width - available.width()) / 2, abs(height - available.height()) / 2)
        self._pan = QPointF(clamp(self._pan.x(), -slack_x, slack_x), clamp(self._pan.y(), -slack_y, slack_y))
        corner = viewport.center() + self._pan - QPointF(width, height) / 2
        floor = int(cursor[3 - sum(axes)]) if geometry.kind == "grid" and geometry.axes == 3 else None
        return Projection(space, (corner.x(), corner.y(), width, height), axes, floor)


def position_under(projection: Projection, point: QPointF, slice_position: Point) -> Point:
    """Return the cell under `point`, or a round position within a few pixels of it.

    The result may lie outside the space. `slice_position` gives the coordinates of the hidden axes.
    """
    position = list(slice_position)
    pixels = (point.x() - projection.bounds[0], point.y() - projection.bounds[1])
    for axis, distance, scale in zip(projection.axes, pixels, projection.scale, strict=False):
        value = projection.space.low[axis] + distance / scale
        digits = -math.ceil(math.log10(1.5 / scale))
        position[axis] = math.floor(value) if projection.space.kind == "grid" else round(value, digits)
    return tuple(position)
