"""The map editor's canvas, which paints the model and turns mouse events into drags."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QDragEnterEvent,
    QDragLeaveEvent,
    QDragMoveEvent,
    QDropEvent,
    QFocusEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QWidget

from worldloom.kinds.town.compiler.geometry import format_point
from worldloom_studio.models.town.map.editor import DragPayload, MapEditorModel, MapTool
from worldloom_studio.models.town.map.layout import MapPlacement, affordance_indices
from worldloom_studio.render.canvas import Canvas, inset, square, translucent
from worldloom_studio.render.town.projection import Projection
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.town.map.camera import MapCamera, position_under
from worldloom_studio.ui.town.map.drag_gestures import AffordanceDrag, DragGesture, PaintDrag, PanDrag, ResizeDrag
from worldloom_studio.ui.town.map.painter import MapPainter, cell_rect, paint_outline
from worldloom_studio.ui.town.outline_list import AFFORDANCE_MIME_TYPE

_COPY_MODIFIERS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_GRIP_RADIUS = 9
_WHEEL_NOTCH = 120

TryEdit = Callable[[Callable[[], object]], bool]
"""The signature of `Editor.try_edit`, which runs an edit and returns whether it succeeded."""


class MapView(QWidget):
    status_changed = Signal(str)
    """Carries a description of what is under the pointer or the cursor, which may be empty."""

    model: MapEditorModel

    def __init__(self, try_edit: TryEdit) -> None:
        super().__init__(accessibleName="Map", acceptDrops=True, mouseTracking=True)
        self.camera = MapCamera()
        self.shows_cursor = False
        """Whether the keyboard cursor is painted. It appears with the first key press."""
        self._try_edit, self._painter, self._theme = try_edit, MapPainter(), DARK
        self._gesture: DragGesture | None = None
        self._press_point: QPointF | None = None
        """Where the button went down, until the pointer has moved far enough to start a drag."""
        self._hover_point: QPointF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 140)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def projection(self) -> Projection | None:
        """Return the map's current projection onto this widget, or None in an aspatial town."""
        model = self.model
        return (
            self.camera.projection(model.layout.geometry, model.axes, model.cursor, self._viewport)
            if model.axes
            else None
        )

    def placement_at(self, point: QPointF) -> MapPlacement | None:
        self._painter.lay_out(self.model, self.projection(), self._viewport)
        return next((placement for placement, tile in reversed(self._painter.tiles) if tile.rect.contains(point)), None)

    def tile_rect(self, placement: MapPlacement | None) -> QRectF | None:
        self._painter.lay_out(self.model, self.projection(), self._viewport)
        return next((tile.rect for shown, tile in self._painter.tiles if shown == placement), None)

    def zoom_by(self, factor: float, anchor: QPointF | None = None) -> None:
        if projection := self.projection():
            pivot = projection.to_screen(self.model.cursor) if self.shows_cursor else self._viewport.center()
            self.camera.zoom_by(factor, pivot if anchor is None else anchor)
            self.update()

    def fit(self) -> None:
        self.camera.fit()
        self.update()

    def ensure_cursor_visible(self) -> None:
        if projection := self.projection():
            self.camera.ensure_visible(projection.to_screen(self.model.cursor))
        self.update()

    def start_drag(self, payload: DragPayload) -> None:
        """Start dragging an affordance, which follows the pointer until `finish_drag`."""
        self._gesture, self._press_point = AffordanceDrag(self.model, payload), None

    def drag_to(self, point: QPointF) -> None:
        is_outside = isinstance(self._gesture, AffordanceDrag) and not self._viewport.contains(point)
        if self._gesture and (projection := self.projection()):
            self.status_changed.emit(self._gesture.move_to(projection, point))
        elif isinstance(self._gesture, AffordanceDrag):
            self._gesture.position = ()
        if is_outside and isinstance(self._gesture, AffordanceDrag):
            self._gesture.position = None
        self.update()

    def finish_drag(self, point: QPointF) -> None:
        self.drag_to(point)
        gesture = self._gesture
        self.cancel_drag()
        if gesture:
            self.setFocus()
            self._try_edit(gesture.finish)

    def cancel_drag(self) -> bool:
        """Abandon the drag in progress, and return whether there was one."""
        gesture, self._gesture, self._press_point = self._gesture, None, None
        self.status_changed.emit("")
        self.update()
        return gesture is not None

    def describe(self, placement: MapPlacement | None, position: tuple[float, ...]) -> str:
        """Return the status text for a placement, or else for a position."""
        layout = self.model.layout
        if placement and layout.is_random(placement):
            return f"{layout.name(placement)} is placed at random. Drag it, or press P, to pin it."
        if placement:
            return (
                f"{layout.name(placement)} at {format_point(placement.position)}"
                if placement.position
                else layout.name(placement)
            )
        prefix = (
            "Wall at "
            if position in layout.geometry.walls
            else "Start at "
            if position in layout.geometry.starts
            else ""
        )
        return prefix + format_point(position) if position and layout.contains(position) else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        model, projection, point = self.model, self.projection(), event.position()
        self.shows_cursor = False
        if event.button() == Qt.MouseButton.RightButton:
            if not self.cancel_drag():
                self._try_edit(lambda: self._select_at(point))
        elif self._gesture:
            return
        elif event.button() != Qt.MouseButton.LeftButton:
            self._gesture = PanDrag(self.camera, point)
        elif self._is_on_grip(point):
            self._gesture, self._press_point = ResizeDrag(model, model.layout.geometry.high), point
        elif model.tool is not MapTool.SELECT:
            self._gesture = PaintDrag(model)
            self.drag_to(point)
        else:
            placement = self._select_at(point)
            if placement and projection:
                grab_offset = (
                    QPointF() if model.layout.geometry.has_cells else projection.to_screen(placement.position) - point
                )
                self._gesture = AffordanceDrag(
                    model, placement, grab_offset, is_copying=bool(event.modifiers() & _COPY_MODIFIERS)
                )
            elif projection:
                self._gesture = PanDrag(self.camera, point)
            self._press_point = point
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = self._hover_point = event.position()
        if self._gesture:
            if self._has_drag_started(point):
                self.drag_to(point)
            return
        projection, placement = self.projection(), self.placement_at(point)
        self.status_changed.emit(
            self.describe(placement, position_under(projection, point, self.model.cursor) if projection else ())
        )
        self.setCursor(self._cursor_shape(point, is_on_tile=bool(placement and projection)))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture and self._has_drag_started(event.position()):
            self.finish_drag(event.position())
        else:
            self.cancel_drag()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Pan with a touchpad, and zoom with a wheel, or with either while Ctrl is held."""
        if event.phase() == Qt.ScrollPhase.NoScrollPhase or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.25 ** (event.angleDelta().y() / _WHEEL_NOTCH), event.position())
        else:
            self.camera.pan_by(QPointF(event.pixelDelta()))
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover_point = None
        self.status_changed.emit("")
        self.update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.shows_cursor |= event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.update()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        name = bytes(event.mimeData().data(AFFORDANCE_MIME_TYPE).data()).decode(errors="replace")
        if (index := affordance_indices(self.model.layout.pack).get(name)) is not None:
            self.start_drag(index)
            event.acceptProposedAction()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.drag_to(event.position())

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.cancel_drag()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the outline would remove its row.
        event.accept()
        self.finish_drag(event.position())

    def paintEvent(self, event: QPaintEvent) -> None:
        model, projection, viewport = self.model, self.projection(), self._viewport
        selection = self.tile_rect(model.selected)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme.panel))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
            canvas = Canvas(painter, self._theme, self._painter.fonts)
            if projection:
                self._painter.paint_ground(canvas, model, projection, viewport)
            self._painter.paint_objects(canvas, model, projection, viewport)
            if selection:
                paint_outline(canvas, selection, self._theme.accent, 2)
            if projection:
                self._paint_overlays(canvas, projection)

    @property
    def _viewport(self) -> QRectF:
        return QRectF(self.rect())

    def _paint_overlays(self, canvas: Canvas, projection: Projection) -> None:
        model, theme, environment = self.model, self._theme, self.model.layout.pack.environment
        if model.layout.geometry.has_cells:
            canvas.icon(square(projection.rect.bottomRight() + QPointF(1, 1), 18), "resize-bottom-right", theme.muted)
        if self._gesture:
            return self._gesture.paint(canvas, projection, self._viewport)
        is_keyboard_cursor = self.shows_cursor and self.hasFocus()
        position = (
            model.cursor
            if is_keyboard_cursor
            else self._hover_point and position_under(projection, self._hover_point, model.cursor)
        )
        if not position or not model.layout.contains(position):
            return None
        rect = cell_rect(projection, position)
        if is_keyboard_cursor or model.tool is not MapTool.SELECT:
            paint_outline(canvas, inset(rect, -2 if rect.width() < 12 else 1), translucent(theme.text, 0.8), 1.5)
        if environment.partial_observability and model.layout.geometry.kind == "grid":
            vision_rect = inset(rect, -environment.vision_range * projection.scale[0]).intersected(projection.rect)
            paint_outline(canvas, vision_rect.intersected(inset(self._viewport, -20)), theme.accent, 1, dashed=True)
        return None

    def _select_at(self, point: QPointF) -> MapPlacement | None:
        placement, projection = self.placement_at(point), self.projection()
        if projection:
            self.model.set_cursor(position_under(projection, point, self.model.cursor))
        self.model.select(placement)
        return placement

    def _has_drag_started(self, point: QPointF) -> bool:
        pressed = self._press_point
        if pressed is not None and (point - pressed).manhattanLength() >= QApplication.startDragDistance() / 2:
            self._press_point = None
        return self._press_point is None

    def _is_on_grip(self, point: QPointF) -> bool:
        projection = self.projection()
        if not projection or not self.model.layout.geometry.has_cells:
            return False
        return square(projection.rect.bottomRight() + QPointF(4, 4), 2 * _GRIP_RADIUS).contains(point)

    def _cursor_shape(self, point: QPointF, *, is_on_tile: bool) -> Qt.CursorShape:
        if self._is_on_grip(point):
            return Qt.CursorShape.SizeFDiagCursor
        if self.model.tool is not MapTool.SELECT:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.OpenHandCursor if is_on_tile else Qt.CursorShape.ArrowCursor
