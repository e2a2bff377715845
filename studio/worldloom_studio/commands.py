"""The window's commands (QActions), which buttons, menus, shortcuts and the command palette all trigger."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom.errors import WorldloomError
from worldloom.universe import PackReference, PackSource
from worldloom_studio.controls import Command
from worldloom_studio.doctor_commands import DoctorCommands
from worldloom_studio.filing import Filing
from worldloom_studio.models.folders import made
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.record import keeping
from worldloom_studio.models.session import Phase
from worldloom_studio.models.studio import Studio
from worldloom_studio.pending_text import enter_pending_text, has_pending_text
from worldloom_studio.prompts import Prompts
from worldloom_studio.theme import DARK, LIGHT
from worldloom_studio.tools.about import AboutBox
from worldloom_studio.tools.benchmark import BenchmarkTool
from worldloom_studio.transport import Transport


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class Commands(QObject):
    """Every command of the window, and the signals that views send each other.

    The command palette lists the commands in the order in which they are created here.
    """

    performed = Signal()
    """The state may have changed, and views should refresh without waiting for the next poll."""
    text_typed = Signal()
    perspective_wanted = Signal(str)
    editor_wanted = Signal(str)
    editor_left = Signal()
    """The Design perspective should go back from an editor that has no tab."""
    play_toggled = Signal()
    moment_changed = Signal()
    """The inspected moment has changed, and every view of it should update in this frame."""
    move_picked = Signal(int)
    """The user has clicked a move on the inspected board."""
    deletion_wanted = Signal(object)

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self.studio, self.prompts, self._window = studio, prompts, window
        filing = self.filing = Filing(window, studio, prompts)
        transport = self.transport = Transport(studio, filing)
        filing.opened.connect(self._turn_to_opened)
        transport.started.connect(partial(self.perspective_wanted.emit, "Train"))
        transport.compiled.connect(self.show_errors_if_any)
        keys, add = QKeySequence.StandardKey, self._add

        self.train = add(transport.train_or_pause, "Train", "play", "Ctrl+R", "Train, or pause training")
        self.step = add(transport.step, "Step", "step-forward", "Ctrl+.", "Train a little, and move the agent one step")
        self.stop = add(studio.stop, "Stop", "stop", "Ctrl+Shift+R", "Save the run and end it")
        self.play = add(self.play_toggled.emit, "Play", "gamepad-variant", "Ctrl+P", "Drive the agent, or stop")
        self.undo = add(lambda: studio.document.undo(), "Undo", "undo", "Ctrl+Z")
        self.redo = add(lambda: studio.document.redo(), "Redo", "redo", "Ctrl+Shift+Z")
        self.redo.setShortcuts([self.redo.shortcut(), QKeySequence("Ctrl+Y")])

        self.save = add(filing.save, "Save", "content-save-outline", keys.Save)
        self.save_as = add(filing.save_copy, "Save as…", keys="Ctrl+Shift+S")
        self.save_zip = add(filing.save_zip, "Zip the pack for sharing…")
        self.new_universe = add(filing.open_empty, "New empty universe", "earth-plus", "Ctrl+Shift+N")
        self.copy_folder = add(filing.choose_pack_to_copy, "New as a copy of a folder…")
        self.open_pack = add(filing.choose_pack, "Open a folder…", "folder-open-outline", keys.Open)
        self.open_zip = add(filing.choose_zip, "Open a zip file…", "folder-zip-outline")
        self.browse_runs = add(filing.choose_run, "Open a run…", "chart-line", "Ctrl+Shift+O")
        self.open_gym = add(filing.choose_gym, "Open a Gymnasium environment…", "dumbbell")

        self.train_a_stretch = add(transport.train_a_stretch, "Go", "", "Ctrl+G", "Train that many steps, then pause")
        self.new_run = add(transport.start_run, "New run", "plus", "Ctrl+N", "Save the open run and start another")
        self.new_run_from_weights = add(
            lambda: transport.start_run(studio.run),
            "New run from these weights",
            tip="Inputs and actions are matched by name",
        )
        self.apply_edits = add(transport.apply_edits, "Apply", "check", "Ctrl+Return", "Go on in the edited pack")
        self.hold_stage = add(self._hold_stage, "Hold", "lock-outline", tip="Keep the stage from changing by itself")
        self.hold_stage.setCheckable(True)
        self.add_curriculum = add(self._add_curriculum, "Add one", "plus", tip="Train in stages, from easy to hard")
        self.export = add(
            transport.export_video, "Export video", "movie-open-outline", "Ctrl+E", "Film a whole episode"
        )
        self.keep_watched = add(
            partial(keeping.keep_watched, studio), "Keep the watched episode as a recording", "bookmark-plus-outline"
        )
        self.cancel_export = add(transport.cancel_export, "Cancel", tip="Cancel the export")
        self.export_csv = add(lambda: transport.export_csv(studio.run), "Export every metric as CSV…")
        self.export_policy = [
            add(partial(transport.export_policy, f".{kind.lower()}"), f"Export the policy as {kind}…")
            for kind in ("ONNX", "safetensors", "C")
        ]
        self.doctor = DoctorCommands(self, add)
        self.benchmark = add(partial(BenchmarkTool.present, window, studio), "Benchmark…", "speedometer")
        self.sweep = add(self.show_sweep, "Sweep…", "tune-variant", tip="Many runs, with values that vary")
        self.about = add(partial(AboutBox.present, window, studio), "About Worldloom", "information-outline")
        self.show_runs = add(lambda: show_folder(made(studio.runs)), "Show the runs folder")
        self.show_problems = Command(window, "Show problems", keys="F8")
        self.show_problems.triggered.connect(self._go_to_problem)
        self.switch_theme = add(self._switch_theme, "Switch theme", "circle-half-full", "Ctrl+Shift+L")

        # What these do is up to the window and its panels.
        self.welcome = Command(window, "Welcome page", keys="Ctrl+0")
        self.open_palette = Command(window, "Find a command", "magnify", "Ctrl+K")
        self.find_text = Command(window, "Find and replace", "find-replace", keys.Find)
        self.list_shortcuts = Command(window, "Keyboard shortcuts", keys="F1")
        self.take_over = Command(
            window, "Take over from here", "gamepad-variant", "Ctrl+T", "Drive on from this moment"
        )
        self.take_over.setEnabled(False)
        self.show_log = Command(window, "Show the log")
        self.reset_layout = Command(window, "Reset the layout")
        self.reset_window = Command(window, "Reset every layout, the size and the theme")
        self.quit = add(window.close, "Quit", keys="Ctrl+Q")
        for command, name in (
            (self.train, "Train or pause"),
            (self.play, "Play, or stop playing"),
            (self.train_a_stretch, "Train for a number of steps"),
            (self.apply_edits, "Apply the edits to the run"),
            (self.hold_stage, "Hold the stage"),
            (self.add_curriculum, "Add a curriculum"),
            (self.cancel_export, "Cancel the export"),
        ):
            command.long_name = name

    @property
    def window(self) -> QWidget:
        return self._window

    def try_to(self, action: Callable[[], object]) -> bool:
        """Call `callback`, and turn an expected error into the notice. Returns whether it succeeded."""
        try:
            action()
        except (WorldloomError, OSError) as error:
            self.studio.notice = Notice.of_error(error)
            return False
        return True

    def perform(self, action: Callable[[], object]) -> bool:
        """Call `run_catching`, then refresh the views at once. Returns whether it succeeded."""
        try:
            return self.try_to(action)
        finally:
            self.performed.emit()

    def obey(self, action: Callable[[], object]) -> bool:
        """Run a user's request: clear any old error or warning, then `run_and_refresh`.

        Returns whether it succeeded.
        """
        if self.studio.notice and not self.studio.notice.is_news:
            self.studio.notice = None
        return self.perform(action)

    def refresh(self) -> None:
        studio = self.studio
        self.doctor.refresh()
        self.train.relabel(*(("Pause", "pause") if studio.is_training else ("Train", "play")))
        is_ours, progress = studio.phase is not Phase.FOLLOWING, studio.snapshot and studio.snapshot.progress
        self.train.setEnabled(is_ours)
        self.train_a_stretch.setEnabled(is_ours)
        self.step.setEnabled(is_ours and studio.engine.succeeded and not studio.is_training)
        for command in (self.stop, self.apply_edits, self.hold_stage):
            command.setEnabled(studio.can_steer)
        self.hold_stage.setChecked(bool(progress and progress.curriculum.held))
        for command in (self.export_csv, self.new_run_from_weights):
            command.setEnabled(studio.run is not None)
        for command in self.export_policy:
            command.setEnabled(studio.snapshot is not None)
        document, history = studio.document, studio.document.history
        self.save.setEnabled(bool(document.unsaved_files) or document.is_untitled or has_pending_text(self._window))
        self.save.setText("Save a copy" if document.saves_as_copy and not document.is_untitled else "Save")
        self.keep_watched.setEnabled(keeping.can_keep_watched(studio))
        self.cancel_export.setEnabled(studio.is_exporting)
        for command, verb, steps in ((self.undo, "Undo", history.done), (self.redo, "Redo", history.undone)):
            command.setEnabled(bool(steps))
            command.describe(f"{verb} {steps[-1].label}" if steps else verb)
        self.export.setEnabled(bool(studio.playback or self.transport.export_shown) and not studio.is_exporting)

    def open(self, reference: PackReference | PackSource) -> None:
        self.obey(partial(self.filing.open, reference))

    def show_sweep(self, folder: Path | None = None) -> None:
        from worldloom_studio.tools.sweep import SweepTool  # It is made of panels, which import this module.

        SweepTool.present(self, folder)

    def show_editor(self, title: str) -> None:
        """Switch to the Design perspective, and to its tab with this title."""
        self.editor_wanted.emit(title)
        self.perspective_wanted.emit("Design")

    def delete_entry(self, path: tuple[str | int, ...]) -> None:
        """Delete an entry of a town. If anything uses it, show that first and let the user decide."""
        self.deletion_wanted.emit(path)

    def show_errors_if_any(self) -> None:
        if self.studio.checker.report.universe is None:
            self.show_problems.trigger()

    def _add(
        self,
        action: Callable[[], object],
        text: str,
        icon_name: str = "",
        keys: str | QKeySequence.StandardKey = "",
        tip: str = "",
    ) -> Command:
        command = Command(self._window, text, icon_name, keys, tip)

        def act() -> None:
            enter_pending_text(self._window)
            action()

        command.triggered.connect(lambda: self.obey(act))
        return command

    def _turn_to_opened(self, to_edit: bool) -> None:
        if to_edit:
            self.perspective_wanted.emit("Design")
        self.show_errors_if_any()

    def _go_to_problem(self) -> None:
        if problems := self.studio.checker.problems:
            self.studio.document.go_to(problems[0])
        self.perspective_wanted.emit("Design")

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
