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

from worldloom.universe.town.geometry import show
from worldloom_studio.editors.map.camera import Camera, point_under
from worldloom_studio.editors.map.gestures import Carry, Gesture, Pan, Resize, Stroke
from worldloom_studio.editors.map.painter import MapPainter, outline, spot_rect
from worldloom_studio.models.map.desk import Cargo, Desk, Tool
from worldloom_studio.models.map.layout import Copy, numbering
from worldloom_studio.panels.outline_list import AFFORDANCE_MIME_TYPE
from worldloom_studio.render.canvas import Canvas, inset, square, translucent
from worldloom_studio.render.town.sheets import Sheet
from worldloom_studio.theme import DARK, Theme

_COPYING = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
_GRIP = 9
_WHEEL_NOTCH = 120

Attempt = Callable[[Callable[[], object]], bool]
"""The signature of `Editor.try_edit`, which runs an edit and returns whether it succeeded."""


class MapView(QWidget):
    said = Signal(str)
    """Carries a description of what is under the pointer or the cursor, which may be empty."""

    desk: Desk

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(accessibleName="Map", acceptDrops=True, mouseTracking=True)
        self.camera = Camera()
        self.shows_cursor = False
        """Whether the keyboard cursor is painted. It appears with the first key press."""
        self._attempt, self._painter, self._theme = attempt, MapPainter(), DARK
        self._gesture: Gesture | None = None
        self._pressed_at: QPointF | None = None
        """Where the button went down, until the pointer has moved far enough to start a drag."""
        self._hover: QPointF | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMinimumSize(160, 140)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def sheet(self) -> Sheet | None:
        """Return the map's current projection onto this widget, or None in an aspatial town."""
        desk = self.desk
        return self.camera.sheet(desk.layout.geometry, desk.axes, desk.cursor, self._view) if desk.axes else None

    def copy_at(self, spot: QPointF) -> Copy | None:
        self._painter.arrange(self.desk, self.sheet(), self._view)
        return next((copy for copy, tile in reversed(self._painter.tiles) if tile.rect.contains(spot)), None)

    def tile_of(self, copy: Copy | None) -> QRectF | None:
        self._painter.arrange(self.desk, self.sheet(), self._view)
        return next((tile.rect for shown, tile in self._painter.tiles if shown == copy), None)

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        if sheet := self.sheet():
            pivot = sheet.locate(self.desk.cursor) if self.shows_cursor else self._view.center()
            self.camera.zoom_by(factor, pivot if about is None else about)
            self.update()

    def fit(self) -> None:
        self.camera.fit()
        self.update()

    def reveal_cursor(self) -> None:
        if sheet := self.sheet():
            self.camera.reveal(sheet.locate(self.desk.cursor))
        self.update()

    def pick_up(self, cargo: Cargo) -> None:
        """Start dragging an affordance, which follows the pointer until `finish_drag`."""
        self._gesture, self._pressed_at = Carry(self.desk, cargo), None

    def drag_to(self, spot: QPointF) -> None:
        is_away = isinstance(self._gesture, Carry) and not self._view.contains(spot)
        if self._gesture and (sheet := self.sheet()):
            self.said.emit(self._gesture.reach(sheet, spot))
        elif isinstance(self._gesture, Carry):
            self._gesture.at = ()
        if is_away and isinstance(self._gesture, Carry):
            self._gesture.at = None
        self.update()

    def put_down(self, spot: QPointF) -> None:
        self.drag_to(spot)
        gesture = self._gesture
        self.cancel()
        if gesture:
            self.setFocus()
            self._attempt(gesture.finish)

    def cancel(self) -> bool:
        """Abandon the drag in progress, and return whether there was one."""
        gesture, self._gesture, self._pressed_at = self._gesture, None, None
        self.said.emit("")
        self.update()
        return gesture is not None

    def describe(self, copy: Copy | None, point: tuple[float, ...]) -> str:
        """Return the status text for a placement, or else for a position."""
        layout = self.desk.layout
        if copy and layout.is_random(copy):
            return f"{layout.name(copy)} is placed at random. Drag it, or press P, to pin it."
        if copy:
            return f"{layout.name(copy)} at {show(copy.at)}" if copy.at else layout.name(copy)
        mark = "Wall at " if point in layout.geometry.walls else "Start at " if point in layout.geometry.starts else ""
        return mark + show(point) if point and layout.holds(point) else ""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        desk, sheet, spot = self.desk, self.sheet(), event.position()
        self.shows_cursor = False
        if event.button() == Qt.MouseButton.RightButton:
            if not self.cancel():
                self._attempt(lambda: self._select_at(spot))
        elif self._gesture:
            return
        elif event.button() != Qt.MouseButton.LeftButton:
            self._gesture = Pan(self.camera, spot)
        elif self._is_on_grip(spot):
            self._gesture, self._pressed_at = Resize(desk, desk.layout.geometry.high), spot
        elif desk.tool is not Tool.SELECT:
            self._gesture = Stroke(desk)
            self.drag_to(spot)
        else:
            copy = self._select_at(spot)
            if copy and sheet:
                grip = QPointF() if desk.layout.geometry.has_cells else sheet.locate(copy.at) - spot
                self._gesture = Carry(desk, copy, grip, copying=bool(event.modifiers() & _COPYING))
            elif sheet:
                self._gesture = Pan(self.camera, spot)
            self._pressed_at = spot
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        spot = self._hover = event.position()
        if self._gesture:
            if self._has_left_press(spot):
                self.drag_to(spot)
            return
        sheet, copy = self.sheet(), self.copy_at(spot)
        self.said.emit(self.describe(copy, point_under(sheet, spot, self.desk.cursor) if sheet else ()))
        self.setCursor(self._pointer_shape(spot, is_on_tile=bool(copy and sheet)))
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._gesture and self._has_left_press(event.position()):
            self.put_down(event.position())
        else:
            self.cancel()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Pan with a touchpad, and zoom with a wheel, or with either while Ctrl is held."""
        if event.phase() == Qt.ScrollPhase.NoScrollPhase or event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.zoom_by(1.25 ** (event.angleDelta().y() / _WHEEL_NOTCH), event.position())
        else:
            self.camera.pan_by(QPointF(event.pixelDelta()))
            self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self._hover = None
        self.said.emit("")
        self.update()

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.shows_cursor |= event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.update()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        name = bytes(event.mimeData().data(AFFORDANCE_MIME_TYPE).data()).decode(errors="replace")
        if (number := numbering(self.desk.layout.pack).get(name)) is not None:
            self.pick_up(number)
            event.acceptProposedAction()

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        self.drag_to(event.position())

    def dragLeaveEvent(self, event: QDragLeaveEvent) -> None:
        self.cancel()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # After a move, the outline would remove its row.
        event.accept()
        self.put_down(event.position())

    def paintEvent(self, event: QPaintEvent) -> None:
        desk, sheet, view = self.desk, self.sheet(), self._view
        selection = self.tile_of(desk.selected)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme.panel))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
            canvas = Canvas(painter, self._theme, self._painter.type)
            if sheet:
                self._painter.paint_ground(canvas, desk, sheet, view)
            self._painter.paint_things(canvas, desk, sheet, view)
            if selection:
                outline(canvas, selection, self._theme.accent, 2)
            if sheet:
                self._paint_marks(canvas, sheet)

    @property
    def _view(self) -> QRectF:
        return QRectF(self.rect())

    def _paint_marks(self, canvas: Canvas, sheet: Sheet) -> None:
        desk, theme, environment = self.desk, self._theme, self.desk.layout.pack.environment
        if desk.layout.geometry.has_cells:
            canvas.icon(square(sheet.rect.bottomRight() + QPointF(1, 1), 18), "resize-bottom-right", theme.muted)
        if self._gesture:
            return self._gesture.paint(canvas, sheet, self._view)
        by_keys = self.shows_cursor and self.hasFocus()
        point = desk.cursor if by_keys else self._hover and point_under(sheet, self._hover, desk.cursor)
        if not point or not desk.layout.holds(point):
            return None
        rect = spot_rect(sheet, point)
        if by_keys or desk.tool is not Tool.SELECT:
            outline(canvas, inset(rect, -2 if rect.width() < 12 else 1), translucent(theme.text, 0.8), 1.5)
        if environment.partial_observability and desk.layout.geometry.kind == "grid":
            seen = inset(rect, -environment.vision_range * sheet.scale[0]).intersected(sheet.rect)
            outline(canvas, seen.intersected(inset(self._view, -20)), theme.accent, 1, dashed=True)
        return None

    def _select_at(self, spot: QPointF) -> Copy | None:
        copy, sheet = self.copy_at(spot), self.sheet()
        if sheet:
            self.desk.point_at(point_under(sheet, spot, self.desk.cursor))
        self.desk.select(copy)
        return copy

    def _has_left_press(self, spot: QPointF) -> bool:
        pressed = self._pressed_at
        if pressed is not None and (spot - pressed).manhattanLength() >= QApplication.startDragDistance() / 2:
            self._pressed_at = None
        return self._pressed_at is None

    def _is_on_grip(self, spot: QPointF) -> bool:
        sheet = self.sheet()
        if not sheet or not self.desk.layout.geometry.has_cells:
            return False
        return square(sheet.rect.bottomRight() + QPointF(4, 4), 2 * _GRIP).contains(spot)

    def _pointer_shape(self, spot: QPointF, *, is_on_tile: bool) -> Qt.CursorShape:
        if self._is_on_grip(spot):
            return Qt.CursorShape.SizeFDiagCursor
        if self.desk.tool is not Tool.SELECT:
            return Qt.CursorShape.CrossCursor
        return Qt.CursorShape.OpenHandCursor if is_on_tile else Qt.CursorShape.ArrowCursor
