"""What the user can ask for. Buttons, menus and shortcuts all trigger these."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom.errors import WorldloomError
from worldloom.runs import Run
from worldloom.universe import PackReference, PackSource, read_pack
from worldloom_studio.controls import Command
from worldloom_studio.filing import Filing
from worldloom_studio.filming import film
from worldloom_studio.models import housekeeping
from worldloom_studio.models.folders import free_path, safe_stem
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.session import Phase
from worldloom_studio.models.starters import copy_of, empty_universe
from worldloom_studio.models.studio import Studio
from worldloom_studio.prompts import Prompts
from worldloom_studio.render.video import VIDEO_SUFFIXES
from worldloom_studio.theme import DARK, LIGHT

Place = QStandardPaths.StandardLocation


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class Commands(QObject):
    performed = Signal()
    """The state may have changed, and should be shown without waiting for the next poll."""
    text_typed = Signal()
    opened = Signal()
    perspective_wanted = Signal(str)
    editor_wanted = Signal(str)
    play_toggled = Signal()
    deletion_wanted = Signal(object)

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self.studio = studio
        self._window, self._prompts = window, prompts
        filing = self._filing = Filing(window, studio, prompts)
        keys, add = QKeySequence.StandardKey, self._add
        self.train = add(self._train_or_pause, "Train", "play", "Ctrl+R", "Train, or pause training")
        self.step = add(self._step, "Step", "step-forward", "Ctrl+.", "Train a little, and move the agent one step")
        self.stop = add(studio.stop, "Stop", "stop", "Ctrl+Shift+R", "Save the run and end it")
        self.train_a_stretch = add(self._train_a_stretch, "Go", keys="Ctrl+G", tip="Train that many steps, then pause")
        self.new_run = add(self.start_run, "New run", "plus", "Ctrl+N", "Save the open run and start another")
        self.new_run_from_weights = add(
            lambda: self.start_run(studio.run),
            "New run from these weights",
            tip="Inputs and actions are matched by name",
        )
        self.apply_edits = add(self._apply_edits, "Apply", "check", "Ctrl+Return", "Go on in the edited pack")
        self.hold_stage = add(self._hold_stage, "Hold", "lock-outline", tip="Keep the stage from changing by itself")
        self.hold_stage.setCheckable(True)
        self.add_curriculum = add(
            studio.add_curriculum, "Add one", "plus", tip="Five stages, from gentle to full needs"
        )
        self.export_csv = add(self._export_csv, "Export every metric as CSV…")
        self.open_gym = add(self._open_gym, "Open a Gymnasium environment…", "dumbbell")
        self.new_universe = add(self._new_universe, "New empty universe", "earth-plus", "Ctrl+Shift+N")
        self.copy_folder = add(self._copy_folder, "New as a copy of a folder…")
        self.open_zip = add(self._open_zip, "Open a zip file…", "folder-zip-outline")
        self.open_pack = add(self._open_pack, "Open a folder…", "folder-open-outline", keys.Open)
        self.browse_runs = add(self._browse_runs, "Open a run…", "chart-line", "Ctrl+Shift+O")
        self.save = add(filing.save, "Save", "content-save-outline", keys.Save)
        self.save_as = add(filing.save_copy, "Save as…", keys="Ctrl+Shift+S")
        self.save_zip = add(self._save_zip, "Zip the pack for sharing…")
        self.undo = add(lambda: studio.document.undo(), "Undo", "undo", "Ctrl+Z")
        self.redo = add(lambda: studio.document.redo(), "Redo", "redo", "Ctrl+Shift+Z")
        self.redo.setShortcuts([self.redo.shortcut(), QKeySequence("Ctrl+Y")])
        self.play = add(
            self.play_toggled.emit, "Play", "gamepad-variant", "Ctrl+P", "Drive the agent yourself, or stop"
        )
        self.export = add(self._export, "Export video", "movie-open-outline", "Ctrl+E", "Film a whole episode")
        self.cancel_export = add(self._cancel_export, "Cancel", tip="Cancel the export")
        self.show_problems = add(self._show_problems, "Show problems")
        self.show_runs = add(lambda: show_folder(_made(self.studio.runs)), "Show the runs folder")
        self.switch_theme = add(self._switch_theme, "Switch theme", "circle-half-full", "Ctrl+Shift+L")
        self.quit = add(window.close, "Quit", keys="Ctrl+Q")
        # What these do is up to the window and its panels.
        self.welcome = Command(window, "Welcome page", keys="Ctrl+0")
        self.open_palette = Command(window, "Find a command", "magnify", "Ctrl+K")
        self.find_text = Command(window, "Find and replace", "find-replace", keys.Find)
        self.list_shortcuts = Command(window, "Keyboard shortcuts", keys="F1")
        self.show_log = Command(window, "Show the log")
        self.reset_layout = Command(window, "Reset the layout")
        self.reset_window = Command(window, "Reset every layout, the size and the theme")
        for command, name in (
            (self.train, "Train or pause"),
            (self.train_a_stretch, "Train for a number of steps"),
            (self.apply_edits, "Apply the edits to the run"),
            (self.hold_stage, "Hold the stage"),
            (self.add_curriculum, "Add a curriculum"),
            (self.cancel_export, "Cancel the export"),
        ):
            command.long_name = name

    def perform(self, action: Callable[[], object]) -> bool:
        """Do something for the user, and show it if it fails. Returns whether it went well."""
        try:
            action()
        except (WorldloomError, OSError) as error:
            self.studio.notice = Notice.of_error(error)
            return False
        finally:
            self.performed.emit()
        return True

    def obey(self, action: Callable[[], object]) -> bool:
        """Perform what the user asked for, which makes an error or a warning from before stale."""
        if self.studio.notice and not self.studio.notice.is_news:
            self.studio.notice = None
        return self.perform(action)

    def refresh(self) -> None:
        studio = self.studio
        self.train.relabel(*(("Pause", "pause") if studio.is_training else ("Train", "play")))
        is_ours, progress = studio.phase is not Phase.FOLLOWING, studio.snapshot and studio.snapshot.progress
        self.train.setEnabled(is_ours)
        self.train_a_stretch.setEnabled(is_ours)
        self.step.setEnabled(is_ours and studio.engine.succeeded and not studio.is_training)
        for command in (self.stop, self.apply_edits, self.hold_stage):
            command.setEnabled(studio.can_steer)
        self.hold_stage.setChecked(bool(progress and progress.curriculum.held))
        self.export_csv.setEnabled(studio.run is not None)
        document, history = studio.document, studio.document.history
        self.save.setEnabled(bool(document.unsaved_files) or document.is_untitled)
        self.save.setText("Save a copy" if document.saves_as_copy and not document.is_untitled else "Save")
        self.cancel_export.setEnabled(studio.is_exporting)
        for command, verb, steps in ((self.undo, "Undo", history.done), (self.redo, "Redo", history.undone)):
            command.setEnabled(bool(steps))
            command.describe(f"{verb} {steps[-1].label}" if steps else verb)
        self.export.setEnabled(studio.playback is not None and not studio.is_exporting)

    def show_editor(self, title: str) -> None:
        """Turn to a tab of the Design perspective."""
        self.editor_wanted.emit(title)
        self.perspective_wanted.emit("Design")

    def delete_entry(self, path: tuple[str | int, ...]) -> None:
        """Delete an entry of a town. If anything uses it, show that first and let the user decide."""
        self.deletion_wanted.emit(path)

    def open(self, reference: PackReference | PackSource) -> None:
        self._leave_for(partial(self.studio.open, reference))

    def open_path(self, path: Path) -> None:
        """A folder, one of a pack's files, or a zip file."""
        self._leave_for(partial(self._filing.open_path, path))

    def open_copy(self, reference: PackReference) -> None:
        if self._leave_for(lambda: self.studio.open(copy_of(read_pack(reference)))):
            self.perspective_wanted.emit("Design")

    def open_run(self, run: Run) -> None:
        """The user's own pack stays in the editor if the run trains on the same."""
        studio = self.studio
        if studio.run == run and studio.session and studio.session.is_live:
            return
        if studio.holds_pack_of(run) and studio.checker.universe:
            studio.turn_to(run, studio.checker.universe)
        else:
            self.open(run.path)

    def resume(self, run: Run) -> None:
        self.open_run(run)
        if self.studio.session and self.studio.run == run:
            self.studio.session.train()

    def start_run(self, weights_of: Run | None = None) -> None:
        self._watch(partial(self.studio.start_run, weights_of))

    def export_csv_of(self, run: Run) -> None:
        if path := self.ask_for_file("Export the metrics", run.name, [".csv"]):
            housekeeping.export_csv(self.studio, run, path)

    def ask_for_file(
        self, title: str, name: str, suffixes: Sequence[str], place: Place = Place.DocumentsLocation
    ) -> Path | None:
        """Suggests a free name with the first suffix, in one of the user's usual folders."""
        folder = Path(QStandardPaths.writableLocation(place))
        suggestion = free_path(folder if folder.is_dir() else Path.home(), safe_stem(name), suffixes[0])
        return self._prompts.file_to_write(self._window, title, suggestion, suffixes)

    def may_leave_document(self) -> bool:
        """Ask about unsaved edits. False if they are still to be kept."""
        document = self.studio.document
        if not document.unsaved_files:
            return True
        decision = self._prompts.about_unsaved(self._window, document.unsaved_files)
        if decision == "save":
            self.perform(self._filing.save)
        return decision == "discard" or not document.unsaved_files

    def _add(
        self,
        action: Callable[[], object],
        text: str,
        icon_name: str = "",
        keys: str | QKeySequence.StandardKey = "",
        tip: str = "",
    ) -> Command:
        command = Command(self._window, text, icon_name, keys, tip)
        command.triggered.connect(lambda: self.obey(action))
        return command

    def _leave_for(self, opening: Callable[[], None]) -> bool:
        is_open = self.may_leave_document() and self.perform(opening)
        if is_open:
            self.opened.emit()
            self.show_errors_if_any()
        return is_open

    def _train_or_pause(self) -> None:
        if self.studio.is_training:
            self.studio.pause()
        else:
            self._watch(self.studio.train)

    def _train_a_stretch(self) -> None:
        self._watch(partial(self.studio.train, self.studio.stretch))

    def _apply_edits(self) -> None:
        try:
            self.studio.apply_edits()
        finally:
            self.show_errors_if_any()

    def _hold_stage(self) -> None:
        self.studio.hold_stage(self.hold_stage.isChecked())

    def _step(self) -> None:
        self._watch(self.studio.step)

    def _watch(self, training: Callable[[], None]) -> None:
        """Start some training and turn to it, or else to the errors that prevent it."""
        try:
            training()
            self.perspective_wanted.emit("Train")
        finally:
            self.show_errors_if_any()

    def show_errors_if_any(self) -> None:
        if self.studio.checker.report.universe is None:
            self._show_problems()

    def _show_problems(self) -> None:
        if problems := self.studio.checker.problems:
            self.studio.document.go_to(problems[0])
        self.perspective_wanted.emit("Design")

    def _open_pack(self) -> None:
        self._open_from(self._filing.nearby)

    def _new_universe(self) -> None:
        if self._leave_for(partial(self.studio.open, empty_universe())):
            self.perspective_wanted.emit("Design")

    def _copy_folder(self) -> None:
        if folder := self._prompts.folder_to_open(self._window, self._filing.nearby):
            self.open_copy(folder)

    def _open_zip(self) -> None:
        if path := self._prompts.zip_to_open(self._window, self._filing.nearby):
            self.open_path(path)

    def _browse_runs(self) -> None:
        self._open_from(_made(self.studio.runs))

    def _open_gym(self) -> None:
        from gymnasium import registry

        known = sorted(name for name, spec in registry.items() if spec.namespace is None)
        if name := self._prompts.gym_environment(self._window, sorted(known, key=lambda name: name != "CartPole-v1")):
            self.open(f"gym:{name.removeprefix('gym:')}")

    def _open_from(self, start: Path) -> None:
        if folder := self._prompts.folder_to_open(self._window, start):
            self.open(folder)

    def _save_zip(self) -> None:
        if path := self.ask_for_file("Zip the pack", self.studio.document.source.name, [".zip"]):
            self._filing.zip_to(path)

    def _export(self) -> None:
        studio = self.studio
        name = studio.snapshot.path.name if studio.snapshot else studio.document.source.name
        path = self.ask_for_file("Export video", name, VIDEO_SUFFIXES, Place.MoviesLocation)
        if path and studio.playback:
            studio.start_export(film(studio.playback, path, studio.theme), path)

    def _export_csv(self) -> None:
        if self.studio.run:
            self.export_csv_of(self.studio.run)

    def _cancel_export(self) -> None:
        if self.studio.export:
            self.studio.export.cancel()

    def _switch_theme(self) -> None:
        self.studio.theme = LIGHT if self.studio.theme is DARK else DARK


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
