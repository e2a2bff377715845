"""Paint a ragdoll's surroundings: the sky, the floor with its grid, and the terrain."""

from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QLinearGradient, QPainter, QPen

from worldloom.worlds.scene import Ground
from worldloom_studio.render.canvas import Canvas, mix, translucent
from worldloom_studio.render.ragdoll.lens import LIGHT, Array, Lens
from worldloom_studio.theme import Theme

_GRID_REACH, _BANDS = 13, 6
"""The grid has lines a metre apart, and fades away in bands."""
_SHADES, _HAZES = 24, 6
_RINGS = ((1, 1), (2, 3), (4, 9))
"""For each level of detail, a tile's side in cells, and its range from the camera's target in the largest tiles."""
_DEPTHS = np.geomspace(0.5, 80, 400)


def heights_at(ground: Ground, places: ArrayLike) -> Array:
    """Return the ground's interpolated height [...] at each of the positions [..., 2 or more]."""
    places = np.asarray(places)
    if not ground.heights:
        return np.zeros(places.shape[:-1])
    heights = ground.heights.array
    last = np.array(heights.shape[::-1]) - 1
    cells = ((places[..., :2] - ground.corner) / ground.cell).clip(0, last - 1e-6)
    whole = cells.astype(int)
    column, row = whole[..., 0], whole[..., 1]
    u, v = cells[..., 0] - column, cells[..., 1] - row
    near, far = ((1 - u) * heights[each, column] + u * heights[each, column + 1] for each in (row, row + 1))
    return (1 - v) * near + v * far


def laid_on(ground: Ground, places: ArrayLike) -> Array:
    """Return the positions moved straight up or down onto the ground."""
    laid = np.array(places, float)
    laid[..., 2] = heights_at(ground, laid)
    return laid


def place_at(ground: Ground, lens: Lens, spot: QPointF) -> Array | None:
    """Return the position on the ground that is seen at a screen point, or None for the sky."""
    places = lens.eye + _DEPTHS[:, None] * lens.ray(spot)
    above = places[:, 2] - heights_at(ground, places)
    if not (first := int((above < 0).argmax())):
        return None
    return places[first] + (places[first - 1] - places[first]) * above[first] / (above[first] - above[first - 1])


def floor_color(theme: Theme) -> QColor:
    return mix(theme.cell, theme.wall, 0.3)


def paint_land(canvas: Canvas, lens: Lens, ground: Ground) -> None:
    _paint_sky_and_floor(canvas, lens)
    _paint_grid(canvas, lens)
    if ground.heights:
        with canvas.saved():
            canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or the tiles' seams would show
            _paint_terrain(canvas, lens, ground)


def _paint_sky_and_floor(canvas: Canvas, lens: Lens) -> None:
    theme = canvas.theme
    gradient = QLinearGradient(0, lens.horizon - 0.3 * lens.focal, 0, lens.horizon + 0.3 * lens.focal)
    haze = mix(theme.window, theme.accent, 0.08)
    gradient.setStops(
        [(0, QColor(theme.window)), (0.5, haze), (0.75, mix(haze, floor_color(theme), 0.8)), (1, floor_color(theme))]
    )
    canvas.painter.fillRect(lens.rect, gradient)


@lru_cache(maxsize=1)
def _grid_lines() -> tuple[Array, Array, Array]:
    """Return the grid's segments [N, 2, 3], each a metre long, and the x and the y of their midpoints."""
    span = np.arange(-_GRID_REACH, _GRID_REACH + 1)
    starts = np.stack(np.meshgrid(span, span, [0]), -1).reshape(-1, 3)
    starts = starts[np.hypot(*starts.T[:2]) <= _GRID_REACH]
    lines = np.concatenate([np.stack([starts, starts + way], 1) for way in np.eye(3)[:2]])
    return lines, lines[..., 0].mean(1), lines[..., 1].mean(1)


def _paint_grid(canvas: Canvas, lens: Lens) -> None:
    (lines, xs, ys), origin = _grid_lines(), np.round(lens.focus) * (1, 1, 0)
    spots, depths = lens.project(lines + origin)
    x, y, _ = lens.focus - origin
    seen = np.flatnonzero(lens.sees(spots, depths))
    bands, ends = (np.hypot(xs[seen] - x, ys[seen] - y) * (_BANDS / (_GRID_REACH - 1))).astype(int), spots[seen]
    for band in range(_BANDS):
        pen = QPen(translucent(canvas.theme.muted, 0.42 * (1 - band / _BANDS) ** 2), 1)
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        canvas.painter.setPen(pen)
        canvas.painter.drawLines(list(starmap(QLineF, ends[bands == band].reshape(-1, 4).tolist())))


class _Tiles(NamedTuple):
    corners: Array  # [N, 4, 3]
    middles: Array
    normals: Array
    shades: Array


@lru_cache(maxsize=4)
def _tiles(ground: Ground, block: tuple[float, ...]) -> _Tiles:
    """Return the terrain's tiles, small around `block` and larger further off. Tiles flat on the floor are left out."""
    largest = _RINGS[-1][0]
    middle, inner, found = np.array(block) * largest, 0, []
    for size, reach in _RINGS:
        span = np.arange(-reach * largest, reach * largest, size)
        starts = np.stack(np.meshgrid(span, span), -1).reshape(-1, 2)
        starts = starts[np.abs(starts + size / 2).max(1) + size / 2 > inner]
        found.append(middle + starts[:, None] + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
        inner = (reach - 1) * largest + largest // 2  # The rings overlap, or there would be cracks between them.
    places = np.concatenate(found) * ground.cell + ground.corner
    tiles = np.concatenate([places, heights_at(ground, places)[..., None]], 2)
    tiles = tiles[tiles[..., 2].max(1) > 1e-3]
    normals, middles = np.cross(tiles[:, 2] - tiles[:, 0], tiles[:, 3] - tiles[:, 1]), tiles.mean(1)
    chequer = np.floor(middles[:, :2]).sum(1) % 2
    light = (normals @ LIGHT / np.linalg.norm(normals, axis=1) - 0.2) / 0.8 - 0.1 * chequer
    return _Tiles(tiles, middles, normals, np.round(light.clip(0, 1) * (_SHADES - 1)))


@lru_cache(maxsize=2)
def _palette(theme: Theme) -> list[QBrush]:
    """Return a brush for every fog level and shade, at index `fog * _SHADES + shade`."""
    earth = mix(floor_color(theme), theme.good, 0.22)
    shades = [mix(earth.darker(210), earth.lighter(135), shade / (_SHADES - 1)) for shade in range(_SHADES)]
    return [
        QBrush(mix(shade, floor_color(theme), 0.85 * haze / (_HAZES - 1))) for haze in range(_HAZES) for shade in shades
    ]


def _paint_terrain(canvas: Canvas, lens: Lens, ground: Ground) -> None:
    block = np.round((lens.focus[:2] - ground.corner) / ground.cell / _RINGS[-1][0])
    tiles, middles, normals, shades = _tiles(ground, tuple(block.tolist()))
    spots, depths = lens.project(tiles)
    shown = np.flatnonzero(lens.sees(spots, depths))
    shown = shown[(normals[shown] * (lens.eye - middles[shown])).sum(1) > 0]
    shown = shown[np.lexsort((-depths[shown].mean(1), -normals[shown, 2].round(4)))]  # the large first, and the far
    haze = np.hypot(*(middles[shown] - lens.focus).T[:2]) / (_RINGS[-1][0] * _RINGS[-1][1] * ground.cell)
    colors = np.round(haze.clip(0, 1) ** 2 * (_HAZES - 1)) * _SHADES + shades[shown]
    painter, palette = canvas.painter, _palette(canvas.theme)
    painter.setPen(Qt.PenStyle.NoPen)
    corners = list(starmap(QPointF, spots[shown].reshape(-1, 2).tolist()))
    for tile, color in enumerate(colors.astype(int).tolist()):
        painter.setBrush(palette[color])
        painter.drawConvexPolygon(corners[4 * tile : 4 * tile + 4])
