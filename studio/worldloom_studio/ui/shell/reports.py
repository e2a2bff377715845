"""The Reports panel, with the Doctor, Problems and Log tabs. To add a report, list it here."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QSizePolicy, QStackedWidget, QTabBar, QWidget

from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.log import MAX_ENTRIES, MessageLog
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.fonts import mono_font
from worldloom_studio.ui.design.problems import ProblemsView
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.town.doctor.report import DoctorView
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.workspace.navigation import Navigation

_MAX_LINES = 5 * MAX_ENTRIES


class LogView(QPlainTextEdit):
    title = "Log"

    def __init__(self, log: MessageLog) -> None:
        super().__init__(readOnly=True, maximumBlockCount=_MAX_LINES, tabChangesFocus=True)
        self._log, self._entries_shown = log, 0
        self.setAccessibleName(self.title)
        self.setFont(mono_font(12))

    def refresh(self) -> None:
        for entry in self._log.since(self._entries_shown):
            self.appendPlainText(entry)
        self._entries_shown = self._log.count


class ReportsPanel(Panel):
    """A tab for each report, which is any widget with a `title` and a `refresh`."""

    title = "Reports"

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        doctor: DoctorModel,
        navigation: Navigation,
        train_commands: TrainCommands,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__()
        self._doctor, self._navigation = doctor, navigation
        self.doctor = DoctorView(workspace, engine, training, doctor, doctor_commands)
        self.problems = ProblemsView(workspace, training, train_commands)
        self.log = LogView(workspace.log)
        self._reports: tuple[DoctorView | ProblemsView | LogView, ...] = (self.doctor, self.problems, self.log)
        self.tabs, self._pages = QTabBar(usesScrollButtons=False), QStackedWidget()
        self.tabs.setAccessibleName(self.title)
        for report in self._reports:
            self.tabs.addTab(report.title)
            self._pages.addWidget(report)
        if not doctor.town or not doctor.is_automatic:
            self.tabs.setCurrentIndex(self._reports.index(self.problems))
        self.tabs.currentChanged.connect(self.refresh)
        doctor_commands.show.triggered.connect(partial(self._show_report, self.doctor))
        navigation.show_problems.triggered.connect(partial(self._show_report, self.problems))
        navigation.show_log.triggered.connect(partial(self._show_report, self.log))
        toolbar = container(hbox(self.doctor.toolbar))
        toolbar.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.set_body(vbox(self._pages, margins=(8, 0, 8, 8)), self.tabs, toolbar)

    def refresh(self) -> None:
        self._pages.setCurrentIndex(self.tabs.currentIndex())
        self.doctor.toolbar.setVisible(self._pages.currentWidget() is self.doctor and self._doctor.town is not None)
        for index, report in enumerate(self._reports):
            report.refresh()
            if self.tabs.tabText(index) != report.title:
                self.tabs.setTabText(index, report.title)

    def _show_report(self, report: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(report))
        self._navigation.perspective_requested.emit("Design")
