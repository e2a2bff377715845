"""Paint a ragdoll's surroundings: the sky, the floor with its grid, and the terrain."""

from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QBrush, QColor, QLinearGradient, QPainter, QPen

from worldloom.kinds.ragdoll.scene import Ground
from worldloom_studio.render.canvas import Canvas, mix, translucent
from worldloom_studio.render.ragdoll.camera import LIGHT, Array, PerspectiveCamera
from worldloom_studio.theme import Theme

_GRID_RADIUS, _FADE_BANDS = 13, 6
"""The grid has lines a metre apart, and fades away in bands."""
_SHADES, _FOG_LEVELS = 24, 6
_DETAIL_LEVELS = ((1, 1), (2, 3), (4, 9))
"""For each level of detail, a tile's side in cells, and its range from the camera's target in the largest tiles."""
_RAY_DEPTHS = np.geomspace(0.5, 80, 400)


def heights_at(ground: Ground, positions: ArrayLike) -> Array:
    """Return the ground's interpolated height [...] at each of the positions [..., 2 or more]."""
    positions = np.asarray(positions)
    if not ground.heights:
        return np.zeros(positions.shape[:-1])
    heights = ground.heights.array
    last = np.array(heights.shape[::-1]) - 1
    cells = ((positions[..., :2] - ground.corner) / ground.cell_size).clip(0, last - 1e-6)
    whole = cells.astype(int)
    column, row = whole[..., 0], whole[..., 1]
    u, v = cells[..., 0] - column, cells[..., 1] - row
    near, far = ((1 - u) * heights[each, column] + u * heights[each, column + 1] for each in (row, row + 1))
    return (1 - v) * near + v * far


def drop_to_ground(ground: Ground, positions: ArrayLike) -> Array:
    """Return the positions moved straight up or down onto the ground."""
    dropped = np.array(positions, float)
    dropped[..., 2] = heights_at(ground, dropped)
    return dropped


def raycast_ground(ground: Ground, camera: PerspectiveCamera, point: QPointF) -> Array | None:
    """Return the position on the ground that is seen at a screen point, or None for the sky."""
    positions = camera.eye + _RAY_DEPTHS[:, None] * camera.ray(point)
    above = positions[:, 2] - heights_at(ground, positions)
    if not (first := int((above < 0).argmax())):
        return None
    return positions[first] + (positions[first - 1] - positions[first]) * above[first] / (
        above[first] - above[first - 1]
    )


def floor_color(theme: Theme) -> QColor:
    return mix(theme.cell, theme.wall, 0.3)


def paint_landscape(canvas: Canvas, camera: PerspectiveCamera, ground: Ground) -> None:
    _paint_sky_and_floor(canvas, camera)
    _paint_grid(canvas, camera)
    if ground.heights:
        with canvas.saved_state():
            canvas.painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)  # or the tiles' seams would show
            _paint_terrain(canvas, camera, ground)


def _paint_sky_and_floor(canvas: Canvas, camera: PerspectiveCamera) -> None:
    theme = canvas.theme
    gradient = QLinearGradient(
        0, camera.horizon - 0.3 * camera.focal_length, 0, camera.horizon + 0.3 * camera.focal_length
    )
    fog = mix(theme.window, theme.accent, 0.08)
    gradient.setStops(
        [(0, QColor(theme.window)), (0.5, fog), (0.75, mix(fog, floor_color(theme), 0.8)), (1, floor_color(theme))]
    )
    canvas.painter.fillRect(camera.rect, gradient)


@lru_cache(maxsize=1)
def _grid_lines() -> tuple[Array, Array, Array]:
    """Return the grid's segments [N, 2, 3], each a metre long, and the x and the y of their midpoints."""
    span = np.arange(-_GRID_RADIUS, _GRID_RADIUS + 1)
    starts = np.stack(np.meshgrid(span, span, [0]), -1).reshape(-1, 3)
    starts = starts[np.hypot(*starts.T[:2]) <= _GRID_RADIUS]
    lines = np.concatenate([np.stack([starts, starts + direction], 1) for direction in np.eye(3)[:2]])
    return lines, lines[..., 0].mean(1), lines[..., 1].mean(1)


def _paint_grid(canvas: Canvas, camera: PerspectiveCamera) -> None:
    (lines, xs, ys), origin = _grid_lines(), np.round(camera.target) * (1, 1, 0)
    points, depths = camera.project(lines + origin)
    x, y, _ = camera.target - origin
    visible = np.flatnonzero(camera.in_view(points, depths))
    bands, ends = (
        (np.hypot(xs[visible] - x, ys[visible] - y) * (_FADE_BANDS / (_GRID_RADIUS - 1))).astype(int),
        points[visible],
    )
    for band in range(_FADE_BANDS):
        pen = QPen(translucent(canvas.theme.muted, 0.42 * (1 - band / _FADE_BANDS) ** 2), 1)
        pen.setCosmetic(True)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        canvas.painter.setPen(pen)
        canvas.painter.drawLines(list(starmap(QLineF, ends[bands == band].reshape(-1, 4).tolist())))


class _TerrainMesh(NamedTuple):
    corners: Array  # [N, 4, 3]
    midpoints: Array
    normals: Array
    shades: Array


@lru_cache(maxsize=4)
def _terrain_mesh(ground: Ground, block: tuple[float, ...]) -> _TerrainMesh:
    """Return the terrain's tiles, small around `block` and larger further off. Tiles flat on the floor are left out."""
    largest = _DETAIL_LEVELS[-1][0]
    middle, inner, found = np.array(block) * largest, 0, []
    for size, reach in _DETAIL_LEVELS:
        span = np.arange(-reach * largest, reach * largest, size)
        starts = np.stack(np.meshgrid(span, span), -1).reshape(-1, 2)
        starts = starts[np.abs(starts + size / 2).max(1) + size / 2 > inner]
        found.append(middle + starts[:, None] + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)]))
        inner = (reach - 1) * largest + largest // 2  # The rings overlap, or there would be cracks between them.
    positions = np.concatenate(found) * ground.cell_size + ground.corner
    tiles = np.concatenate([positions, heights_at(ground, positions)[..., None]], 2)
    tiles = tiles[tiles[..., 2].max(1) > 1e-3]
    normals, midpoints = np.cross(tiles[:, 2] - tiles[:, 0], tiles[:, 3] - tiles[:, 1]), tiles.mean(1)
    chequer = np.floor(midpoints[:, :2]).sum(1) % 2
    light = (normals @ LIGHT / np.linalg.norm(normals, axis=1) - 0.2) / 0.8 - 0.1 * chequer
    return _TerrainMesh(tiles, midpoints, normals, np.round(light.clip(0, 1) * (_SHADES - 1)))


@lru_cache(maxsize=2)
def _palette(theme: Theme) -> list[QBrush]:
    """Return a brush for every fog level and shade, at index `fog * _SHADES + shade`."""
    earth = mix(floor_color(theme), theme.good, 0.22)
    shades = [mix(earth.darker(210), earth.lighter(135), shade / (_SHADES - 1)) for shade in range(_SHADES)]
    return [
        QBrush(mix(shade, floor_color(theme), 0.85 * fog / (_FOG_LEVELS - 1)))
        for fog in range(_FOG_LEVELS)
        for shade in shades
    ]


def _paint_terrain(canvas: Canvas, camera: PerspectiveCamera, ground: Ground) -> None:
    block = np.round((camera.target[:2] - ground.corner) / ground.cell_size / _DETAIL_LEVELS[-1][0])
    tiles, midpoints, normals, shades = _terrain_mesh(ground, tuple(block.tolist()))
    points, depths = camera.project(tiles)
    visible = np.flatnonzero(camera.in_view(points, depths))
    visible = visible[(normals[visible] * (camera.eye - midpoints[visible])).sum(1) > 0]
    # Paint the large tiles first, and among equals the far ones.
    visible = visible[np.lexsort((-depths[visible].mean(1), -normals[visible, 2].round(4)))]
    fog = np.hypot(*(midpoints[visible] - camera.target).T[:2]) / (
        _DETAIL_LEVELS[-1][0] * _DETAIL_LEVELS[-1][1] * ground.cell_size
    )
    colors = np.round(fog.clip(0, 1) ** 2 * (_FOG_LEVELS - 1)) * _SHADES + shades[visible]
    painter, palette = canvas.painter, _palette(canvas.theme)
    painter.setPen(Qt.PenStyle.NoPen)
    corners = list(starmap(QPointF, points[visible].reshape(-1, 2).tolist()))
    for tile, color in enumerate(colors.astype(int).tolist()):
        painter.setBrush(palette[color])
        painter.drawConvexPolygon(corners[4 * tile : 4 * tile + 4])
