"""A list widget for a pack's entries, in which the user selects, checks, reorders and removes them."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QListWidget,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache, inset, square
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import DELETE_KEYS, Button, plain_tooltip
from worldloom_studio.ui.widgets.drop_indicator import paint_drop_indicator

_GUTTER_WIDTH = 28
_KEY_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


@dataclass(frozen=True)
class ListEntry:
    title: str
    detail: str = ""
    checked: bool | None = None
    """The state of the check box, or None if the entry has none."""


class EntryList(QListWidget):
    """A list that only emits requests, and leaves the edit to its owner.

    Dragging or Alt+Up and Alt+Down move an entry, Space toggles its check box, and Delete removes it.
    """

    entry_selected = Signal(int)
    toggle_requested = Signal(int, bool)
    move_requested = Signal(int, int)
    remove_requested = Signal(int)

    def __init__(self, name: str, *, two_lines: bool = False, movable: bool = False) -> None:
        super().__init__()
        self.entries: Sequence[ListEntry] = ()
        self.two_lines, self.movable = two_lines, movable
        self.theme, self.fonts = DARK, FontCache()
        self._press_y: float | None = None
        self._drop_row: int | None = None
        self.setAccessibleName(name)
        self.setItemDelegate(_EntryDelegate(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(130, 60)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.viewport().update()

    def set_entries(self, entries: Sequence[ListEntry], current: int | None) -> None:
        if entries != self.entries:
            self.entries = entries
            while self.count() > len(entries):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(entries) - self.count()))
            for row, entry in enumerate(entries):
                item = self.item(row)
                item.setText(entry.title)
                item.setToolTip(plain_tooltip(f"{entry.title}\n{entry.detail}".strip()))
                state = {None: "", True: "on, ", False: "off, "}[entry.checked]
                item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, state + entry.detail)
            self.viewport().update()
        self.setCurrentRow(-1 if current is None else current)

    def move_current(self, step: int) -> None:
        if self.movable and (row := self.currentRow()) >= 0 and 0 <= row + step < self.count():
            self.move_requested.emit(row, row + step)

    def remove_current(self) -> None:
        if self.currentRow() >= 0:
            self.remove_requested.emit(self.currentRow())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.currentRow()
        if key in _KEY_STEPS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.move_current(_KEY_STEPS[key])
        elif key in DELETE_KEYS:
            self.remove_current()
        elif key == Qt.Key.Key_Space and row >= 0:
            self.entry_selected.emit(row)
            self._toggle(row)
        else:
            super().keyPressEvent(event)
            if self.currentRow() not in (row, -1):
                self.entry_selected.emit(self.currentRow())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self._press_y = event.position().y()
            self.setCurrentRow(row)
            self.entry_selected.emit(row)
            if event.position().x() < _GUTTER_WIDTH:
                self._toggle(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        y = event.position().y()
        if not self.movable or self._press_y is None or not self.count():
            return
        if self._drop_row is not None or abs(y - self._press_y) >= QApplication.startDragDistance():
            first = self.visualItemRect(self.item(0))
            self._drop_row = max(0, min(int((y - first.top()) // first.height()), self.count() - 1))
            self.scrollToItem(self.item(self._drop_row))
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drop_row, self._drop_row, self._press_y = self._drop_row, None, None
        self.viewport().update()
        if drop_row not in (None, self.currentRow()):
            self.move_requested.emit(self.currentRow(), drop_row)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_drop_indicator(self, self._drop_row, self.theme.accent)

    def _toggle(self, row: int) -> None:
        if (checked := self.entries[row].checked) is not None:
            self.toggle_requested.emit(row, not checked)


class _EntryDelegate(QStyledItemDelegate):
    def __init__(self, view: EntryList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, 46 if self._view.two_lines else 28)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        view, rect = self._view, QRectF(option.rect)
        canvas, theme, entry = Canvas(painter, view.theme, view.fonts), view.theme, view.entries[index.row()]
        with canvas.saved_state(1 if view.isEnabled() else 0.5):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
                canvas.rounded_rect(inset(rect, 1), theme.raised, 6)
            if option.state & QStyle.StateFlag.State_HasFocus:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 1.5), 6, 6)
            icon_name = {True: "checkbox-marked", False: "checkbox-blank-outline", None: "drag-vertical"}[entry.checked]
            if has_icon := view.movable or entry.checked is not None:
                gutter = QRectF(rect.x() + 2, rect.y(), _GUTTER_WIDTH - 2, rect.height())
                canvas.icon(square(gutter.center(), 18), icon_name, theme.accent if entry.checked else theme.muted)
            self._paint_text(canvas, rect.adjusted(_GUTTER_WIDTH + 2 if has_icon else 8, 0, -8, 0), entry)

    def _paint_text(self, canvas: Canvas, rect: QRectF, entry: ListEntry) -> None:
        theme = canvas.theme
        color = theme.muted if entry.checked is False else theme.text
        if self._view.two_lines:
            canvas.text(rect.adjusted(0, 0, 0, -18), entry.title, 13, color)
            canvas.text(rect.adjusted(0, 18, 0, 0), entry.detail, 12, theme.muted)
        else:
            max_width = rect.width() - min(canvas.fonts.text_width(entry.detail, 12) + 10, rect.width() / 4)
            title_width = min(canvas.fonts.text_width(entry.title, 13) + 1, max_width)
            canvas.text(QRectF(rect.x(), rect.y(), title_width, rect.height()), entry.title, 13, color)
            canvas.text(rect.adjusted(title_width + 8, 0, 0, 0), entry.detail, 12, theme.muted, RIGHT)


def list_buttons(entries: EntryList, noun: str) -> list[QWidget]:
    """Return the buttons that move the list's current entry up and down, and remove it."""
    specs = (
        (f"Move the {noun} up (Alt+Up)", "arrow-up", lambda: entries.move_current(-1)),
        (f"Move the {noun} down (Alt+Down)", "arrow-down", lambda: entries.move_current(1)),
        (f"Remove the {noun} (Delete)", "trash-can-outline", entries.remove_current),
    )
    buttons = [Button(text, name, "quiet", icon_only=True) for text, name, _ in specs]
    for button, (_, _, action) in zip(buttons, specs, strict=True):
        button.clicked.connect(action)
        button.setEnabled(False)
        entries.currentRowChanged.connect(lambda row, button=button: button.setEnabled(row >= 0))
    return [*buttons]
