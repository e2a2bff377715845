"""The map editor's drags: pan, paint, move an affordance, and resize.

Each previews its effect while it lasts, and edits the pack once, when it ends.
"""

from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from PySide6.QtCore import QPointF, QRectF

from worldloom.universe.town.geometry import Point, show
from worldloom.worlds.scene import Place
from worldloom_studio.editors.map.camera import Camera, point_under
from worldloom_studio.editors.map.painter import outline, paint_carried, paint_stroke, place_of, spot_rect
from worldloom_studio.models.map import arranging
from worldloom_studio.models.map.desk import Cargo, Desk, Tool
from worldloom_studio.models.map.layout import Copy
from worldloom_studio.models.map.reshaping import Shape
from worldloom_studio.render.canvas import Canvas
from worldloom_studio.render.town.sheets import Sheet

_ERASER_PIXELS = 16
_LONGEST_STROKE = 5_000
"""A limit on one stroke, since a pixel may span thousands of cells."""


class Gesture(Protocol):
    """A drag in progress on the map."""

    def reach(self, sheet: Sheet, spot: QPointF) -> str:
        """Follow the pointer to `point`, and return the text for the status line."""

    def paint(self, canvas: Canvas, sheet: Sheet, view: QRectF) -> None: ...

    def finish(self) -> None: ...


@dataclass
class Pan:
    """A drag that pans the camera."""

    camera: Camera
    last: QPointF

    def reach(self, sheet: Sheet, spot: QPointF) -> str:
        self.camera.pan_by(spot - self.last)
        self.last = spot
        return ""

    def paint(self, canvas: Canvas, sheet: Sheet, view: QRectF) -> None:
        """Paint nothing, since the map itself moves."""

    def finish(self) -> None:
        """Do nothing, since panning does not edit the pack."""


@dataclass
class Stroke:
    """A drag that paints or erases walls or starts."""

    desk: Desk
    points: dict[Point, None] = field(default_factory=dict)
    last: Point | None = None
    _spots: list[QRectF] = field(default_factory=list)
    """The screen rectangles of the positions so far, cached for `_projection`, as a stroke may cover thousands."""
    _sheet: Sheet | None = None

    def reach(self, sheet: Sheet, spot: QPointF) -> str:
        desk, layout = self.desk, self.desk.layout
        point = point_under(sheet, spot, desk.cursor)
        if layout.geometry.has_cells:
            spared = layout.occupants if desk.tool is Tool.WALL else ()
            way = islice(arranging.line(self.last, point), 1, None) if self.last else [point]
            cells = islice(way, _LONGEST_STROKE - len(self.points))
            self.points |= dict.fromkeys(cell for cell in cells if layout.holds(cell) and cell not in spared)
        elif desk.tool is Tool.START:
            self.points, self._spots = dict.fromkeys(filter(layout.holds, [point])), []
        else:
            starts = filter(desk.is_in_slice, layout.geometry.starts)
            self.points |= {at: None for at in starts if (sheet.locate(at) - spot).manhattanLength() <= _ERASER_PIXELS}
        self.last = point
        desk.point_at(point)
        return "One stroke covers no more than this." if len(self.points) == _LONGEST_STROKE else show(desk.cursor)

    def paint(self, canvas: Canvas, sheet: Sheet, view: QRectF) -> None:
        if sheet != self._sheet:
            self._sheet, self._spots = sheet, []
        self._spots += [spot_rect(sheet, point) for point in list(self.points)[len(self._spots) :]]
        paint_stroke(canvas, sheet, self.desk.tool, self._spots)

    def finish(self) -> None:
        self.desk.stroke(list(self.points))


@dataclass
class Carry:
    """A drag that brings an affordance from the palette or the outline, or moves or copies one on the map."""

    desk: Desk
    cargo: Cargo | Copy
    grip: QPointF = field(default_factory=QPointF)
    """The offset from the pointer to the affordance's centre."""
    copying: bool = False
    at: Point | None = None
    """Where the affordance would be dropped, or None while it is off the map."""

    def reach(self, sheet: Sheet, spot: QPointF) -> str:
        point = point_under(sheet, spot + self.grip, self.desk.cursor)
        if isinstance(self.cargo, Copy):
            point = self.desk.layout.geometry.clamp(point)
        self.at = point if self.desk.layout.holds(point) else None
        return "" if self.at is None else self._obstacle(self.at) or f"{self._place(self.at).name} at {show(self.at)}"

    def paint(self, canvas: Canvas, sheet: Sheet, view: QRectF) -> None:
        if self.at is not None:
            paint_carried(canvas, sheet, self._place(self.at), view, fits=not self._obstacle(self.at))

    def finish(self) -> None:
        if self.at is None:
            return
        if not isinstance(self.cargo, Copy):
            self.desk.drop(self.cargo, self.at)
        elif self.at != self.cargo.at and self.copying:
            self.desk.copy_to(self.cargo.affordance, self.at)
        elif self.at != self.cargo.at:
            self.desk.move(self.cargo, self.at)

    def _obstacle(self, at: Point) -> str | None:
        return arranging.obstacle(self.desk.layout, at, self.cargo if isinstance(self.cargo, Copy) else None)

    def _place(self, at: Point) -> Place:
        return place_of(self.desk.layout, self.cargo.affordance if isinstance(self.cargo, Copy) else self.cargo, at)


@dataclass
class Resize:
    """A drag of the grip at a grid's corner, which resizes the grid."""

    desk: Desk
    last_cell: Point

    def reach(self, sheet: Sheet, spot: QPointF) -> str:
        middle = spot - QPointF(*sheet.scale) / 2
        self.last_cell = tuple(max(0, index) for index in point_under(sheet, middle, self.desk.layout.geometry.high))
        return " × ".join(f"{index + 1:.0f}" for index in self.last_cell)

    def paint(self, canvas: Canvas, sheet: Sheet, view: QRectF) -> None:
        corner = sheet.locate(self.last_cell) + QPointF(*sheet.scale) / 2
        outline(canvas, QRectF(sheet.rect.topLeft(), corner), canvas.theme.accent, 2, dashed=True)

    def finish(self) -> None:
        self.desk.reshape(Shape.of_cells([int(index) + 1 for index in self.last_cell]))
