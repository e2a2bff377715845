"""The Doctor tab of the Reports panel: the players' scores beside the findings."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QProgressBar, QWidget

from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.town.doctor.status import doctor_status, doctor_title
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.town.doctor.findings import FindingList
from worldloom_studio.ui.town.doctor.scores import ScoreTable
from worldloom_studio.ui.widgets.controls import (
    Button,
    CommandButton,
    ElidedLabel,
    Label,
    hbox,
    set_style_property,
    vbox,
)
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation

_PLACEHOLDER_TEXT = (
    "The doctor plays a town at random and with a planner, to tell whether it works before you train on it."
)


class DoctorView(Placeholder):
    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        doctor: DoctorModel,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__(content := QWidget(), doctor_commands.examine)
        self._workspace, self._engine, self._training, self._doctor = workspace, engine, training, doctor
        self._last_scores = object()
        self.toolbar = DoctorToolbar(workspace, engine, training, doctor, doctor_commands)
        self.scores = ScoreTable()
        self.findings = FindingList(workspace, doctor, doctor_commands)
        self.scores.watch_requested.connect(doctor_commands.watch_player)
        content.setLayout(layout := hbox(self.scores, self.findings, spacing=10))
        self.scores.setMaximumWidth(400)
        layout.setStretch(0, 10)
        layout.setStretch(1, 11)

    @property
    def title(self) -> str:
        return doctor_title(self._doctor)

    def refresh(self) -> None:
        doctor = self._doctor
        self.toolbar.refresh()
        if not (diagnosis := doctor.diagnosis) or not doctor.town:
            self._show_placeholder()
            return
        self.show_content()
        if self.isVisible():
            self.findings.set_diagnosis(diagnosis)
        if (state := (diagnosis.scores, doctor.is_stale)) != self._last_scores:
            self._last_scores = state
            self.scores.set_diagnosis(diagnosis, is_stale=doctor.is_stale)

    def _show_placeholder(self) -> None:
        examination = self._doctor.examination
        if not (kind := self._workspace.document.source.kind).has_meters:
            self.show_message(
                f"{_PLACEHOLDER_TEXT}\nThe planner reads a town's rules, and this pack is {kind.noun}.", button=False
            )
        elif self._workspace.checker.report.universe is None:
            self.show_message(f"{_PLACEHOLDER_TEXT}\nIt begins once the text has no errors.", button=False)
        elif examination or self._doctor.is_automatic:
            status, progress = doctor_status(self._workspace, self._engine, self._training, self._doctor)
            self.show_message(f"{_PLACEHOLDER_TEXT}\n{status}", busy=progress is not None)
        else:
            self.show_message(_PLACEHOLDER_TEXT)


class DoctorToolbar(QWidget):
    """The doctor's status, progress and commands, shown beside the Reports panel's tabs."""

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        doctor: DoctorModel,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__()
        self._workspace, self._engine, self._training, self._doctor = workspace, engine, training, doctor
        self.status_label, self.progress = ElidedLabel(tone="small"), QProgressBar(textVisible=False)
        self.status_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.progress.setAccessibleName("Progress of the examination")
        self.progress.setFixedWidth(64)
        self._examine_button, self._stop_button = (
            CommandButton(command, "quiet", icon_only=True)
            for command in (doctor_commands.examine, doctor_commands.stop)
        )
        enlarge = CommandButton(doctor_commands.open_findings, "quiet", icon_only=True)
        options = Button("Options of the doctor", "dots-horizontal", "quiet", icon_only=True)
        options.setMenu(QMenu(options))
        options.menu().addActions(doctor_commands.menu_commands)
        self.setLayout(
            layout := hbox(
                self.status_label,
                4,
                self.progress,
                self._examine_button,
                self._stop_button,
                enlarge,
                options,
                spacing=0,
            )
        )
        layout.setStretch(0, 1)

    def refresh(self) -> None:
        doctor = self._doctor
        status, progress = (
            doctor_status(self._workspace, self._engine, self._training, self._doctor)
            if doctor.diagnosis
            else ("", None)
        )
        self.status_label.setText(status)
        set_style_property(self.status_label, "alert", "warning" if status and progress is None else "")
        self.progress.setVisible(progress is not None)
        self.progress.setValue(round(100 * (progress or 0)))
        is_working = bool(doctor.examination and doctor.examination.is_running and not doctor.examination.is_paused)
        self._examine_button.setVisible(not is_working)
        self._stop_button.setVisible(is_working)


class FindingsEditor(Editor):
    """The findings at full size, shown in place of the editors."""

    title = "Findings"
    placement = "hidden"
    file_stems = ()

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        training: TrainingModel,
        doctor: DoctorModel,
        edit_commands: EditCommands,
        navigation: Navigation,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._engine, self._training, self._doctor, self._navigation = engine, training, doctor, navigation
        self.findings, self._status_label = FindingList(workspace, doctor, doctor_commands), ElidedLabel(tone="muted")
        close = Button("Close the findings", "close", "quiet", icon_only=True)
        close.clicked.connect(navigation.editor_closed)
        self.setLayout(layout := vbox(self.findings, spacing=2))
        layout.insertLayout(
            0, hbox(Label(self.title, "title"), self._status_label, None, close, margins=(4, 0, 0, 0), spacing=10)
        )

    def refresh(self) -> None:
        if diagnosis := self._doctor.diagnosis:
            self._status_label.setText(doctor_status(self.workspace, self._engine, self._training, self._doctor)[0])
            self.findings.set_diagnosis(diagnosis)
        else:
            self._navigation.editor_closed.emit()
