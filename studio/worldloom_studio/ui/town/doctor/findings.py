"""The list of the doctor's findings, each a card with its evidence, location and remedy."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy

from worldloom.kinds.town.doctor.diagnosis import Diagnosis, Finding
from worldloom_studio.models.formatting import elide
from worldloom_studio.models.town.doctor import findings
from worldloom_studio.models.town.doctor.formatting import no_findings_text
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.widgets.controls import (
    Button,
    ElidedLabel,
    hbox,
    icon,
    plain_tooltip,
    set_style_property,
    vbox,
)
from worldloom_studio.ui.widgets.editor_widgets import Repeater, container, wrapped_label

_SEVERE_CODES = ("not-survived", "reward-hack", "unreachable")
_INDENT = 25
_MIN_WIDTH_FOR_FILE_NAME = 340


class FindingList(QScrollArea):
    def __init__(self, workspace: Workspace, doctor: DoctorModel, doctor_commands: DoctorCommands) -> None:
        super().__init__(widgetResizable=True)
        self._workspace, self._doctor = workspace, doctor
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._shown_state = object()
        self.summary_card, self.cards, self.notes = (
            MessageCard(),
            Repeater(lambda _: FindingCard(workspace, doctor, doctor_commands)),
            wrapped_label(),
        )
        self.notes.setMinimumWidth(1)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(container(vbox(self.summary_card, self.cards, self.notes, None, margins=(0, 0, 2, 0))))

    def set_diagnosis(self, diagnosis: Diagnosis) -> None:
        theme = self._workspace.theme
        state = (
            diagnosis.findings,
            diagnosis.notes,
            diagnosis.is_final and diagnosis,
            self._workspace.checker.report,
            theme,
        )
        if state == self._shown_state:
            return
        self._shown_state = state
        for card, finding in zip(self.cards.set_count(len(diagnosis.findings)), diagnosis.findings, strict=True):
            card.set_finding(finding, diagnosis)
        self.summary_card.setVisible(not diagnosis.findings)
        if diagnosis.is_final:
            color = theme.muted if self._doctor.is_stale else theme.good
            self.summary_card.set_message("Nothing to report", no_findings_text(diagnosis), "check-circle", color)
        else:
            details = "The planner may do better with more time. Findings come after that."
            self.summary_card.set_message("A first answer", details, "timer-sand", theme.muted)
        self.notes.setText("\n".join(diagnosis.notes))
        self.notes.setVisible(bool(diagnosis.notes))


class MessageCard(QFrame):
    """A card with an icon and a message, and details under them."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("inset")
        self.message, self.details, self._icon = wrapped_label(tone="title"), wrapped_label(), QLabel()
        self._icon.setFixedWidth(_INDENT - 6)
        self.details.setContentsMargins(_INDENT, 0, 0, 0)
        for label in (self.message, self.details):
            label.setMinimumWidth(1)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._header = hbox(self._icon, self.message)
        self._header.setAlignment(self._icon, Qt.AlignmentFlag.AlignTop)
        self._layout = vbox(self.details, margins=(10, 8, 10, 8), spacing=3)
        self._layout.insertLayout(0, self._header)
        self.setLayout(self._layout)

    def set_message(self, message: str, details: str, icon_name: str, color: str) -> None:
        self.message.setText(message)
        self.details.setText(details)
        self._icon.setPixmap(icon(icon_name, color).pixmap(17))


class FindingCard(MessageCard):
    def __init__(self, workspace: Workspace, doctor: DoctorModel, doctor_commands: DoctorCommands) -> None:
        super().__init__()
        self._workspace, self._doctor, self._doctor_commands = workspace, doctor, doctor_commands
        self.code, self.hint = ElidedLabel(tone="small"), wrapped_label(tone="note")
        self.location_button, self.watch_button = Button("", tone="offer"), Button("Watch", tone="offer")
        self.remedy_button = Button("", tone="remedy")
        self.hint.setContentsMargins(_INDENT, 0, 0, 0)
        self.hint.setMinimumWidth(1)
        self._location: tuple[str, int | None] = "", None
        for button in (self.location_button, self.remedy_button):
            button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            button.setMinimumWidth(40)
        self.location_button.clicked.connect(self._go_to_location)
        self.watch_button.clicked.connect(self._watch)
        self.remedy_button.clicked.connect(self._apply_remedy)
        self._layout.insertLayout(
            1, hbox(self.code, self.location_button, None, self.watch_button, margins=(_INDENT, 0, 0, 0), spacing=4)
        )
        self._layout.addWidget(self.hint)
        self._layout.addLayout(hbox(self.remedy_button, None, margins=(_INDENT, 0, 0, 0)))

    def set_finding(self, finding: Finding, diagnosis: Diagnosis) -> None:
        theme = self._workspace.theme
        self._finding, self._examined_source = finding, diagnosis.town.source
        is_stale = self._doctor.is_stale
        icon_name, color = ("alert-circle", theme.danger) if finding.code in _SEVERE_CODES else ("alert", theme.warning)
        self.set_message(finding.message, "\n".join(finding.evidence), icon_name, theme.muted if is_stale else color)
        set_style_property(self.message, "tone", "muted" if is_stale else "title")
        self.code.setText(finding.code)
        self.hint.setText(finding.hint[:1].upper() + finding.hint[1:])
        location_exists = not is_stale or findings.is_path_current(finding, self._examined_source, self._workspace)
        self.location_button.setVisible(location_exists)
        self._location = findings.finding_location(finding, self._workspace)
        self._update_location_button()
        self.watch_button.setToolTip(plain_tooltip(finding.example.caption))
        self.remedy_button.setVisible(finding.remedy is not None)
        if remedy := finding.remedy:
            is_applicable = not is_stale and findings.can_apply_remedy(remedy, self._examined_source, self._workspace)
            self.remedy_button.set_label(elide(remedy.label, 60), "auto-fix")
            self.remedy_button.setEnabled(is_applicable)
            tip = (
                "This edits the pack, as one step to undo."
                if is_applicable
                else "The text has changed. Examine it again."
            )
            self.remedy_button.setToolTip(plain_tooltip(f"{remedy.label}\n{tip}"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_location_button()

    def _update_location_button(self) -> None:
        file, line = self._location
        location = f"{file}:{line}" if line else file
        self.location_button.set_label(
            location if self.width() >= _MIN_WIDTH_FOR_FILE_NAME else f"Line {line}" if line else "File"
        )
        self.location_button.setAccessibleName(f"Go to {location}")
        self.location_button.setToolTip(plain_tooltip(f"Go to {location}"))

    def _go_to_location(self) -> None:
        self._workspace.execute(partial(self._workspace.document.select, self._finding.path))

    def _watch(self) -> None:
        self._doctor_commands.watch_finding(self._finding)

    def _apply_remedy(self) -> None:
        if remedy := self._finding.remedy:
            self._workspace.execute(partial(findings.apply_remedy, remedy, self._examined_source, self._workspace))
