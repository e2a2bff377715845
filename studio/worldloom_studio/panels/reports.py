"""What there is to say about the pack and the studio, a tab for each report. To add one, list it here."""

from functools import partial

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.panels.log import LogView
from worldloom_studio.panels.panel import Panel
from worldloom_studio.panels.problems import ProblemsView


class ReportsPanel(Panel):
    """A report is a widget with a `title` and a `refresh`."""

    title = "Reports"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.problems, self.log = ProblemsView(commands), LogView(self.studio.log)
        self._reports: tuple[ProblemsView | LogView, ...] = (self.problems, self.log)
        self.tabs, self._pages = QTabBar(), QStackedWidget()
        self.tabs.setAccessibleName(self.title)
        for report in self._reports:
            self.tabs.addTab(report.title)
            self._pages.addWidget(report)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        commands.show_problems.triggered.connect(partial(self._turn_to, self.problems))
        commands.show_log.triggered.connect(partial(self._turn_to, self.log))
        self.assemble(column(self._pages, margins=(8, 0, 8, 8)), self.tabs, None)

    def refresh(self) -> None:
        for index, report in enumerate(self._reports):
            report.refresh()
            if self.tabs.tabText(index) != report.title:
                self.tabs.setTabText(index, report.title)

    def _turn_to(self, report: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(report))
        self.commands.perspective_wanted.emit("Design")
