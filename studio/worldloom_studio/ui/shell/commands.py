"""Create every feature's commands, and hand them and the models to the views that name them."""

from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QWidget

from worldloom_studio.models.studio import Studio
from worldloom_studio.models.workspace.folders import ensure_folder
from worldloom_studio.theme import DARK, LIGHT
from worldloom_studio.ui.benchmark.dialog import BenchmarkDialog
from worldloom_studio.ui.deploy.commands import DeployCommands
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.shell.about import AboutDialog
from worldloom_studio.ui.sweeps import SweepDialog
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.train.live_commands import LiveViewCommands
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.widgets.prompts import Prompts
from worldloom_studio.ui.widgets.view_factory import ViewFactory
from worldloom_studio.ui.workspace.command_group import CommandGroup
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.file_commands import FileCommands
from worldloom_studio.ui.workspace.navigation import Navigation

Dialog = TypeVar("Dialog", bound=QDialog)


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class StudioCommands(CommandGroup):
    """The command groups of all features, and the commands of the window itself. Only the shell may use it."""

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        workspace, training = studio.workspace, studio.training
        super().__init__(window, workspace)
        self._prompts = prompts
        navigation = self.navigation = Navigation(window, workspace)
        self.edits = EditCommands(window, workspace)
        files = self.files = FileCommands(window, workspace, navigation, prompts, training.runs_dir)
        self.training = TrainCommands(window, workspace, studio.engine, training, studio.run_actions, navigation, files)
        self.live_view = LiveViewCommands(
            window,
            workspace,
            training,
            studio.live_preview,
            studio.shared_camera,
            studio.recording_actions,
            studio.video_export,
            files,
        )
        self.deploy = DeployCommands(window, workspace, studio.jobs, training, files)
        self.doctor = DoctorCommands(window, workspace, studio.doctor, navigation, self.edits)
        self.inspect = InspectCommands(window)
        groups = (navigation, self.edits, files, self.training, self.live_view, self.doctor, self.inspect)
        self.make_view = ViewFactory(*studio.models, *groups)

        add = self.add_command
        self.benchmark = add(partial(self._show_dialog, BenchmarkDialog), "Benchmark…", "speedometer")
        self.sweep = add(self.show_sweep, "Sweep…", "tune-variant", tip="Many runs, with values that vary")
        self.about = add(partial(self._show_dialog, AboutDialog), "About Worldloom", "information-outline")
        self.show_runs_folder = add(lambda: show_folder(ensure_folder(training.runs_dir)), "Show the runs folder")
        self.switch_theme = add(self._switch_theme, "Switch theme", "circle-half-full", "Ctrl+Shift+L")
        self.quit = add(window.close, "Quit", shortcut="Ctrl+Q")
        # What these do is up to the window and its pages.
        self.welcome = Command(window, "Welcome page", shortcut="Ctrl+0")
        self.open_palette = Command(window, "Find a command", "magnify", "Ctrl+K")
        self.show_shortcuts = Command(window, "Keyboard shortcuts", shortcut="F1")
        self.reset_layout = Command(window, "Reset the layout")
        self.reset_window = Command(window, "Reset every layout, the size and the theme")
        window.addActions(self._in_palette_order())  # Adding an action again moves it to the end.

    def refresh(self) -> None:
        """Update each command's label and enabled state."""
        for group in (self.doctor, self.training, self.deploy, self.files, self.edits, self.live_view):
            group.refresh()

    def show_sweep(self, folder: Path | None = None) -> None:
        """Show the Sweep dialog, and open the sweep in `folder` if given."""
        dialog = self._show_dialog(SweepDialog, prompts=self._prompts)
        if folder:
            dialog.model.open(folder)
            dialog.refresh()

    def _show_dialog(self, dialog_type: type[Dialog], **arguments: object) -> Dialog:
        """Show the window's one dialog of this class, creating it on first use."""
        dialog = self._window.findChild(dialog_type) or self.make_view(dialog_type, window=self._window, **arguments)
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()
        return dialog

    def _switch_theme(self) -> None:
        self._workspace.theme = LIGHT if self._workspace.theme is DARK else DARK

    def _in_palette_order(self) -> list[Command]:
        """Return the commands in the order of the palette and the list of shortcuts. Any left out come first."""
        training, live_view, navigation = self.training, self.live_view, self.navigation
        return [
            *(training.train, training.step, training.stop, navigation.play, self.edits.undo, self.edits.redo),
            *self.files.commands,
            *(training.train_for_steps, training.new_run, training.new_run_from_weights, training.apply_edits),
            *(training.hold_stage, training.add_curriculum),
            *(live_view.export_video, live_view.save_live_episode, live_view.cancel_export),
            *(training.export_csv, *self.deploy.export_policy),
            *(self.doctor.show, *self.doctor.commands),
            *(self.benchmark, self.sweep, self.about, self.show_runs_folder, navigation.show_problems),
            *(self.switch_theme, self.welcome, self.open_palette, self.edits.find_text, self.show_shortcuts),
            *(self.inspect.take_over, navigation.show_log, self.reset_layout, self.reset_window, self.quit),
        ]
