"""The list in the Universe panel: entries under headings, to select, drag, rename, duplicate and delete."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QAbstractItemModel, QMimeData, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QAction, QKeySequence, QPainter
from PySide6.QtWidgets import (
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
from worldloom_studio.models.entries import AFFORDANCES
from worldloom_studio.models.outline import Row
from worldloom_studio.render.canvas import Canvas, Typesetter, inset, square
from worldloom_studio.render.icons import guess_icon
from worldloom_studio.theme import DARK

AFFORDANCE_MIME_TYPE = "application/x-worldloom-affordance"

Index = QModelIndex | QPersistentModelIndex
_ROW_HEIGHT, _HEADING_HEIGHT, _GUTTER = 30, 38, 36


class OutlineList(QListWidget):
    """It changes nothing itself. Each signal carries the path of an entry."""

    chosen = Signal(object)
    renamed = Signal(object, str)
    duplicated = Signal(object)
    removed = Signal(object)

    def __init__(self, headings: Sequence[QWidget]) -> None:
        super().__init__()
        self.rows: list[Row | None] = [None] * len(headings)
        """None stands for a heading."""
        self.problems: Mapping[Path, Diagnostic] = {}
        self.theme, self.type = DARK, Typesetter()
        self._headings = [QListWidgetItem(self) for _ in headings]
        for item, heading in zip(self._headings, headings, strict=True):
            item.setFlags(Qt.ItemFlag.NoItemFlags)
            self.setItemWidget(item, heading)
        self.setAccessibleName("Outline of the universe")
        self.setItemDelegate(_Look(self))
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setEditTriggers(QListWidget.EditTrigger.DoubleClicked | QListWidget.EditTrigger.EditKeyPressed)
        self.setDragDropMode(QListWidget.DragDropMode.DragOnly)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemSelectionChanged.connect(self._choose)
        self.itemClicked.connect(self._choose)
        self._offer("Rename", ["F2", "Return"]).triggered.connect(lambda: self.edit(self.currentIndex()))
        self._offer("Duplicate", ["Ctrl+D"]).triggered.connect(lambda: self.duplicated.emit(self._path))
        self._offer("Delete", ["Del", "Backspace"]).triggered.connect(lambda: self.removed.emit(self._path))

    def show_sections(self, sections: Sequence[Sequence[Row]], problems: Mapping[Path, Diagnostic]) -> None:
        """Items are kept where they can be, and with them the scrolling and a name that is being typed."""
        self.blockSignals(True)
        for heading, following, rows in zip(self._headings, [*self._headings[1:], None], sections, strict=True):
            first = self.row(heading) + 1
            present = (self.row(following) if following else self.count()) - first
            for number in reversed(range(len(rows), present)):
                self.takeItem(first + number)
            self.insertItems(first + present, [""] * (len(rows) - present))
            for number, row in enumerate(rows, first):
                _describe(self.item(number), row, problems.get(row.path))
        self.rows, self.problems = [row for rows in sections for row in (None, *rows)], problems
        self.blockSignals(False)
        self.viewport().update()

    def show_selection(self, selection: Path) -> None:
        number = next((number for number, row in enumerate(self.rows) if row and row.path == selection[:3]), -1)
        if number != self.currentRow() or (number >= 0) != bool(self.selectedItems()):
            self.blockSignals(True)
            self.setCurrentRow(number)
            self.blockSignals(False)
        for action in self.actions():
            action.setEnabled(number >= 0)

    def mimeTypes(self) -> list[str]:
        return [AFFORDANCE_MIME_TYPE]

    def mimeData(self, items: Sequence[QListWidgetItem]) -> QMimeData:
        data = QMimeData()
        data.setData(AFFORDANCE_MIME_TYPE, items[0].text().encode())
        return data

    def supportedDropActions(self) -> Qt.DropAction:
        return Qt.DropAction.CopyAction

    @property
    def _path(self) -> Path:
        row = self.rows[self.currentRow()] if self.selectedItems() else None
        return row.path if row else ()

    def _choose(self) -> None:
        if self._path:
            self.chosen.emit(self._path)

    def _offer(self, text: str, keys: list[str]) -> QAction:
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        self.addAction(action)
        return action


def _describe(item: QListWidgetItem, row: Row, problem: Diagnostic | None) -> None:
    flags, is_affordance = Qt.ItemFlag, row.path[:-1] == AFFORDANCES
    usual = flags.ItemIsEnabled | flags.ItemIsSelectable | flags.ItemIsEditable
    item.setFlags(usual | flags.ItemIsDragEnabled if is_affordance else usual)
    item.setText(row.title)
    remarks = [f"{problem.severity}: {problem.message}"] if problem else []
    if is_affordance:
        remarks.append("Not among the enabled affordances" if row.is_idle else "Drag it onto the map to place it")
    item.setData(Qt.ItemDataRole.AccessibleDescriptionRole, ". ".join(remarks))
    item.setToolTip(plain_tip("\n".join([row.name or row.title, *remarks])))


class _Look(QStyledItemDelegate):
    def __init__(self, view: OutlineList) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        is_spaced = index.row() > 0 and index.flags() == Qt.ItemFlag.NoItemFlags
        return QSize(100, _HEADING_HEIGHT if is_spaced else _ROW_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, rect, states = self._view, QRectF(option.rect), QStyle.StateFlag
        if not (row := view.rows[index.row()]):
            return
        canvas, theme = Canvas(painter, view.theme, view.type), view.theme
        with canvas.saved():
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if option.state & (states.State_Selected | states.State_MouseOver):
                canvas.box(inset(rect, 1), theme.raised, 6)
            if option.state & states.State_HasFocus:
                canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 1.5), 6, 6)
            if problem := view.problems.get(row.path):
                mark = ("alert-circle", theme.danger) if problem.severity == "error" else ("alert", theme.warning)
                canvas.icon(square(rect.adjusted(rect.width() - 26, 0, 0, 0).center(), 15), *mark)
            icon = row.icon if row.icon and canvas.has_icon(row.icon) else guess_icon(row.name)
            color = canvas.legible(row.color) if row.color and not row.is_idle else theme.muted
            canvas.icon(square(QRectF(rect.x(), rect.y(), _GUTTER, rect.height()).center(), 18), icon, color)
            room = rect.adjusted(_GUTTER, 0, -24 if problem else -4, 0)
            canvas.text(room, row.title, 13, theme.muted if row.is_idle else theme.text)

    def updateEditorGeometry(self, editor: QWidget, option: QStyleOptionViewItem, index: Index) -> None:
        is_heading = index.flags() == Qt.ItemFlag.NoItemFlags
        place = option.rect
        editor.setGeometry(
            place.adjusted(0, place.height() - _ROW_HEIGHT, 0, 0)
            if is_heading
            else place.adjusted(_GUTTER - 4, 2, -2, -2)
        )

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        if isinstance(editor, QLineEdit) and not editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setAccessibleName("New name")
            editor.setText(row.name)

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        if isinstance(editor, QLineEdit) and editor.isModified() and (row := self._view.rows[index.row()]):
            editor.setModified(False)
            self._view.renamed.emit(row.path, editor.text())
