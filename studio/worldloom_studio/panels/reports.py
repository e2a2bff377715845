"""The Reports panel, with the Doctor, Problems and Log tabs. To add a report, list it here."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import column, row
from worldloom_studio.editors.parts import holder
from worldloom_studio.panels.doctor.report import DoctorView
from worldloom_studio.panels.log import LogView
from worldloom_studio.panels.panel import Panel
from worldloom_studio.panels.problems import ProblemsView


class ReportsPanel(Panel):
    """A tab for each report, which is any widget with a `title` and a `refresh`."""

    title = "Reports"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.doctor, self.problems, self.log = DoctorView(commands), ProblemsView(commands), LogView(self.studio.log)
        self._reports: tuple[DoctorView | ProblemsView | LogView, ...] = (self.doctor, self.problems, self.log)
        self.tabs, self._pages = QTabBar(usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName(self.title)
        for report in self._reports:
            self.tabs.addTab(report.title)
            self._pages.addWidget(report)
        if not self.studio.doctor.town or not self.studio.doctor.is_automatic:
            self.tabs.setCurrentIndex(self._reports.index(self.problems))
        self.tabs.currentChanged.connect(self.refresh)
        commands.doctor.show.triggered.connect(partial(self._turn_to, self.doctor))
        commands.show_problems.triggered.connect(partial(self._turn_to, self.problems))
        commands.show_log.triggered.connect(partial(self._turn_to, self.log))
        beside = holder(row(self.doctor.bar))
        beside.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.assemble(column(self._pages, margins=(8, 0, 8, 8)), self.tabs, beside)

    def refresh(self) -> None:
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        self.doctor.bar.setVisible(self._pages.currentWidget() is self.doctor and self.studio.doctor.town is not None)
        for index, report in enumerate(self._reports):
            report.refresh()
            if self.tabs.tabText(index) != report.title:
                self.tabs.setTabText(index, report.title)

    def _turn_to(self, report: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(report))
        self.commands.perspective_wanted.emit("Design")
