"""The doctor's commands: examine the town, watch the planner, and balance a number."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu

from worldloom.analysis.doctor.diagnosis import Finding, Player
from worldloom.universe.findings import Path
from worldloom_studio.controls import Command

if TYPE_CHECKING:
    from worldloom_studio.commands import Commands


class DoctorCommands:
    def __init__(self, commands: "Commands", add: Callable[..., Command]) -> None:
        self._commands, self._doctor = commands, commands.studio.doctor
        self.show = Command(commands.window, "Show the doctor", keys="F7")
        self.examine = add(self._examine, "Examine now", "stethoscope", "Ctrl+F7", "Examine the town in full")
        self.stop = add(self._doctor.stop, "Stop examining", "close")
        self.automatic = add(self._switch, "Examine after each edit")
        self.automatic.setCheckable(True)
        self.enlarge = add(partial(commands.show_editor, "Findings"), "Read the findings large", "arrow-expand")
        self.watch_planner = add(partial(self._watch, "planner"), "Watch the planner", "play-circle-outline")
        self.watch_earner = add(partial(self._watch, "reward_planner"), "Watch the planner play for reward")
        self.balance = add(self._balance_selected, "Balance a number", "scale-balance", "Ctrl+B")
        self.examine.long_name = "Doctor: examine now"
        self.automatic.long_name = "Doctor: examine after each edit, or not"
        self.listed = [self.examine, self.automatic, self.enlarge, self.watch_planner, self.watch_earner, self.balance]

    def refresh(self) -> None:
        doctor, visit = self._doctor, self._doctor.visit
        scores = doctor.diagnosis.scores if doctor.diagnosis else {}
        self.examine.setEnabled(doctor.town is not None and self._commands.studio.checker.report.universe is not None)
        self.stop.setEnabled(bool(visit and visit.is_under_way))
        self.automatic.setChecked(doctor.is_automatic)
        self.enlarge.setEnabled(bool(scores))
        self.watch_planner.setEnabled("planner" in scores)
        self.watch_earner.setEnabled("reward_planner" in scores)
        self.balance.setEnabled(doctor.town is not None)

    def watch_player(self, player: Player) -> None:
        self._commands.obey(partial(self._watch, player))

    def watch_finding(self, finding: Finding) -> None:
        self._doctor.screening.show_finding(finding)
        self._commands.show_editor("Watch")

    def balance_at(self, path: Path) -> None:
        if self._commands.obey(partial(self._doctor.balance.pick, path)):
            self._commands.show_editor("Balance")

    def pop_up(self, menu: QMenu, path: Path, at: QPoint) -> None:
        """Show a single-use context menu, adding "Balance this number" if there is a number at `path`."""
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        if self._doctor.balance.number_at(path):
            menu.addSeparator()
            menu.addAction("Balance this number", partial(self.balance_at, path))
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(at)

    def _examine(self) -> None:
        self._doctor.examine()
        self.show.trigger()

    def _switch(self) -> None:
        self._doctor.set_automatic(self.automatic.isChecked())

    def _watch(self, player: Player) -> None:
        if diagnosis := self._doctor.diagnosis:
            self._doctor.screening.show_player(diagnosis, player)
            self._commands.show_editor("Watch")

    def _balance_selected(self) -> None:
        balance, selection = self._doctor.balance, self._commands.studio.document.selection
        if (number := balance.number_at(selection)) and number != balance.present:
            balance.pick(selection)
        self._commands.show_editor("Balance")
