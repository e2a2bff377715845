"""The Ledger view: what changed one meter, or the reward, on this step and in total so far."""

import heapq
import math

from PySide6.QtCore import Qt

from worldloom.analysis.causes import Cause
from worldloom.analysis.ledger import Account
from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, Label, Picker, column, menu_text, row
from worldloom_studio.models.inspect.inquest import Findings
from worldloom_studio.models.wording import signed
from worldloom_studio.panels.inspect.cause_bars import CauseBar, CauseBars
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.canvas import legible

_FIGURE = 58
_MOST_CAUSES = 100
_REWARD = ""
"""The reward's key among the names of meters, one of which may well be "reward"."""


class LedgerView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.inquest = self.studio.inquest
        self._findings: Findings | None = None
        self._drawn: object = None
        self._wanted: str | None = None
        """The account that the user selected. Until there is one, the meter that ended the episode is shown."""
        self._name = _REWARD
        self._totals: dict[Cause, float] = {}
        """Each cause's total over the whole episode. They fix the rows' order, so rows stay put while scrubbing."""
        self.picker, self.balance = Picker("Account"), ElidedLabel("small")
        self.picker.setMaximumWidth(150)
        self.bars = CauseBars("Entries", "Click to go to its next entry.", _FIGURE)
        headings = [Label(text, "small") for text in ("this step", "so far")]
        for heading in headings:
            heading.setFixedWidth(_FIGURE)
            heading.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(layout := column(self.bars, self.balance, gap=3))
        layout.insertLayout(0, row(self.picker, None, *headings, gap=0))
        self.picker.picked.connect(self._choose)
        self.bars.activated.connect(self._go_to_next_entry)

    def refresh(self) -> None:
        self.inquest.follow()
        findings, index = self.inquest.findings, self.inspection.timeline.index
        if (state := (findings, self.inquest.has_failed, self._wanted, index, self.studio.theme)) == self._drawn:
            return
        self._drawn = state
        self.picker.setEnabled(findings is not None)
        if not findings:
            self.bars.show_bars([])
            self.balance.setText("There is no ledger." if self.inquest.has_failed else "Going through the ledger.")
            return
        if findings is not self._findings:
            self._open(findings)
        self._show_entries(findings, index)

    def _account(self, findings: Findings) -> Account:
        return findings.ledger.meters.get(self._name, findings.ledger.reward)

    def _open(self, findings: Findings) -> None:
        choices = {name: menu_text(name) for name in findings.ledger.meters} | {_REWARD: "Reward"}
        self._findings = findings
        self._name = next(name for name in (self._wanted, findings.fate.meter, *choices) if name in choices)
        self.picker.offer(choices, self._name, self._name)
        account = self._account(findings)
        totals = dict.fromkeys(account.causes, 0.0) | account.between()
        self._totals = dict(heapq.nlargest(_MOST_CAUSES, totals.items(), key=lambda entry: abs(entry[1])))

    def _show_entries(self, findings: Findings, index: int) -> None:
        account, theme, scene = self._account(findings), self.studio.theme, self.inspection.actual.scene
        now, so_far = account.at(index), account.between(last=index)
        gauge = next((gauge for gauge in scene.gauges if gauge.name == self._name), None)
        color = legible(gauge.color if gauge else theme.accent, theme)
        largest = max(map(abs, [*self._totals.values(), *so_far.values()]), default=0) or 1
        bars = []
        for cause in self._totals:
            total = so_far.get(cause, 0)
            figures = (signed(now[cause]) if cause in now else "", signed(total))
            bars.append(CauseBar(cause.name, abs(total) / largest, color, figures))
        self.bars.show_bars(bars)
        change = math.fsum(so_far.values())
        if gauge:
            balance = (
                f"{abs(round(gauge.value - change, 6)):.3g} at first, {signed(change)} so far, {gauge.value:.3g} now"
            )
        else:
            balance = f"{signed(change)} so far" + (
                "" if findings.ledger.meters else ". Only a town has meters to book."
            )
        left_out = len(account.causes) - len(self._totals)
        self.balance.setText(f"{balance}; {left_out:,} smaller causes are not listed" if left_out else balance)

    def _choose(self, name: str) -> None:
        self._wanted, self._findings, self._drawn = name, None, None
        self.refresh()

    def _go_to_next_entry(self, number: int) -> None:
        if self._findings:
            self.seek(self._account(self._findings).next(list(self._totals)[number], self.inspection.timeline.index))
