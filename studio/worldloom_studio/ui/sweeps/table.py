"""A sweep's table of results, with a row for each setting. Each cell opens a run."""

from PySide6.QtCore import QModelIndex, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from worldloom.sweeps import SettingResult, SweepRun
from worldloom_studio.models.sweeps import formatting
from worldloom_studio.models.sweeps.model import SweepSnapshot
from worldloom_studio.theme import Theme
from worldloom_studio.ui.widgets.controls import icon, plain_tooltip


class SweepResultTable(QTreeWidget):
    run_opened = Signal(object)
    """Emitted with the sweep run whose cell was activated by a double click or Enter."""

    def __init__(self) -> None:
        super().__init__()
        self._shown_state: object = None
        self._runs: list[list[SweepRun]] = []
        self.setObjectName("figures")
        self.setAccessibleName("Results")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.activated.connect(self._open)

    def set_snapshot(self, snapshot: SweepSnapshot, theme: Theme) -> None:
        sweep = snapshot.sweep
        if (sweep, theme) == self._shown_state:
            return
        self._shown_state, current, scroll_position = (
            (sweep, theme),
            self.currentIndex(),
            self.verticalScrollBar().value(),
        )
        current_row, current_column = current.row(), current.column()
        headings = formatting.column_headings(sweep)
        colors = dict(
            zip((row.setting for row in snapshot.plotted_rows(len(theme.series))), theme.series, strict=False)
        )
        self.clear()
        self.setColumnCount(len(headings))
        self.setHeaderLabels(headings)
        self._runs = [
            _runs_by_column(row, len(headings), len(formatting.seed_columns(sweep.spec))) for row in snapshot.rows
        ]
        for row, sweep_runs in zip(snapshot.rows, self._runs, strict=True):
            item = QTreeWidgetItem(self, formatting.row_cells(sweep, row))
            item.setIcon(0, icon("circle-medium", colors.get(row.setting, theme.line)))
            for column, sweep_run in enumerate(sweep_runs):
                item.setToolTip(column, plain_tooltip(f"{sweep_run.error or 'Double-click to open'}\n{sweep_run.name}"))
                if item.text(column) == "failed":
                    item.setForeground(column, QColor(theme.danger))
        self.setCurrentIndex(self.model().index(current_row, current_column))
        self.verticalScrollBar().setValue(scroll_position)

    def _open(self, index: QModelIndex) -> None:
        self.run_opened.emit(self._runs[index.row()][index.column()])


def _runs_by_column(row: SettingResult, columns: int, seeds: int) -> list[SweepRun]:
    """Return the run that each column opens: a seed's own run for its cell, and the row's best for any other."""
    best = max(row.runs, key=lambda sweep_run: (sweep_run.score is not None, sweep_run.score))
    return [best] * (columns - seeds) + list(row.runs[:seeds])
