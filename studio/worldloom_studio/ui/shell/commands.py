"""The window's commands (QActions), which buttons, menus, shortcuts and the command palette all trigger."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom.errors import WorldloomError
from worldloom.universe import PackReference, PackSource
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.record import actions
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.workspace.folders import ensure_folder
from worldloom_studio.theme import DARK, LIGHT
from worldloom_studio.ui.benchmark.dialog import BenchmarkDialog
from worldloom_studio.ui.shell.about import AboutDialog
from worldloom_studio.ui.shell.file_commands import FileCommands
from worldloom_studio.ui.town.doctor.commands import DoctorCommands
from worldloom_studio.ui.train.run_commands import RunCommands
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.widgets.pending_text import commit_pending_text, has_pending_text
from worldloom_studio.ui.widgets.prompts import Prompts


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class StudioCommands(QObject):
    """Every command of the window, and the signals that views send each other.

    The command palette lists the commands in the order in which they are created here.
    """

    refresh_requested = Signal()
    """The state may have changed, and views should refresh without waiting for the next poll."""
    text_typed = Signal()
    perspective_requested = Signal(str)
    editor_requested = Signal(str)
    editor_closed = Signal()
    """The Design perspective should go back from an editor that has no tab."""
    play_toggled = Signal()
    moment_changed = Signal()
    """The inspected moment has changed, and every view of it should update in this frame."""
    move_picked = Signal(int)
    """The user has clicked a move on the inspected board."""
    deletion_requested = Signal(object)

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self.studio, self.prompts, self._window = studio, prompts, window
        files = self.files = FileCommands(window, studio, prompts)
        runs = self.runs = RunCommands(studio, files)
        files.opened.connect(self._on_pack_opened)
        runs.started.connect(partial(self.perspective_requested.emit, "Train"))
        runs.compiled.connect(self.show_errors_if_any)
        keys, add = QKeySequence.StandardKey, self._add_command

        self.train = add(runs.train_or_pause, "Train", "play", "Ctrl+R", "Train, or pause training")
        self.step = add(runs.step, "Step", "step-forward", "Ctrl+.", "Train a little, and move the agent one step")
        self.stop = add(studio.stop, "Stop", "stop", "Ctrl+Shift+R", "Save the run and end it")
        self.play = add(self.play_toggled.emit, "Play", "gamepad-variant", "Ctrl+P", "Drive the agent, or stop")
        self.undo = add(lambda: studio.document.undo(), "Undo", "undo", "Ctrl+Z")
        self.redo = add(lambda: studio.document.redo(), "Redo", "redo", "Ctrl+Shift+Z")
        self.redo.setShortcuts([self.redo.shortcut(), QKeySequence("Ctrl+Y")])

        self.save = add(files.save, "Save", "content-save-outline", keys.Save)
        self.save_as = add(files.save_copy, "Save as…", shortcut="Ctrl+Shift+S")
        self.save_zip = add(files.save_zip, "Zip the pack for sharing…")
        self.new_universe = add(files.open_empty, "New empty universe", "earth-plus", "Ctrl+Shift+N")
        self.copy_folder = add(files.choose_pack_to_copy, "New as a copy of a folder…")
        self.open_pack = add(files.choose_pack, "Open a folder…", "folder-open-outline", keys.Open)
        self.open_zip = add(files.choose_zip, "Open a zip file…", "folder-zip-outline")
        self.open_run = add(files.choose_run, "Open a run…", "chart-line", "Ctrl+Shift+O")
        self.open_gym = add(files.choose_gym, "Open a Gymnasium environment…", "dumbbell")

        self.train_for_steps = add(runs.train_for_steps, "Go", "", "Ctrl+G", "Train that many steps, then pause")
        self.new_run = add(runs.start_run, "New run", "plus", "Ctrl+N", "Save the open run and start another")
        self.new_run_from_weights = add(
            lambda: runs.start_run(studio.run),
            "New run from these weights",
            tip="Inputs and actions are matched by name",
        )
        self.apply_edits = add(runs.apply_edits, "Apply", "check", "Ctrl+Return", "Go on in the edited pack")
        self.hold_stage = add(self._hold_stage, "Hold", "lock-outline", tip="Keep the stage from changing by itself")
        self.hold_stage.setCheckable(True)
        self.add_curriculum = add(self._add_curriculum, "Add one", "plus", tip="Train in stages, from easy to hard")
        self.export_video = add(
            runs.export_video, "Export video", "movie-open-outline", "Ctrl+E", "Film a whole episode"
        )
        self.save_live_episode = add(
            partial(actions.save_live_episode, studio),
            "Keep the watched episode as a recording",
            "bookmark-plus-outline",
        )
        self.cancel_export = add(runs.cancel_export, "Cancel", tip="Cancel the export")
        self.export_csv = add(lambda: runs.export_csv(studio.run), "Export every metric as CSV…")
        self.export_policy = [
            add(partial(runs.export_policy, f".{file_format.lower()}"), f"Export the policy as {file_format}…")
            for file_format in ("ONNX", "safetensors", "C")
        ]
        self.doctor = DoctorCommands(self, add)
        self.benchmark = add(partial(BenchmarkDialog.show_and_raise, window, studio), "Benchmark…", "speedometer")
        self.sweep = add(self.show_sweep, "Sweep…", "tune-variant", tip="Many runs, with values that vary")
        self.about = add(partial(AboutDialog.show_and_raise, window, studio), "About Worldloom", "information-outline")
        self.show_runs_folder = add(lambda: show_folder(ensure_folder(studio.runs_dir)), "Show the runs folder")
        self.show_problems = Command(window, "Show problems", shortcut="F8")
        self.show_problems.triggered.connect(self._go_to_problem)
        self.switch_theme = add(self._switch_theme, "Switch theme", "circle-half-full", "Ctrl+Shift+L")

        # What these do is up to the window and its panels.
        self.welcome = Command(window, "Welcome page", shortcut="Ctrl+0")
        self.open_palette = Command(window, "Find a command", "magnify", "Ctrl+K")
        self.find_text = Command(window, "Find and replace", "find-replace", keys.Find)
        self.show_shortcuts = Command(window, "Keyboard shortcuts", shortcut="F1")
        self.take_over = Command(
            window, "Take over from here", "gamepad-variant", "Ctrl+T", "Drive on from this moment"
        )
        self.take_over.setEnabled(False)
        self.show_log = Command(window, "Show the log")
        self.reset_layout = Command(window, "Reset the layout")
        self.reset_window = Command(window, "Reset every layout, the size and the theme")
        self.quit = add(window.close, "Quit", shortcut="Ctrl+Q")
        for command, name in (
            (self.train, "Train or pause"),
            (self.play, "Play, or stop playing"),
            (self.train_for_steps, "Train for a number of steps"),
            (self.apply_edits, "Apply the edits to the run"),
            (self.hold_stage, "Hold the stage"),
            (self.add_curriculum, "Add a curriculum"),
            (self.cancel_export, "Cancel the export"),
        ):
            command.long_name = name

    @property
    def window(self) -> QWidget:
        return self._window

    def run_catching(self, callback: Callable[[], object]) -> bool:
        """Call `callback`, and turn an expected error into the notice. Returns whether it succeeded."""
        try:
            callback()
        except (WorldloomError, OSError) as error:
            self.studio.notice = Notice.from_error(error)
            return False
        return True

    def run_and_refresh(self, callback: Callable[[], object]) -> bool:
        """Call `run_catching`, then refresh the views at once. Returns whether it succeeded."""
        try:
            return self.run_catching(callback)
        finally:
            self.refresh_requested.emit()

    def execute(self, callback: Callable[[], object]) -> bool:
        """Run a user's request: clear any old error or warning, then `run_and_refresh`.

        Returns whether it succeeded.
        """
        if self.studio.notice and not self.studio.notice.is_info:
            self.studio.notice = None
        return self.run_and_refresh(callback)

    def refresh(self) -> None:
        studio = self.studio
        self.doctor.refresh()
        self.train.set_label(*(("Pause", "pause") if studio.is_training else ("Train", "play")))
        is_own_run, progress = studio.phase is not SessionPhase.FOLLOWING, studio.snapshot and studio.snapshot.progress
        self.train.setEnabled(is_own_run)
        self.train_for_steps.setEnabled(is_own_run)
        self.step.setEnabled(is_own_run and studio.engine.succeeded and not studio.is_training)
        for command in (self.stop, self.apply_edits, self.hold_stage):
            command.setEnabled(studio.can_control_run)
        self.hold_stage.setChecked(bool(progress and progress.curriculum.held))
        for command in (self.export_csv, self.new_run_from_weights):
            command.setEnabled(studio.run is not None)
        for command in self.export_policy:
            command.setEnabled(studio.snapshot is not None)
        document, history = studio.document, studio.document.history
        self.save.setEnabled(bool(document.unsaved_files) or document.is_untitled or has_pending_text(self._window))
        self.save.setText("Save a copy" if document.saves_as_copy and not document.is_untitled else "Save")
        self.save_live_episode.setEnabled(actions.can_save_live_episode(studio))
        self.cancel_export.setEnabled(studio.is_exporting)
        for command, verb, steps in ((self.undo, "Undo", history.done), (self.redo, "Redo", history.undone)):
            command.setEnabled(bool(steps))
            command.set_tooltip(f"{verb} {steps[-1].label}" if steps else verb)
        self.export_video.setEnabled(bool(studio.playback or self.runs.export_previewed) and not studio.is_exporting)

    def open(self, reference: PackReference | PackSource) -> None:
        self.execute(partial(self.files.open, reference))

    def show_sweep(self, folder: Path | None = None) -> None:
        from worldloom_studio.ui.sweeps import SweepDialog  # It is made of panels, which import this module.

        SweepDialog.show_and_raise(self, folder)

    def show_editor(self, title: str) -> None:
        """Switch to the Design perspective, and to its tab with this title."""
        self.editor_requested.emit(title)
        self.perspective_requested.emit("Design")

    def delete_entry(self, path: tuple[str | int, ...]) -> None:
        """Delete an entry of a town. If anything uses it, show that first and let the user decide."""
        self.deletion_requested.emit(path)

    def show_errors_if_any(self) -> None:
        if self.studio.checker.report.universe is None:
            self.show_problems.trigger()

    def _add_command(
        self,
        callback: Callable[[], object],
        text: str,
        icon_name: str = "",
        shortcut: str | QKeySequence.StandardKey = "",
        tip: str = "",
    ) -> Command:
        command = Command(self._window, text, icon_name, shortcut, tip)

        def run() -> None:
            commit_pending_text(self._window)
            callback()

        command.triggered.connect(lambda: self.execute(run))
        return command

    def _on_pack_opened(self, to_edit: bool) -> None:
        if to_edit:
            self.perspective_requested.emit("Design")
        self.show_errors_if_any()

    def _go_to_problem(self) -> None:
        if problems := self.studio.checker.problems:
            self.studio.document.go_to_problem(problems[0])
        self.perspective_requested.emit("Design")

    def _add_curriculum(self) -> None:
        """Add the built-in curriculum to a pack with meters. For any other, open the Curriculum tab."""
        if self.studio.document.source.kind.has_meters:
            self.studio.add_curriculum()
        else:
            self.show_editor("Curriculum")

    def _hold_stage(self) -> None:
        self.studio.hold_stage(self.hold_stage.isChecked())

    def _switch_theme(self) -> None:
        self.studio.theme = LIGHT if self.studio.theme is DARK else DARK
