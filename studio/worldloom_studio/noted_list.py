"""A list widget whose rows have a title on the left and a muted detail on the right."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from worldloom_studio.controls import plain_tip

ROW_HEIGHT = 26
_NOTE = Qt.ItemDataRole.AccessibleDescriptionRole
_PADDING = 8


class NotedList(QListWidget):
    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self.setItemDelegate(_Rows(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def show_rows(self, rows: Iterable[tuple[str, str]]) -> None:
        self.clear()
        for title, note in rows:
            item = QListWidgetItem(title, self)
            item.setData(_NOTE, note)
            item.setToolTip(plain_tip(note))

    def steer(self, event: QKeyEvent) -> bool:
        """Move the current row for an Up or Down key that another widget received. Returns whether it was one."""
        step = {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(event.key(), 0)
        if step and self.count():
            self.setCurrentRow((self.currentRow() + step) % self.count())
        return bool(step)


class _Rows(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        view, room = option.widget, option.rect.adjusted(_PADDING, 0, -_PADDING, 0)
        view.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, view)
        for text, side, brush in (
            (index.data(), Qt.AlignmentFlag.AlignLeft, option.palette.text()),
            (index.data(_NOTE), Qt.AlignmentFlag.AlignRight, view.window().palette().placeholderText()),
        ):
            shown = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            painter.setPen(brush.color())
            painter.drawText(room, side | Qt.AlignmentFlag.AlignVCenter, shown)
            room.setLeft(room.left() + option.fontMetrics.horizontalAdvance(shown) + 2 * _PADDING)
