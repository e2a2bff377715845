"""The model of the Export panel: its settings, and the film that it previews."""

from collections.abc import Generator, Hashable
from dataclasses import replace
from typing import Any, Literal

from worldloom.errors import WorldloomError
from worldloom_studio.models.camera import SharedCamera
from worldloom_studio.models.film import takes
from worldloom_studio.models.film.settings import FilmOverlay, FilmSettings, parse_size
from worldloom_studio.models.film.takes import Film, FilmGenerator
from worldloom_studio.models.formatting import format_clock, join_dotted, pluralise
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.record.trim import playing_speed
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace

ExportMode = Literal["episode", "montage", "batch"]


class ExportModel:
    """Plays the film to export in the background. It does nothing unless a view calls `sync`."""

    def __init__(
        self,
        workspace: Workspace,
        jobs: JobManager,
        training: TrainingModel,
        inspection: InspectionModel,
        recordings: RecordingList,
        shared_camera: SharedCamera,
    ) -> None:
        self._jobs, self._inspection, self._recordings = jobs, inspection, recordings
        self._shared_camera = shared_camera
        self.mode: ExportMode = "episode"
        self.checkpoints: list[int] = []
        """The steps of the montage's checkpoints. If empty, three are chosen automatically."""
        self._user_settings = FilmSettings(theme=workspace.theme)
        self._key: Hashable = None
        self._job: Job[Film | None] | None = None
        self._run = training.run

    @property
    def user_settings(self) -> FilmSettings:
        """The settings as the user entered them."""
        return self._user_settings

    @property
    def settings(self) -> FilmSettings:
        """The settings to export with. The camera is the player's, and so is the speed unless the user set another."""
        speed = self._user_settings.speed or playing_speed(self._inspection.timeline)
        return replace(self._user_settings, speed=speed, outlook=self._shared_camera.camera)

    @property
    def batch_recordings(self) -> list[int]:
        """The numbers of the recordings that the browser shows."""
        return [episode.record.number for episode in self._recordings.shown]

    @property
    def film(self) -> Film | None:
        """The film to preview, trimmed as the player is. For a batch, it is one recording as a sample."""
        film, clip = self._job.latest if self._job else None, self._inspection.timeline.clip
        if film and clip and self.mode != "batch":
            return film.trimmed(self._first_step + clip[0], self._first_step + clip[1])
        return film

    @property
    def placeholder_text(self) -> str:
        """The message to show while there is no film."""
        if not self._job:
            return "The browser shows no recordings to film."
        return "This could not be played." if self._job.error else "Playing it through…"

    @property
    def playhead_step(self) -> float:
        """The player's position, as a fractional step."""
        timeline = self._inspection.timeline
        return self._first_step + timeline.index - 1 + timeline.blend

    @property
    def summary(self) -> str:
        settings, film = self.settings, self.film
        if not film:
            return ""
        if self.mode == "batch":
            lengths = [episode.record.length for episode in self._recordings.shown]
            what = pluralise(len(lengths), "whole recording")
        else:
            lengths, what = [film.last - film.first], f"Steps {film.first:,} to {film.last:,}"
        frames = sum(settings.frame_count(length, film.pace) for length in lengths)
        return join_dotted(what, format_clock(round(frames / settings.effective_fps)), f"{frames:,} frames")

    @property
    def notices(self) -> list[str]:
        return [*self.settings.notices, *(film.notices if (film := self.film) else ())]

    def update_settings(self, **changes: Any) -> None:
        self._user_settings = replace(self._user_settings, **changes)

    def set_size_text(self, text: str) -> None:
        self.update_settings(size=parse_size(text))

    def set_number_text(self, name: Literal["fps", "speed"], text: str) -> None:
        """Set `fps` or `speed` from typed text. An empty text restores the default."""
        try:
            number = float(text) if text else None
        except ValueError:
            raise WorldloomError(f'"{text}" is not a number.') from None
        self.update_settings(**{name: number})

    def toggle_overlay(self, name: FilmOverlay) -> None:
        self.update_settings(overlays=frozenset(self._user_settings.overlays) ^ {name})

    def toggle_checkpoint(self, steps: int) -> None:
        self.checkpoints = sorted(set(self.checkpoints) ^ {steps})

    def sync(self, inspected: InspectedEpisode) -> None:
        """Start playing the film again if the mode, the episode or the checkpoints have changed."""
        run, source = inspected.run, inspected.source
        if run != self._run:
            self._run, self.checkpoints = run, []
        self._recordings.sync(run)
        batch = self.batch_recordings if self.mode == "batch" else []
        sample = source.recording if source.recording in batch else next(iter(batch), None)
        key = (self.mode, (run.path, sample) if self.mode == "batch" else inspected, *self.checkpoints)
        if key == self._key:
            return
        if self._job:
            self._job.cancel()
        self._key, self._job = key, None
        if self.mode == "episode":
            self._start_job(takes.shoot_episode(_title(inspected), inspected.episode))
        elif self.mode == "montage":
            self._start_job(takes.montage(run, self.checkpoints, source.seed))
        elif sample is not None:
            self._start_job(takes.shoot_recording(run, sample))

    @property
    def _first_step(self) -> int:
        inspected = self._inspection.inspected
        return inspected.episode.moments[0].scene.step if inspected else 0

    def _start_job(self, shooting: FilmGenerator) -> None:
        def work() -> Generator[Film | None, None, None]:
            yield (yield from shooting)

        self._job = self._jobs.add(Job(work()))


def _title(inspected: InspectedEpisode) -> str:
    run, number = inspected.run, inspected.source.recording
    title = run.manifest.pack if number is None else takes.recording_title(run, number)
    return title if inspected.takeover_step is None else f"{title}, taken over at step {inspected.takeover_step:,}"
