"""The run commands: train, pause, step, resume, and export a run's metrics, policy or video."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Signal

from worldloom.runs import Run
from worldloom_studio.filing import Filing, Place
from worldloom_studio.filming import film
from worldloom_studio.models import housekeeping, takeaway
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.studio import Studio
from worldloom_studio.render.video import VIDEO_SUFFIXES


class Transport(QObject):
    """Controls and exports runs. Its methods raise on failure, so call them through `StudioCommands.execute`."""

    started = Signal()
    compiled = Signal()
    """A command had to compile the current text, which may have revealed errors."""

    def __init__(self, studio: Studio, filing: Filing) -> None:
        super().__init__(filing)
        self._studio, self._filing = studio, filing
        self.export_shown: Callable[[], None] | None = None
        """Writes the video that the Export panel previews. It is None unless that panel is visible."""

    def train_or_pause(self) -> None:
        if self._studio.is_training:
            self._studio.pause()
        else:
            self._start(self._studio.train)

    def train_a_stretch(self) -> None:
        self._start(partial(self._studio.train, self._studio.stretch))

    def step(self) -> None:
        self._start(self._studio.step)

    def start_run(self, weights_of: Run | None = None) -> None:
        self._start(partial(self._studio.start_run, weights_of))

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
        if studio.holds_pack_of(run) and studio.checker.universe:
            studio.turn_to(run, studio.checker.universe)
        else:
            self._filing.open(run.path)

    def resume(self, run: Run) -> None:
        self.open_run(run)
        if self._studio.session and self._studio.run == run:
            self._studio.session.train()

    def export_csv(self, run: Run | None) -> None:
        if run and (path := self._filing.ask_for_file("Export the metrics", run.name, [".csv"])):
            housekeeping.export_csv(self._studio, run, path)

    def export_policy(self, suffix: str) -> None:
        run = self._studio.run
        path = self._filing.ask_for_file("Export the policy", run.name, [suffix]) if run else None
        if path and (snapshot := self._studio.snapshot):
            takeaway.export_policy(self._studio, snapshot, path)

    def export_video(self) -> None:
        if self.export_shown:
            self.export_shown()
            return
        studio = self._studio
        name = studio.snapshot.path.name if studio.snapshot else studio.document.source.name
        path = self._filing.ask_for_file("Export video", name, VIDEO_SUFFIXES, Place.MoviesLocation)
        if path and studio.playback:
            saved = Notice(f"The video is saved as {path}", folder=path.parent)
            studio.start_export(film(studio.playback, path, studio.theme, studio.viewpoint.outlook), lambda: saved)

    def cancel_export(self) -> None:
        if self._studio.export:
            self._studio.export.cancel()

    def _start(self, training: Callable[[], None]) -> None:
        try:
            training()
            self.started.emit()
        finally:
            self.compiled.emit()
