"""The model of the Export panel: its settings, and the film that it previews."""

from collections.abc import Generator, Hashable
from dataclasses import replace
from typing import Any, Literal

from worldloom.errors import WorldloomError
from worldloom_studio.models.film import takes
from worldloom_studio.models.film.settings import FilmSettings, Overlay, parse_size
from worldloom_studio.models.film.takes import Film, Shooting
from worldloom_studio.models.inspect.inspection import Subject
from worldloom_studio.models.job import Job
from worldloom_studio.models.record.trim import playing_speed
from worldloom_studio.models.studio import Studio
from worldloom_studio.models.wording import clock, counted, dotted

Mode = Literal["episode", "montage", "batch"]


class Booth:
    """Plays the film to export in the background. It does nothing unless a view calls `sync`."""

    def __init__(self, studio: Studio) -> None:
        self.mode: Mode = "episode"
        self.checkpoints: list[int] = []
        """The steps of the montage's checkpoints. If empty, three are chosen automatically."""
        self._studio, self._choices = studio, FilmSettings(theme=studio.theme)
        self._key: Hashable = None
        self._job: Job[Film | None] | None = None
        self._run = studio.run

    @property
    def choices(self) -> FilmSettings:
        """The settings as the user entered them."""
        return self._choices

    @property
    def settings(self) -> FilmSettings:
        """The settings to export with. The camera is the player's, and so is the speed unless the user set another."""
        speed = self._choices.speed or playing_speed(self._studio.inspection.timeline)
        return replace(self._choices, speed=speed, outlook=self._studio.viewpoint.outlook)

    @property
    def batch(self) -> list[int]:
        """The numbers of the recordings that the browser shows."""
        return [episode.record.number for episode in self._studio.shelf.shown]

    @property
    def film(self) -> Film | None:
        """The film to preview, trimmed as the player is. For a batch, it is one recording as a sample."""
        film, clip = self._job.latest if self._job else None, self._studio.inspection.timeline.clip
        if film and clip and self.mode != "batch":
            return film.trimmed(self._first_step + clip[0], self._first_step + clip[1])
        return film

    @property
    def absence(self) -> str:
        """The message to show while there is no film."""
        if not self._job:
            return "The browser shows no recordings to film."
        return "This could not be played." if self._job.error else "Playing it through…"

    @property
    def step(self) -> float:
        """The player's position, as a fractional step."""
        timeline = self._studio.inspection.timeline
        return self._first_step + timeline.index - 1 + timeline.blend

    @property
    def summary(self) -> str:
        settings, film = self.settings, self.film
        if not film:
            return ""
        if self.mode == "batch":
            lengths = [episode.record.length for episode in self._studio.shelf.shown]
            what = counted(len(lengths), "whole recording")
        else:
            lengths, what = [film.last - film.first], f"Steps {film.first:,} to {film.last:,}"
        frames = sum(settings.frame_count(length, film.pace) for length in lengths)
        return dotted(what, clock(round(frames / settings.real_fps)), f"{frames:,} frames")

    @property
    def notices(self) -> list[str]:
        return [*self.settings.notices, *(film.notices if (film := self.film) else ())]

    def choose(self, **changes: Any) -> None:
        self._choices = replace(self._choices, **changes)

    def enter_size(self, text: str) -> None:
        self.choose(size=parse_size(text))

    def enter_number(self, name: Literal["fps", "speed"], text: str) -> None:
        """Set `fps` or `speed` from typed text. An empty text restores the default."""
        try:
            number = float(text) if text else None
        except ValueError:
            raise WorldloomError(f'"{text}" is not a number.') from None
        self.choose(**{name: number})

    def toggle_overlay(self, name: Overlay) -> None:
        self.choose(overlays=frozenset(self._choices.overlays) ^ {name})

    def toggle_checkpoint(self, steps: int) -> None:
        self.checkpoints = sorted(set(self.checkpoints) ^ {steps})

    def follow(self, subject: Subject) -> None:
        """Start playing the film again if the mode, the episode or the checkpoints have changed."""
        run, source = subject.run, subject.source
        if run != self._run:
            self._run, self.checkpoints = run, []
        self._studio.shelf.follow(run)
        batch = self.batch if self.mode == "batch" else []
        sample = source.recording if source.recording in batch else next(iter(batch), None)
        key = (self.mode, (run.path, sample) if self.mode == "batch" else subject, *self.checkpoints)
        if key == self._key:
            return
        if self._job:
            self._job.cancel()
        self._key, self._job = key, None
        if self.mode == "episode":
            self._begin(takes.shoot_episode(_title(subject), subject.episode))
        elif self.mode == "montage":
            self._begin(takes.montage(run, self.checkpoints, source.seed))
        elif sample is not None:
            self._begin(takes.shoot_recording(run, sample))

    @property
    def _first_step(self) -> int:
        subject = self._studio.inspection.subject
        return subject.episode.moments[0].scene.step if subject else 0

    def _begin(self, shooting: Shooting) -> None:
        def work() -> Generator[Film | None, None, None]:
            yield (yield from shooting)

        self._job = self._studio.errands.add(Job(work()))


def _title(subject: Subject) -> str:
    run, number = subject.run, subject.source.recording
    title = run.manifest.pack if number is None else takes.recording_title(run, number)
    return title if subject.fork is None else f"{title}, taken over at step {subject.fork:,}"
