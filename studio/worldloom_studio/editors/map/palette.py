"""The palette of affordances that are dragged onto the map."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QListView, QListWidget, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.worlds.scene import Place
from worldloom_studio.controls import plain_tip
from worldloom_studio.editors.map.painter import outline, paint_badge
from worldloom_studio.editors.map.view import MapView
from worldloom_studio.models.map.desk import Cargo
from worldloom_studio.render.canvas import Canvas, Typesetter, inset
from worldloom_studio.render.town.places import paint_place
from worldloom_studio.render.town.tiles import Tile
from worldloom_studio.theme import DARK, Theme

_PITCH = 56
_SCROLL_BAR = 14


@dataclass(frozen=True)
class Offer:
    """One tile of the palette."""

    cargo: Cargo
    place: Place
    state: str
    """The text that follows its name in the tooltip and the status line."""
    badge: str = ""
    faded: bool = False

    @property
    def sentence(self) -> str:
        return f"{self.place.name}: {self.state}"


class Palette(QListWidget):
    """A list of tiles. It drags by mouse events and not QDrag, so that the map can preview where one would land."""

    chosen = Signal(object)
    """An entry was clicked. The argument is its payload."""
    entered_by_key = Signal(object)
    said = Signal(str)
    """Carries a description of the entry under the pointer."""

    def __init__(self, name: str, view: MapView) -> None:
        super().__init__()
        self.offers: Sequence[Offer] = ()
        self.theme = DARK
        self._view = view
        self._held: Offer | None = None
        self._pressed_at: QPointF | None = None
        self.setAccessibleName(name)
        self.setMouseTracking(True)
        self.setItemDelegate(_Tiles(self))
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedWidth(2 * _PITCH + _SCROLL_BAR)
        self.setMinimumHeight(_PITCH)
        self.viewport().setCursor(Qt.CursorShape.OpenHandCursor)

    def hold_rows(self, count: int) -> None:
        self.setFixedHeight(count * _PITCH)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.viewport().update()

    def offer(self, offers: Sequence[Offer]) -> None:
        if offers == self.offers:
            return
        self.offers = offers
        while self.count() > len(offers):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(offers) - self.count()))
        for row, offer in enumerate(offers):
            item = self.item(row)
            item.setText(offer.place.name)
            item.setToolTip(plain_tip(offer.sentence))
            item.setData(Qt.ItemDataRole.AccessibleTextRole, offer.sentence)
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self.setCurrentRow(row)
            self._held, self._pressed_at = self.offers[row], event.position()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._is_carrying(event):
            self._view.drag_to(self._on_map(event))
        elif (row := self.indexAt(event.position().toPoint()).row()) >= 0:
            self.said.emit(self.offers[row].sentence)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        is_carrying, held, self._held = self._is_carrying(event), self._held, None
        if is_carrying:
            self._view.put_down(self._on_map(event))
        elif held:
            self.chosen.emit(held.cargo)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentRow() >= 0:
            self.entered_by_key.emit(self.offers[self.currentRow()].cargo)
        elif event.key() != Qt.Key.Key_Escape or not self._view.cancel():
            super().keyPressEvent(event)

    def _is_carrying(self, event: QMouseEvent) -> bool:
        """Start the drag once the pointer has moved far enough from the press. Returns whether one is in progress."""
        if self._held and self._pressed_at is not None:
            if (event.position() - self._pressed_at).manhattanLength() < QApplication.startDragDistance():
                return False
            self._pressed_at = None
            self._view.pick_up(self._held.cargo)
        return self._held is not None

    def _on_map(self, event: QMouseEvent) -> QPointF:
        return self._view.mapFromGlobal(self.viewport().mapToGlobal(event.position()))


class _Tiles(QStyledItemDelegate):
    def __init__(self, palette: Palette) -> None:
        super().__init__(palette)
        self._palette, self._type = palette, Typesetter()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(_PITCH, _PITCH)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        canvas, offer = Canvas(painter, self._palette.theme, self._type), self._palette.offers[index.row()]
        rect = inset(QRectF(option.rect), 2)
        with canvas.saved():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_place(canvas, Tile(0, rect), offer.place, faded=offer.faded)
            if offer.badge:
                paint_badge(canvas, rect, offer.badge)
            if option.state & QStyle.StateFlag.State_HasFocus:
                outline(canvas, rect, canvas.theme.accent, 1.5)
