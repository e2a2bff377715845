"""Paint a town's scene layer by layer, redrawing only the layers that have changed."""

from collections.abc import Hashable, Sequence

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.town.scene import TownScene
from worldloom.worlds.scene import Place, Point
from worldloom_studio.render.canvas import RIGHT, CachedLayer, Canvas, clamp, clamp_to_rect
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.town.affordances import paint_place, paint_use_progress
from worldloom_studio.render.town.agent import AgentPose, paint_agent, paint_bubbles
from worldloom_studio.render.town.ground import paint_ground, paint_reach
from worldloom_studio.render.town.lighting import paint_fog, paint_night
from worldloom_studio.render.town.motion import AgentMotion
from worldloom_studio.render.town.overlay import (
    MapOverlay,
    paint_overlay_borders,
    paint_overlay_glyphs,
    paint_overlay_heatmap,
)
from worldloom_studio.render.town.projection import (
    CAPTION_HEIGHT,
    Projection,
    lay_out_projections,
    preferred_aspect_ratio,
)
from worldloom_studio.render.town.scene import town_of
from worldloom_studio.render.town.tile_layout import AffordanceTile, lay_out_cards, lay_out_tiles, tile_size
from worldloom_studio.render.world_painter import WorldPainter


class TownPainter(WorldPainter):
    def __init__(self) -> None:
        self.projections: tuple[Projection, ...] = ()
        """The projections that were last painted."""
        self.pose = AgentPose(QPointF(), 0)
        self._ground_layer, self._heatmap_layer, self._place_layer, self._glyph_layer = (
            CachedLayer(),
            CachedLayer(),
            CachedLayer(),
            CachedLayer(),
        )
        self._tiles: list[AffordanceTile] = []
        self._tiles_key: Hashable = None

    def aspect_ratio(self, frame: Frame) -> float:
        return preferred_aspect_ratio(town_of(frame.scene).space, frame.axes)

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        town = town_of(frame.scene)
        projections = lay_out_projections(town.space, frame.axes, town.agent, rect)
        key = (projections, rect.getRect(), tuple((place.name, place.position) for place in town.places))
        if key != self._tiles_key:
            self._tiles_key, self._tiles = key, _lay_out(canvas, town, projections, rect)
        pose = (
            self._paint_map(canvas, rect, frame, projections)
            if projections
            else self._paint_aspatial(canvas, rect, frame)
        )
        self.projections, self.pose = projections, pose
        scene = frame.scene if frame.blend >= 0.5 else frame.start_scene
        paint_agent(canvas, pose, scene)
        paint_bubbles(canvas, pose, scene, rect)

    def position_at(self, point: QPointF, slice_position: Point, *, nearest: bool = False) -> Point | None:
        """Return the world position under a point of the map that was last painted.

        `slice_position` gives the coordinates of the hidden axes. Off the map the result is None, or with `nearest`,
        the nearest position on it.
        """
        projection = min(
            (projection for projection in self.projections if len(projection.space.low) == len(slice_position)),
            key=lambda projection: (clamp_to_rect(projection.rect, point) - point).manhattanLength(),
            default=None,
        )
        is_hit = projection and (nearest or projection.rect.contains(point))
        return projection.to_position(point, slice_position) if projection and is_hit else None

    def _paint_map(self, canvas: Canvas, rect: QRectF, frame: Frame, projections: tuple[Projection, ...]) -> AgentPose:
        town, overlay = town_of(frame.scene), frame.extra(MapOverlay)
        motion = AgentMotion(frame, projections, tile_size(projections[0], len(town.places), rect))
        slices = tuple(_slice_position(projection, town) for projection in projections)

        def draw_ground(canvas: Canvas) -> None:
            for projection, slice_position in zip(projections, slices, strict=True):
                paint_ground(canvas, projection, slice_position)

        self._ground_layer.paint(canvas, rect, (projections, slices), draw_ground)
        if overlay:  # The night would falsify its colours.
            self._paint_heatmap(canvas, rect, projections, overlay)
        else:
            for projection in projections:
                paint_night(canvas, projection, frame)
        motion.paint_trail(canvas)
        self._paint_places(canvas, rect, frame, projections[0])
        if overlay:
            self._paint_glyphs(canvas, rect, projections, overlay, town.places)
        for projection in projections:
            if town.space.vision_range is not None and not overlay:
                paint_fog(canvas, projection, motion.position, town.space.vision_range)
            if projection.has_caption:
                _paint_caption(canvas, projection, town.agent)
        return motion.pose(self._tiles, rect)

    def _paint_heatmap(
        self, canvas: Canvas, rect: QRectF, projections: tuple[Projection, ...], overlay: MapOverlay
    ) -> None:
        def draw(canvas: Canvas) -> None:
            for projection in projections:
                paint_overlay_heatmap(canvas, projection, overlay)

        self._heatmap_layer.paint(canvas, rect, (projections, overlay), draw)

    def _paint_glyphs(
        self,
        canvas: Canvas,
        rect: QRectF,
        projections: tuple[Projection, ...],
        overlay: MapOverlay,
        places: Sequence[Place],
    ) -> None:
        def draw(canvas: Canvas) -> None:
            if projections[0].space.kind == "grid":
                on_cells = [tile for tile in self._tiles if tile.anchor is None]
                paint_overlay_borders(canvas, overlay, [(tile.rect, places[tile.index].position) for tile in on_cells])
            for projection in projections:
                paint_overlay_glyphs(canvas, projection, overlay, [tile.rect for tile in self._tiles])

        self._glyph_layer.paint(canvas, rect, (self._tiles_key, overlay), draw)

    def _paint_aspatial(self, canvas: Canvas, rect: QRectF, frame: Frame) -> AgentPose:
        self._paint_places(canvas, rect, frame, None)
        radius = clamp(0.05 * rect.height(), 6, 30)
        cards_top = self._tiles[0].rect.top() if self._tiles else rect.center().y()
        return AgentPose(QPointF(rect.center().x(), cards_top - 1.9 * radius), radius)

    def _paint_places(self, canvas: Canvas, rect: QRectF, frame: Frame, projection: Projection | None) -> None:
        town, before = town_of(frame.scene), town_of(frame.start_scene)
        places = town.places
        flattened = projection if projection and projection.floor is None and projection.hidden_axes else None
        off_slice = [
            bool(flattened and flattened.hidden_distance(place.position, town.agent) > town.space.reach)
            for place in places
        ]

        def draw(canvas: Canvas) -> None:
            if projection and town.space.kind == "continuous":
                for place, faded in zip(places, off_slice, strict=True):
                    with canvas.saved_state(opacity=0.35 if faded else 1):
                        paint_reach(canvas, projection, place)
            for tile in self._tiles:
                place = places[tile.index]
                note = (
                    _hidden_coordinates(flattened, place.position, ", ", named=len(flattened.hidden_axes) == 1)
                    if flattened
                    else ""
                )
                paint_place(canvas, tile, place, faded=off_slice[tile.index], note=note)

        appearances = tuple((place.icon, place.color, place.available) for place in places)
        self._place_layer.paint(canvas, rect, (self._tiles_key, appearances, tuple(off_slice)), draw)
        for tile in self._tiles:
            if (progress := places[tile.index].progress) is not None:
                earlier = _earlier_progress(before.places, tile.index, progress)
                paint_use_progress(canvas, tile, places[tile.index], frame.lerp(earlier, progress))


def _lay_out(canvas: Canvas, town: TownScene, projections: Sequence[Projection], rect: QRectF) -> list[AffordanceTile]:
    if projections:
        return lay_out_tiles(projections, town.places, rect, canvas.fonts)
    headroom = min(0.19 * rect.height(), 115)
    return lay_out_cards(len(town.places), rect.adjusted(0, headroom, 0, 0))


def _slice_position(projection: Projection, town: TownScene) -> Point:
    """Return a position in the slice whose walls are shown. As a cache key, it changes only when they may."""
    position = list(town.space.low)
    if town.space.walls:
        for axis in projection.hidden_axes:
            position[axis] = town.agent[axis] if projection.floor is None else projection.floor
    return tuple(position)


def _earlier_progress(places: Sequence[Place], index: int, now: float) -> float:
    """Return the progress to animate from: that of the previous scene, or 0 if this is a new use."""
    earlier = places[index].progress if index < len(places) else None
    return earlier if earlier is not None and earlier <= now else 0.0


def _paint_caption(canvas: Canvas, projection: Projection, agent: Point) -> None:
    theme, space = canvas.theme, projection.space
    line = QRectF(
        projection.bounds[0] + 2, projection.bounds[1] - CAPTION_HEIGHT, projection.bounds[2] - 4, CAPTION_HEIGHT
    )
    if projection.floor is not None:
        name = "Floor" if projection.hidden_axes == [2] else space.axis_names[projection.hidden_axes[0]]
        has_agent = projection.contains(agent)
        canvas.text(line, f"{name} {projection.floor}", 12, theme.accent if has_agent else theme.muted, bold=has_agent)
        return
    directions = "{} across, {} down".format(*(space.axis_names[axis] for axis in projection.axes))
    canvas.text(line, directions, 12, theme.muted)
    line.setLeft(line.left() + canvas.fonts.text_width(directions, 12) + 16)
    canvas.text(line, "Agent at " + _hidden_coordinates(projection, agent, " · ", named=True), 12, theme.text, RIGHT)


def _hidden_coordinates(projection: Projection, position: Point, separator: str, *, named: bool) -> str:
    digits = 0 if projection.space.kind == "grid" else 1
    return separator.join(
        (f"{projection.space.axis_names[axis]} = " if named else "") + f"{position[axis]:z.{digits}f}"
        for axis in projection.hidden_axes
    )
