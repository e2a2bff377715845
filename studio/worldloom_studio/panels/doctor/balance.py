"""The Balance tab: sweep one number of the pack over a range, and plot survival across it."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QProgressBar

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, ElidedLabel, Label, column, menu_text, plain_tip, row, set_look
from worldloom_studio.editors.chooser import Chooser
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.entry_list import Entry
from worldloom_studio.editors.forms.fields import WideButton
from worldloom_studio.editors.parts import ValueField, holder
from worldloom_studio.models.doctor.balance import Sweep
from worldloom_studio.models.doctor.wording import COMPILING
from worldloom_studio.models.document import Document
from worldloom_studio.models.forms.numbers import number_text
from worldloom_studio.panels.doctor.balance_plot import BalancePlot
from worldloom_studio.panels.panel import Promise

_PURPOSE = (
    "Pick any number in the pack, and see how long random play, a constant action and the planner live across its "
    "range. A right click on a number in a form or in the text leads here too."
)


class BalanceEditor(Editor):
    title = "Balance"
    stems = ()

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._balance = commands.studio.doctor.balance
        self._sweep: Sweep | None = None
        self.picker, self.chooser = WideButton("chevron-down"), Chooser(self, "Find a number")
        self.chooser.resize(560, 340)
        self.picker.setAccessibleName("Number to balance")
        self.low, self.high = ValueField("Lowest value"), ValueField("Highest value")
        self._go = Button("Measure", "play")
        self._go.setFixedWidth(100)
        self.plot, self.state = BalancePlot(), ElidedLabel(tone="small")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress of the balance")
        self.progress.setFixedWidth(110)
        self.offer = QMenu(self)
        for end in (self.low, self.high):
            end.setFixedWidth(70)
            end.returnPressed.connect(self._measure)
        self.picker.clicked.connect(self._list_numbers)
        self.chooser.picked.connect(self._pick)
        self._go.clicked.connect(self._measure_or_cancel)
        self.plot.chosen.connect(self._offer_value)

        self._range = holder(row(Label("from", "muted"), self.low, Label("to", "muted"), self.high, self._go))
        content = holder(body := column(self.plot, gap=2))
        body.addLayout(row(self.state, None, self.progress, margins=(4, 0, 4, 0)))
        body.setStretch(0, 1)
        self._promise = Promise(content, commands.show_problems)
        self.setLayout(layout := column(self._promise, gap=10))
        layout.insertLayout(0, top := row(self.picker, self._range))
        top.setStretch(0, 1)

    @classmethod
    def is_offered(cls, document: Document) -> bool:
        return document.source.kind.has_meters

    def refresh(self) -> None:
        sweep, town = self._balance.sweep, self.studio.doctor.town
        self.picker.setEnabled(town is not None)
        self._range.setVisible(sweep is not None)
        if not sweep or not town:
            self.picker.say("Pick a number", is_muted=True)
            self._promise.say(_PURPOSE, button=town is None)
            return
        if sweep is not self._sweep:
            self._sweep = sweep
            self._show_sweep(sweep)
        present, is_under_way = self._balance.present, self._balance.is_under_way
        self._go.relabel(*(("Cancel", "close") if is_under_way else ("Measure", "play")))
        value = present.value if present else None
        self.plot.show_points(sweep.values, sweep.points, value, town.lifespan, self._balance.is_stale)
        self.progress.setVisible(is_under_way)
        self.progress.setValue(100 * len(sweep.points) // len(sweep.values))
        self.state.setText(self._state(sweep))
        set_look(self.state, "alert", "warning" if self._balance.is_stale else "")
        self._promise.keep()

    def _show_sweep(self, sweep: Sweep) -> None:
        stem, _, rest = sweep.number.address.partition(".")
        self.picker.say(rest.removeprefix(f"{stem}."), self.document.source.file_name(stem))
        self.picker.setToolTip(plain_tip(sweep.number.address))
        for end, value in ((self.low, sweep.values[0]), (self.high, sweep.values[-1])):
            end.setModified(False)
            end.show_value(number_text(value))

    def _state(self, sweep: Sweep) -> str:
        done = f"{len(sweep.points)} of {len(sweep.values)} values"
        if self._balance.is_stale:
            return "Stale: something else in the pack has changed. Measure again."
        if self._balance.is_under_way:
            return COMPILING if self.studio.engine.is_compiling_planner else f"Measured {done}…"
        if len(sweep.points) < len(sweep.values):
            return f"Stopped after {done}."
        return "Bands are 95% intervals. The planner's line is known to be reachable; more may be."

    def _list_numbers(self) -> None:
        entries = [Entry(number.address, number_text(number.value)) for number in self._balance.numbers]
        self.chooser.offer(entries, self._range if self._range.isVisible() else self.picker)

    def _pick(self, address: str) -> None:
        for number in self._balance.numbers:
            if number.address == address:
                self.commands.doctor.balance_at(number.path)

    def _measure(self) -> None:
        self.commands.obey(partial(self._balance.measure, self.low.text(), self.high.text()))

    def _measure_or_cancel(self) -> None:
        if self._balance.is_under_way:
            self.commands.obey(self._balance.cancel)
        else:
            self._measure()

    def _offer_value(self, value: float, at: QPoint) -> None:
        if number := self._balance.present:
            self.offer.clear()
            text = menu_text(f"Set {number.address.rpartition('.')[2]} to {number_text(value)}")
            action = self.offer.addAction(text, partial(self.commands.obey, partial(self._balance.adopt, value)))
            action.setEnabled(value != number.value)
            self.offer.popup(at)
            self.offer.setActiveAction(action)
