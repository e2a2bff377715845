"""The list of the doctor's findings, each a card with its evidence, location and remedy."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QScrollArea, QSizePolicy

from worldloom.analysis.doctor.diagnosis import Diagnosis, Finding
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, column, icon, plain_tip, row, set_look
from worldloom_studio.editors.parts import Repeater, holder, remark
from worldloom_studio.models.doctor import places
from worldloom_studio.models.doctor.wording import all_clear
from worldloom_studio.models.wording import shorter

_GRAVE = ("not-survived", "reward-hack", "unreachable")
_INDENT = 25
_ROOM_FOR_FILE = 340


class FindingList(QScrollArea):
    def __init__(self, commands: Commands) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._studio, self._shown = commands.studio, object()
        self.verdict, self.cards, self.notes = Verdict(), Repeater(lambda _: FindingCard(commands)), remark()
        self.notes.setMinimumWidth(1)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setWidget(holder(column(self.verdict, self.cards, self.notes, None, margins=(0, 0, 2, 0))))

    def show_diagnosis(self, diagnosis: Diagnosis) -> None:
        studio, theme = self._studio, self._studio.theme
        state = diagnosis.findings, diagnosis.notes, diagnosis.is_final and diagnosis, studio.checker.report, theme
        if state == self._shown:
            return
        self._shown = state
        for card, finding in zip(self.cards.hold(len(diagnosis.findings)), diagnosis.findings, strict=True):
            card.show_finding(finding, diagnosis)
        self.verdict.setVisible(not diagnosis.findings)
        if diagnosis.is_final:
            color = theme.muted if studio.doctor.is_stale else theme.good
            self.verdict.say("Nothing to report", all_clear(diagnosis), "check-circle", color)
        else:
            reasons = "The planner may do better with more time. Findings come after that."
            self.verdict.say("A first answer", reasons, "timer-sand", theme.muted)
        self.notes.setText("\n".join(diagnosis.notes))
        self.notes.setVisible(bool(diagnosis.notes))


class Verdict(QFrame):
    """A card with an icon and a message, and details under them."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("inset")
        self.message, self.reasons, self._mark = remark(tone="title"), remark(), QLabel()
        self._mark.setFixedWidth(_INDENT - 6)
        self.reasons.setContentsMargins(_INDENT, 0, 0, 0)
        for label in (self.message, self.reasons):
            label.setMinimumWidth(1)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._head = row(self._mark, self.message)
        self._head.setAlignment(self._mark, Qt.AlignmentFlag.AlignTop)
        self._lines = column(self.reasons, margins=(10, 8, 10, 8), gap=3)
        self._lines.insertLayout(0, self._head)
        self.setLayout(self._lines)

    def say(self, message: str, reasons: str, mark: str, color: str) -> None:
        self.message.setText(message)
        self.reasons.setText(reasons)
        self._mark.setPixmap(icon(mark, color).pixmap(17))


class FindingCard(Verdict):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._commands, self._studio = commands, commands.studio
        self.code, self.hint = ElidedLabel(tone="small"), remark(tone="verdict")
        self.place, self.watch = Button("", tone="offer"), Button("Watch", tone="offer")
        self.remedy = Button("", tone="remedy")
        self.hint.setContentsMargins(_INDENT, 0, 0, 0)
        self.hint.setMinimumWidth(1)
        self._place: tuple[str, int | None] = "", None
        for button in (self.place, self.remedy):
            button.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
            button.setMinimumWidth(40)
        self.place.clicked.connect(self._go_there)
        self.watch.clicked.connect(self._watch)
        self.remedy.clicked.connect(self._mend)
        self._lines.insertLayout(1, row(self.code, self.place, None, self.watch, margins=(_INDENT, 0, 0, 0), gap=4))
        self._lines.addWidget(self.hint)
        self._lines.addLayout(row(self.remedy, None, margins=(_INDENT, 0, 0, 0)))

    def show_finding(self, finding: Finding, diagnosis: Diagnosis) -> None:
        studio, theme = self._studio, self._studio.theme
        self._finding, self._examined = finding, diagnosis.town.source
        is_stale = studio.doctor.is_stale
        mark, color = ("alert-circle", theme.danger) if finding.code in _GRAVE else ("alert", theme.warning)
        self.say(finding.message, "\n".join(finding.evidence), mark, theme.muted if is_stale else color)
        set_look(self.message, "tone", "muted" if is_stale else "title")
        self.code.setText(finding.code)
        self.hint.setText(finding.hint[:1].upper() + finding.hint[1:])
        is_there = not is_stale or places.is_still_there(finding, self._examined, studio)
        self.place.setVisible(is_there)
        self._place = places.place_of(finding, studio)
        self._name_place()
        self.watch.setToolTip(plain_tip(finding.witness.caption))
        self.remedy.setVisible(finding.remedy is not None)
        if remedy := finding.remedy:
            fits = not is_stale and places.fits(remedy, self._examined, studio)
            self.remedy.relabel(shorter(remedy.label, 60), "auto-fix")
            self.remedy.setEnabled(fits)
            tip = "This edits the pack, as one step to undo." if fits else "The text has changed. Examine it again."
            self.remedy.setToolTip(plain_tip(f"{remedy.label}\n{tip}"))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_place()

    def _name_place(self) -> None:
        file, line = self._place
        whole = f"{file}:{line}" if line else file
        self.place.relabel(whole if self.width() >= _ROOM_FOR_FILE else f"Line {line}" if line else "File")
        self.place.setAccessibleName(f"Go to {whole}")
        self.place.setToolTip(plain_tip(f"Go to {whole}"))

    def _go_there(self) -> None:
        self._commands.obey(partial(self._studio.document.select, self._finding.path))

    def _watch(self) -> None:
        self._commands.doctor.watch_finding(self._finding)

    def _mend(self) -> None:
        if remedy := self._finding.remedy:
            self._commands.obey(partial(places.apply_remedy, remedy, self._examined, self._studio))
