"""Paint the map editor's layout with the live view's painters, and add the marks that editing needs."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt

from worldloom.universe.town.geometry import Point
from worldloom.universe.town.town import meter_looks
from worldloom.worlds.scene import Place
from worldloom_studio.models.map.desk import Cargo, Desk, Tool
from worldloom_studio.models.map.kits import Kit
from worldloom_studio.models.map.layout import Copy, Layout
from worldloom_studio.render.canvas import CENTER, Canvas, Color, Layer, Typesetter, clamp, inset, mix, square
from worldloom_studio.render.town.ground import cell_gap, corner_radius, paint_ground, paint_reach
from worldloom_studio.render.town.places import paint_place
from worldloom_studio.render.town.sheets import Sheet
from worldloom_studio.render.town.tiles import Tile, lay_out_cards, lay_out_tiles, tile_side

RANDOM_ICON = "shuffle-variant"

_NEW_COLOR = "#8f9bb3"
"""The colour of a new affordance whose meter is not known yet."""
_MOST_CROPPED_CELLS = 20_000
_SMALLEST_DETAILED = 4
_CAPTION = 30


def place_of(layout: Layout, affordance: Cargo, at: Point = ()) -> Place:
    """Return what to draw for one of the pack's affordances, or for a preset."""
    if isinstance(affordance, Kit):
        meter = affordance.meter_in(layout.pack)
        return Place(affordance.name, None, meter_looks(layout.pack)[meter].color if meter else _NEW_COLOR, at)
    look = layout.looks[affordance]
    return Place(look.name, look.icon, look.color, at)


def paint_badge(canvas: Canvas, tile: QRectF, icon: str) -> None:
    side = clamp(0.24 * tile.width(), 11, 18)
    canvas.icon(square(tile.topRight() + QPointF(-0.7, 0.7) * side, side), icon, canvas.theme.muted)


def outline(canvas: Canvas, rect: QRectF, color: Color, width: float, *, dashed: bool = False) -> None:
    painter, radius = canvas.stroke(color, width), corner_radius(min(rect.width(), rect.height(), 80))
    if dashed:
        pen = painter.pen()
        pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(pen)
    painter.drawRoundedRect(rect, radius, radius)


class MapPainter:
    """Paints the map, caching the ground and the tiles as images so that a drag costs the same on any map."""

    def __init__(self) -> None:
        self.type = Typesetter()
        self.tiles: list[tuple[Copy, Tile]] = []
        """The placements that are in view, each with its tile."""
        self._ground, self._things = Layer(), Layer()
        self._key: Hashable = None

    def arrange(self, desk: Desk, sheet: Sheet | None, view: QRectF) -> None:
        """Recompute `tiles` if the layout or the view has changed. `projection` is None in an aspatial town."""
        key = desk.layout, sheet, view.getRect(), tuple(desk.cursor[axis] for axis in desk.hidden_axes)
        if key == self._key:
            return
        self._key, copies = key, desk.layout.standing
        if sheet:
            around = inset(view, -max(sheet.scale) if sheet.space.kind == "grid" else -20)
            copies = [copy for copy in copies if sheet.holds(copy.at) and around.contains(sheet.locate(copy.at))]
            places = [place_of(desk.layout, copy.affordance, copy.at) for copy in copies]
            tiles = lay_out_tiles([sheet], places, view, self.type)
        else:
            copies = list({copy.affordance: copy for copy in reversed(copies)}.values())[::-1]
            tiles = lay_out_cards(len(copies), inset(view, 8).adjusted(0, _CAPTION, 0, 0))
        self.tiles = [(copies[tile.index], tile) for tile in tiles]

    def paint_ground(self, canvas: Canvas, desk: Desk, sheet: Sheet, view: QRectF) -> None:
        through = desk.cursor if sheet.floor is not None else sheet.space.low

        def draw(canvas: Canvas) -> None:
            paint_ground(canvas, _cropped(sheet, view, through), through)

        self._ground.paint(canvas, view, sheet, draw)

    def paint_things(self, canvas: Canvas, desk: Desk, sheet: Sheet | None, view: QRectF) -> None:
        def draw(canvas: Canvas) -> None:
            if sheet:
                self._paint_space(canvas, desk, sheet, view)
            else:
                sentence = "There is no space: every affordance is always in reach."
                canvas.text(QRectF(0, 4, view.width(), _CAPTION), sentence, 12, canvas.theme.muted, CENTER)
            for copy, tile in self.tiles:
                _paint_copy(canvas, desk, copy, tile)
            if sheet:
                _paint_starts(canvas, desk, sheet, view)

        self._things.paint(canvas, view, self._key, draw)

    def _paint_space(self, canvas: Canvas, desk: Desk, sheet: Sheet, view: QRectF) -> None:
        geometry = desk.layout.geometry
        wraps, is_sliver = geometry.boundary == "wrap", min(sheet.bounds[2:]) < _SMALLEST_DETAILED
        if wraps or is_sliver:
            outline(canvas, inset(sheet.rect, -3).intersected(inset(view, -20)), canvas.theme.muted, 1, dashed=wraps)
        for copy, _ in () if geometry.has_cells else self.tiles:
            with canvas.saved(opacity=1 if desk.is_in_slice(copy.at) else 0.35):
                paint_reach(canvas, sheet, place_of(desk.layout, copy.affordance, copy.at))


def _paint_copy(canvas: Canvas, desk: Desk, copy: Copy, tile: Tile) -> None:
    layout = desk.layout
    is_random, is_far = layout.is_random(copy), not desk.is_in_slice(copy.at)
    note = ", ".join(f"{copy.at[axis]:g}" for axis in desk.hidden_axes) if layout.geometry.kind != "grid" else ""
    with canvas.saved(opacity=0.75 if is_random else 1):
        paint_place(canvas, tile, place_of(layout, copy.affordance), faded=is_far, note=note)
    if is_random and tile.rect.width() >= 11:
        outline(canvas, inset(tile.rect, 0.5), mix(canvas.theme.cell, canvas.theme.muted, 0.7), 1, dashed=True)
    if is_random and tile.rect.width() >= 36:
        paint_badge(canvas, tile.rect, RANDOM_ICON)


def _paint_starts(canvas: Canvas, desk: Desk, sheet: Sheet, view: QRectF) -> None:
    around, taken = inset(view, -sheet.scale[0]), {copy.at for copy in desk.layout.standing}
    for start in desk.layout.geometry.starts:
        if desk.is_in_slice(start) and around.contains(sheet.locate(start)):
            _paint_start(canvas, spot_rect(sheet, start), sheet, aside=start in taken)


def spot_rect(sheet: Sheet, point: Point) -> QRectF:
    """Return the screen rectangle of a position's cell, or a small square around it in continuous space."""
    side = sheet.scale[0] if sheet.space.kind == "grid" else 30
    return inset(square(sheet.locate(point), side), cell_gap(side) if side >= 12 else 0)


def _paint_start(canvas: Canvas, rect: QRectF, sheet: Sheet, *, aside: bool = False) -> None:
    """Paint a start marker. `in_corner` leaves room for an affordance in the same cell."""
    theme = canvas.theme
    side = max(rect.width() * (0.3 if aside else 0.56 if sheet.space.kind == "grid" else 0.8), 5)
    center = rect.topLeft() + QPointF(0.6, 0.6) * side if aside else rect.center()
    canvas.disc(center, side / 2, mix(theme.cell, theme.accent, 0.25) if side >= 12 else theme.accent)
    if side >= 12:
        canvas.icon(square(center, 0.72 * side), "account", theme.accent)


def paint_stroke(canvas: Canvas, sheet: Sheet, tool: Tool, spots: Sequence[QRectF]) -> None:
    """Paint a preview of the walls, starts or erasures that a stroke will leave."""
    theme = canvas.theme
    if spots and spots[0].width() < _SMALLEST_DETAILED:
        color = {Tool.WALL: theme.muted, Tool.START: theme.accent, Tool.ERASE: theme.panel}[tool]
        canvas.stroke(color, 1).drawRects(spots)
        return
    for rect in spots:
        if sheet.space.kind == "grid" or tool is Tool.ERASE:
            canvas.box(rect, theme.wall if tool is Tool.WALL else theme.cell, corner_radius(rect.width()))
        if tool is Tool.START:
            _paint_start(canvas, rect, sheet)


def paint_carried(canvas: Canvas, sheet: Sheet, place: Place, view: QRectF, *, fits: bool) -> None:
    """Paint an affordance that is being dragged, where it would land."""
    side = tile_side(sheet, 1, view)
    rect = inset(square(sheet.locate(place.position), side), cell_gap(side))
    if sheet.space.kind == "continuous":
        paint_reach(canvas, sheet, place)
    with canvas.saved(opacity=1 if fits else 0.5):
        paint_place(canvas, Tile(0, rect), place)
    outline(canvas, rect, canvas.theme.accent if fits else canvas.theme.danger, 2)


def _cropped(sheet: Sheet, view: QRectF, through: Point) -> Sheet:
    """Return a projection of only the visible cells, unless there are so many that they are painted as a bitmap."""
    space, side = sheet.space, sheet.scale[0]
    if space.kind != "grid":
        return sheet
    low, high = list(through), list(through)
    for axis, start, length in zip(sheet.axes, sheet.bounds[:2], (view.width(), view.height()), strict=True):
        low[axis] = int(clamp(math.floor(-start / side), 0, space.high[axis]))
        high[axis] = int(clamp(math.floor((length - start) / side), low[axis], space.high[axis]))
    ranges = [range(int(first), int(last) + 1) for first, last in zip(low, high, strict=True)]
    if math.prod(map(len, ranges)) > _MOST_CROPPED_CELLS and space.walls:
        return sheet
    walls = space.walls.intersection(itertools.product(*ranges)) if space.walls else frozenset()
    across, down = (ranges[axis] for axis in sheet.axes)
    corner = (sheet.bounds[0] + across.start * side, sheet.bounds[1] + down.start * side)
    part = replace(space, low=tuple(low), high=tuple(high), walls=walls)
    return Sheet(part, (*corner, len(across) * side, len(down) * side), sheet.axes)
