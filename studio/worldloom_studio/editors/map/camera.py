"""The map editor's pan and zoom, and the conversion from screen points to world positions."""

import math
from typing import Literal

from PySide6.QtCore import QPointF, QRectF

from worldloom.universe.town.geometry import Geometry, Point
from worldloom.worlds.scene import Space
from worldloom_studio.render.canvas import clamp, inset, nearest_in
from worldloom_studio.render.town.sheets import Sheet, extent

_LARGEST_FITTED_CELL, _LARGEST_CELL = 110, 220
_CLOSEST_FIELD = 40
_GRID_MARGIN, _FIELD_MARGIN = 9, 26
_TRACK_HEIGHT, _THINNEST_FIELD = 36, 80


class Camera:
    def __init__(self) -> None:
        self.zoom = 1.0
        self._pan = QPointF()
        self._closest = 1.0
        self._view = QRectF()

    def fit(self) -> None:
        self.zoom, self._pan = 1.0, QPointF()

    def zoom_by(self, factor: float, about: QPointF) -> None:
        """Zoom by `factor`, keeping what is at `pivot` in place."""
        zoom, offset = clamp(self.zoom * factor, 0.5, self._closest), about - self._view.center()
        self.zoom, self._pan = zoom, offset - (offset - self._pan) * (zoom / self.zoom)

    def pan_by(self, shift: QPointF) -> None:
        self._pan += shift

    def reveal(self, spot: QPointF) -> None:
        """Pan until `point` is in view, if the map is zoomed in."""
        if self.zoom > 1:
            self._pan += nearest_in(inset(self._view, 50), spot) - spot

    def sheet(self, geometry: Geometry, axes: tuple[int, ...], cursor: Point, view: QRectF) -> Sheet:
        """Return the map's projection at this pan and zoom. It may exceed the viewport, but never leaves it."""
        kind: Literal["grid", "continuous"] = "grid" if geometry.has_cells else "continuous"
        space = Space(kind, geometry.low, geometry.high, False, geometry.walls, geometry.reach, geometry.metric)
        room = inset(view, _GRID_MARGIN if geometry.has_cells else _FIELD_MARGIN)
        extents = [extent(space, axis) for axis in axes]
        scale = min(max(side, 1) / length for side, length in zip(room.size().toTuple(), extents, strict=False))
        if geometry.has_cells:
            scale = min(scale, _LARGEST_FITTED_CELL)
        self._view, self._closest = view, _LARGEST_CELL / scale if geometry.has_cells else _CLOSEST_FIELD
        self.zoom = min(self.zoom, self._closest)
        thinnest = 0 if geometry.has_cells else _THINNEST_FIELD
        width, height = (*(max(length * scale, thinnest) * self.zoom for length in extents), _TRACK_HEIGHT)[:2]
        slack_x, slack_y = (abs(width - room.width()) / 2, abs(height - room.height()) / 2)
        self._pan = QPointF(clamp(self._pan.x(), -slack_x, slack_x), clamp(self._pan.y(), -slack_y, slack_y))
        corner = view.center() + self._pan - QPointF(width, height) / 2
        floor = int(cursor[3 - sum(axes)]) if geometry.kind == "grid" and geometry.axes == 3 else None
        return Sheet(space, (corner.x(), corner.y(), width, height), axes, floor)


def point_under(sheet: Sheet, spot: QPointF, through: Point) -> Point:
    """Return the cell under `point`, or a round position within a few pixels of it.

    The result may lie outside the space. `slice_position` gives the coordinates of the hidden axes.
    """
    point = list(through)
    pixels = (spot.x() - sheet.bounds[0], spot.y() - sheet.bounds[1])
    for axis, distance, scale in zip(sheet.axes, pixels, sheet.scale, strict=False):
        value = sheet.space.low[axis] + distance / scale
        digits = -math.ceil(math.log10(1.5 / scale))
        point[axis] = math.floor(value) if sheet.space.kind == "grid" else round(value, digits)
    return tuple(point)
