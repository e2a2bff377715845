"""The doctor's commands: examine the town, watch the planner, and balance a number."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from worldloom.kinds.town.doctor.diagnosis import Finding, Player
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town.doctor.model import DoctorModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation


class DoctorCommands(CommandGroup):
    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        doctor: DoctorModel,
        navigation: Navigation,
        edit_commands: EditCommands,
    ) -> None:
        super().__init__(window, workspace)
        self._doctor, self._navigation = doctor, navigation
        edit_commands.context_menu_requested.connect(self._extend_context_menu)
        add_command = self.add_command
        self.show = Command(window, "Show the doctor", shortcut="F7")
        self.examine = add_command(self._examine, "Examine now", "stethoscope", "Ctrl+F7", "Examine the town in full")
        self.stop = add_command(self._doctor.stop, "Stop examining", "close")
        self.toggle_automatic = add_command(self._toggle_automatic, "Examine after each edit")
        self.toggle_automatic.setCheckable(True)
        self.open_findings = add_command(
            partial(navigation.show_editor, "Findings"), "Read the findings large", "arrow-expand"
        )
        self.watch_planner = add_command(partial(self._watch, "planner"), "Watch the planner", "play-circle-outline")
        self.watch_reward_planner = add_command(
            partial(self._watch, "reward_planner"), "Watch the planner play for reward"
        )
        self.balance = add_command(self._balance_selected, "Balance a number", "scale-balance", "Ctrl+B")
        self.examine.long_name = "Doctor: examine now"
        self.toggle_automatic.long_name = "Doctor: examine after each edit, or not"
        self.menu_commands = [
            self.examine,
            self.toggle_automatic,
            self.open_findings,
            self.watch_planner,
            self.watch_reward_planner,
            self.balance,
        ]

    def refresh(self) -> None:
        doctor, examination = self._doctor, self._doctor.examination
        scores = doctor.diagnosis.scores if doctor.diagnosis else {}
        self.examine.setEnabled(doctor.town is not None and self._workspace.checker.report.universe is not None)
        self.stop.setEnabled(bool(examination and examination.is_running))
        self.toggle_automatic.setChecked(doctor.is_automatic)
        self.open_findings.setEnabled(bool(scores))
        self.watch_planner.setEnabled("planner" in scores)
        self.watch_reward_planner.setEnabled("reward_planner" in scores)
        self.balance.setEnabled(doctor.town is not None)

    def watch_player(self, player: Player) -> None:
        self._workspace.execute(partial(self._watch, player))

    def watch_finding(self, finding: Finding) -> None:
        self._doctor.episode_player.show_finding(finding)
        self._navigation.show_editor("Watch")

    def balance_at(self, path: PackPath) -> None:
        if self._workspace.execute(partial(self._doctor.balance.sweep_at, path)):
            self._navigation.show_editor("Balance")

    def _extend_context_menu(self, menu: QMenu, path: PackPath) -> None:
        if self._doctor.balance.number_at(path):
            menu.addSeparator()
            menu.addAction("Balance this number", partial(self.balance_at, path))

    def _examine(self) -> None:
        self._doctor.examine()
        self.show.trigger()

    def _toggle_automatic(self) -> None:
        self._doctor.set_automatic(self.toggle_automatic.isChecked())

    def _watch(self, player: Player) -> None:
        if diagnosis := self._doctor.diagnosis:
            self._doctor.episode_player.show_player(diagnosis, player)
            self._navigation.show_editor("Watch")

    def _balance_selected(self) -> None:
        balance, selection = self._doctor.balance, self._workspace.document.selection
        if (number := balance.number_at(selection)) and number != balance.current_number:
            balance.sweep_at(selection)
        self._navigation.show_editor("Balance")
