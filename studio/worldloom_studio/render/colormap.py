"""The diverging colour map of heat maps: orange below zero and blue above, which is colour-blind safe."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from worldloom_studio.render.canvas import RIGHT, Canvas, mix
from worldloom_studio.theme import Theme

Array = NDArray[Any]

_LEVELS = 127
"""The number of colours on each side of zero."""


def sign_color(theme: Theme, is_positive: bool) -> str:
    return theme.series[0 if is_positive else 1]


@cache
def diverging_colors(theme: Theme) -> list[QColor]:
    """Return the colour for each index that `color_indices` gives. The last stands for NaN."""
    steps = range(-_LEVELS, _LEVELS + 1)
    scale = [mix(theme.raised, sign_color(theme, step > 0), abs(step) / _LEVELS) for step in steps]
    return [*scale, QColor(theme.panel)]


def color_indices(values: Array, limit: float) -> NDArray[np.uint8]:
    """Map values from -`limit` to `limit` to indices into `diverging_colors`."""
    scaled = values * np.float32(_LEVELS / limit)
    return (np.fmin(scaled.clip(-_LEVELS, _LEVELS), _LEVELS + 1) + (_LEVELS + 0.5)).astype(np.uint8)


def color_limit(values: Array) -> float:
    """Return a limit for the colour scale that outliers do not stretch: the 99th percentile of magnitude, never 0."""
    magnitudes = np.abs(values.flat[:: values.size // 100_000 | 1])
    magnitudes = magnitudes[np.isfinite(magnitudes) & (magnitudes > 0)]
    return float(f"{np.quantile(magnitudes, 0.99):.2g}") if magnitudes.size else 1.0


def tile_images(tiles: Array) -> Array:
    """Join small images [rows, height, columns, width] into one, with gaps of NaN between them."""
    rows, height, columns, width = tiles.shape
    zoom = math.ceil(12 / max(height, width))
    mosaic = np.full((rows, height * zoom + 2, columns, width * zoom + 2), np.nan, np.float32)
    mosaic[:, 1:-1, :, 1:-1] = tiles.repeat(zoom, 1).repeat(zoom, 3)
    return mosaic.reshape(rows * mosaic.shape[1], -1)


def paint_heatmap(canvas: Canvas, rect: QRectF, values: Array, limit: float) -> None:
    """Fill `rect` with a cell for each of the values [rows, columns]."""
    pixels = np.ascontiguousarray(_rgb_table(canvas.theme)[color_indices(values, limit)])
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    hints = canvas.painter.renderHints()
    canvas.painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing, False)
    canvas.painter.drawImage(rect, image)
    canvas.painter.setRenderHints(hints)


def paint_colorbar(canvas: Canvas, rect: QRectF, limit: float) -> None:
    """Paint the colour bar with its limits, against the right of `rect`."""
    high = f"{limit:.3g}"
    width = canvas.fonts.text_width(f"−{high}", 10) + 5
    bar = QRectF(rect.right() - width - 56, rect.center().y() - 3, 56, 6)
    paint_heatmap(canvas, bar, np.linspace(-1, 1, 56)[None], 1)
    canvas.text(QRectF(bar.x() - width - 4, rect.y(), width, rect.height()), f"−{high}", 10, canvas.theme.muted, RIGHT)
    canvas.text(QRectF(bar.right() + 4, rect.y(), width, rect.height()), f"+{high}", 10, canvas.theme.muted)


@cache
def _rgb_table(theme: Theme) -> NDArray[np.uint32]:
    return np.array([color.rgb() for color in diverging_colors(theme)], np.uint32)
