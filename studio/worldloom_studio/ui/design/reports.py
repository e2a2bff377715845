"""The Reports panel, with the Doctor, Problems and Log tabs. To add a report, list it here."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QWidget

from worldloom_studio.ui.design.log import LogView
from worldloom_studio.ui.design.problems import ProblemsView
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.town.doctor.report import DoctorView
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container
from worldloom_studio.ui.widgets.panel import Panel


class ReportsPanel(Panel):
    """A tab for each report, which is any widget with a `title` and a `refresh`."""

    title = "Reports"

    def __init__(self, commands: StudioCommands) -> None:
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
        commands.doctor.show.triggered.connect(partial(self._show_report, self.doctor))
        commands.show_problems.triggered.connect(partial(self._show_report, self.problems))
        commands.show_log.triggered.connect(partial(self._show_report, self.log))
        toolbar = container(hbox(self.doctor.toolbar))
        toolbar.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.set_body(vbox(self._pages, margins=(8, 0, 8, 8)), self.tabs, toolbar)

    def refresh(self) -> None:
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        self.doctor.toolbar.setVisible(
            self._pages.currentWidget() is self.doctor and self.studio.doctor.town is not None
        )
        for index, report in enumerate(self._reports):
            report.refresh()
            if self.tabs.tabText(index) != report.title:
                self.tabs.setTabText(index, report.title)

    def _show_report(self, report: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(report))
        self.commands.perspective_requested.emit("Design")
