"""The Balance tab: sweep one number of the pack over a range, and plot survival across it."""

from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QProgressBar

from worldloom_studio.models.forms.numbers import format_number
from worldloom_studio.models.jobs.engine_loader import EngineLoader
from worldloom_studio.models.town.doctor.balance import BalanceSweep
from worldloom_studio.models.town.doctor.formatting import COMPILING
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms.fields import WideButton
from worldloom_studio.ui.town.doctor.balance_plot import BalancePlot
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.widgets.controls import (
    Button,
    ElidedLabel,
    Label,
    hbox,
    menu_text,
    plain_tooltip,
    set_style_property,
    vbox,
)
from worldloom_studio.ui.widgets.editor_widgets import ValueField, container
from worldloom_studio.ui.widgets.entry_list import ListEntry
from worldloom_studio.ui.widgets.panel import Placeholder
from worldloom_studio.ui.widgets.search_popup import SearchPopup
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation

_PLACEHOLDER_TEXT = (
    "Pick any number in the pack, and see how long random play, a constant action and the planner live across its "
    "range. A right click on a number in a form or in the text leads here too."
)


class BalanceEditor(Editor):
    title = "Balance"
    placement = "last"
    file_stems = ()

    def __init__(
        self,
        workspace: Workspace,
        engine: EngineLoader,
        doctor: DoctorModel,
        edit_commands: EditCommands,
        navigation: Navigation,
        doctor_commands: DoctorCommands,
    ) -> None:
        super().__init__(workspace, edit_commands)
        self._engine, self._doctor, self._doctor_commands = engine, doctor, doctor_commands
        self._balance = doctor.balance
        self._sweep: BalanceSweep | None = None
        self.picker, self.number_popup = WideButton("chevron-down"), SearchPopup(self, "Find a number")
        self.number_popup.resize(560, 340)
        self.picker.setAccessibleName("Number to balance")
        self.low, self.high = ValueField("Lowest value"), ValueField("Highest value")
        self._measure_button = Button("Measure", "play")
        self._measure_button.setFixedWidth(100)
        self.plot, self.status_label = BalancePlot(), ElidedLabel(tone="small")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress of the balance")
        self.progress.setFixedWidth(110)
        self.value_menu = QMenu(self)
        for field in (self.low, self.high):
            field.setFixedWidth(70)
            field.returnPressed.connect(self._measure)
        self.picker.clicked.connect(self._show_number_popup)
        self.number_popup.picked.connect(self._select_number)
        self._measure_button.clicked.connect(self._measure_or_cancel)
        self.plot.value_chosen.connect(self._show_value_menu)

        self._range_controls = container(
            hbox(Label("from", "muted"), self.low, Label("to", "muted"), self.high, self._measure_button)
        )
        content = container(body := vbox(self.plot, spacing=2))
        body.addLayout(hbox(self.status_label, None, self.progress, margins=(4, 0, 4, 0)))
        body.setStretch(0, 1)
        self._placeholder = Placeholder(content, navigation.show_problems)
        self.setLayout(layout := vbox(self._placeholder, spacing=10))
        layout.insertLayout(0, top := hbox(self.picker, self._range_controls))
        top.setStretch(0, 1)

    def refresh(self) -> None:
        sweep, town = self._balance.sweep, self._doctor.town
        self.picker.setEnabled(town is not None)
        self._range_controls.setVisible(sweep is not None)
        if not sweep or not town:
            self.picker.set_content("Pick a number", is_muted=True)
            self._placeholder.show_message(_PLACEHOLDER_TEXT, button=town is None)
            return
        if sweep is not self._sweep:
            self._sweep = sweep
            self._show_sweep(sweep)
        current, is_running = self._balance.current_number, self._balance.is_running
        self._measure_button.set_label(*(("Cancel", "close") if is_running else ("Measure", "play")))
        value = current.value if current else None
        self.plot.set_points(sweep.values, sweep.points, value, town.lifespan, self._balance.is_stale)
        self.progress.setVisible(is_running)
        self.progress.setValue(100 * len(sweep.points) // len(sweep.values))
        self.status_label.setText(self._status_text(sweep))
        set_style_property(self.status_label, "alert", "warning" if self._balance.is_stale else "")
        self._placeholder.show_content()

    def _show_sweep(self, sweep: BalanceSweep) -> None:
        stem, _, rest = sweep.number.address.partition(".")
        self.picker.set_content(rest.removeprefix(f"{stem}."), self.document.source.file_name(stem))
        self.picker.setToolTip(plain_tooltip(sweep.number.address))
        for field, value in ((self.low, sweep.values[0]), (self.high, sweep.values[-1])):
            field.setModified(False)
            field.set_value(format_number(value))

    def _status_text(self, sweep: BalanceSweep) -> str:
        done = f"{len(sweep.points)} of {len(sweep.values)} values"
        if self._balance.is_stale:
            return "Stale: something else in the pack has changed. Measure again."
        if self._balance.is_running:
            return COMPILING if self._engine.is_compiling_planner else f"Measured {done}…"
        if len(sweep.points) < len(sweep.values):
            return f"Stopped after {done}."
        return "Bands are 95% intervals. The planner's line is known to be reachable; more may be."

    def _show_number_popup(self) -> None:
        entries = [ListEntry(number.address, format_number(number.value)) for number in self._balance.numbers]
        self.number_popup.show_below(entries, self._range_controls if self._range_controls.isVisible() else self.picker)

    def _select_number(self, address: str) -> None:
        for number in self._balance.numbers:
            if number.address == address:
                self._doctor_commands.balance_at(number.path)

    def _measure(self) -> None:
        self.workspace.execute(partial(self._balance.sweep_range, self.low.text(), self.high.text()))

    def _measure_or_cancel(self) -> None:
        if self._balance.is_running:
            self.workspace.execute(self._balance.cancel)
        else:
            self._measure()

    def _show_value_menu(self, value: float, point: QPoint) -> None:
        if number := self._balance.current_number:
            self.value_menu.clear()
            text = menu_text(f"Set {number.address.rpartition('.')[2]} to {format_number(value)}")
            action = self.value_menu.addAction(
                text, partial(self.workspace.execute, partial(self._balance.apply_value, value))
            )
            action.setEnabled(value != number.value)
            self.value_menu.popup(point)
            self.value_menu.setActiveAction(action)
