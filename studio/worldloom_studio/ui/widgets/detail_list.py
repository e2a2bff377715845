"""A list widget whose rows have a title on the left and a muted detail on the right."""

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from worldloom_studio.ui.widgets.controls import plain_tooltip

ROW_HEIGHT = 26
_DETAIL_ROLE = Qt.ItemDataRole.AccessibleDescriptionRole
_PADDING = 8


class DetailList(QListWidget):
    def __init__(self, name: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setAccessibleName(name)
        self.setItemDelegate(_DetailDelegate(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def set_rows(self, rows: Iterable[tuple[str, str]]) -> None:
        self.clear()
        for title, detail in rows:
            item = QListWidgetItem(title, self)
            item.setData(_DETAIL_ROLE, detail)
            item.setToolTip(plain_tooltip(detail))

    def handle_arrow_key(self, event: QKeyEvent) -> bool:
        """Move the current row for an Up or Down key that another widget received. Returns whether it was one."""
        step = {Qt.Key.Key_Down.value: 1, Qt.Key.Key_Up.value: -1}.get(event.key(), 0)
        if step and self.count():
            self.setCurrentRow((self.currentRow() + step) % self.count())
        return bool(step)


class _DetailDelegate(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, ROW_HEIGHT)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        view, rect = option.widget, option.rect.adjusted(_PADDING, 0, -_PADDING, 0)
        view.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, view)
        for text, alignment, brush in (
            (index.data(), Qt.AlignmentFlag.AlignLeft, option.palette.text()),
            (index.data(_DETAIL_ROLE), Qt.AlignmentFlag.AlignRight, view.window().palette().placeholderText()),
        ):
            elided = option.fontMetrics.elidedText(text, Qt.TextElideMode.ElideRight, rect.width())
            painter.setPen(brush.color())
            painter.drawText(rect, alignment | Qt.AlignmentFlag.AlignVCenter, elided)
            rect.setLeft(rect.left() + option.fontMetrics.horizontalAdvance(elided) + 2 * _PADDING)
