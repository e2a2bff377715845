"""A table of the observation vector: each field's offset and size, and each input's name and range."""

from bisect import bisect_right
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from worldloom.universe.universe import ObservationLayout
from worldloom_studio.models.formatting import format_compact
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.widgets.controls import plain_tooltip, vbox
from worldloom_studio.ui.widgets.editor_widgets import wrapped_label

ModelIndex = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_ROW_HEIGHT = 22
_UNBOUNDED = 1e20


class ObservationView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.model, self._field = _ObservationTableModel(self), ""
        self._heading, self.summary = SectionHeading("The vector"), wrapped_label()
        self.table = table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Inputs")
        table.setModel(self.model)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        table.setFrameShape(QTableView.Shape.NoFrame)
        rows, columns = table.verticalHeader(), table.horizontalHeader()
        rows.hide()
        rows.setMinimumSectionSize(_ROW_HEIGHT)
        rows.setDefaultSectionSize(_ROW_HEIGHT)
        columns.hide()
        columns.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        columns.resizeSection(2, 92)
        self.setLayout(vbox(self._heading, self.summary, table, spacing=4))

    def restyle(self, theme: Theme) -> None:
        self.model.theme = theme
        self.table.viewport().update()

    def set_observation_layout(self, layout: ObservationLayout | None, field: str) -> None:
        """Show an observation layout, and scroll to `field` if that has changed."""
        if layout is not self.model.layout:
            self.model.set_layout(layout)
        if layout is None:
            self.summary.setText("It appears once the pack has no errors.")
            return
        constant = layout.size - int(layout.varies.sum())
        skipped = f", of which {constant:,} never vary. Learners skip those" if constant else ", which all vary"
        self.summary.setText(f"{layout.size:,} inputs{skipped}.")
        self.table.setColumnWidth(0, self.fontMetrics().horizontalAdvance(str(layout.size)) + 16)
        first_rows = {each.name: row for each, row in zip(layout.fields, self.model.first_rows, strict=True)}
        if field != self._field and field in first_rows:
            self._field = field
            self.table.scrollTo(self.model.index(first_rows[field], 0), QTableView.ScrollHint.PositionAtTop)


class _ObservationTableModel(QAbstractTableModel):
    """A table model with a row for each field, then one for each of its inputs. There may be a million rows."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.layout: ObservationLayout | None = None
        self.theme = DARK
        self.first_rows: list[int] = []
        self._row_count = 0

    def set_layout(self, layout: ObservationLayout | None) -> None:
        self.beginResetModel()
        self.layout, self.first_rows, self._row_count = layout, [], 0
        for field in layout.fields if layout else ():
            self.first_rows.append(self._row_count)
            self._row_count += field.size + (field.size > 1)
        self.endResetModel()

    def rowCount(self, parent: ModelIndex = _ROOT) -> int:
        return self._row_count

    def columnCount(self, parent: ModelIndex = _ROOT) -> int:
        return 3

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        assert self.layout is not None
        field_index = bisect_right(self.first_rows, index.row()) - 1
        field, row_in_field = self.layout.fields[field_index], index.row() - self.first_rows[field_index]
        offset, size = (field.offset + row_in_field - 1, 1) if row_in_field else (field.offset, field.size)
        name = self.layout.names[offset] if size == 1 else field.name
        match role:
            case Qt.ItemDataRole.DisplayRole:
                text = "   " + name.replace(f"{field.name}[", "[", 1) if row_in_field else name
                return (str(offset), text, self._range_text(offset, size))[index.column()]
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tooltip(name)
            case Qt.ItemDataRole.ForegroundRole:
                is_varying_name = index.column() == 1 and self.layout.varies[offset : offset + size].any()
                return QColor(self.theme.text if is_varying_name else self.theme.muted)
            case Qt.ItemDataRole.FontRole:
                return ui_font(12, bold=row_in_field == 0 and index.column() == 1)
            case Qt.ItemDataRole.TextAlignmentRole if index.column() != 1:
                return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return None

    def _range_text(self, offset: int, size: int) -> str:
        assert self.layout is not None
        if size > 1:
            return f"{format_compact(size)} inputs"
        low, high = (float(bound[offset]) for bound in (self.layout.low, self.layout.high))
        if not self.layout.varies[offset]:
            return "constant"
        return f"{low:.2g} to {high:.2g}" if max(-low, high) < _UNBOUNDED else "unbounded"
