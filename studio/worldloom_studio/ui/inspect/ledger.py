"""The Ledger view: what changed one meter, or the reward, on this step and in total so far."""

import heapq
import math

from PySide6.QtCore import Qt

from worldloom.analysis.ledger import LedgerAccount
from worldloom.kinds.town.analysis.causes import Cause
from worldloom_studio.models.formatting import format_signed
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.termination import TerminationModel, TerminationReport
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render.canvas import legible
from worldloom_studio.ui.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import ElidedLabel, Label, Picker, hbox, menu_text, vbox

_VALUE_WIDTH = 58
_MAX_CAUSES = 100
_REWARD = ""
"""The reward's key among the names of meters, one of which may well be "reward"."""


class LedgerView(InspectView):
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
        self._report: TerminationReport | None = None
        self._shown_state: object = None
        self._selected_account: str | None = None
        """The account that the user selected. Until there is one, the meter that ended the episode is shown."""
        self._account_name = _REWARD
        self._totals: dict[Cause, float] = {}
        """Each cause's total over the whole episode. They fix the rows' order, so rows stay put while scrubbing."""
        self.picker, self.balance = Picker("Account"), ElidedLabel("small")
        self.picker.setMaximumWidth(150)
        self.bars = CauseBars("Entries", "Click to go to its next entry.", _VALUE_WIDTH)
        headings = [Label(text, "small") for text in ("this step", "so far")]
        for heading in headings:
            heading.setFixedWidth(_VALUE_WIDTH)
            heading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout := vbox(self.bars, self.balance, spacing=3))
        layout.insertLayout(0, hbox(self.picker, None, *headings, spacing=0))
        self.picker.picked.connect(self._select_account)
        self.bars.activated.connect(self._go_to_next_entry)

    def refresh(self) -> None:
        self.model.sync()
        report, index = self.model.report, self.inspection.timeline.index
        if (
            state := (report, self.model.has_failed, self._selected_account, index, self._workspace.theme)
        ) == self._shown_state:
            return
        self._shown_state = state
        self.picker.setEnabled(report is not None)
        if not report:
            self.bars.set_bars([])
            self.balance.setText("There is no ledger." if self.model.has_failed else "Going through the ledger.")
            return
        if report is not self._report:
            self._load_account(report)
        self._show_entries(report, index)

    def _account(self, report: TerminationReport) -> LedgerAccount:
        return report.ledger.meters.get(self._account_name, report.ledger.reward)

    def _load_account(self, report: TerminationReport) -> None:
        choices = {name: menu_text(name) for name in report.ledger.meters} | {_REWARD: "Reward"}
        self._report = report
        self._account_name = next(
            name for name in (self._selected_account, report.fate.meter, *choices) if name in choices
        )
        self.picker.set_choices(choices, self._account_name, self._account_name)
        account = self._account(report)
        totals = dict.fromkeys(account.causes, 0.0) | account.between()
        self._totals = dict(heapq.nlargest(_MAX_CAUSES, totals.items(), key=lambda entry: abs(entry[1])))

    def _show_entries(self, report: TerminationReport, index: int) -> None:
        account, theme, scene = self._account(report), self._workspace.theme, self.inspection.actual_moment.scene
        now, so_far = account.at(index), account.between(last=index)
        gauge = next((gauge for gauge in scene.gauges if gauge.name == self._account_name), None)
        color = legible(gauge.color if gauge else theme.accent, theme)
        largest = max(map(abs, [*self._totals.values(), *so_far.values()]), default=0) or 1
        bars = []
        for cause in self._totals:
            total = so_far.get(cause, 0)
            value_texts = (format_signed(now[cause]) if cause in now else "", format_signed(total))
            bars.append(CauseBar(cause.name, abs(total) / largest, color, value_texts))
        self.bars.set_bars(bars)
        change = math.fsum(so_far.values())
        if gauge:
            balance = (
                f"{abs(round(gauge.value - change, 6)):.3g} at first, {format_signed(change)} so far, "
                f"{gauge.value:.3g} now"
            )
        else:
            balance = f"{format_signed(change)} so far" + (
                "" if report.ledger.meters else ". Only a town has meters to book."
            )
        hidden_count = len(account.causes) - len(self._totals)
        self.balance.setText(f"{balance}; {hidden_count:,} smaller causes are not listed" if hidden_count else balance)

    def _select_account(self, name: str) -> None:
        self._selected_account, self._report, self._shown_state = name, None, None
        self.refresh()

    def _go_to_next_entry(self, row_index: int) -> None:
        if self._report:
            self.seek(
                self._account(self._report).next_entry(list(self._totals)[row_index], self.inspection.timeline.index)
            )
