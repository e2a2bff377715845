"""The list widget of the Runs panel. A run's dot has the colour of its curve, and a click on it toggles comparison."""

from pathlib import Path

from PySide6.QtCore import (
    QAbstractItemModel,
    QModelIndex,
    QPersistentModelIndex,
    QPointF,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.runs.run_rows import RunRow
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import DELETE_KEYS, plain_tooltip
from worldloom_studio.ui.widgets.style import mix_hex

DOT_WIDTH = 30

_ROW_HEIGHT = 62

_Index = QModelIndex | QPersistentModelIndex


class RunListWidget(QListWidget):
    open_requested = Signal()
    compare_toggled = Signal()
    delete_requested = Signal()
    """This signal and the two above refer to the selected run."""
    rename_requested = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Runs")
        self.setUniformItemSizes(True)
        self.theme = DARK
        self.rows: list[RunRow] = []
        self.setItemDelegate(_RunDelegate(self))
        self.setEditTriggers(QListWidget.EditTrigger.EditKeyPressed)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.setMinimumHeight(_ROW_HEIGHT)

    @property
    def selected(self) -> Path | None:
        return self.rows[self.currentRow()].path if 0 <= self.currentRow() < len(self.rows) else None

    def restyle(self, theme: Theme) -> None:
        self.theme = theme

    def set_rows(self, rows: list[RunRow], select: Path | None) -> None:
        """Show the rows and select the run at `select`. Does nothing while a name is being typed."""
        if (rows == self.rows and select == self.selected) or self.state() == QListWidget.State.EditingState:
            return
        before, self.rows = self.rows, rows
        while self.count() > len(rows):
            self.takeItem(self.count() - 1)
        while self.count() < len(rows):
            self.addItem(item := QListWidgetItem())
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        for index, row in enumerate(rows):
            if before[index : index + 1] == [row]:
                continue
            self.item(index).setText(row.path.name)
            self.item(index).setToolTip(plain_tooltip(row.details))
            self.item(index).setData(Qt.ItemDataRole.AccessibleDescriptionRole, join_dotted(row.state, row.score))
        self.setCurrentRow(next((index for index, row in enumerate(rows) if row.path == select), 0))
        self.viewport().update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        if self._is_click_on_row(event) and event.position().x() < DOT_WIDTH:
            self.compare_toggled.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._is_click_on_row(event):
            (self.compare_toggled if event.position().x() < DOT_WIDTH else self.open_requested).emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key
        keys = {
            key.Key_Return: self.open_requested,
            key.Key_Enter: self.open_requested,
            key.Key_Space: self.compare_toggled,
        }
        signal = (keys | dict.fromkeys(DELETE_KEYS, self.delete_requested)).get(key(event.key()))
        if signal and self.selected and not event.isAutoRepeat() and self.state() != QListWidget.State.EditingState:
            signal.emit()
        else:
            super().keyPressEvent(event)

    def _is_click_on_row(self, event: QMouseEvent) -> bool:
        return event.button() == Qt.MouseButton.LeftButton and self.indexAt(event.position().toPoint()).isValid()


class _RunDelegate(QStyledItemDelegate):
    def __init__(self, view: RunListWidget) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return QSize(DOT_WIDTH, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        row, theme, rect = self._view.rows[index.row()], self._view.theme, option.rect.adjusted(1, 1, -1, -1)
        state = QStyle.StateFlag
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & (state.State_Selected | state.State_MouseOver):
            is_focused = option.state & state.State_HasFocus
            painter.setPen(QPen(QColor(mix_hex(theme.muted, theme.panel, 0.45))) if is_focused else Qt.PenStyle.NoPen)
            painter.setBrush(
                QColor(mix_hex(theme.raised, theme.panel, 0 if option.state & state.State_Selected else 0.5))
            )
            painter.drawRoundedRect(rect, 6, 6)
        painter.setPen(QPen(QColor(row.color or theme.muted), 1.4))
        painter.setBrush(QColor(row.color) if row.color else Qt.BrushStyle.NoBrush)
        painter.drawEllipse(QPointF(rect.left() + DOT_WIDTH / 2, rect.top() + 15), 4.6, 4.6)
        lines = (
            (row.path.name, ui_font(13, bold=row.is_open), theme.text, 5),
            (row.state, ui_font(11), theme.good if row.is_training else theme.muted, 22),
            (row.score, ui_font(11), theme.muted, 37),
        )
        for text, font, color, top in lines:
            text_rect = QRect(rect.left() + DOT_WIDTH, rect.top() + top, rect.width() - DOT_WIDTH - 6, 20)
            painter.setFont(font)
            painter.setPen(QColor(color))
            elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, text_rect.width())
            painter.drawText(text_rect, Qt.AlignmentFlag.AlignVCenter, elided)
        painter.restore()

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: _Index) -> None:
        editor.setGeometry(option.rect.adjusted(DOT_WIDTH - 6, 3, -4, -35))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: _Index) -> None:
        path = self._view.rows[index.row()].path
        if isinstance(editor, QLineEdit) and (name := editor.text().strip()) != path.name:
            self._view.rename_requested.emit(path, name)
