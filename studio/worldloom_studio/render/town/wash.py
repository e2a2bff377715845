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
from worldloom_studio.render.town.sheets import Sheet

if TYPE_CHECKING:
    from worldloom.analysis.maps import Lattice

STRONGEST = 0.72
"""The opacity of the heat map at an intensity of 1."""
_SMALLEST_BOX, _SMALLEST_SIGN = 12, 20


@dataclass(frozen=True, eq=False)
class Wash:
    """The values to draw over a map, one for each bin of the lattice."""

    lattice: "Lattice"
    tone: str
    """The name of a colour of the theme."""
    shares: NDArray[np.float64] | None = None
    """Each bin's intensity, from 0 to 1. NaN leaves it untinted."""
    signs: tuple[Point | str | None, ...] = ()
    """Each bin's arrow, as a direction along every axis, or its icon name."""


def paint_tints(canvas: Canvas, sheet: Sheet, wash: Wash) -> None:
    if wash.shares is None or not (boxes := _boxes_on(sheet, wash.lattice)).size:
        return
    color, shares = QColor(getattr(canvas.theme, wash.tone)), np.nan_to_num(wash.shares[boxes]) * STRONGEST
    size = _box_size(sheet, boxes)
    if sheet.space.kind == "grid" and size.width() >= _SMALLEST_BOX and math.isclose(size.width(), sheet.scale[0]):
        gap, radius = cell_gap(size.width()), corner_radius(size.width())
        for (box, rect), share in zip(_rects(sheet, boxes), shares.ravel().tolist(), strict=True):
            if share:
                canvas.box(inset(rect, gap), translucent(color, share), radius)
            elif tuple(wash.lattice.points[box].tolist()) in sheet.space.walls:  # Its grey could pass for a tint.
                canvas.icon(square(rect.center(), 0.45 * size.width()), "wall", canvas.theme.cell)
        return
    rows, columns = boxes.shape
    pixels = np.ascontiguousarray((255 * shares).astype(np.uint32) << 24 | color.rgb() & 0xFFFFFF)
    with canvas.saved():
        canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, sheet.space.kind == "continuous")
        canvas.painter.drawImage(sheet.rect, QImage(pixels.data, columns, rows, QImage.Format.Format_ARGB32))


def paint_signs(canvas: Canvas, sheet: Sheet, wash: Wash, tiles: list[QRectF]) -> None:
    """Paint the arrows and icons, skipping some where bins are small. On a tile, one shrinks to a corner badge."""
    if not wash.signs or not (boxes := _boxes_on(sheet, wash.lattice)).size:
        return
    size, color = _box_size(sheet, boxes), getattr(canvas.theme, wash.tone)
    across, down = (math.ceil(_SMALLEST_SIGN / side) for side in (size.width(), size.height()))
    shown = set(boxes[::down, ::across].flat)
    side = clamp(0.5 * min(across * size.width(), down * size.height()), 12, 30)
    for box, rect in _rects(sheet, boxes):
        if box not in shown or (sign := wash.signs[box]) is None:
            continue
        area = square(rect.center(), side)
        if any(tile.contains(rect.center()) for tile in tiles):
            if sheet.space.kind != "grid":
                continue
            area = square(rect.topLeft() + QPointF(0.4, 0.4) * side, 0.55 * side)
            canvas.disc(area.center(), 0.4 * side, canvas.theme.window)
        if isinstance(sign, str):
            canvas.icon(area, sign, color)
        elif any(heading := [*(sign[axis] for axis in sheet.axes), 0.0][:2]):
            _paint_arrow(canvas, area, math.atan2(heading[1], heading[0]), color)
        else:
            canvas.icon(area, "stairs-up" if sum(sign) > 0 else "stairs-down", color)


def paint_rims(canvas: Canvas, wash: Wash, tiles: list[tuple[QRectF, Point]]) -> None:
    """Paint each tile's border in the heat map's colour, since the tile hides its cell."""
    if wash.shares is None or not tiles:
        return
    boxes, color = wash.lattice.boxes([point for _, point in tiles]), getattr(canvas.theme, wash.tone)
    for (tile, _), share in zip(tiles, np.where(boxes < 0, 0, wash.shares[boxes]).tolist(), strict=True):
        if share > 0:
            width, radius = clamp(0.07 * tile.width(), 1, 5), 0.8 * corner_radius(tile.width())
            painter = canvas.stroke(mix(canvas.theme.cell, color, STRONGEST * share), width)
            painter.drawRoundedRect(inset(tile, width / 2), radius, radius)


def _paint_arrow(canvas: Canvas, area: QRectF, angle: float, color: str) -> None:
    reach = QPointF(math.cos(angle), math.sin(angle)) * 0.4 * area.width()
    tip, aside = area.center() + reach, QPointF(-reach.y(), reach.x()) * 0.7
    barbs = [QLineF(tip, tip - reach * 0.7 + way) for way in (aside, -aside)]
    canvas.stroke(color, clamp(area.width() / 11, 1.3, 2.5)).drawLines([QLineF(tip - reach * 2, tip), *barbs])


def _boxes_on(sheet: Sheet, lattice: "Lattice") -> NDArray[np.int64]:
    """Return the indices [rows, columns] of the bins that are shown, which is empty for a lattice of another slice."""
    shape, on = lattice.shape, np.ones(lattice.size, bool)
    if sheet.floor is not None:
        on = lattice.points[:, sheet.hidden_axes[0]] == sheet.floor
    sides = [shape[axis] for axis in sheet.axes]
    if on.sum() != math.prod(sides) or not all(lattice.side[axis] for axis in sheet.axes):
        return np.zeros((0, 0), np.int64)
    return np.atleast_2d(np.flatnonzero(on).reshape(sides).T)


def _box_size(sheet: Sheet, boxes: NDArray[np.int64]) -> QSizeF:
    return QSizeF(sheet.bounds[2] / boxes.shape[1], sheet.bounds[3] / boxes.shape[0])


def _rects(sheet: Sheet, boxes: NDArray[np.int64]) -> Iterator[tuple[int, QRectF]]:
    (left, top, width, height), (rows, columns) = sheet.bounds, boxes.shape
    width, height = width / columns, height / rows
    for index, box in enumerate(boxes.ravel().tolist()):
        yield box, QRectF(left + index % columns * width, top + index // columns * height, width, height)
