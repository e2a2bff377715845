"""A tree of benchmarks to tick, each with its measurements against their targets."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from worldloom_studio.models.benchmark.catalogue import BENCHMARKS
from worldloom_studio.models.benchmark.measurement import PERCENT_OF_TRAINING, Measurement, format_value
from worldloom_studio.models.benchmark.model import BenchmarkModel
from worldloom_studio.models.benchmark.process import BenchmarkResult
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import plain_tooltip

_HEADINGS = ("Benchmark", "Measured", "Target", "")
_MEASURED_COLUMN, _TARGET_COLUMN, _STATUS_COLUMN = 1, 2, 3
_CHECK_STATES = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class BenchmarkTree(QTreeWidget):
    checked_changed = Signal()

    def __init__(self, model: BenchmarkModel) -> None:
        super().__init__()
        self._model, self._theme = model, DARK
        self._shown_results: dict[str, BenchmarkResult | None] = {}
        self.setObjectName("figures")
        self.setAccessibleName("Benchmarks")
        self.setRootIsDecorated(False)
        self.setIndentation(24)
        self.setHeaderLabels(_HEADINGS)
        self.setItemsExpandable(False)
        self.header().setStretchLastSection(False)
        self.header().setSectionsMovable(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.rows = {name: self._add_benchmark(name) for name in model.available}
        self.itemChanged.connect(self._on_item_changed)

    def refresh(self) -> None:
        progress = self._model.progress
        for name, parent in self.rows.items():
            result = progress.results.get(name) if progress else None
            if name not in self._shown_results or result != self._shown_results[name]:
                self._shown_results[name] = result
                self._show_result(parent, result or BenchmarkResult())

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self._shown_results.clear()
        self.refresh()

    def _add_benchmark(self, name: str) -> QTreeWidgetItem:
        benchmark = BENCHMARKS[name]
        text = f"{name}: {benchmark.summary.replace('`', '')}" + " (ten minutes or more)" * benchmark.long
        item = QTreeWidgetItem(self, [text])
        item.setFirstColumnSpanned(True)
        item.setCheckState(0, _CHECK_STATES[name in self._model.selected])
        item.setExpanded(True)
        return item

    def _show_result(self, parent: QTreeWidgetItem, result: BenchmarkResult) -> None:
        parent.takeChildren()
        for measurement in result.measurements:
            if measurement.unit != PERCENT_OF_TRAINING:  # The phase bars show those.
                self._add_measurement(parent, measurement)
        for verb, reason, color in (("Skipped", result.skipped, "muted"), ("Failed", result.error, "danger")):
            if reason:
                item = QTreeWidgetItem(parent, [f"{verb}: {reason}"])
                item.setFirstColumnSpanned(True)
                item.setForeground(0, QColor(getattr(self._theme, color)))
                item.setToolTip(0, plain_tooltip(reason))

    def _add_measurement(self, parent: QTreeWidgetItem, measurement: Measurement) -> None:
        theme = self._theme
        status, color = {True: ("met", theme.good), False: ("missed", theme.danger), None: ("", theme.text)}[
            measurement.met
        ]
        item = QTreeWidgetItem(
            parent,
            [measurement.name, f"{format_value(measurement.value)} {measurement.unit}", measurement.target, status],
        )
        item.setToolTip(0, plain_tooltip(measurement.name))
        for column, text_color in {
            0: theme.muted,
            _MEASURED_COLUMN: theme.text,
            _TARGET_COLUMN: theme.muted,
            _STATUS_COLUMN: color,
        }.items():
            item.setForeground(column, QColor(text_color))

    def _on_item_changed(self, item: QTreeWidgetItem) -> None:
        if item.parent() is None:
            self._model.selected = {name for name, row in self.rows.items() if row.checkState(0) == _CHECK_STATES[True]}
            self.checked_changed.emit()
