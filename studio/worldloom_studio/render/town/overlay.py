"""Paint an overlay on a town's map: a heat map, or an arrow or icon in each bin of a lattice."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QImage, QPainter

from worldloom.worlds.scene import Point
from worldloom_studio.render.canvas import Canvas, clamp, inset, mix, square, translucent
from worldloom_studio.render.town.ground import cell_gap, corner_radius
from worldloom_studio.render.town.projection import Projection

if TYPE_CHECKING:
    from worldloom.analysis.maps import Lattice

MAX_OPACITY = 0.72
"""The opacity of the heat map at an intensity of 1."""
_MIN_ROUNDED_BIN, _MIN_GLYPH_SPACING = 12, 20


@dataclass(frozen=True, eq=False)
class MapOverlay:
    """The values to draw over a map, one for each bin of the lattice."""

    lattice: "Lattice"
    color_name: str
    """The name of a colour of the theme."""
    intensities: NDArray[np.float64] | None = None
    """Each bin's intensity, from 0 to 1. NaN leaves it untinted."""
    glyphs: tuple[Point | str | None, ...] = ()
    """Each bin's arrow, as a direction along every axis, or its icon name."""


def paint_overlay_heatmap(canvas: Canvas, projection: Projection, overlay: MapOverlay) -> None:
    if overlay.intensities is None or not (bins := _visible_bins(projection, overlay.lattice)).size:
        return
    color, opacities = (
        QColor(getattr(canvas.theme, overlay.color_name)),
        np.nan_to_num(overlay.intensities[bins]) * MAX_OPACITY,
    )
    size = _bin_size(projection, bins)
    if (
        projection.space.kind == "grid"
        and size.width() >= _MIN_ROUNDED_BIN
        and math.isclose(size.width(), projection.scale[0])
    ):
        gap, radius = cell_gap(size.width()), corner_radius(size.width())
        for (bin_index, rect), opacity in zip(_bin_rects(projection, bins), opacities.ravel().tolist(), strict=True):
            if opacity:
                canvas.rounded_rect(inset(rect, gap), translucent(color, opacity), radius)
            elif tuple(overlay.lattice.points[bin_index].tolist()) in projection.space.walls:
                # Mark a wall, whose grey could pass for a tint.
                canvas.icon(square(rect.center(), 0.45 * size.width()), "wall", canvas.theme.cell)
        return
    rows, columns = bins.shape
    pixels = np.ascontiguousarray((255 * opacities).astype(np.uint32) << 24 | color.rgb() & 0xFFFFFF)
    with canvas.saved_state():
        canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, projection.space.kind == "continuous")
        canvas.painter.drawImage(projection.rect, QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32))


def paint_overlay_glyphs(canvas: Canvas, projection: Projection, overlay: MapOverlay, tiles: list[QRectF]) -> None:
    """Paint the arrows and icons, skipping some where bins are small. On a tile, one shrinks to a corner badge."""
    if not overlay.glyphs or not (bins := _visible_bins(projection, overlay.lattice)).size:
        return
    size, color = _bin_size(projection, bins), getattr(canvas.theme, overlay.color_name)
    column_stride, row_stride = (math.ceil(_MIN_GLYPH_SPACING / side) for side in (size.width(), size.height()))
    shown = set(bins[::row_stride, ::column_stride].flat)
    side = clamp(0.5 * min(column_stride * size.width(), row_stride * size.height()), 12, 30)
    for bin_index, rect in _bin_rects(projection, bins):
        if bin_index not in shown or (symbol := overlay.glyphs[bin_index]) is None:
            continue
        area = square(rect.center(), side)
        if any(tile.contains(rect.center()) for tile in tiles):
            if projection.space.kind != "grid":
                continue
            area = square(rect.topLeft() + QPointF(0.4, 0.4) * side, 0.55 * side)
            canvas.disc(area.center(), 0.4 * side, canvas.theme.window)
        if isinstance(symbol, str):
            canvas.icon(area, symbol, color)
        elif any(heading := [*(symbol[axis] for axis in projection.axes), 0.0][:2]):
            _paint_arrow(canvas, area, math.atan2(heading[1], heading[0]), color)
        else:
            canvas.icon(area, "stairs-up" if sum(symbol) > 0 else "stairs-down", color)


def paint_overlay_borders(canvas: Canvas, overlay: MapOverlay, tiles: list[tuple[QRectF, Point]]) -> None:
    """Paint each tile's border in the heat map's colour, since the tile hides its cell."""
    if overlay.intensities is None or not tiles:
        return
    bins, color = (
        overlay.lattice.bin_indices([position for _, position in tiles]),
        getattr(canvas.theme, overlay.color_name),
    )
    for (tile, _), intensity in zip(tiles, np.where(bins < 0, 0, overlay.intensities[bins]).tolist(), strict=True):
        if intensity > 0:
            width, radius = clamp(0.07 * tile.width(), 1, 5), 0.8 * corner_radius(tile.width())
            painter = canvas.stroke(mix(canvas.theme.cell, color, MAX_OPACITY * intensity), width)
            painter.drawRoundedRect(inset(tile, width / 2), radius, radius)


def _paint_arrow(canvas: Canvas, area: QRectF, angle: float, color: str) -> None:
    half_shaft = QPointF(math.cos(angle), math.sin(angle)) * 0.4 * area.width()
    tip, normal = area.center() + half_shaft, QPointF(-half_shaft.y(), half_shaft.x()) * 0.7
    barbs = [QLineF(tip, tip - half_shaft * 0.7 + offset) for offset in (normal, -normal)]
    canvas.stroke(color, clamp(area.width() / 11, 1.3, 2.5)).drawLines([QLineF(tip - half_shaft * 2, tip), *barbs])


def _visible_bins(projection: Projection, lattice: "Lattice") -> NDArray[np.int64]:
    """Return the indices [rows, columns] of the bins that are shown, which is empty for a lattice of another slice."""
    shape, is_on_floor = lattice.shape, np.ones(lattice.size, bool)
    if projection.floor is not None:
        is_on_floor = lattice.points[:, projection.hidden_axes[0]] == projection.floor
    sides = [shape[axis] for axis in projection.axes]
    if is_on_floor.sum() != math.prod(sides) or not all(lattice.bin_size[axis] for axis in projection.axes):
        return np.zeros((0, 0), np.int64)
    return np.atleast_2d(np.flatnonzero(is_on_floor).reshape(sides).T)


def _bin_size(projection: Projection, bins: NDArray[np.int64]) -> QSizeF:
    return QSizeF(projection.bounds[2] / bins.shape[1], projection.bounds[3] / bins.shape[0])


def _bin_rects(projection: Projection, bins: NDArray[np.int64]) -> Iterator[tuple[int, QRectF]]:
    (left, top, width, height), (rows, columns) = projection.bounds, bins.shape
    width, height = width / columns, height / rows
    for index, bin_index in enumerate(bins.ravel().tolist()):
        yield bin_index, QRectF(left + index % columns * width, top + index // columns * height, width, height)
