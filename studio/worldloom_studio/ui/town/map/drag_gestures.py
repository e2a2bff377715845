"""The map editor's drags: pan, paint, move an affordance, and resize.

Each previews its effect while it lasts, and edits the pack once, when it ends.
"""

from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from PySide6.QtCore import QPointF, QRectF

from worldloom.kinds.town.compiler.geometry import Point, format_point
from worldloom.worlds.scene import Place
from worldloom_studio.models.town.map import layout_edits
from worldloom_studio.models.town.map.editor import DragPayload, MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapPlacement
from worldloom_studio.models.town.map.reshaping import SpaceShape
from worldloom_studio.render.canvas import Canvas
from worldloom_studio.render.town.projection import Projection
from worldloom_studio.ui.town.map.camera import MapCamera, position_under
from worldloom_studio.ui.town.map.painter import cell_rect, paint_dragged, paint_outline, paint_stroke, place_of

_ERASER_PIXELS = 16
_MAX_STROKE_CELLS = 5_000
"""A limit on one stroke, since a pixel may span thousands of cells."""


class DragGesture(Protocol):
    """A drag in progress on the map."""

    def move_to(self, projection: Projection, point: QPointF) -> str:
        """Follow the pointer to `point`, and return the text for the status line."""

    def paint(self, canvas: Canvas, projection: Projection, viewport: QRectF) -> None: ...

    def finish(self) -> None: ...


@dataclass
class PanDrag:
    """A drag that pans the camera."""

    camera: MapCamera
    last_point: QPointF

    def move_to(self, projection: Projection, point: QPointF) -> str:
        self.camera.pan_by(point - self.last_point)
        self.last_point = point
        return ""

    def paint(self, canvas: Canvas, projection: Projection, viewport: QRectF) -> None:
        """Paint nothing, since the map itself moves."""

    def finish(self) -> None:
        """Do nothing, since panning does not edit the pack."""


@dataclass
class PaintDrag:
    """A drag that paints or erases walls or starts."""

    model: MapEditorModel
    positions: dict[Point, None] = field(default_factory=dict)
    last_position: Point | None = None
    _rects: list[QRectF] = field(default_factory=list)
    """The screen rectangles of the positions so far, cached for `_projection`, as a stroke may cover thousands."""
    _projection: Projection | None = None

    def move_to(self, projection: Projection, point: QPointF) -> str:
        model, layout = self.model, self.model.layout
        position = position_under(projection, point, model.cursor)
        if layout.geometry.has_cells:
            occupied = layout.occupants if model.tool is MapTool.WALL else ()
            line = (
                islice(layout_edits.cells_on_line(self.last_position, position), 1, None)
                if self.last_position
                else [position]
            )
            cells = islice(line, _MAX_STROKE_CELLS - len(self.positions))
            self.positions |= dict.fromkeys(cell for cell in cells if layout.contains(cell) and cell not in occupied)
        elif model.tool is MapTool.START:
            self.positions, self._rects = dict.fromkeys(filter(layout.contains, [position])), []
        else:
            starts = filter(model.is_in_slice, layout.geometry.starts)
            self.positions |= {
                start: None
                for start in starts
                if (projection.to_screen(start) - point).manhattanLength() <= _ERASER_PIXELS
            }
        self.last_position = position
        model.set_cursor(position)
        return (
            "One stroke covers no more than this."
            if len(self.positions) == _MAX_STROKE_CELLS
            else format_point(model.cursor)
        )

    def paint(self, canvas: Canvas, projection: Projection, viewport: QRectF) -> None:
        if projection != self._projection:
            self._projection, self._rects = projection, []
        self._rects += [cell_rect(projection, position) for position in list(self.positions)[len(self._rects) :]]
        paint_stroke(canvas, projection, self.model.tool, self._rects)

    def finish(self) -> None:
        self.model.paint_stroke(list(self.positions))


@dataclass
class AffordanceDrag:
    """A drag that brings an affordance from the palette or the outline, or moves or copies one on the map."""

    model: MapEditorModel
    payload: DragPayload | MapPlacement
    grab_offset: QPointF = field(default_factory=QPointF)
    """The offset from the pointer to the affordance's centre."""
    is_copying: bool = False
    position: Point | None = None
    """Where the affordance would be dropped, or None while it is off the map."""

    def move_to(self, projection: Projection, point: QPointF) -> str:
        position = position_under(projection, point + self.grab_offset, self.model.cursor)
        if isinstance(self.payload, MapPlacement):
            position = self.model.layout.geometry.clamp(position)
        self.position = position if self.model.layout.contains(position) else None
        return (
            ""
            if self.position is None
            else self._obstacle(self.position) or f"{self._place(self.position).name} at {format_point(self.position)}"
        )

    def paint(self, canvas: Canvas, projection: Projection, viewport: QRectF) -> None:
        if self.position is not None:
            paint_dragged(
                canvas, projection, self._place(self.position), viewport, fits=not self._obstacle(self.position)
            )

    def finish(self) -> None:
        if self.position is None:
            return
        if not isinstance(self.payload, MapPlacement):
            self.model.drop(self.payload, self.position)
        elif self.position != self.payload.position and self.is_copying:
            self.model.copy_to(self.payload.affordance, self.position)
        elif self.position != self.payload.position:
            self.model.move(self.payload, self.position)

    def _obstacle(self, position: Point) -> str | None:
        return layout_edits.blocked_reason(
            self.model.layout, position, self.payload if isinstance(self.payload, MapPlacement) else None
        )

    def _place(self, position: Point) -> Place:
        return place_of(
            self.model.layout,
            self.payload.affordance if isinstance(self.payload, MapPlacement) else self.payload,
            position,
        )


@dataclass
class ResizeDrag:
    """A drag of the grip at a grid's corner, which resizes the grid."""

    model: MapEditorModel
    last_cell: Point

    def move_to(self, projection: Projection, point: QPointF) -> str:
        middle = point - QPointF(*projection.scale) / 2
        self.last_cell = tuple(
            max(0, index) for index in position_under(projection, middle, self.model.layout.geometry.high)
        )
        return " × ".join(f"{index + 1:.0f}" for index in self.last_cell)

    def paint(self, canvas: Canvas, projection: Projection, viewport: QRectF) -> None:
        corner = projection.to_screen(self.last_cell) + QPointF(*projection.scale) / 2
        paint_outline(canvas, QRectF(projection.rect.topLeft(), corner), canvas.theme.accent, 2, dashed=True)

    def finish(self) -> None:
        self.model.reshape(SpaceShape.of_cells([int(index) + 1 for index in self.last_cell]))
