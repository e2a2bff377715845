"""A table of the observation vector: each field's offset and size, and each input's name and range."""

from bisect import bisect_right
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from worldloom.universe.universe import ObservationLayout
from worldloom_studio.controls import column, plain_tip
from worldloom_studio.editors.forms import SectionHeading
from worldloom_studio.editors.parts import remark
from worldloom_studio.models.wording import compact
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROW_HEIGHT = 22
_UNBOUNDED = 1e20


class VectorView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.model, self._field = _Inputs(self), ""
        self._heading, self.summary = SectionHeading("The vector"), remark()
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Inputs")
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setFrameShape(QTableView.Shape.NoFrame)
        table.setObjectName("vector")
        rows, columns = table.verticalHeader(), table.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(_ROW_HEIGHT)
        rows.setDefaultSectionSize(_ROW_HEIGHT)
        columns.hide()
        columns.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        columns.resizeSection(2, 92)
        self.setLayout(column(self._heading, self.summary, table, gap=4))

    def restyle(self, theme: Theme) -> None:
        self.model.theme = theme
        self.table.viewport().update()

    def show_layout(self, layout: ObservationLayout | None, field: str) -> None:
        """Show an observation layout, and scroll to `field` if that has changed."""
        if layout is not self.model.layout:
            self.model.take(layout)
        if layout is None:
            self.summary.setText("It appears once the pack has no errors.")
            return
        constant = layout.size - int(layout.varies.sum())
        skipped = f", of which {constant:,} never vary. Learners skip those" if constant else ", which all vary"
        self.summary.setText(f"{layout.size:,} inputs{skipped}.")
        self.table.setColumnWidth(0, self.fontMetrics().horizontalAdvance(str(layout.size)) + 16)
        places = {each.name: row for each, row in zip(layout.fields, self.model.starts, strict=True)}
        if field != self._field and field in places:
            self._field = field
            self.table.scrollTo(self.model.index(places[field], 0), QTableView.ScrollHint.PositionAtTop)


class _Inputs(QAbstractTableModel):
    """A table model with a row for each field, then one for each of its inputs. There may be a million rows."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.layout: ObservationLayout | None = None
        self.theme = DARK
        self.starts: list[int] = []
        self._rows = 0

    def take(self, layout: ObservationLayout | None) -> None:
        self.beginResetModel()
        self.layout, self.starts, self._rows = layout, [], 0
        for field in layout.fields if layout else ():
            self.starts.append(self._rows)
            self._rows += field.size + (field.size > 1)
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 3

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        assert self.layout is not None
        number = bisect_right(self.starts, index.row()) - 1
        field, depth = self.layout.fields[number], index.row() - self.starts[number]
        offset, size = (field.offset + depth - 1, 1) if depth else (field.offset, field.size)
        name = self.layout.names[offset] if size == 1 else field.name
        match role:
            case Qt.ItemDataRole.DisplayRole:
                shown = "   " + name.replace(f"{field.name}[", "[", 1) if depth else name
                return (str(offset), shown, self._note(offset, size))[index.column()]
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(name)
            case Qt.ItemDataRole.ForegroundRole:
                is_plain = index.column() == 1 and self.layout.varies[offset : offset + size].any()
                return QColor(self.theme.text if is_plain else self.theme.muted)
            case Qt.ItemDataRole.FontRole:
                return ui_font(12, bold=depth == 0 and index.column() == 1)
            case Qt.ItemDataRole.TextAlignmentRole if index.column() != 1:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None

    def _note(self, offset: int, size: int) -> str:
        assert self.layout is not None
        if size > 1:
            return f"{compact(size)} inputs"
        low, high = (float(bound[offset]) for bound in (self.layout.low, self.layout.high))
        if not self.layout.varies[offset]:
            return "constant"
        return f"{low:.2g} to {high:.2g}" if max(-low, high) < _UNBOUNDED else "unbounded"
