"""What the user can ask for. Buttons, menus and shortcuts all trigger these."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QStandardPaths, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom.errors import WorldloomError
from worldloom.universe import PackReference
from worldloom_studio.controls import Command
from worldloom_studio.filming import film
from worldloom_studio.models.folders import free_path
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.prompts import Prompts
from worldloom_studio.theme import DARK, LIGHT


def show_folder(folder: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(folder))


class Commands(QObject):
    performed = Signal()
    """The state may have changed, and should be shown without waiting for the next poll."""
    perspective_wanted = Signal(str)

    def __init__(self, window: QWidget, studio: Studio, prompts: Prompts) -> None:
        super().__init__(window)
        self.studio = studio
        self._window, self._prompts = window, prompts
        keys, add = QKeySequence.StandardKey, self._add
        self.train = add(self._train_or_pause, "Train", "play", "Ctrl+R", "Train, or pause training")
        self.step = add(self._step, "Step", "step-forward", "Ctrl+.", "Train a little, and move the agent one step")
        self.stop = add(studio.stop, "Stop", "stop", "Ctrl+Shift+R", "Save the run and end it")
        self.open_pack = add(self._open_pack, "Open a folder…", keys=keys.Open)
        self.open_run = add(self._open_run, "Open a run…", keys="Ctrl+Shift+O")
        self.save = add(self._save, "Save", "content-save-outline", keys.Save)
        self.save_as = add(self._save_copy, "Save as…", keys="Ctrl+Shift+S")
        self.export = add(self._export, "Export video", "movie-open-outline", "Ctrl+E", "Film a whole episode")
        self.cancel_export = add(self._cancel_export, "Cancel", tip="Cancel the export")
        self.show_problems = add(self._show_problems, "Show problems")
        self.show_runs = add(lambda: show_folder(_made(self.studio.runs)), "Show the runs folder")
        self.switch_theme = add(self._switch_theme, "Switch theme", "circle-half-full", "Ctrl+Shift+L")
        self.quit = add(window.close, "Quit", keys="Ctrl+Q")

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

    def refresh(self) -> None:
        studio = self.studio
        self.train.relabel(*(("Pause", "pause") if studio.is_training else ("Train", "play")))
        self.step.setEnabled(studio.engine.succeeded and not studio.is_training)
        self.stop.setEnabled(studio.session is not None and studio.session.is_live)
        self.save.setEnabled(bool(studio.document.unsaved_files))
        self.save.setText("Save a copy" if studio.document.saves_as_copy else "Save")
        self.export.setEnabled(studio.playback is not None and not studio.is_exporting)

    def open(self, reference: PackReference) -> None:
        if self.may_leave_document() and self.perform(partial(self.studio.open, reference)):
            self.show_errors_if_any()

    def may_leave_document(self) -> bool:
        """Ask about unsaved edits. False if they are still to be kept."""
        document = self.studio.document
        if not document.unsaved_files:
            return True
        decision = self._prompts.about_unsaved(self._window, document.unsaved_files)
        if decision == "save":
            self.perform(self._save)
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
        command.triggered.connect(lambda: self._obey(action))
        return command

    def _obey(self, action: Callable[[], object]) -> None:
        """An error from before is stale once the user asks for something else."""
        if self.studio.notice and self.studio.notice.is_error:
            self.studio.notice = None
        self.perform(action)

    def _train_or_pause(self) -> None:
        if self.studio.is_training:
            self.studio.pause()
        else:
            self._watch(self.studio.train)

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
        document = self.studio.document
        self._open_from(Path.cwd() if document.saves_as_copy else document.source.folder.parent)

    def _open_run(self) -> None:
        self._open_from(_made(self.studio.runs))

    def _open_from(self, start: Path) -> None:
        if folder := self._prompts.folder_to_open(self._window, start):
            self.open(folder)

    def _save(self) -> None:
        if self.studio.document.saves_as_copy:
            self._save_copy()
        else:
            self.studio.document.save()

    def _save_copy(self) -> None:
        document = self.studio.document
        suggestion = free_path(Path.home(), f"my-{document.source.name}")
        if folder := self._prompts.folder_for_copy(self._window, suggestion):
            document.save_copy(folder)
            self.studio.notice = Notice(f"The pack is saved in {folder}", folder=folder)

    def _export(self) -> None:
        studio = self.studio
        videos = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.MoviesLocation))
        name = studio.snapshot.path.name if studio.snapshot else studio.document.source.name
        path = self._prompts.video_file(
            self._window, free_path(videos if videos.is_dir() else Path.home(), name, ".mp4")
        )
        if path and studio.playback:
            studio.start_export(film(studio.playback, path, studio.theme), path)

    def _cancel_export(self) -> None:
        if self.studio.export:
            self.studio.export.cancel()

    def _switch_theme(self) -> None:
        self.studio.theme = LIGHT if self.studio.theme is DARK else DARK


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
