"""The Curves panel: the learning curve of any logged metric, beside those of the compared runs."""

from functools import partial

from PySide6.QtWidgets import QMenu, QTabBar

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, menu_text
from worldloom_studio.models.chart import Chart
from worldloom_studio.models.charts import MEANINGS, learning_chart, logged_metrics, metric_title, usual_metrics
from worldloom_studio.panels.metrics import ChartPanel


class CurvesPanel(ChartPanel):
    """A chart with a tab for each default metric. Any other metric is picked from a menu, and takes the last tab."""

    title = "Curves"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands, "Learning curve")
        self._picked: str | None = None
        self.tabs = QTabBar(usesScrollButtons=False)
        self.tabs.setAccessibleName("Curve shown")
        self._name_tabs()
        self.tabs.currentChanged.connect(self.refresh)
        self._others = Button("Other metrics", "chevron-down", "quiet", icon_only=True)
        self._others.setMenu(QMenu(self._others))
        self._others.menu().aboutToShow.connect(self._list_metrics)
        self.options.menu().addSeparator()
        grouping = self.options.menu().addAction("Show seeds as a mean and a band")
        grouping.setCheckable(True)
        grouping.setChecked(self.studio.comparison.groups_seeds)
        grouping.toggled.connect(partial(setattr, self.studio.comparison, "groups_seeds"))
        self.assemble_around(self.view, self.tabs, self._others, None, self.options, gap=0)

    @property
    def _metric(self) -> str:
        return str(self.tabs.tabData(self.tabs.currentIndex()))

    def choices(self) -> object:
        studio = self.studio
        yardsticks = studio.spectator.baseline, studio.doctor.yardsticks
        return self._metric, studio.watched_universe, yardsticks, studio.comparison.groups

    def promise(self) -> str:
        return f"{MEANINGS.get(self._metric, metric_title(self._metric))} is plotted here as it trains."

    def chart(self) -> Chart:
        self._name_tabs()
        self._others.setEnabled(bool(logged_metrics(self.studio)))
        return learning_chart(self.studio, self._metric)

    def _name_tabs(self) -> None:
        metrics = usual_metrics(self.studio)
        if self._picked and self._picked not in metrics:
            metrics[-1] = self._picked
        while self.tabs.count() > len(metrics):
            self.tabs.removeTab(len(metrics))
        for index, metric in enumerate(metrics):
            if index == self.tabs.count():
                self.tabs.addTab("")
            if self.tabs.tabData(index) != metric:
                self.tabs.setTabData(index, metric)
                self.tabs.setTabText(index, menu_text(metric_title(metric), longest=11))
                self.tabs.setTabToolTip(index, MEANINGS.get(metric, ""))

    def _list_metrics(self) -> None:
        menu = self._others.menu()
        menu.clear()
        for metric in logged_metrics(self.studio):
            menu.addAction(menu_text(metric_title(metric)), partial(self._pick, metric))

    def _pick(self, metric: str) -> None:
        usual = usual_metrics(self.studio)
        if metric not in usual[:-1]:
            self._picked = metric
        self._name_tabs()
        self.tabs.setCurrentIndex(usual.index(metric) if metric in usual else len(usual) - 1)
        self.refresh()
