"""The list in the Universe panel: entries under headings, to select, rename, duplicate, drag and delete."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from PySide6.QtCore import (
    QAbstractItemModel,
    QMimeData,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRectF,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QDrag, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from worldloom.universe import Diagnostic
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town.entries import AFFORDANCES
from worldloom_studio.models.town.outline import OutlineRow, OutlineSection
from worldloom_studio.render.canvas import Canvas, FontCache, inset, square
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.theme import DARK
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import plain_tooltip
from worldloom_studio.ui.widgets.drop_indicator import paint_drop_indicator

AFFORDANCE_MIME_TYPE = "application/x-worldloom-affordance"

_Index = QModelIndex | QPersistentModelIndex
_ROW_HEIGHT, _HEADING_HEIGHT, _HINT_HEIGHT, _GUTTER, _INDENT = 28, 34, 16, 36, 8


class OutlineList(QListWidget):
    """A list that only emits requests to edit. Dragging reorders an entry, or carries an affordance to the map."""

    add_requested = Signal(object)
    """Emitted with a section. The other signals carry the path of an entry."""
    entry_selected = Signal(object)
    rename_requested = Signal(object, str)
    duplicate_requested = Signal(object)
    move_requested = Signal(object, int)
    delete_requested = Signal(object)

    def __init__(self, sections: Sequence[OutlineSection]) -> None:
        super().__init__()
        self.rows: list[OutlineRow | None] = [None] * len(sections)
        """The content of each list row; None for a section's heading."""
        self.problems: Mapping[PackPath, Diagnostic] = {}
        self.theme, self.fonts = DARK, FontCache()
        self._sections = sections
        self._press_point: QPoint | None = None
        self._drop_row: int | None = None
        """The row that a dragged entry would take."""
        self.setAccessibleName("Outline of the universe")
        self.setItemDelegate(_OutlineDelegate(self))
        self._headings = [self._add_heading(section) for section in sections]
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemSelectionChanged.connect(self._emit_selection)
        self.itemClicked.connect(self._emit_selection)
        self._add_action("Rename", ["F2", "Return"], lambda _: self.edit(self.currentIndex()))
        self._add_action("Duplicate", ["Ctrl+D"], self.duplicate_requested.emit)
        self._add_action("Move up", ["Alt+Up"], lambda path: self.move_requested.emit(path, int(path[-1]) - 1))
        self._add_action("Move down", ["Alt+Down"], lambda path: self.move_requested.emit(path, int(path[-1]) + 1))
        self._add_action("Delete", ["Del", "Backspace"], self.delete_requested.emit)

    def set_sections(self, sections: Sequence[Sequence[OutlineRow]], problems: Mapping[PackPath, Diagnostic]) -> None:
        """Update the rows, reusing items so that the scroll position and a name being typed survive."""
        unchanged = {(row, self.problems.get(row.path)) for row in self.rows if row}
        self.blockSignals(True)
        next_headings = [*self._headings[1:], None]
        for section, heading, next_heading, rows in zip(
            self._sections, self._headings, next_headings, sections, strict=True
        ):
            first = self.row(heading) + 1
            item_count = (self.row(next_heading) if next_heading else self.count()) - first
            for index in reversed(range(len(rows), item_count)):
                self.takeItem(first + index)
            self.insertItems(first + item_count, [""] * (len(rows) - item_count))
            heading.setText("" if rows else section.hint)
            heading.setSizeHint(QSize(0, _HEADING_HEIGHT + (0 if rows else _HINT_HEIGHT)))
            for index, row in enumerate(rows, first):
                if (row, problems.get(row.path)) not in unchanged:
                    _set_item_data(self.item(index), row, problems.get(row.path))
        self.rows, self.problems = [row for rows in sections for row in (None, *rows)], problems
        self.blockSignals(False)
        self.viewport().update()

    def reset_view(self) -> None:
        self.selectionModel().clear()
        self.scrollToTop()

    def set_selection(self, selection: PackPath) -> None:
        """Select the entry at `selection`. If it is gone, the current row stays, for the arrow keys to go on from."""
        if selection[:3] != self._selected_path:
            index = next((index for index, row in enumerate(self.rows) if row and row.path == selection[:3]), None)
            self.blockSignals(True)
            self.clearSelection()
            if index is not None:
                self.setCurrentRow(index)
            self.blockSignals(False)
        for action in self.actions():
            action.setEnabled(bool(self._selected_path))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the items out again. Qt never narrows rows, which would cut off the buttons at their ends."""
        super().resizeEvent(event)
        self.doItemsLayout()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        is_on_entry = event.button() == Qt.MouseButton.LeftButton and self._row_at(event.position().toPoint())
        self._press_point = event.position().toPoint() if is_on_entry else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, parent_path = event.position().toPoint(), self._selected_path[:-1]
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._press_point is None or not parent_path:
            return
        elif not 0 <= point.x() < self.width():
            self._start_external_drag()
        elif (
            self._drop_row is not None
            or (point - self._press_point).manhattanLength() > QApplication.startDragDistance()
        ):
            sibling_rows = [index for index, row in enumerate(self.rows) if row and row.path[:-1] == parent_path]
            offset = (point.y() - self.visualItemRect(self.item(sibling_rows[0])).top()) // _ROW_HEIGHT
            self._drop_row = sibling_rows[max(0, min(offset, len(sibling_rows) - 1))]
            self.scrollToItem(self.item(self._drop_row))
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        drop_row, self._drop_row, self._press_point = self._drop_row, None, None
        self.viewport().update()
        if drop_row is not None and self._selected_path:
            self.move_requested.emit(self._selected_path, int(self._selected_path[-1]) + drop_row - self.currentRow())
        elif self.indexAt(event.position().toPoint()) == self.currentIndex():  # or Qt selects another row
            super().mouseReleaseEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_drop_indicator(self, self._drop_row, self.theme.accent)

    @property
    def _selected_path(self) -> PackPath:
        row = self.rows[self.row(items[0])] if (items := self.selectedItems()) else None
        return row.path if row else ()

    def _row_at(self, point: QPoint) -> OutlineRow | None:
        return self.rows[index.row()] if (index := self.indexAt(point)).isValid() else None

    def _emit_selection(self) -> None:
        if self._selected_path:
            self.entry_selected.emit(self._selected_path)

    def _start_external_drag(self) -> None:
        """Stop reordering as the pointer leaves the list, and start a drag and drop if it holds an affordance."""
        self._drop_row = None
        self.viewport().update()
        if self._selected_path[:-1] == AFFORDANCES:
            self._press_point, drag, data = None, QDrag(self), QMimeData()
            data.setData(AFFORDANCE_MIME_TYPE, self.currentItem().text().encode())
            drag.setMimeData(data)
            drag.exec(Qt.DropAction.CopyAction)

    def _add_heading(self, section: OutlineSection) -> QListWidgetItem:
        item, heading = QListWidgetItem(self), SectionHeading(section.title, section.add_label)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        heading.setToolTip(section.hint)
        heading.add_requested.connect(partial(self.add_requested.emit, section))
        self.setItemWidget(item, heading)
        return item

    def _add_action(self, text: str, keys: list[str], slot: Callable[[PackPath], object]) -> None:
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: slot(self._selected_path))
        self.addAction(action)


def _set_item_data(item: QListWidgetItem, row: OutlineRow, problem: Diagnostic | None) -> None:
    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable)
    item.setText(row.title)
    hint = "Drag it onto the map to place it" if row.path[:-1] == AFFORDANCES else ""
    parts = (
        row.name and row.description,
        problem and f"{problem.severity}: {problem.message}",
        row.inactive_reason or hint,
    )
    notes = [part for part in parts if part]
    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, ". ".join(notes))
    item.setToolTip(plain_tooltip("\n".join([row.title, *notes])))


class _OutlineDelegate(QStyledItemDelegate):
    def __init__(self, view: OutlineList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        return index.data(Qt.ItemDataRole.SizeHintRole) or QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        view, rect, states = self._view, QRectF(option.rect), QStyle.StateFlag
        canvas, theme = Canvas(painter, view.theme, view.fonts), view.theme
        with canvas.saved_state():
            if not (row := view.rows[index.row()]):
                canvas.text(rect.adjusted(_INDENT, _HEADING_HEIGHT - 4, 0, 0), index.data() or "", 11, theme.muted)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (states.State_Selected | states.State_MouseOver):
                canvas.rounded_rect(inset(rect, 1), theme.raised, 6)
            if option.state & states.State_HasFocus:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 1.5), 6, 6)
            if problem := view.problems.get(row.path):
                severity_icon = (
                    ("alert-circle", theme.danger) if problem.severity == "error" else ("alert", theme.warning)
                )
                canvas.icon(square(rect.adjusted(rect.width() - 26, 0, 0, 0).center(), 15), *severity_icon)
            icon = row.icon if row.icon and canvas.has_icon(row.icon) else guess_icon(row.name)
            color = canvas.legible(row.color) if row.color and not row.inactive_reason else theme.muted
            canvas.icon(square(QRectF(rect.x(), rect.y(), _GUTTER, rect.height()).center(), 18), icon, color)
            text_rect = rect.adjusted(_GUTTER, 0, -24 if problem else -4, 0)
            canvas.text(text_rect, row.title, 13, theme.muted if row.inactive_reason else theme.text)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: _Index) -> None:
        if isinstance(editor, SectionHeading):
            editor.setGeometry(option.rect.adjusted(_INDENT, 0, 0, 0))
        else:
            editor.setGeometry(option.rect.adjusted(_GUTTER - 4, 1, -2, -1))

    def setEditorData(self, editor: QWidget, index: _Index) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setAccessibleName("New name")
            editor.setText(row.name)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: _Index) -> None:
        if isinstance(editor, QLineEdit) and editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setModified(False)
            self._view.rename_requested.emit(row.path, editor.text())
