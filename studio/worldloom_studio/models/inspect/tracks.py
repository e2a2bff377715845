"""The data that the timeline draws for an episode: curves over its steps, and its events."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.episodes import Episode
from worldloom.analysis.events import EpisodeEvent, events_of
from worldloom.worlds.scene import Place
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

_WAIT_SECONDS = 0.02
"""How long to wait for the tracks. Most are ready within this, and so appear in the same frame as the other views."""
_MIN_VISIBLE_STEPS = 10


@dataclass(frozen=True, eq=False)
class TimelineCurve:
    name: str
    color: str | None
    """The meter's colour, or None if the curve is not a meter."""
    values: NDArray[np.float64]  # [moments]


@dataclass(frozen=True, eq=False)
class TimelineTracks:
    episode: Episode
    curves: tuple[TimelineCurve, ...]
    """A town's meters, or else the reward and the network's value."""
    events: tuple[EpisodeEvent, ...]
    places: dict[str, Place]
    """The affordances that are in the world."""
    total_reward: float

    @classmethod
    def of(cls, episode: Episode) -> Self:
        scenes, universe = episode.scenes, episode.universe
        rewards = np.array([scene.reward for scene in scenes])
        places = {place.name: place for place in scenes[0].places}
        if universe.meter_colors():
            rows = np.array([[gauge.value for gauge in scene.gauges] for scene in scenes]).T
            curves = [
                TimelineCurve(gauge.name, gauge.color, row) for gauge, row in zip(scenes[-1].gauges, rows, strict=True)
            ]
        else:
            values = np.array([moment.thought.value for moment in episode.moments]) * (episode.policy.reward_scale or 1)
            curves = [
                TimelineCurve("reward", None, np.nan_to_num(rewards)),
                TimelineCurve("value", None, np.nan_to_num(values)),
            ]
        events = tuple(event for event in events_of(episode) if event.index >= 0)
        total_reward = rewards[1:].sum() + sum(summary.ledger.reward.amounts.sum() for summary in episode.earlier)
        return cls(episode, tuple(curves), events, places, float(total_reward))

    @property
    def first_step(self) -> int:
        return self.episode.moments[0].scene.step

    @property
    def last_step(self) -> int:
        return self.first_step + len(self.episode.moments) - 1

    @property
    def shows_meters(self) -> bool:
        return bool(self.episode.universe.meter_colors())


class TrackLoader:
    """Computes tracks in the background, an episode at a time, and keeps those that are still wanted."""

    def __init__(self, jobs: JobManager) -> None:
        self._jobs = jobs
        self._episode_jobs: dict[Episode, Job[TimelineTracks]] = {}

    def tracks_of(self, episodes: list[Episode]) -> list[TimelineTracks] | None:
        """Return each episode's tracks, or None until they are all ready."""
        for episode in episodes:
            if episode not in self._episode_jobs and all(job.done for job in self._episode_jobs.values()):
                job = self._episode_jobs[episode] = self._jobs.add(Job(_load_tracks(episode)))
                job.wait(_WAIT_SECONDS)
        self._episode_jobs = {
            episode: job for episode, job in self._episode_jobs.items() if episode in episodes or not job.done
        }
        ready = [
            tracks
            for episode in episodes
            if episode in self._episode_jobs and (tracks := self._episode_jobs[episode].latest)
        ]
        return ready if len(ready) == len(episodes) else None


@dataclass(frozen=True)
class TimelineViewport:
    """The steps in view, out of those from `first` to `last`."""

    first: int = 0
    last: int = 1
    start: float = 0
    width: float = 1

    @property
    def is_zoomed(self) -> bool:
        return self.width < self.last - self.first

    def with_bounds(self, first: int, last: int) -> "TimelineViewport":
        """Return the same zoom within other bounds."""
        last = max(last, first + 1)
        return TimelineViewport(first, last)._clamped(self.start, self.width if self.is_zoomed else last - first)

    def zoomed(self, factor: float, around: float) -> "TimelineViewport":
        """Return the viewport zoomed in by `factor`, keeping the step `around` in place."""
        width = self._clamped(self.start, self.width / factor).width
        return self._clamped(around - (around - self.start) * width / self.width, width)

    def moved_to(self, start: float) -> "TimelineViewport":
        return self._clamped(start, self.width)

    def scrolled_to_show(self, step: float) -> "TimelineViewport":
        """Return a viewport that shows `step`. It scrolls a page at a time, so that the curves are seldom redrawn."""
        if step > self.start + self.width:
            return self.moved_to(step - 0.1 * self.width)
        return self.moved_to(step - 0.9 * self.width) if step < self.start else self

    def _clamped(self, start: float, width: float) -> "TimelineViewport":
        width = min(max(width, _MIN_VISIBLE_STEPS), self.last - self.first)
        return TimelineViewport(self.first, self.last, max(self.first, min(start, self.last - width)), width)


def decimated_indices(values: NDArray[np.float64], columns: int) -> NDArray[np.intp]:
    """Return the indices of the few points that draw the same line: each column's extremes, less collinear ones."""
    kept = np.arange(len(values))
    if len(values) > 2 * columns:
        size = -(-len(values) // columns)
        rows = np.pad(values, (0, -len(values) % size), mode="edge").reshape(-1, size)
        starts = np.arange(len(rows)) * size
        extremes = [[0, len(values) - 1], starts + rows.argmin(axis=1), starts + rows.argmax(axis=1)]
        kept = np.unique(np.concatenate(extremes))
    if len(kept) < 3:
        return kept
    slopes = np.diff(values[kept]) / np.diff(kept)
    return kept[np.r_[True, np.abs(np.diff(slopes)) > 1e-6 * np.ptp(values), True]]


def _load_tracks(episode: Episode) -> Generator[TimelineTracks, None, None]:
    yield TimelineTracks.of(episode)
