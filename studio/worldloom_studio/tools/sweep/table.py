"""A sweep's table of results, with a row for each setting. Each cell opens a run."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from worldloom.sweeps import Member, Row
from worldloom_studio.controls import icon, plain_tip
from worldloom_studio.models.sweeps import wording
from worldloom_studio.models.sweeps.sweeping import Reading
from worldloom_studio.theme import Theme


class ResultTable(QTreeWidget):
    opened = Signal(object)
    """Emitted with the sweep run whose cell was activated by a double click or Enter."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: object = None
        self._members: list[list[Member]] = []
        self.setObjectName("figures")
        self.setAccessibleName("Results")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.activated.connect(self._open)

    def show_reading(self, reading: Reading, theme: Theme) -> None:
        sweep = reading.sweep
        if (sweep, theme) == self._shown:
            return
        self._shown, place, scrolled = (sweep, theme), self.currentIndex(), self.verticalScrollBar().value()
        place_row, place_column = place.row(), place.column()
        headings = wording.headings(sweep)
        colors = dict(zip((row.setting for row in reading.plotted(len(theme.series))), theme.series, strict=False))
        self.clear()
        self.setColumnCount(len(headings))
        self.setHeaderLabels(headings)
        self._members = [
            _members_by_column(row, len(headings), len(wording.seed_columns(sweep.plan))) for row in reading.rows
        ]
        for row, members in zip(reading.rows, self._members, strict=True):
            item = QTreeWidgetItem(self, wording.row_cells(sweep, row))
            item.setIcon(0, icon("circle-medium", colors.get(row.setting, theme.line)))
            for column, member in enumerate(members):
                item.setToolTip(column, plain_tip(f"{member.error or 'Double-click to open'}\n{member.name}"))
                if item.text(column) == "failed":
                    item.setForeground(column, QColor(theme.danger))
        self.setCurrentIndex(self.model().index(place_row, place_column))
        self.verticalScrollBar().setValue(scrolled)

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(self._members[index.row()][index.column()])


def _members_by_column(row: Row, columns: int, seeds: int) -> list[Member]:
    """Return the run that each column opens: a seed's own run for its cell, and the row's best for any other."""
    best = max(row.members, key=lambda member: (member.score is not None, member.score))
    return [best] * (columns - seeds) + list(row.members[:seeds])
