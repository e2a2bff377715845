"""The Curves panel: the learning curve of any logged metric, beside those of the compared runs."""

from functools import partial

from PySide6.QtWidgets import QMenu, QTabBar

from worldloom_studio.models.plots.chart import Chart
from worldloom_studio.models.runs.comparison import RunComparison
from worldloom_studio.models.runs.learning_charts import (
    METRIC_DESCRIPTIONS,
    LearningCharts,
    metric_title,
)
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.train.metrics_panel import ChartPanel
from worldloom_studio.ui.widgets.controls import Button, menu_text
from worldloom_studio.ui.workspace.file_commands import FileCommands


class CurvesPanel(ChartPanel):
    """A chart with a tab for each default metric. Any other metric is picked from a menu, and takes the last tab."""

    title = "Curves"

    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        comparison: RunComparison,
        learning_charts: LearningCharts,
        file_commands: FileCommands,
        train_commands: TrainCommands,
    ) -> None:
        super().__init__(workspace, training, file_commands, train_commands, "Learning curve")
        self._comparison, self._learning_charts = comparison, learning_charts
        self._extra_metric: str | None = None
        self.tabs = QTabBar(usesScrollButtons=False)
        self.tabs.setAccessibleName("Curve shown")
        self._update_tabs()
        self.tabs.currentChanged.connect(self.refresh)
        self._metrics_button = Button("Other metrics", "chevron-down", "quiet", icon_only=True)
        self._metrics_button.setMenu(QMenu(self._metrics_button))
        self._metrics_button.menu().aboutToShow.connect(self._fill_metrics_menu)
        self.options_button.menu().addSeparator()
        group_seeds_action = self.options_button.menu().addAction("Show seeds as a mean and a band")
        group_seeds_action.setCheckable(True)
        group_seeds_action.setChecked(comparison.groups_seeds)
        group_seeds_action.toggled.connect(partial(setattr, comparison, "groups_seeds"))
        self.set_content(self.view, self.tabs, self._metrics_button, None, self.options_button, gap=0)

    @property
    def _metric(self) -> str:
        return str(self.tabs.tabData(self.tabs.currentIndex()))

    def extra_state(self) -> object:
        return (
            self._metric,
            self._training.shown_universe,
            self._learning_charts.reference_state,
            self._comparison.groups,
        )

    def placeholder_text(self) -> str:
        return f"{METRIC_DESCRIPTIONS.get(self._metric, metric_title(self._metric))} is plotted here as it trains."

    def chart(self) -> Chart:
        self._update_tabs()
        self._metrics_button.setEnabled(bool(self._learning_charts.logged_metrics()))
        return self._learning_charts.learning_chart(self._metric)

    def _update_tabs(self) -> None:
        metrics = self._learning_charts.default_metrics()
        if self._extra_metric and self._extra_metric not in metrics:
            metrics[-1] = self._extra_metric
        while self.tabs.count() > len(metrics):
            self.tabs.removeTab(len(metrics))
        for index, metric in enumerate(metrics):
            if index == self.tabs.count():
                self.tabs.addTab("")
            if self.tabs.tabData(index) != metric:
                self.tabs.setTabData(index, metric)
                self.tabs.setTabText(index, menu_text(metric_title(metric), max_length=11))
                self.tabs.setTabToolTip(index, METRIC_DESCRIPTIONS.get(metric, ""))

    def _fill_metrics_menu(self) -> None:
        menu = self._metrics_button.menu()
        menu.clear()
        for metric in self._learning_charts.logged_metrics():
            menu.addAction(menu_text(metric_title(metric)), partial(self._select_metric, metric))

    def _select_metric(self, metric: str) -> None:
        tab_metrics = self._learning_charts.default_metrics()
        if metric not in tab_metrics[:-1]:
            self._extra_metric = metric
        self._update_tabs()
        self.tabs.setCurrentIndex(tab_metrics.index(metric) if metric in tab_metrics else len(tab_metrics) - 1)
        self.refresh()
