"""The palette of affordances that are dragged onto the map."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QListView, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.worlds.scene import Place
from worldloom_studio.models.town.map.editor import DragPayload
from worldloom_studio.render.canvas import Canvas, FontCache, inset
from worldloom_studio.render.town.affordances import paint_place
from worldloom_studio.render.town.tile_layout import AffordanceTile
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.town.map.painter import paint_badge, paint_outline
from worldloom_studio.ui.town.map.view import MapView
from worldloom_studio.ui.widgets.controls import plain_tooltip

_TILE_SIZE = 56
_SCROLL_BAR_WIDTH = 14


@dataclass(frozen=True)
class PaletteEntry:
    """One tile of the palette."""

    payload: DragPayload
    place: Place
    hint: str
    """The text that follows its name in the tooltip and the status line."""
    badge: str = ""
    faded: bool = False

    @property
    def description(self) -> str:
        return f"{self.place.name}: {self.hint}"


class AffordancePalette(QListWidget):
    """A list of tiles. It drags by mouse events and not QDrag, so that the map can preview where one would land."""

    item_clicked = Signal(object)
    """An entry was clicked. The argument is its payload."""
    item_activated = Signal(object)
    status_changed = Signal(str)
    """Carries a description of the entry under the pointer."""

    def __init__(self, name: str, view: MapView) -> None:
        super().__init__()
        self.entries: Sequence[PaletteEntry] = ()
        self.theme = DARK
        self._view = view
        self._pressed_entry: PaletteEntry | None = None
        self._press_point: QPointF | None = None
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setItemDelegate(_TileDelegate(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(2 * _TILE_SIZE + _SCROLL_BAR_WIDTH)
        self.setMinimumHeight(_TILE_SIZE)
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    def set_fixed_rows(self, count: int) -> None:
        self.setFixedHeight(count * _TILE_SIZE)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.viewport().update()

    def set_entries(self, entries: Sequence[PaletteEntry]) -> None:
        if entries == self.entries:
            return
        self.entries = entries
        while self.count() > len(entries):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(entries) - self.count()))
        for row, entry in enumerate(entries):
            item = self.item(row)
            item.setText(entry.place.name)
            item.setToolTip(plain_tooltip(entry.description))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, entry.description)
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self.setCurrentRow(row)
            self._pressed_entry, self._press_point = self.entries[row], event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._update_drag(event):
            self._view.drag_to(self._map_point(event))
        elif (row := self.indexAt(event.position().toPoint()).row()) >= 0:
            self.status_changed.emit(self.entries[row].description)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_dragging, pressed, self._pressed_entry = self._update_drag(event), self._pressed_entry, None
        if is_dragging:
            self._view.finish_drag(self._map_point(event))
        elif pressed:
            self.item_clicked.emit(pressed.payload)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentRow() >= 0:
            self.item_activated.emit(self.entries[self.currentRow()].payload)
        elif event.key() != Qt.Key.Key_Escape or not self._view.cancel_drag():
            super().keyPressEvent(event)

    def _update_drag(self, event: QMouseEvent) -> bool:
        """Start the drag once the pointer has moved far enough from the press. Returns whether one is in progress."""
        if self._pressed_entry and self._press_point is not None:
            if (event.position() - self._press_point).manhattanLength() < QApplication.startDragDistance():
                return False
            self._press_point = None
            self._view.start_drag(self._pressed_entry.payload)
        return self._pressed_entry is not None

    def _map_point(self, event: QMouseEvent) -> QPointF:
        return self._view.mapFromGlobal(self.viewport().mapToGlobal(event.position()))


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, palette: AffordancePalette) -> None:
        super().__init__(palette)
        self._palette, self._fonts = palette, FontCache()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_TILE_SIZE, _TILE_SIZE)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        canvas, entry = Canvas(painter, self._palette.theme, self._fonts), self._palette.entries[index.row()]
        rect = inset(QRectF(option.rect), 2)
        with canvas.saved_state():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_place(canvas, AffordanceTile(0, rect), entry.place, faded=entry.faded)
            if entry.badge:
                paint_badge(canvas, rect, entry.badge)
            if option.state & QStyle.StateFlag.State_HasFocus:
                paint_outline(canvas, rect, canvas.theme.accent, 1.5)
