"""A tree of benchmarks to tick, each with its measurements against their targets."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from worldloom_studio.bench import BENCHMARKS
from worldloom_studio.bench.figures import SHARE_OF_TRAINING, Figure, worded
from worldloom_studio.bench.process import Result
from worldloom_studio.controls import plain_tip
from worldloom_studio.models.benchmarking import Benchmarking
from worldloom_studio.theme import DARK, Theme

_HEADINGS = ("Benchmark", "Measured", "Target", "")
_MEASURED, _TARGET, _VERDICT = 1, 2, 3
_TICKS = {True: Qt.CheckState.Checked, False: Qt.CheckState.Unchecked}


class FigureList(QTreeWidget):
    chosen_changed = Signal()

    def __init__(self, model: Benchmarking) -> None:
        super().__init__()
        self._model, self._theme = model, DARK
        self._shown: dict[str, Result | None] = {}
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
        self.rows = {name: self._add_benchmark(name) for name in model.offered}
        self.itemChanged.connect(self._choose)

    def refresh(self) -> None:
        survey = self._model.survey
        for name, parent in self.rows.items():
            result = survey.results.get(name) if survey else None
            if name not in self._shown or result != self._shown[name]:
                self._shown[name] = result
                self._fill(parent, result or Result())

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self._shown.clear()
        self.refresh()

    def _add_benchmark(self, name: str) -> QTreeWidgetItem:
        benchmark = BENCHMARKS[name]
        words = f"{name}: {benchmark.summary.replace('`', '')}" + " (ten minutes or more)" * benchmark.long
        item = QTreeWidgetItem(self, [words])
        item.setFirstColumnSpanned(True)
        item.setCheckState(0, _TICKS[name in self._model.chosen])
        item.setExpanded(True)
        return item

    def _fill(self, parent: QTreeWidgetItem, result: Result) -> None:
        parent.takeChildren()
        for figure in result.figures:
            if figure.unit != SHARE_OF_TRAINING:  # The phase bars show those.
                self._add_figure(parent, figure)
        for verb, reason, color in (("Skipped", result.skipped, "muted"), ("Failed", result.error, "danger")):
            if reason:
                item = QTreeWidgetItem(parent, [f"{verb}: {reason}"])
                item.setFirstColumnSpanned(True)
                item.setForeground(0, QColor(getattr(self._theme, color)))
                item.setToolTip(0, plain_tip(reason))

    def _add_figure(self, parent: QTreeWidgetItem, figure: Figure) -> None:
        theme = self._theme
        verdict, color = {True: ("met", theme.good), False: ("missed", theme.danger), None: ("", theme.text)}[
            figure.met
        ]
        item = QTreeWidgetItem(parent, [figure.name, f"{worded(figure.value)} {figure.unit}", figure.target, verdict])
        item.setToolTip(0, plain_tip(figure.name))
        for column, shade in {0: theme.muted, _MEASURED: theme.text, _TARGET: theme.muted, _VERDICT: color}.items():
            item.setForeground(column, QColor(shade))

    def _choose(self, item: QTreeWidgetItem) -> None:
        if item.parent() is None:
            self._model.chosen = {name for name, each in self.rows.items() if each.checkState(0) == _TICKS[True]}
            self.chosen_changed.emit()
