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

from worldloom_studio.controls import DELETING_KEYS, Button, plain_tip
from worldloom_studio.drop_line import paint_drop_line
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter, inset, square
from worldloom_studio.theme import DARK, Theme

_GUTTER = 28
_STEPS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


@dataclass(frozen=True)
class Entry:
    title: str
    detail: str = ""
    ticked: bool | None = None
    """The state of the check box, or None if the entry has none."""


class EntryList(QListWidget):
    """A list that only emits requests, and leaves the edit to its owner.

    Dragging or Alt+Up and Alt+Down move an entry, Space toggles its check box, and Delete removes it.
    """

    chosen = Signal(int)
    toggled = Signal(int, bool)
    moved = Signal(int, int)
    removed = Signal(int)

    def __init__(self, name: str, *, two_lines: bool = False, movable: bool = False) -> None:
        super().__init__()
        self.entries: Sequence[Entry] = ()
        self.two_lines, self.movable = two_lines, movable
        self.theme, self.type = DARK, Typesetter()
        self._pressed_at: float | None = None
        self._target: int | None = None
        self.setAccessibleName(name)
        self.setItemDelegate(_Look(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumSize(130, 60)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.viewport().update()

    def show_entries(self, entries: Sequence[Entry], current: int | None) -> None:
        if entries != self.entries:
            self.entries = entries
            while self.count() > len(entries):
                self.takeItem(self.count() - 1)
            self.addItems([""] * (len(entries) - self.count()))
            for number, entry in enumerate(entries):
                item = self.item(number)
                item.setText(entry.title)
                item.setToolTip(plain_tip(f"{entry.title}\n{entry.detail}".strip()))
                state = {None: "", True: "on, ", False: "off, "}[entry.ticked]
                item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, state + entry.detail)
            self.viewport().update()
        self.setCurrentRow(-1 if current is None else current)

    def move_current(self, step: int) -> None:
        if self.movable and (row := self.currentRow()) >= 0 and 0 <= row + step < self.count():
            self.moved.emit(row, row + step)

    def remove_current(self) -> None:
        if self.currentRow() >= 0:
            self.removed.emit(self.currentRow())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, row = Qt.Key(event.key()), self.currentRow()
        if key in _STEPS and event.modifiers() & Qt.KeyboardModifier.AltModifier:
            self.move_current(_STEPS[key])
        elif key in DELETING_KEYS:
            self.remove_current()
        elif key == Qt.Key.Key_Space and row >= 0:
            self.chosen.emit(row)
            self._toggle(row)
        else:
            super().keyPressEvent(event)
            if self.currentRow() not in (row, -1):
                self.chosen.emit(self.currentRow())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        row = self.indexAt(event.position().toPoint()).row()
        if row >= 0 and event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at = event.position().y()
            self.setCurrentRow(row)
            self.chosen.emit(row)
            if event.position().x() < _GUTTER:
                self._toggle(row)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        y = event.position().y()
        if not self.movable or self._pressed_at is None or not self.count():
            return
        if self._target is not None or abs(y - self._pressed_at) >= QApplication.startDragDistance():
            first = self.visualItemRect(self.item(0))
            self._target = max(0, min(int((y - first.top()) // first.height()), self.count() - 1))
            self.scrollToItem(self.item(self._target))
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        target, self._target, self._pressed_at = self._target, None, None
        self.viewport().update()
        if target not in (None, self.currentRow()):
            self.moved.emit(self.currentRow(), target)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_drop_line(self, self._target, self.theme.accent)

    def _toggle(self, row: int) -> None:
        if (ticked := self.entries[row].ticked) is not None:
            self.toggled.emit(row, not ticked)


class _Look(QStyledItemDelegate):
    def __init__(self, view: EntryList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(100, 46 if self._view.two_lines else 28)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        view, rect = self._view, QRectF(option.rect)
        canvas, theme, entry = Canvas(painter, view.theme, view.type), view.theme, view.entries[index.row()]
        with canvas.saved(1 if view.isEnabled() else 0.5):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_MouseOver):
                canvas.box(inset(rect, 1), theme.raised, 6)
            if option.state & QStyle.StateFlag.State_HasFocus:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 1.5), 6, 6)
            mark = {True: "checkbox-marked", False: "checkbox-blank-outline", None: "drag-vertical"}[entry.ticked]
            if has_mark := view.movable or entry.ticked is not None:
                gutter = QRectF(rect.x() + 2, rect.y(), _GUTTER - 2, rect.height())
                canvas.icon(square(gutter.center(), 18), mark, theme.accent if entry.ticked else theme.muted)
            self._write(canvas, rect.adjusted(_GUTTER + 2 if has_mark else 8, 0, -8, 0), entry)

    def _write(self, canvas: Canvas, rect: QRectF, entry: Entry) -> None:
        theme = canvas.theme
        color = theme.muted if entry.ticked is False else theme.text
        if self._view.two_lines:
            canvas.text(rect.adjusted(0, 0, 0, -18), entry.title, 13, color)
            canvas.text(rect.adjusted(0, 18, 0, 0), entry.detail, 12, theme.muted)
        else:
            room = rect.width() - min(canvas.type.width(entry.detail, 12) + 10, rect.width() / 4)
            taken = min(canvas.type.width(entry.title, 13) + 1, room)
            canvas.text(QRectF(rect.x(), rect.y(), taken, rect.height()), entry.title, 13, color)
            canvas.text(rect.adjusted(taken + 8, 0, 0, 0), entry.detail, 12, theme.muted, RIGHT)


def list_buttons(entries: EntryList, noun: str) -> list[QWidget]:
    """Return the buttons that move the list's current entry up and down, and remove it."""
    wanted = (
        (f"Move the {noun} up (Alt+Up)", "arrow-up", lambda: entries.move_current(-1)),
        (f"Move the {noun} down (Alt+Down)", "arrow-down", lambda: entries.move_current(1)),
        (f"Remove the {noun} (Delete)", "trash-can-outline", entries.remove_current),
    )
    buttons = [Button(text, name, "quiet", icon_only=True) for text, name, _ in wanted]
    for button, (_, _, action) in zip(buttons, wanted, strict=True):
        button.clicked.connect(action)
        button.setEnabled(False)
        entries.currentRowChanged.connect(lambda row, button=button: button.setEnabled(row >= 0))
    return [*buttons]
