"""Drawing primitives on top of QPainter: shapes, bars, plain text, icons and cached layers."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen

from worldloom_studio.render.fonts import GREYSCALE_ANTIALIASING, ui_font
from worldloom_studio.render.icons import glyph, icon_font
from worldloom_studio.theme import Theme

Color = QColor | str

LEFT, CENTER, RIGHT = 0.0, 0.5, 1.0

_MAX_TEXT_LENGTH = 300
_CAP_HEIGHT = 0.73
"""The height of Inter's capitals, as a fraction of its pixel size."""


def mix(start: Color, end: Color, fraction: float) -> QColor:
    """Return the colour that lies `fraction` of the way from `start` to `end`."""
    a, b = QColor(start), QColor(end)
    channels = ((a.redF(), b.redF()), (a.greenF(), b.greenF()), (a.blueF(), b.blueF()))
    red, green, blue = (x + (y - x) * fraction for x, y in channels)
    return QColor.fromRgbF(red, green, blue)


def legible(color: str, theme: Theme) -> QColor:
    """Return a pack's colour, mixed with the text colour if it has too little contrast with the panel."""
    contrast = abs(_brightness(color) - _brightness(theme.panel))
    return mix(color, theme.text, clamp(1.2 * (0.42 - contrast), 0, 0.5))


def translucent(color: Color, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def square(center: QPointF, side: float) -> QRectF:
    return QRectF(center.x() - side / 2, center.y() - side / 2, side, side)


def inset(rect: QRectF, margin: float) -> QRectF:
    return rect.adjusted(margin, margin, -margin, -margin)


def clamp(value: float, low: float, high: float) -> float:
    return max(low, min(value, high))


def clamp_to_rect(rect: QRectF, point: QPointF) -> QPointF:
    return QPointF(clamp(point.x(), rect.left(), rect.right()), clamp(point.y(), rect.top(), rect.bottom()))


class FontCache:
    """A cache of fonts and text measurements. Like Qt's fonts, it belongs to one thread."""

    def __init__(self) -> None:
        self.font = cache(self._font)
        self.icon_font = cache(icon_font)
        self.elide = lru_cache(maxsize=4096)(self._elide)

    def text_width(self, text: str, size: int, bold: bool = False) -> float:
        return self.elide(text, size, bold, 1e6)[1]

    def can_draw(self, text: str) -> bool:
        """Whether some installed font has the first character. Many servers have no emoji."""
        return bool(text) and QFontMetricsF(self.font(12, False)).inFontUcs4(ord(text[0]))

    def _font(self, size: int, bold: bool) -> QFont:
        font = ui_font(size, bold)
        font.setFeature(QFont.Tag("calt"), 0)  # Inter would turn a name's "->" into an arrow.
        font.setStyleStrategy(GREYSCALE_ANTIALIASING)
        return font

    def _elide(self, text: str, size: int, bold: bool, max_width: float) -> tuple[str, float]:
        """Return `text` on one line, elided to `max_width`, and its width."""
        metrics = QFontMetricsF(self.font(size, bold))
        line = " ".join(text[:_MAX_TEXT_LENGTH].split())
        if metrics.horizontalAdvance(line) > max_width:
            line = metrics.elidedText(line, Qt.TextElideMode.ElideRight, max_width)
        return line, metrics.horizontalAdvance(line)


@dataclass(frozen=True)
class Canvas:
    """A QPainter with the theme and the fonts that its drawing methods use."""

    painter: QPainter
    theme: Theme
    fonts: FontCache

    @contextmanager
    def saved_state(self, opacity: float = 1.0) -> Iterator[None]:
        """Save the painter's state, multiply its opacity, and restore it on leaving."""
        self.painter.save()
        self.painter.setOpacity(self.painter.opacity() * opacity)
        try:
            yield
        finally:
            self.painter.restore()

    def legible(self, color: str) -> QColor:
        return legible(color, self.theme)

    def rounded_rect(self, rect: QRectF, color: Color, radius: float) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(color))
        self.painter.drawRoundedRect(rect, radius, radius)

    def disc(self, center: QPointF, radius: float, color: Color) -> None:
        self.painter.setPen(Qt.PenStyle.NoPen)
        self.painter.setBrush(QColor(color))
        self.painter.drawEllipse(center, radius, radius)

    def stroke(self, color: Color, width: float) -> QPainter:
        """Set the painter to draw outlines in this colour and width, and return it."""
        self.painter.setPen(QPen(QColor(color), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        self.painter.setBrush(Qt.BrushStyle.NoBrush)
        return self.painter

    def pill(self, rect: QRectF, color: Color, fraction: float = 1.0) -> None:
        """Fill `fraction` of `rect` from the left, with round ends."""
        if fraction > 0:
            width, height = rect.width() * min(fraction, 1), rect.height()
            self.rounded_rect(QRectF(rect.x(), rect.y(), width, height), color, min(width, height) / 2)

    def progress_bar(self, rect: QRectF, fraction: float, color: Color) -> None:
        self.pill(rect, self.theme.raised)
        self.pill(rect, color, fraction)

    def text(self, rect: QRectF, text: str, size: int, color: Color, align: float = LEFT, bold: bool = False) -> None:
        """Draw one line of plain text, elided to the width of `rect` and centred in its height."""
        line, width = self.fonts.elide(text, size, bold, rect.width())
        self.painter.setFont(self.fonts.font(size, bold))
        self.painter.setPen(QColor(color))
        baseline = rect.center().y() + size * _CAP_HEIGHT / 2
        self.painter.drawText(QPointF(rect.x() + (rect.width() - width) * align, baseline), line)

    def has_icon(self, icon: str) -> bool:
        return glyph(icon) is not None or self.fonts.can_draw(icon)

    def icon(self, rect: QRectF, icon: str, color: Color) -> None:
        """Draw a Material Design icon as tall as `rect`. Any other `icon` is drawn as text."""
        size = max(1, round(rect.height()))
        if character := glyph(icon):
            self.painter.setFont(self.fonts.icon_font(size))
            self.painter.setPen(QColor(color))
            self.painter.drawText(rect, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, character)
        else:
            fitted_size = size * rect.width() / max(self.fonts.text_width(icon, size, True), 1)
            self.text(rect, icon, max(1, int(clamp(0.95 * fitted_size, 0.4 * size, 0.85 * size))), color, CENTER, True)


class CachedLayer:
    """A part of the picture that is cached as an image, at the device's resolution, until its key changes."""

    def __init__(self) -> None:
        self._key: Hashable = None
        self._image = QImage()

    def paint(self, canvas: Canvas, rect: QRectF, key: Hashable, draw: Callable[[Canvas], None]) -> None:
        """Paint the cached image, first redrawing it with `draw` if the key, theme or geometry has changed."""
        transform, ratio = canvas.painter.worldTransform(), canvas.painter.device().devicePixelRatioF()
        target = transform.mapRect(rect)
        # On whole device pixels, the image is copied rather than resampled.
        corner = QPointF(math.floor(target.x() * ratio), math.floor(target.y() * ratio)) / ratio
        key = (key, canvas.theme, target.getRect(), transform.m11(), ratio)
        if key != self._key:
            width, height = (math.ceil(side * ratio) + 1 for side in (target.width(), target.height()))
            image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
            image.setDevicePixelRatio(ratio)
            image.fill(Qt.GlobalColor.transparent)
            with QPainter(image) as painter:
                painter.setRenderHints(canvas.painter.renderHints())
                painter.translate(-corner)
                painter.setWorldTransform(transform, True)
                draw(replace(canvas, painter=painter))
            self._key, self._image = key, image
        with canvas.saved_state():
            canvas.painter.setWorldMatrixEnabled(False)
            canvas.painter.drawImage(corner, self._image)


def _brightness(color: str) -> float:
    rgb = QColor(color)
    return 0.3 * rgb.redF() + 0.59 * rgb.greenF() + 0.11 * rgb.blueF()
