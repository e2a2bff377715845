"""The "Why it died" view: how the episode ended, and which causes moved the fatal meter."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar

from worldloom.analysis.episodes import Episode
from worldloom.analysis.fates import Fate
from worldloom.universe import Universe
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, column, plain_tip, row
from worldloom_studio.models.inspect.inquest import LAYOUTS, Findings
from worldloom_studio.models.wording import shorter
from worldloom_studio.panels.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.canvas import legible

_LONGEST_SENTENCE = 160


class Sentence(Label):
    """A word-wrapped label that emits `activated` on a click or Enter."""

    activated = Signal()

    def __init__(self, tone: str) -> None:
        super().__init__(tone=tone)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def say(self, text: str, hint: str = "") -> None:
        self.setText(shorter(text, _LONGEST_SENTENCE))
        self.setToolTip(plain_tip(f"{text}\n{hint}".strip()))
        self.setVisible(bool(text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.activated.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit()
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.hasFocus():
            with QPainter(self) as painter:
                painter.setPen(self.palette().highlight().color())
                painter.drawRoundedRect(self.rect().adjusted(0, 0, -1, -1), 3, 3)


class FateView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.inquest = self.studio.inquest
        self._drawn: object = None
        self.headline, self.details, self.heading = Sentence("title"), Sentence("small"), ElidedLabel("heading")
        self.bars = CauseBars("Where the meter went", "Click to go to the step on which it did most.")
        self.search, self.outcome = Button("Find a death", "skull-outline"), ElidedLabel("small")
        self.search.setToolTip(f"Play up to {LAYOUTS} other layouts, and open the first in which it dies")
        self._busy = QProgressBar(maximum=0, textVisible=False)
        self._busy.setAccessibleName("Looking for a death")
        self.setLayout(layout := column(self.headline, self.details, 6, self.heading, self.bars, gap=3))
        layout.setStretchFactor(self.bars, 1)
        layout.addLayout(foot := row(self.search, self._busy, self.outcome, gap=10))
        foot.setStretchFactor(self.outcome, 1)
        foot.setStretchFactor(self._busy, 1)
        self.headline.activated.connect(self._go_to_fate)
        self.details.activated.connect(self._go_to_next_refusal)
        self.bars.activated.connect(self._go_to_cause)
        self.search.clicked.connect(self._toggle_search)

    def refresh(self) -> None:
        inquest = self.inquest
        inquest.follow()
        findings = inquest.findings
        state = (findings, inquest.has_failed, inquest.is_searching, inquest.survived, self.studio.theme)
        if state != self._drawn and (subject := self.inspection.subject):
            self._drawn = state
            self._show_fate(findings, subject.episode)
            self._show_search(bool(findings and not findings.fate.died and subject.episode.universe.can_fail))

    def _show_fate(self, findings: Findings | None, episode: Episode) -> None:
        waiting = "This episode could not be explained" if self.inquest.has_failed else "Going through the ledger"
        fate = findings.fate if findings else Fate(waiting, False, 0)
        details = fate.details and f"{fate.details[0].upper()}{fate.details[1:]}."
        universe = episode.universe
        if findings and not (universe.meter_colors() or universe.is_played_in_moves or universe.has_lessons):
            details += " Only a town has meters, and a ledger to say why."
        self.headline.say(f"{fate.headline}.", "Click to go there.")
        self.details.say(details, "Click to go to each refusal." if fate.refusals else "Click to go there.")
        self.heading.setText(_heading(fate, episode).upper() if fate.shares else "")
        color = next((gauge.color for gauge in episode.moments[0].scene.gauges if gauge.name == fate.meter), None)
        ink = legible(color or self.studio.theme.accent, self.studio.theme)
        self.bars.show_bars(
            [
                CauseBar(cause.name, share, ink, (f"{share:.0%}" if share > 0.005 else "<1%",))
                for cause, share in fate.shares.items()
            ]
        )

    def _show_search(self, is_offered: bool) -> None:
        is_searching, survived = self.inquest.is_searching, self.inquest.survived
        assert self.inspection.subject
        wanted, verdict = _search_words(self.inspection.subject.episode.universe)
        self.search.relabel(*(("Cancel", "close") if is_searching else (wanted, "skull-outline")))
        self.outcome.setText(f"{verdict} {survived:,} tried." if survived else "")
        self.search.setVisible(is_offered)
        self._busy.setVisible(is_offered and is_searching)
        self.outcome.setVisible(is_offered and not is_searching)

    def _toggle_search(self) -> None:
        self.inquest.toggle_search()
        self.refresh()

    def _go_to_fate(self) -> None:
        if (findings := self.inquest.findings) and (subject := self.inspection.subject):
            self.seek(findings.fate.index if findings.fate.died else len(subject.episode.moments) - 1)

    def _go_to_next_refusal(self) -> None:
        if findings := self.inquest.findings:
            stops = [event.index for event in findings.fate.refusals] or [findings.fate.index]
            self.seek(next((stop for stop in stops if stop > self.inspection.timeline.index), stops[0]))

    def _go_to_cause(self, number: int) -> None:
        if (findings := self.inquest.findings) and (fate := findings.fate).meter:
            self.seek(findings.ledger.meters[fate.meter].peak(list(fate.shares)[number], fate.since, fate.index))


def _heading(fate: Fate, episode: Episode) -> str:
    first, last = episode.step_at(fate.since), episode.step_at(fate.index)
    subject = f"What raised {fate.meter}" if fate.rose else f"Where the {fate.meter} went"
    return subject if fate.died and not first else f"{subject}, steps {first:,}–{last:,}"


def _search_words(universe: Universe) -> tuple[str, str]:
    """Return the search button's text, and the start of the message for a search that finds nothing."""
    if universe.is_played_in_moves:
        return "Find a loss", "It lost none of the"
    return ("Find a failure", "It passed in all") if universe.has_lessons else ("Find a death", "It lived in all")
