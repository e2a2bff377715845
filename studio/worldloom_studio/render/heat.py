"""The colour scale of signed numbers: orange below zero and blue above, which colour-blind readers tell apart."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QImage, QPainter

from worldloom_studio.render.canvas import RIGHT, Canvas, mix
from worldloom_studio.theme import Theme

Numbers = NDArray[Any]

_SHADES = 127
"""On each side of zero."""


def sign_color(theme: Theme, is_positive: bool) -> str:
    return theme.series[0 if is_positive else 1]


@cache
def colors(theme: Theme) -> list[QColor]:
    """One for each of `shades`."""
    steps = range(-_SHADES, _SHADES + 1)
    return [mix(theme.raised, sign_color(theme, step > 0), abs(step) / _SHADES) for step in steps]


def shades(values: Numbers, limit: float) -> NDArray[np.uint8]:
    scaled = values * np.float32(_SHADES / limit)
    return (np.fmax(np.fmin(scaled, _SHADES), -_SHADES) + (_SHADES + 0.5)).astype(np.uint8)


def limit_of(values: Numbers) -> float:
    """Where a scale should end so that a few outliers do not wash out the rest. It is never 0."""
    sizes = np.abs(values.flat[:: values.size // 100_000 | 1])
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return float(f"{np.quantile(sizes, 0.99):.2g}") if sizes.size else 1.0


def paint_heat(canvas: Canvas, rect: QRectF, values: Numbers, limit: float) -> None:
    """Fill `rect` with a cell for each of the values [rows, columns]."""
    pixels = np.ascontiguousarray(_pixels(canvas.theme)[shades(values, limit)])
    image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
    hints = canvas.painter.renderHints()
    canvas.painter.setRenderHints(QPainter.RenderHint.SmoothPixmapTransform | QPainter.RenderHint.Antialiasing, False)
    canvas.painter.drawImage(rect, image)
    canvas.painter.setRenderHints(hints)


def paint_legend(canvas: Canvas, rect: QRectF, limit: float) -> None:
    """The scale between its two ends, against the right of `rect`."""
    high = f"{limit:.3g}"
    width = canvas.type.width(f"−{high}", 10) + 5
    bar = QRectF(rect.right() - width - 56, rect.center().y() - 3, 56, 6)
    paint_heat(canvas, bar, np.linspace(-1, 1, 56)[None], 1)
    canvas.text(QRectF(bar.x() - width - 4, rect.y(), width, rect.height()), f"−{high}", 10, canvas.theme.muted, RIGHT)
    canvas.text(QRectF(bar.right() + 4, rect.y(), width, rect.height()), f"+{high}", 10, canvas.theme.muted)


@cache
def _pixels(theme: Theme) -> NDArray[np.uint32]:
    return np.array([color.rgb() for color in colors(theme)], np.uint32)
