"""Paint an affordance on its tile."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor

from worldloom.worlds.scene import Place
from worldloom_studio.render.canvas import CENTER, Canvas, clamp, clamp_to_rect, inset, mix, square, translucent
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.render.town.ground import corner_radius
from worldloom_studio.render.town.tile_layout import LABEL_FONT_SIZE, MIN_NAMED_TILE, AffordanceTile

_MIN_ICON_TILE = 11


def paint_place(canvas: Canvas, tile: AffordanceTile, place: Place, *, faded: bool = False, note: str = "") -> None:
    """Paint an affordance's icon and name. `faded` is for one off the agent's slice, and `note` says where it is."""
    theme, rect, side = canvas.theme, tile.rect, tile.rect.width()
    if place.available:
        colors = (mix(theme.panel, place.color, 0.19), canvas.legible(place.color), QColor(theme.text))
    else:
        colors = (mix(theme.panel, theme.muted, 0.16), mix(theme.muted, theme.cell, 0.35), QColor(theme.muted))
    fill, icon_color, text_color = (mix(color, theme.cell, 0.5) for color in colors) if faded else colors
    if tile.anchor is not None:
        canvas.stroke(translucent(icon_color, 0.6), 1).drawLine(tile.anchor, clamp_to_rect(rect, tile.anchor))
        canvas.disc(tile.anchor, 2.5, icon_color)
    if tile.label_rect is not None:
        canvas.text(tile.label_rect, place.name, LABEL_FONT_SIZE, text_color, CENTER)
    if side < _MIN_ICON_TILE:
        canvas.painter.fillRect(rect, icon_color)
        return
    canvas.rounded_rect(rect, fill, corner_radius(side))
    icon = place.icon if place.icon and canvas.has_icon(place.icon) else guess_icon(place.name)
    if side < MIN_NAMED_TILE:
        canvas.icon(inset(rect, 0.14 * side), icon, icon_color)
        return

    size = int(clamp(0.165 * side, 9, 16))
    icon_y, icon_height, name_y = (0.29, 0.37, 0.64) if note else (0.38, 0.46, 0.77)
    canvas.icon(_strip(rect, icon_y, icon_height * side), icon, icon_color)
    name = _strip(rect, name_y, size)
    fitting = next((s for s in (size, size - 1) if canvas.fonts.text_width(place.name, s) <= name.width()), size - 2)
    canvas.text(name, place.name, max(fitting, 8), text_color, CENTER)
    if note:
        canvas.text(_strip(rect, 0.83, size), note, max(size - 2, 8), text_color, CENTER)
    if not place.available:
        canvas.icon(square(rect.topLeft() + QPointF(0.15, 0.15) * side, 0.18 * side), "lock", theme.muted)


def paint_use_progress(canvas: Canvas, tile: AffordanceTile, place: Place, progress: float) -> None:
    """Highlight the tile of an affordance in use, with a progress bar."""
    rect, side = tile.rect, tile.rect.width()
    color, radius = canvas.legible(place.color), corner_radius(side)
    painter = canvas.stroke(color, clamp(0.03 * side, 1, 2.5))
    painter.setBrush(translucent(place.color, 0.16))
    painter.drawRoundedRect(inset(rect, 0.5), radius, radius)
    thickness = clamp(0.05 * side, 2, 6)
    canvas.progress_bar(
        QRectF(rect.x() + 0.14 * side, rect.bottom() - 1.7 * thickness, 0.72 * side, thickness), progress, color
    )


def _strip(tile: QRectF, y_fraction: float, height: float) -> QRectF:
    """Return a strip across the tile, centred `y_fraction` of the way down it."""
    return QRectF(tile.x() + 2, tile.y() + y_fraction * tile.height() - height / 2, tile.width() - 4, height)
