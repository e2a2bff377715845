"""The "Why it died" view: how the episode ended, and which causes moved the fatal meter."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QProgressBar

from worldloom.analysis.episodes import Episode
from worldloom.analysis.fates import Fate
from worldloom.universe import Universe
from worldloom_studio.models.formatting import elide
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.termination import LAYOUTS_PER_SEARCH, TerminationModel, TerminationReport
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import legible
from worldloom_studio.ui.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, Label, hbox, plain_tooltip, vbox

_MAX_TEXT_LENGTH = 160


class ClickableLabel(Label):
    """A word-wrapped label that emits `activated` on a click or Enter."""

    activated = Signal()

    def __init__(self, tone: str) -> None:
        super().__init__(tone=tone)
        self.setWordWrap(True)
        self.setMinimumWidth(1)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_text(self, text: str, hint: str = "") -> None:
        self.setText(elide(text, _MAX_TEXT_LENGTH))
        self.setToolTip(plain_tooltip(f"{text}\n{hint}".strip()))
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


class TerminationView(InspectView):
    def __init__(
        self,
        workspace: Workspace,
        inspection: InspectionModel,
        termination: TerminationModel,
        inspect_commands: InspectCommands,
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace = workspace
        self.model = termination
        self._shown_state: object = None
        self.headline, self.details, self.heading = (
            ClickableLabel("title"),
            ClickableLabel("small"),
            ElidedLabel("heading"),
        )
        self.bars = CauseBars("Where the meter went", "Click to go to the step on which it did most.")
        self.search_button, self.search_result = Button("Find a death", "skull-outline"), ElidedLabel("small")
        self.search_button.setToolTip(
            f"Play up to {LAYOUTS_PER_SEARCH} other layouts, and open the first in which it dies"
        )
        self._busy_bar = QProgressBar(maximum=0, textVisible=False)
        self._busy_bar.setAccessibleName("Looking for a death")
        self.setLayout(layout := vbox(self.headline, self.details, 6, self.heading, self.bars, spacing=3))
        layout.setStretchFactor(self.bars, 1)
        layout.addLayout(footer := hbox(self.search_button, self._busy_bar, self.search_result, spacing=10))
        footer.setStretchFactor(self.search_result, 1)
        footer.setStretchFactor(self._busy_bar, 1)
        self.headline.activated.connect(self._go_to_ending)
        self.details.activated.connect(self._go_to_next_refusal)
        self.bars.activated.connect(self._go_to_cause)
        self.search_button.clicked.connect(self._toggle_search)

    def refresh(self) -> None:
        model = self.model
        model.sync()
        report = model.report
        state = (report, model.has_failed, model.is_searching, model.layouts_survived, self._workspace.theme)
        if state != self._shown_state and (inspected := self.inspection.inspected):
            self._shown_state = state
            self._show_report(report, inspected.episode)
            self._update_search_controls(bool(report and not report.fate.died and inspected.episode.universe.can_fail))

    def _show_report(self, report: TerminationReport | None, episode: Episode) -> None:
        placeholder = "This episode could not be explained" if self.model.has_failed else "Going through the ledger"
        fate = report.fate if report else Fate(placeholder, False, 0)
        details = fate.details and f"{fate.details[0].upper()}{fate.details[1:]}."
        universe = episode.universe
        if report and not (universe.meter_colors() or universe.is_played_in_moves or universe.has_lessons):
            details += " Only a town has meters, and a ledger to say why."
        self.headline.set_text(f"{fate.headline}.", "Click to go there.")
        self.details.set_text(details, "Click to go to each refusal." if fate.refusals else "Click to go there.")
        self.heading.setText(_bars_heading(fate, episode).upper() if fate.cause_fractions else "")
        color = next((gauge.color for gauge in episode.moments[0].scene.gauges if gauge.name == fate.meter), None)
        bar_color = legible(color or self._workspace.theme.accent, self._workspace.theme)
        self.bars.set_bars(
            [
                CauseBar(cause.name, fraction, bar_color, (f"{fraction:.0%}" if fraction > 0.005 else "<1%",))
                for cause, fraction in fate.cause_fractions.items()
            ]
        )

    def _update_search_controls(self, can_search: bool) -> None:
        is_searching, layouts_survived = self.model.is_searching, self.model.layouts_survived
        assert self.inspection.inspected
        button_text, result_text = _search_labels(self.inspection.inspected.episode.universe)
        self.search_button.set_label(*(("Cancel", "close") if is_searching else (button_text, "skull-outline")))
        self.search_result.setText(f"{result_text} {layouts_survived:,} tried." if layouts_survived else "")
        self.search_button.setVisible(can_search)
        self._busy_bar.setVisible(can_search and is_searching)
        self.search_result.setVisible(can_search and not is_searching)

    def _toggle_search(self) -> None:
        self.model.toggle_search()
        self.refresh()

    def _go_to_ending(self) -> None:
        if (report := self.model.report) and (inspected := self.inspection.inspected):
            self.seek(report.fate.index if report.fate.died else len(inspected.episode.moments) - 1)

    def _go_to_next_refusal(self) -> None:
        if report := self.model.report:
            stops = [event.index for event in report.fate.refusals] or [report.fate.index]
            self.seek(next((stop for stop in stops if stop > self.inspection.timeline.index), stops[0]))

    def _go_to_cause(self, row_index: int) -> None:
        if (report := self.model.report) and (fate := report.fate).meter:
            self.seek(
                report.ledger.meters[fate.meter].largest_entry(
                    list(fate.cause_fractions)[row_index], fate.safest_index, fate.index
                )
            )


def _bars_heading(fate: Fate, episode: Episode) -> str:
    first, last = episode.step_at(fate.safest_index), episode.step_at(fate.index)
    title = f"What raised {fate.meter}" if fate.is_rising else f"Where the {fate.meter} went"
    return title if fate.died and not first else f"{title}, steps {first:,}–{last:,}"


def _search_labels(universe: Universe) -> tuple[str, str]:
    """Return the search button's text, and the start of the message for a search that finds nothing."""
    if universe.is_played_in_moves:
        return "Find a loss", "It lost none of the"
    return ("Find a failure", "It passed in all") if universe.has_lessons else ("Find a death", "It lived in all")
