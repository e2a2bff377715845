"""The Doctor tab of the Reports panel: the players' scores beside the findings."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QProgressBar, QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, CommandButton, ElidedLabel, Label, column, row, set_look
from worldloom_studio.editors.editor import Editor
from worldloom_studio.models.doctor.wording import doctor_state, doctor_title
from worldloom_studio.models.document import Document
from worldloom_studio.panels.doctor.findings import FindingList
from worldloom_studio.panels.doctor.scores import Scores
from worldloom_studio.panels.panel import Promise

_PURPOSE = "The doctor plays a town at random and with a planner, to tell whether it works before you train on it."


class DoctorView(Promise):
    def __init__(self, commands: Commands) -> None:
        super().__init__(content := QWidget(), commands.doctor.examine)
        self._studio, self._scored = commands.studio, object()
        self.bar, self.scores, self.findings = DoctorBar(commands), Scores(), FindingList(commands)
        self.scores.watch_wanted.connect(commands.doctor.watch_player)
        content.setLayout(layout := row(self.scores, self.findings, gap=10))
        self.scores.setMaximumWidth(400)
        layout.setStretch(0, 10)
        layout.setStretch(1, 11)

    @property
    def title(self) -> str:
        return doctor_title(self._studio)

    def refresh(self) -> None:
        doctor = self._studio.doctor
        self.bar.refresh()
        if not (diagnosis := doctor.diagnosis) or not doctor.town:
            self._explain_absence()
            return
        self.keep()
        if self.isVisible():
            self.findings.show_diagnosis(diagnosis)
        if (scored := (diagnosis.scores, doctor.is_stale)) != self._scored:
            self._scored = scored
            self.scores.show_diagnosis(diagnosis, is_stale=doctor.is_stale)

    def _explain_absence(self) -> None:
        studio, visit = self._studio, self._studio.doctor.visit
        if not (kind := studio.document.source.kind).has_meters:
            self.say(f"{_PURPOSE}\nThe planner reads a town's rules, and this pack is {kind.noun}.", button=False)
        elif studio.checker.report.universe is None:
            self.say(f"{_PURPOSE}\nIt begins once the text has no errors.", button=False)
        elif visit or studio.doctor.is_automatic:
            state, share = doctor_state(studio)
            self.say(f"{_PURPOSE}\n{state}", busy=share is not None)
        else:
            self.say(_PURPOSE)


class DoctorBar(QWidget):
    """The doctor's status, progress and commands, shown beside the Reports panel's tabs."""

    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._studio, asks = commands.studio, commands.doctor
        self.state, self.progress = ElidedLabel(tone="small"), QProgressBar(textVisible=False)
        self.state.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.progress.setAccessibleName("Progress of the examination")
        self.progress.setFixedWidth(64)
        self._examine, self._stop = (CommandButton(each, "quiet", icon_only=True) for each in (asks.examine, asks.stop))
        enlarge = CommandButton(asks.enlarge, "quiet", icon_only=True)
        options = Button("Options of the doctor", "dots-horizontal", "quiet", icon_only=True)
        options.setMenu(QMenu(options))
        options.menu().addActions(asks.listed)
        self.setLayout(layout := row(self.state, 4, self.progress, self._examine, self._stop, enlarge, options, gap=0))
        layout.setStretch(0, 1)

    def refresh(self) -> None:
        doctor = self._studio.doctor
        state, share = doctor_state(self._studio) if doctor.diagnosis else ("", None)
        self.state.setText(state)
        set_look(self.state, "alert", "warning" if state and share is None else "")
        self.progress.setVisible(share is not None)
        self.progress.setValue(round(100 * (share or 0)))
        is_working = bool(doctor.visit and doctor.visit.is_under_way and not doctor.visit.is_resting)
        self._examine.setVisible(not is_working)
        self._stop.setVisible(is_working)


class FindingsEditor(Editor):
    """The findings at full size, shown in place of the editors."""

    title = "Findings"
    stems = ()

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.findings, self._state = FindingList(commands), ElidedLabel(tone="muted")
        close = Button("Close the findings", "close", "quiet", icon_only=True)
        close.clicked.connect(commands.editor_left)
        self.setLayout(layout := column(self.findings, gap=2))
        layout.insertLayout(0, row(Label(self.title, "title"), self._state, None, close, margins=(4, 0, 0, 0), gap=10))

    @classmethod
    def is_offered(cls, document: Document) -> bool:
        """This editor has no tab, and is opened from the Doctor tab."""
        return False

    def refresh(self) -> None:
        if diagnosis := self.studio.doctor.diagnosis:
            self._state.setText(doctor_state(self.studio)[0])
            self.findings.show_diagnosis(diagnosis)
        else:
            self.commands.editor_left.emit()
