"""The run commands: train, pause, step, resume, and export a run's metrics, policy or video."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from worldloom.runs import Run
from worldloom_studio.models.deploy import policy_export
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.runs import actions
from worldloom_studio.models.studio import Studio
from worldloom_studio.render.video import VIDEO_SUFFIXES
from worldloom_studio.ui.shell.file_commands import FileCommands, StandardLocation
from worldloom_studio.ui.train.video_export import export_watched_episode


class RunCommands(QObject):
    """Controls and exports runs. Its methods raise on failure, so call them through `StudioCommands.execute`."""

    started = Signal()
    compiled = Signal()
    """A command had to compile the current text, which may have revealed errors."""

    def __init__(self, studio: Studio, files: FileCommands) -> None:
        super().__init__(files)
        self._studio, self._files = studio, files
        self.export_previewed: Callable[[], None] | None = None
        """Writes the video that the Export panel previews. It is None unless that panel is visible."""

    def train_or_pause(self) -> None:
        if self._studio.is_training:
            self._studio.pause()
        else:
            self._start(self._studio.train)

    def train_for_steps(self) -> None:
        self._start(partial(self._studio.train, self._studio.train_for_steps))

    def step(self) -> None:
        self._start(self._studio.step)

    def start_run(self, init_from: Run | None = None) -> None:
        self._start(partial(self._studio.start_run, init_from))

    def apply_edits(self) -> None:
        try:
            self._studio.apply_edits()
        finally:
            self.compiled.emit()

    def open_run(self, run: Run) -> None:
        """Open a run. The user's pack stays in the editor if the run was trained on the same one."""
        studio = self._studio
        if studio.run == run and studio.session and studio.session.is_live:
            return
        if studio.matches_run(run) and studio.checker.universe:
            studio.open_run(run, studio.checker.universe)
        else:
            self._files.open(run.path)

    def resume(self, run: Run) -> None:
        self.open_run(run)
        if self._studio.session and self._studio.run == run:
            self._studio.session.train()

    def export_csv(self, run: Run | None) -> None:
        if run and (path := self._files.ask_for_file("Export the metrics", run.name, [".csv"])):
            actions.export_csv(self._studio, run, path)

    def export_policy(self, suffix: str) -> None:
        run = self._studio.run
        path = self._files.ask_for_file("Export the policy", run.name, [suffix]) if run else None
        if path and (snapshot := self._studio.snapshot):
            policy_export.export_policy(self._studio, snapshot, path)

    def export_video(self) -> None:
        if self.export_previewed:
            self.export_previewed()
            return
        studio = self._studio
        name = studio.snapshot.path.name if studio.snapshot else studio.document.source.name
        path = self._files.ask_for_file("Export video", name, VIDEO_SUFFIXES, StandardLocation.MoviesLocation)
        if path and studio.playback:
            notice = Notice(f"The video is saved as {path}", folder=path.parent)
            studio.start_export(
                export_watched_episode(studio.playback, path, studio.theme, studio.shared_camera.camera), lambda: notice
            )

    def cancel_export(self) -> None:
        if self._studio.export_job:
            self._studio.export_job.cancel()

    def _start(self, start_training: Callable[[], None]) -> None:
        try:
            start_training()
            self.started.emit()
        finally:
            self.compiled.emit()
