"""Project a town's space, of any number of axes, onto one or more rectangles of the screen."""

import math
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.town.scene import TownSpace
from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import clamp

CAPTION_HEIGHT = 22

_GAP = 16
_MAX_CELL = 150
_MIN_SIDE = 18
_MIN_FLOOR_CELL = 30
_MAX_FLOORS = 9


@dataclass(frozen=True)
class Projection:
    """A view of the space along two axes, or its only one, which maps world positions to screen points."""

    space: TownSpace
    bounds: tuple[float, float, float, float]
    """Left, top, width and height on screen."""
    axes: tuple[int, ...]
    floor: int | None = None
    """The one floor that is shown, or None if the hidden axes are all flattened into this view."""
    has_caption: bool = False

    @property
    def rect(self) -> QRectF:
        return QRectF(*self.bounds)

    @property
    def is_1d(self) -> bool:
        return len(self.axes) == 1

    @cached_property
    def hidden_axes(self) -> list[int]:
        return [axis for axis in range(len(self.space.low)) if axis not in self.axes]

    @cached_property
    def scale(self) -> tuple[float, float]:
        """Pixels per cell or unit, across and down."""
        columns, rows = _shape(self.space, self.axes)
        return self.bounds[2] / columns, self.bounds[3] / rows

    def contains(self, position: Point) -> bool:
        """Whether a position is on the floor that is shown."""
        return self.floor is None or position[self.hidden_axes[0]] == self.floor

    def to_screen(self, position: Point) -> QPointF:
        half_cell = 0.5 if self.space.kind == "grid" else 0.0
        across, *down = (position[axis] - self.space.low[axis] + half_cell for axis in self.axes)
        scale_x, scale_y = self.scale
        return QPointF(self.bounds[0] + across * scale_x, self.bounds[1] + (down[0] if down else 0.5) * scale_y)

    def to_position(self, point: QPointF, slice_position: Point) -> Point:
        """Return the cell or position nearest to a screen point. `slice_position` gives the hidden coordinates."""
        position, space = list(slice_position), self.space
        for axis, pixel, start, scale in zip(self.axes, (point.x(), point.y()), self.bounds, self.scale, strict=False):
            coordinate = space.low[axis] + (pixel - start) / scale
            position[axis] = clamp(
                coordinate // 1 if space.kind == "grid" else coordinate, space.low[axis], space.high[axis]
            )
        if self.floor is not None:
            position[self.hidden_axes[0]] = self.floor
        return tuple(position)

    def hidden_distance(self, a: Point, b: Point) -> float:
        """Return the distance between two positions along the hidden axes, in the space's metric."""
        order = {"manhattan": 1, "euclidean": 2, "chebyshev": None}[self.space.metric]
        gaps = [abs(a[axis] - b[axis]) for axis in self.hidden_axes]
        return sum(gap**order for gap in gaps) ** (1 / order) if order else max(gaps, default=0.0)


def extent(space: TownSpace, axis: int) -> float:
    """Return the length of the space along an axis, in cells or units."""
    return space.high[axis] - space.low[axis] + (space.kind == "grid")


def preferred_aspect_ratio(space: TownSpace, axes: tuple[int, int]) -> float:
    """Return the ratio of width to height that suits the space best."""
    if space.kind == "aspatial":
        return 1.2
    shown = _shown_axes(space, axes)
    if len(shown) == 1:
        return 4.0
    columns, rows = _shape(space, shown)
    return max(0.6, columns / rows * clamp(_floor_count(space, shown), 1, 3))


def lay_out_projections(space: TownSpace, axes: tuple[int, int], agent: Point, rect: QRectF) -> tuple[Projection, ...]:
    """Fit the space into `rect`: a projection for each shown floor of a 3-D grid, none if aspatial, or else one."""
    if space.kind == "aspatial":
        return ()
    shown = _shown_axes(space, axes)
    caption = CAPTION_HEIGHT if len(space.low) > 2 and rect.height() > 200 else 0
    if _floor_count(space, shown):
        return _lay_out_floors(space, shown, agent, rect, caption)
    available = rect.adjusted(0, caption, 0, 0)
    if space.kind == "continuous":  # The agent may stand on the very edge.
        margin = 0.045 * (available.width() if len(shown) == 1 else min(available.width(), available.height()))
        available.adjust(margin, 0 if caption else margin, -margin, -margin)
    width, height = _fitted_size(space, shown, available.width(), available.height())
    bounds = (available.center().x() - width / 2, available.center().y() - height / 2, width, height)
    return (Projection(space, bounds, shown, has_caption=bool(caption)),)


def _lay_out_floors(
    space: TownSpace, axes: tuple[int, ...], agent: Point, rect: QRectF, caption: float
) -> tuple[Projection, ...]:
    """Lay out every floor if they stay legible, and otherwise the agent's floor with its neighbours, or alone."""
    total, vertical = _floor_count(space, axes), 3 - sum(axes)
    gap = min(_GAP, rect.width() / 40)

    def size(count: int, columns: int) -> tuple[float, float]:
        rows = math.ceil(count / columns)
        return _fitted_size(
            space, axes, (rect.width() + gap) / columns - gap, (rect.height() + gap) / rows - gap - caption
        )

    def best_columns(count: int) -> int:
        return max(range(count, 0, -1), key=lambda columns: min(size(count, columns)))

    count = min(total, _MAX_FLOORS)
    if count < total or size(count, best_columns(count))[0] < _MIN_FLOOR_CELL * extent(space, axes[0]):
        count = min(total, 3 if rect.height() > 200 and rect.width() > 420 else 1)
    columns = best_columns(count)
    width, height = size(count, columns)
    lowest = int(space.low[vertical])
    first = int(clamp(agent[vertical] - count // 2, lowest, lowest + total - count))
    top = rect.center().y() - (math.ceil(count / columns) * (height + caption + gap) - gap) / 2 + caption
    projections = []
    for index in range(count):
        row, column = divmod(index, columns)
        left = rect.center().x() - (min(columns, count - row * columns) * (width + gap) - gap) / 2
        bounds = (left + column * (width + gap), top + row * (height + caption + gap), width, height)
        projections.append(Projection(space, bounds, axes, first + index, has_caption=bool(caption)))
    return tuple(projections)


def _fitted_size(space: TownSpace, axes: tuple[int, ...], width: float, height: float) -> tuple[float, float]:
    """Return the largest size in true proportion, except that a sliver is stretched until it can be seen."""
    width, height = max(width, 1), max(height, 1)
    if len(axes) == 1 and space.kind == "continuous":
        return width, clamp(0.1 * height, 8, 40)
    columns, rows = _shape(space, axes)
    scale = min(width / columns, height / rows, _MAX_CELL if space.kind == "grid" else math.inf)
    min_side = _MIN_SIDE if space.kind == "grid" else min(width, height) / 4
    return clamp(columns * scale, min(min_side, width), width), clamp(rows * scale, min(min_side, height), height)


def _shown_axes(space: TownSpace, requested: tuple[int, int]) -> tuple[int, ...]:
    """Return `requested`, or the first two axes if it was chosen for another universe and does not fit."""
    available = range(len(space.low))
    return requested if len(set(requested) & set(available)) == 2 else tuple(available[:2])


def _shape(space: TownSpace, axes: tuple[int, ...]) -> tuple[float, float]:
    return extent(space, axes[0]), extent(space, axes[1]) if len(axes) == 2 else 1


def _floor_count(space: TownSpace, axes: tuple[int, ...]) -> int:
    return int(extent(space, 3 - sum(axes))) if space.kind == "grid" and len(space.low) == 3 else 0
