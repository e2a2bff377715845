"""Paint the map editor's layout with the live view's painters, and add the marks that editing needs."""

import itertools
import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt

from worldloom.kinds.town.compiler.geometry import Point
from worldloom.kinds.town.universe import meter_appearances
from worldloom.worlds.scene import Place
from worldloom_studio.models.town.map.editor import DragPayload, MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapLayout, MapPlacement
from worldloom_studio.models.town.map.presets import AffordancePreset
from worldloom_studio.render.canvas import CENTER, CachedLayer, Canvas, Color, FontCache, clamp, inset, mix, square
from worldloom_studio.render.town.affordances import paint_place
from worldloom_studio.render.town.ground import cell_gap, corner_radius, paint_ground, paint_reach
from worldloom_studio.render.town.projection import Projection
from worldloom_studio.render.town.tile_layout import AffordanceTile, lay_out_cards, lay_out_tiles, tile_size

RANDOM_ICON = "shuffle-variant"

_NEW_COLOR = "#8f9bb3"
"""The colour of a new affordance whose meter is not known yet."""
_MAX_CROPPED_CELLS = 20_000
_MIN_DETAILED_SIDE = 4
_CAPTION_HEIGHT = 30


def place_of(layout: MapLayout, affordance: DragPayload, position: Point = ()) -> Place:
    """Return what to draw for one of the pack's affordances, or for a preset."""
    if isinstance(affordance, AffordancePreset):
        meter = affordance.meter_in(layout.pack)
        return Place(
            affordance.name, None, meter_appearances(layout.pack)[meter].color if meter else _NEW_COLOR, position
        )
    look = layout.looks[affordance]
    return Place(look.name, look.icon, look.color, position)


def paint_badge(canvas: Canvas, tile: QRectF, icon: str) -> None:
    side = clamp(0.24 * tile.width(), 11, 18)
    canvas.icon(square(tile.topRight() + QPointF(-0.7, 0.7) * side, side), icon, canvas.theme.muted)


def paint_outline(canvas: Canvas, rect: QRectF, color: Color, width: float, *, dashed: bool = False) -> None:
    painter, radius = canvas.stroke(color, width), corner_radius(min(rect.width(), rect.height(), 80))
    if dashed:
        pen = painter.pen()
        pen.setStyle(Qt.PenStyle.DashLine)
        painter.setPen(pen)
    painter.drawRoundedRect(rect, radius, radius)


class MapPainter:
    """Paints the map, caching the ground and the tiles as images so that a drag costs the same on any map."""

    def __init__(self) -> None:
        self.fonts = FontCache()
        self.tiles: list[tuple[MapPlacement, AffordanceTile]] = []
        """The placements that are in view, each with its tile."""
        self._ground_layer, self._object_layer = CachedLayer(), CachedLayer()
        self._layout_key: Hashable = None

    def lay_out(self, model: MapEditorModel, projection: Projection | None, viewport: QRectF) -> None:
        """Recompute `tiles` if the layout or the view has changed. `projection` is None in an aspatial town."""
        key = model.layout, projection, viewport.getRect(), tuple(model.cursor[axis] for axis in model.hidden_axes)
        if key == self._layout_key:
            return
        self._layout_key, placements = key, model.layout.deployed_placements
        if projection:
            padded_viewport = inset(viewport, -max(projection.scale) if projection.space.kind == "grid" else -20)
            placements = [
                placement
                for placement in placements
                if projection.contains(placement.position)
                and padded_viewport.contains(projection.to_screen(placement.position))
            ]
            places = [place_of(model.layout, placement.affordance, placement.position) for placement in placements]
            tiles = lay_out_tiles([projection], places, viewport, self.fonts)
        else:
            placements = list({placement.affordance: placement for placement in reversed(placements)}.values())[::-1]
            tiles = lay_out_cards(len(placements), inset(viewport, 8).adjusted(0, _CAPTION_HEIGHT, 0, 0))
        self.tiles = [(placements[tile.index], tile) for tile in tiles]

    def paint_ground(self, canvas: Canvas, model: MapEditorModel, projection: Projection, viewport: QRectF) -> None:
        slice_position = model.cursor if projection.floor is not None else projection.space.low

        def draw(canvas: Canvas) -> None:
            paint_ground(canvas, _cropped(projection, viewport, slice_position), slice_position)

        self._ground_layer.paint(canvas, viewport, projection, draw)

    def paint_objects(
        self, canvas: Canvas, model: MapEditorModel, projection: Projection | None, viewport: QRectF
    ) -> None:
        def draw(canvas: Canvas) -> None:
            if projection:
                self._paint_space(canvas, model, projection, viewport)
            else:
                text = "There is no space: every affordance is always in reach."
                canvas.text(QRectF(0, 4, viewport.width(), _CAPTION_HEIGHT), text, 12, canvas.theme.muted, CENTER)
            for placement, tile in self.tiles:
                _paint_placement(canvas, model, placement, tile)
            if projection:
                _paint_starts(canvas, model, projection, viewport)

        self._object_layer.paint(canvas, viewport, self._layout_key, draw)

    def _paint_space(self, canvas: Canvas, model: MapEditorModel, projection: Projection, viewport: QRectF) -> None:
        geometry = model.layout.geometry
        wraps, is_sliver = geometry.boundary == "wrap", min(projection.bounds[2:]) < _MIN_DETAILED_SIDE
        if wraps or is_sliver:
            paint_outline(
                canvas,
                inset(projection.rect, -3).intersected(inset(viewport, -20)),
                canvas.theme.muted,
                1,
                dashed=wraps,
            )
        for placement, _ in () if geometry.has_cells else self.tiles:
            with canvas.saved_state(opacity=1 if model.is_in_slice(placement.position) else 0.35):
                paint_reach(canvas, projection, place_of(model.layout, placement.affordance, placement.position))


def _paint_placement(canvas: Canvas, model: MapEditorModel, placement: MapPlacement, tile: AffordanceTile) -> None:
    layout = model.layout
    is_random, is_off_slice = layout.is_random(placement), not model.is_in_slice(placement.position)
    note = (
        ", ".join(f"{placement.position[axis]:g}" for axis in model.hidden_axes)
        if layout.geometry.kind != "grid"
        else ""
    )
    with canvas.saved_state(opacity=0.75 if is_random else 1):
        paint_place(canvas, tile, place_of(layout, placement.affordance), faded=is_off_slice, note=note)
    if is_random and tile.rect.width() >= 11:
        paint_outline(canvas, inset(tile.rect, 0.5), mix(canvas.theme.cell, canvas.theme.muted, 0.7), 1, dashed=True)
    if is_random and tile.rect.width() >= 36:
        paint_badge(canvas, tile.rect, RANDOM_ICON)


def _paint_starts(canvas: Canvas, model: MapEditorModel, projection: Projection, viewport: QRectF) -> None:
    padded_viewport, occupied = (
        inset(viewport, -projection.scale[0]),
        {placement.position for placement in model.layout.deployed_placements},
    )
    for start in model.layout.geometry.starts:
        if model.is_in_slice(start) and padded_viewport.contains(projection.to_screen(start)):
            _paint_start(canvas, cell_rect(projection, start), projection, in_corner=start in occupied)


def cell_rect(projection: Projection, position: Point) -> QRectF:
    """Return the screen rectangle of a position's cell, or a small square around it in continuous space."""
    side = projection.scale[0] if projection.space.kind == "grid" else 30
    return inset(square(projection.to_screen(position), side), cell_gap(side) if side >= 12 else 0)


def _paint_start(canvas: Canvas, rect: QRectF, projection: Projection, *, in_corner: bool = False) -> None:
    """Paint a start marker. `in_corner` leaves room for an affordance in the same cell."""
    theme = canvas.theme
    side = max(rect.width() * (0.3 if in_corner else 0.56 if projection.space.kind == "grid" else 0.8), 5)
    center = rect.topLeft() + QPointF(0.6, 0.6) * side if in_corner else rect.center()
    canvas.disc(center, side / 2, mix(theme.cell, theme.accent, 0.25) if side >= 12 else theme.accent)
    if side >= 12:
        canvas.icon(square(center, 0.72 * side), "account", theme.accent)


def paint_stroke(canvas: Canvas, projection: Projection, tool: MapTool, rects: Sequence[QRectF]) -> None:
    """Paint a preview of the walls, starts or erasures that a stroke will leave."""
    theme = canvas.theme
    if rects and rects[0].width() < _MIN_DETAILED_SIDE:
        color = {MapTool.WALL: theme.muted, MapTool.START: theme.accent, MapTool.ERASE: theme.panel}[tool]
        canvas.stroke(color, 1).drawRects(rects)
        return
    for rect in rects:
        if projection.space.kind == "grid" or tool is MapTool.ERASE:
            canvas.rounded_rect(rect, theme.wall if tool is MapTool.WALL else theme.cell, corner_radius(rect.width()))
        if tool is MapTool.START:
            _paint_start(canvas, rect, projection)


def paint_dragged(canvas: Canvas, projection: Projection, place: Place, viewport: QRectF, *, fits: bool) -> None:
    """Paint an affordance that is being dragged, where it would land."""
    side = tile_size(projection, 1, viewport)
    rect = inset(square(projection.to_screen(place.position), side), cell_gap(side))
    if projection.space.kind == "continuous":
        paint_reach(canvas, projection, place)
    with canvas.saved_state(opacity=1 if fits else 0.5):
        paint_place(canvas, AffordanceTile(0, rect), place)
    paint_outline(canvas, rect, canvas.theme.accent if fits else canvas.theme.danger, 2)


def _cropped(projection: Projection, viewport: QRectF, slice_position: Point) -> Projection:
    """Return a projection of only the visible cells, unless there are so many that they are painted as a bitmap."""
    space, side = projection.space, projection.scale[0]
    if space.kind != "grid":
        return projection
    low, high = list(slice_position), list(slice_position)
    for axis, start, length in zip(
        projection.axes, projection.bounds[:2], (viewport.width(), viewport.height()), strict=True
    ):
        low[axis] = int(clamp(math.floor(-start / side), 0, space.high[axis]))
        high[axis] = int(clamp(math.floor((length - start) / side), low[axis], space.high[axis]))
    ranges = [range(int(first), int(last) + 1) for first, last in zip(low, high, strict=True)]
    if math.prod(map(len, ranges)) > _MAX_CROPPED_CELLS and space.walls:
        return projection
    walls = space.walls.intersection(itertools.product(*ranges)) if space.walls else frozenset()
    columns, rows = (ranges[axis] for axis in projection.axes)
    corner = (projection.bounds[0] + columns.start * side, projection.bounds[1] + rows.start * side)
    cropped_space = replace(space, low=tuple(low), high=tuple(high), walls=walls)
    return Projection(cropped_space, (*corner, len(columns) * side, len(rows) * side), projection.axes)
