"""Paint an affordance on its tile."""

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Place
from worldloom_studio.render.canvas import CENTER, Canvas, clamp, inset, mix, square, translucent
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.render.town.ground import corner_radius
from worldloom_studio.render.town.tiles import SMALLEST_NAMED, Tile

_SMALLEST_WITH_ICON = 11


def paint_place(canvas: Canvas, tile: Tile, place: Place, *, faded: bool = False, note: str = "") -> None:
    """`faded` is for a place off the agent's slice, and `note` says where it is."""
    theme, rect, side = canvas.theme, tile.rect, tile.rect.width()
    color = canvas.legible(place.color) if place.available else mix(theme.muted, theme.cell, 0.35)
    text = theme.text if place.available else theme.muted
    with canvas.saved(opacity=0.5 if faded else 1):
        if tile.anchor is not None:
            edge = QPointF(
                clamp(tile.anchor.x(), rect.left(), rect.right()), clamp(tile.anchor.y(), rect.top(), rect.bottom())
            )
            canvas.stroke(translucent(color, 0.6), 1).drawLine(tile.anchor, edge)
            canvas.disc(tile.anchor, 2.5, color)
        if tile.label is not None:
            canvas.text(tile.label, place.name, 10, text, CENTER)
        if side < _SMALLEST_WITH_ICON:
            canvas.box(rect, color, side / 4)
            return
        canvas.box(rect, mix(theme.panel, place.color if place.available else theme.muted, 0.19), corner_radius(side))
        icon = place.icon if place.icon and canvas.has_icon(place.icon) else guess_icon(place.name)
        if side < SMALLEST_NAMED:
            canvas.icon(inset(rect, 0.14 * side), icon, color)
            return
        size = int(clamp(0.165 * side, 9, 16))
        lift = 0.09 * side if note else 0
        canvas.icon(_band(rect, 0.38 - lift / side, 0.46 * side - lift), icon, color)
        name = _band(rect, 0.78 - 1.6 * lift / side, size)
        fitting = next((s for s in (size, size - 1) if canvas.type.width(place.name, s) <= name.width()), size - 2)
        canvas.text(name, place.name, max(fitting, 8), text, CENTER)
        if note:
            canvas.text(_band(rect, 0.85, size), note, max(size - 2, 8), theme.text, CENTER)
        if not place.available:
            canvas.icon(square(rect.topLeft() + QPointF(0.15, 0.15) * side, 0.18 * side), "lock", theme.muted)


def paint_use(canvas: Canvas, tile: Tile, place: Place, progress: float) -> None:
    """Light the tile, with a bar for the share of the use that is done."""
    rect, side = tile.rect, tile.rect.width()
    color, radius = canvas.legible(place.color), corner_radius(side)
    painter = canvas.stroke(color, clamp(0.03 * side, 1, 2.5))
    painter.setBrush(translucent(place.color, 0.16))
    painter.drawRoundedRect(inset(rect, 0.5), radius, radius)
    thickness = clamp(0.05 * side, 2, 6)
    canvas.bar(QRectF(rect.x() + 0.14 * side, rect.bottom() - 1.9 * thickness, 0.72 * side, thickness), progress, color)


def _band(tile: QRectF, down: float, height: float) -> QRectF:
    """A strip across the tile, centred `down` of the way down it."""
    return QRectF(tile.x() + 2, tile.y() + down * tile.height() - height / 2, tile.width() - 4, height)
