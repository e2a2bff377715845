"""Paint a town's ground: the cells and walls of a grid, or the grid lines of a continuous space."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QImage, QPainter, QPolygonF

from worldloom.kinds.town.scene import TownSpace
from worldloom.worlds.scene import Place, Point
from worldloom_studio.render.canvas import CENTER, Canvas, clamp, inset, mix, translucent
from worldloom_studio.render.town.projection import Projection, extent

_MIN_ROUNDED_CELL = 12


def cell_gap(side: float) -> float:
    return clamp(0.02 * side, 0.5, 2)


def corner_radius(side: float) -> float:
    return min(0.11 * side, 12)


def paint_ground(canvas: Canvas, projection: Projection, slice_position: Point) -> None:
    """Paint the ground, with the walls of the slice through `slice_position`."""
    if projection.space.kind == "continuous":
        _paint_continuous(canvas, projection)
    elif min(projection.scale) >= _MIN_ROUNDED_CELL:
        _paint_cells(canvas, projection, _wall_map(projection, slice_position))
    elif projection.space.walls:
        _paint_bitmap(canvas, projection, _wall_map(projection, slice_position))
    else:  # An N-D grid may have far more cells than would fit in memory.
        canvas.painter.fillRect(projection.rect, QColor(canvas.theme.cell))


def paint_reach(canvas: Canvas, projection: Projection, place: Place) -> None:
    """Paint the region from which an affordance in continuous space can be used."""
    center, (scale_x, scale_y) = projection.to_screen(place.position), projection.scale
    x, y = (
        projection.space.reach * scale_x,
        projection.bounds[3] if projection.is_1d else projection.space.reach * scale_y,
    )
    box = QRectF(center.x() - x, center.y() - y, 2 * x, 2 * y)
    with canvas.saved_state(opacity=1 if place.available else 0.35):
        painter = canvas.stroke(translucent(place.color, 0.55), 1)
        painter.setBrush(translucent(place.color, 0.13))
        painter.setClipRect(projection.rect)
        if projection.is_1d or projection.space.metric == "chebyshev":
            painter.drawRect(box)
        elif projection.space.metric == "euclidean":
            painter.drawEllipse(box)
        else:
            painter.drawPolygon(QPolygonF([center + QPointF(*tip) for tip in ((x, 0), (0, y), (-x, 0), (0, -y))]))


def _paint_cells(canvas: Canvas, projection: Projection, walls: NDArray[np.bool_]) -> None:
    (left, top, _, _), (width, height) = projection.bounds, projection.scale
    gap, radius = cell_gap(width), corner_radius(width)
    for (row, column), wall in np.ndenumerate(walls):
        cell = QRectF(left + column * width, top + row * height, width, height)
        canvas.rounded_rect(inset(cell, gap), canvas.theme.wall if wall else canvas.theme.cell, radius)


def _paint_bitmap(canvas: Canvas, projection: Projection, walls: NDArray[np.bool_]) -> None:
    """Paint the grid as a scaled image with one pixel per cell, so that the cost does not grow with the cells."""
    rows, columns = walls.shape
    pixels = np.where(walls, QColor(canvas.theme.wall).rgb(), QColor(canvas.theme.cell).rgb()).astype(np.uint32)
    with canvas.saved_state():
        canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, min(projection.scale) < 2)
        canvas.painter.drawImage(projection.rect, QImage(pixels.data, columns, rows, QImage.Format.Format_RGB32))


def _paint_continuous(canvas: Canvas, projection: Projection) -> None:
    rect, theme, space = projection.rect, canvas.theme, projection.space
    canvas.rounded_rect(rect, theme.cell, min(8, rect.height() / 4))
    line_color = mix(theme.cell, theme.line, 0.7)
    for direction, axis in enumerate(projection.axes):
        for value in _tick_values(space.low[axis], space.high[axis], spacing=56 / projection.scale[direction]):
            point = projection.to_screen((value,) * len(space.low))
            if direction == 0:
                canvas.stroke(line_color, 1).drawLine(QLineF(point.x(), rect.top() + 1, point.x(), rect.bottom() - 1))
            else:
                canvas.stroke(line_color, 1).drawLine(QLineF(rect.left() + 1, point.y(), rect.right() - 1, point.y()))
            if direction == 0 and rect.width() > 320:
                canvas.text(QRectF(point.x() - 27, rect.bottom() + 2, 54, 14), f"{value:g}", 10, theme.muted, CENTER)


def _tick_values(low: float, high: float, spacing: float) -> list[float]:
    """Return round values strictly between `low` and `high`, at least `spacing` apart."""
    decade = 10 ** math.floor(math.log10(spacing))
    step = next(decade * factor for factor in (1, 2, 5, 10, 20) if decade * factor >= spacing)
    return [index * step for index in range(math.floor(low / step) + 1, math.ceil(high / step))]


def _wall_map(projection: Projection, slice_position: Point) -> NDArray[np.bool_]:
    """Return which cells of the slice are walls, shape [rows, columns]."""
    cells, hidden = _wall_cells(projection.space), projection.hidden_axes
    on_slice = cells[
        (cells[:, hidden] == [slice_position[axis] - projection.space.low[axis] for axis in hidden]).all(axis=1)
    ]
    walls = np.zeros([int(extent(projection.space, axis)) for axis in projection.axes], np.bool_)
    walls[tuple(on_slice[:, axis] for axis in projection.axes)] = True
    return np.ascontiguousarray(np.atleast_2d(walls.T))


@lru_cache(maxsize=4)
def _wall_cells(space: TownSpace) -> NDArray[np.int64]:
    """Return the walls' coordinates from the low corner, shape [walls, axes]."""
    return np.array(list(space.walls), np.int64).reshape(-1, len(space.low)) - np.array(space.low, np.int64)
