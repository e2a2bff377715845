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
from worldloom.universe.findings import Path
from worldloom_studio.controls import plain_tip
from worldloom_studio.drop_line import paint_drop_line
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.outline import Row, Section
from worldloom_studio.render.canvas import Canvas, Typesetter, inset, square
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.theme import DARK

AFFORDANCE_MIME_TYPE = "application/x-worldloom-affordance"

Index = QModelIndex | QPersistentModelIndex
_ROW_HEIGHT, _HEADING_HEIGHT, _HINT_HEIGHT, _GUTTER, _INDENT = 28, 34, 16, 36, 8


class OutlineList(QListWidget):
    """A list that only emits requests to edit. Dragging reorders an entry, or carries an affordance to the map."""

    added = Signal(object)
    """Emitted with a section. The other signals carry the path of an entry."""
    chosen = Signal(object)
    renamed = Signal(object, str)
    duplicated = Signal(object)
    moved = Signal(object, int)
    removed = Signal(object)

    def __init__(self, sections: Sequence[Section]) -> None:
        super().__init__()
        self.rows: list[Row | None] = [None] * len(sections)
        """The content of each list row; None for a section's heading."""
        self.problems: Mapping[Path, Diagnostic] = {}
        self.theme, self.type = DARK, Typesetter()
        self._sections = sections
        self._pressed_at: QPoint | None = None
        self._target: int | None = None
        """The row that a dragged entry would take."""
        self.setAccessibleName("Outline of the universe")
        self.setItemDelegate(_Look(self))
        self._headings = [self._add_heading(section) for section in sections]
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemSelectionChanged.connect(self._choose)
        self.itemClicked.connect(self._choose)
        self._offer("Rename", ["F2", "Return"], lambda _: self.edit(self.currentIndex()))
        self._offer("Duplicate", ["Ctrl+D"], self.duplicated.emit)
        self._offer("Move up", ["Alt+Up"], lambda path: self.moved.emit(path, int(path[-1]) - 1))
        self._offer("Move down", ["Alt+Down"], lambda path: self.moved.emit(path, int(path[-1]) + 1))
        self._offer("Delete", ["Del", "Backspace"], self.removed.emit)

    def show_sections(self, sections: Sequence[Sequence[Row]], problems: Mapping[Path, Diagnostic]) -> None:
        """Update the rows, reusing items so that the scroll position and a name being typed survive."""
        described = {(row, self.problems.get(row.path)) for row in self.rows if row}
        self.blockSignals(True)
        ends = [*self._headings[1:], None]
        for section, heading, following, rows in zip(self._sections, self._headings, ends, sections, strict=True):
            first = self.row(heading) + 1
            present = (self.row(following) if following else self.count()) - first
            for number in reversed(range(len(rows), present)):
                self.takeItem(first + number)
            self.insertItems(first + present, [""] * (len(rows) - present))
            heading.setText("" if rows else section.hint)
            heading.setSizeHint(QSize(0, _HEADING_HEIGHT + (0 if rows else _HINT_HEIGHT)))
            for number, row in enumerate(rows, first):
                if (row, problems.get(row.path)) not in described:
                    _describe(self.item(number), row, problems.get(row.path))
        self.rows, self.problems = [row for rows in sections for row in (None, *rows)], problems
        self.blockSignals(False)
        self.viewport().update()

    def start_over(self) -> None:
        self.selectionModel().clear()
        self.scrollToTop()

    def show_selection(self, selection: Path) -> None:
        """Select the entry at `selection`. If it is gone, the current row stays, for the arrow keys to go on from."""
        if selection[:3] != self._path:
            number = next((number for number, row in enumerate(self.rows) if row and row.path == selection[:3]), None)
            self.blockSignals(True)
            self.clearSelection()
            if number is not None:
                self.setCurrentRow(number)
            self.blockSignals(False)
        for action in self.actions():
            action.setEnabled(bool(self._path))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Lay the items out again. Qt never narrows rows, which would cut off the buttons at their ends."""
        super().resizeEvent(event)
        self.doItemsLayout()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        is_on_entry = event.button() == Qt.MouseButton.LeftButton and self._row_at(event.position().toPoint())
        self._pressed_at = event.position().toPoint() if is_on_entry else None

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, home = event.position().toPoint(), self._path[:-1]
        if not event.buttons():
            super().mouseMoveEvent(event)
        elif self._pressed_at is None or not home:
            return
        elif not 0 <= point.x() < self.width():
            self._leave()
        elif (
            self._target is not None or (point - self._pressed_at).manhattanLength() > QApplication.startDragDistance()
        ):
            kin = [number for number, row in enumerate(self.rows) if row and row.path[:-1] == home]
            offset = (point.y() - self.visualItemRect(self.item(kin[0])).top()) // _ROW_HEIGHT
            self._target = kin[max(0, min(offset, len(kin) - 1))]
            self.scrollToItem(self.item(self._target))
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        target, self._target, self._pressed_at = self._target, None, None
        self.viewport().update()
        if target is not None and self._path:
            self.moved.emit(self._path, int(self._path[-1]) + target - self.currentRow())
        elif self.indexAt(event.position().toPoint()) == self.currentIndex():  # or Qt selects another row
            super().mouseReleaseEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        paint_drop_line(self, self._target, self.theme.accent)

    @property
    def _path(self) -> Path:
        row = self.rows[self.row(items[0])] if (items := self.selectedItems()) else None
        return row.path if row else ()

    def _row_at(self, point: QPoint) -> Row | None:
        return self.rows[index.row()] if (index := self.indexAt(point)).isValid() else None

    def _choose(self) -> None:
        if self._path:
            self.chosen.emit(self._path)

    def _leave(self) -> None:
        """Stop reordering as the pointer leaves the list, and start a drag and drop if it holds an affordance."""
        self._target = None
        self.viewport().update()
        if self._path[:-1] == AFFORDANCES:
            self._pressed_at, drag, data = None, QDrag(self), QMimeData()
            data.setData(AFFORDANCE_MIME_TYPE, self.currentItem().text().encode())
            drag.setMimeData(data)
            drag.exec(Qt.DropAction.CopyAction)

    def _add_heading(self, section: Section) -> QListWidgetItem:
        item, heading = QListWidgetItem(self), SectionHeading(section.title, section.adding)
        item.setFlags(Qt.ItemFlag.NoItemFlags)
        heading.setToolTip(section.hint)
        heading.added.connect(partial(self.added.emit, section))
        self.setItemWidget(item, heading)
        return item

    def _offer(self, text: str, keys: list[str], act: Callable[[Path], object]) -> None:
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        action.triggered.connect(lambda: act(self._path))
        self.addAction(action)


def _describe(item: QListWidgetItem, row: Row, problem: Diagnostic | None) -> None:
    item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable)
    item.setText(row.title)
    advice = "Drag it onto the map to place it" if row.path[:-1] == AFFORDANCES else ""
    parts = (row.name and row.meaning, problem and f"{problem.severity}: {problem.message}", row.idleness or advice)
    remarks = [part for part in parts if part]
    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, ". ".join(remarks))
    item.setToolTip(plain_tip("\n".join([row.title, *remarks])))


class _Look(QStyledItemDelegate):
    def __init__(self, view: OutlineList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return index.data(Qt.ItemDataRole.SizeHintRole) or QSize(0, _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, rect, states = self._view, QRectF(option.rect), QStyle.StateFlag
        canvas, theme = Canvas(painter, view.theme, view.type), view.theme
        with canvas.saved():
            if not (row := view.rows[index.row()]):
                canvas.text(rect.adjusted(_INDENT, _HEADING_HEIGHT - 4, 0, 0), index.data() or "", 11, theme.muted)
                return
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (states.State_Selected | states.State_MouseOver):
                canvas.box(inset(rect, 1), theme.raised, 6)
            if option.state & states.State_HasFocus:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 1.5), 6, 6)
            if problem := view.problems.get(row.path):
                mark = ("alert-circle", theme.danger) if problem.severity == "error" else ("alert", theme.warning)
                canvas.icon(square(rect.adjusted(rect.width() - 26, 0, 0, 0).center(), 15), *mark)
            icon = row.icon if row.icon and canvas.has_icon(row.icon) else guess_icon(row.name)
            color = canvas.legible(row.color) if row.color and not row.idleness else theme.muted
            canvas.icon(square(QRectF(rect.x(), rect.y(), _GUTTER, rect.height()).center(), 18), icon, color)
            room = rect.adjusted(_GUTTER, 0, -24 if problem else -4, 0)
            canvas.text(room, row.title, 13, theme.muted if row.idleness else theme.text)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        if isinstance(editor, SectionHeading):
            editor.setGeometry(option.rect.adjusted(_INDENT, 0, 0, 0))
        else:
            editor.setGeometry(option.rect.adjusted(_GUTTER - 4, 1, -2, -1))

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setAccessibleName("New name")
            editor.setText(row.name)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setModified(False)
            self._view.renamed.emit(row.path, editor.text())
