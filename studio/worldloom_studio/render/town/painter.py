"""Paint a town's scene layer by layer, redrawing only the layers that have changed."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Place, Point, TownStage
from worldloom_studio.render.canvas import RIGHT, Canvas, Layer, clamp
from worldloom_studio.render.frame import Frame
from worldloom_studio.render.town.agent import Pose, paint_agent, paint_bubbles
from worldloom_studio.render.town.ground import paint_ground, paint_reach
from worldloom_studio.render.town.light import paint_fog, paint_night
from worldloom_studio.render.town.motion import Walk
from worldloom_studio.render.town.places import paint_place, paint_use
from worldloom_studio.render.town.sheets import CAPTION_HEIGHT, Sheet, axis_name, lay_out_sheets, natural_aspect
from worldloom_studio.render.town.stage import town_of
from worldloom_studio.render.town.tiles import Tile, lay_out_cards, lay_out_tiles, tile_side
from worldloom_studio.render.town.wash import Wash, paint_rims, paint_signs, paint_tints


class TownPainter:
    has_caption: ClassVar[bool] = False

    def __init__(self) -> None:
        self.sheets: tuple[Sheet, ...] = ()
        """The projections that were last painted."""
        self.pose = Pose(QPointF(), 0)
        self._ground, self._tints, self._places, self._marks = Layer(), Layer(), Layer(), Layer()
        self._tiles: list[Tile] = []
        self._tiles_key: Hashable = None

    def aspect(self, frame: Frame) -> float:
        return natural_aspect(town_of(frame.scene).space, frame.axes)

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        stage = town_of(frame.scene)
        sheets = lay_out_sheets(stage.space, frame.axes, stage.agent, rect)
        key = (sheets, rect.getRect(), tuple((place.name, place.position) for place in stage.places))
        if key != self._tiles_key:
            self._tiles_key, self._tiles = key, _lay_out(canvas, stage, sheets, rect)
        pose = self._paint_map(canvas, rect, frame, sheets) if sheets else self._paint_dashboard(canvas, rect, frame)
        self.sheets, self.pose = sheets, pose
        scene = frame.scene if frame.blend >= 0.5 else frame.origin
        paint_agent(canvas, pose, scene)
        paint_bubbles(canvas, pose, scene, rect)

    def _paint_map(self, canvas: Canvas, rect: QRectF, frame: Frame, sheets: tuple[Sheet, ...]) -> Pose:
        stage = town_of(frame.scene)
        walk = Walk(frame, sheets, tile_side(sheets[0], len(stage.places), rect))
        slices = tuple(_slice_shown(sheet, stage) for sheet in sheets)

        def draw_ground(canvas: Canvas) -> None:
            for sheet, through in zip(sheets, slices, strict=True):
                paint_ground(canvas, sheet, through)

        self._ground.paint(canvas, rect, (sheets, slices), draw_ground)
        if frame.wash:  # The night would falsify its colours.
            self._paint_tints(canvas, rect, sheets, frame.wash)
        else:
            for sheet in sheets:
                paint_night(canvas, sheet, frame)
        walk.paint_trail(canvas)
        self._paint_places(canvas, rect, frame, sheets[0])
        if frame.wash:
            self._paint_marks(canvas, rect, sheets, frame.wash, stage.places)
        for sheet in sheets:
            if stage.space.vision is not None and not frame.wash:
                paint_fog(canvas, sheet, walk.position, stage.space.vision)
            if sheet.captioned:
                _paint_caption(canvas, sheet, stage.agent)
        return walk.pose(self._tiles, rect)

    def _paint_tints(self, canvas: Canvas, rect: QRectF, sheets: tuple[Sheet, ...], wash: Wash) -> None:
        def draw(canvas: Canvas) -> None:
            for sheet in sheets:
                paint_tints(canvas, sheet, wash)

        self._tints.paint(canvas, rect, (sheets, wash), draw)

    def _paint_marks(
        self, canvas: Canvas, rect: QRectF, sheets: tuple[Sheet, ...], wash: Wash, places: Sequence[Place]
    ) -> None:
        def draw(canvas: Canvas) -> None:
            if sheets[0].space.kind == "grid":
                on_cells = [tile for tile in self._tiles if tile.anchor is None]
                paint_rims(canvas, wash, [(tile.rect, places[tile.index].position) for tile in on_cells])
            for sheet in sheets:
                paint_signs(canvas, sheet, wash, [tile.rect for tile in self._tiles])

        self._marks.paint(canvas, rect, (self._tiles_key, wash), draw)

    def _paint_dashboard(self, canvas: Canvas, rect: QRectF, frame: Frame) -> Pose:
        self._paint_places(canvas, rect, frame, None)
        radius = clamp(0.05 * rect.height(), 6, 30)
        cards_top = self._tiles[0].rect.top() if self._tiles else rect.center().y()
        return Pose(QPointF(rect.center().x(), cards_top - 1.9 * radius), radius)

    def _paint_places(self, canvas: Canvas, rect: QRectF, frame: Frame, sheet: Sheet | None) -> None:
        stage, before = town_of(frame.scene), town_of(frame.origin)
        places = stage.places
        deep = sheet if sheet and sheet.floor is None and sheet.hidden_axes else None
        far = [bool(deep and deep.depth_between(place.position, stage.agent) > stage.space.reach) for place in places]

        def draw(canvas: Canvas) -> None:
            if sheet and stage.space.kind == "continuous":
                for place, faded in zip(places, far, strict=True):
                    with canvas.saved(opacity=0.35 if faded else 1):
                        paint_reach(canvas, sheet, place)
            for tile in self._tiles:
                place = places[tile.index]
                note = _hidden_coordinates(deep, place.position, ", ", named=len(deep.hidden_axes) == 1) if deep else ""
                paint_place(canvas, tile, place, faded=far[tile.index], note=note)

        looks = tuple((place.icon, place.color, place.available) for place in places)
        self._places.paint(canvas, rect, (self._tiles_key, looks, tuple(far)), draw)
        for tile in self._tiles:
            if (progress := places[tile.index].progress) is not None:
                earlier = _earlier_progress(before.places, tile.index, progress)
                paint_use(canvas, tile, places[tile.index], frame.between(earlier, progress))


def _lay_out(canvas: Canvas, stage: TownStage, sheets: Sequence[Sheet], rect: QRectF) -> list[Tile]:
    if sheets:
        return lay_out_tiles(sheets, stage.places, rect, canvas.type)
    headroom = min(0.19 * rect.height(), 115)
    return lay_out_cards(len(stage.places), rect.adjusted(0, headroom, 0, 0))


def _slice_shown(sheet: Sheet, stage: TownStage) -> Point:
    """Return a position in the slice whose walls are shown. As a cache key, it changes only when they may."""
    point = list(stage.space.low)
    if stage.space.walls:
        for axis in sheet.hidden_axes:
            point[axis] = stage.agent[axis] if sheet.floor is None else sheet.floor
    return tuple(point)


def _earlier_progress(places: Sequence[Place], index: int, now: float) -> float:
    """Return the progress to animate from: that of the previous scene, or 0 if this is a new use."""
    earlier = places[index].progress if index < len(places) else None
    return earlier if earlier is not None and earlier <= now else 0.0


def _paint_caption(canvas: Canvas, sheet: Sheet, agent: Point) -> None:
    theme, space = canvas.theme, sheet.space
    line = QRectF(sheet.bounds[0] + 2, sheet.bounds[1] - CAPTION_HEIGHT, sheet.bounds[2] - 4, CAPTION_HEIGHT)
    if sheet.floor is not None:
        name = "Floor" if sheet.hidden_axes == [2] else axis_name(space, sheet.hidden_axes[0])
        here = sheet.holds(agent)
        canvas.text(line, f"{name} {sheet.floor}", 12, theme.accent if here else theme.muted, bold=here)
        return
    directions = "{} across, {} down".format(*(axis_name(space, axis) for axis in sheet.axes))
    canvas.text(line, directions, 12, theme.muted)
    line.setLeft(line.left() + canvas.type.width(directions, 12) + 16)
    canvas.text(line, "Agent at " + _hidden_coordinates(sheet, agent, " · ", named=True), 12, theme.text, RIGHT)


def _hidden_coordinates(sheet: Sheet, point: Point, separator: str, *, named: bool) -> str:
    digits = 0 if sheet.space.kind == "grid" else 1
    return separator.join(
        (f"{axis_name(sheet.space, axis)} = " if named else "") + f"{point[axis]:z.{digits}f}"
        for axis in sheet.hidden_axes
    )
