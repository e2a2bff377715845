"""Stop at the breakpoints of the inspected episode, jump between them, and look for one in further layouts."""

from collections.abc import Generator
from dataclasses import dataclass

from worldloom.analysis.episodes import Episode, play_moments
from worldloom.generators import with_constant_progress
from worldloom_studio.models.inspect.breakpoints import Breakpoint, Breakpoints, find_hits
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.tracks import TimelineTracks
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager

MAX_SEARCH_LAYOUTS = 50
"""The layouts that one search tries."""


@dataclass(frozen=True)
class _SearchProgress:
    """The seed that a search has reached, and the episode with a hit once it has found one."""

    seed: int
    found: InspectedEpisode | None = None
    index: int = 0


class EpisodeDebugger:
    def __init__(self, jobs: JobManager, inspection: InspectionModel, breakpoints: Breakpoints) -> None:
        self.hits: dict[int, str] = {}
        self._inspection, self._breakpoints, self._jobs = inspection, breakpoints, jobs
        self._tracks: TimelineTracks | None = None
        self._event_reasons: dict[int, str] = {}
        self._active: tuple[Breakpoint, ...] = ()
        self._inspected: InspectedEpisode | None = None
        self._job: Job[_SearchProgress] | None = None
        self._searched = 0
        """How many of the following layouts had no hit."""

    @property
    def is_searching(self) -> bool:
        return self._job is not None

    @property
    def can_search(self) -> bool:
        """Whether other layouts can be searched for a hit. None has a change of stage, and the episode that is found
        would replace the user's takeover."""
        is_wanted = any(point.kind != "stage" for point in self._active) and not self._inspection.is_pinned
        return is_wanted and self._tracks is not None and not self.hits and not self.is_searching

    @property
    def status(self) -> str:
        """A line on the breakpoint or event that the timeline is paused at, or on the search's progress."""
        timeline = self._inspection.timeline
        if self._job:
            return f"Looking for a break in layout {self._job.latest.seed}…" if self._job.latest else "Looking…"
        if not timeline.playing and (which := self.hits.get(timeline.index)):
            return f"Break at step {self._inspection.step:,}: {which}."
        if self.can_search:
            others = f", nor in the next {self._searched} layouts" if self._searched else ""
            return f"No break in this episode{others}."
        return "" if timeline.playing else self._event_reasons.get(timeline.index, "")

    def sync(self, tracks: TimelineTracks | None) -> bool:
        """Update the hits from the inspected episode's `tracks`, if they are ready. Returns whether a search has just
        shown another episode."""
        inspected, breakpoints = self._inspection.inspected, self._breakpoints.active
        if inspected is not self._inspected or breakpoints != self._active:
            self.cancel()
            self._inspected, self._searched = inspected, 0
        if tracks is not self._tracks or breakpoints != self._active:
            self._tracks, self._active, self.hits = (
                tracks,
                breakpoints,
                find_hits(breakpoints, tracks) if tracks else {},
            )
            events = tracks.events if tracks else ()
            self._event_reasons = {event.index: event.reason for event in events if event.kind in ("refused", "stage")}
        if not (job := self._job) or not job.done:
            return False
        self._job = None
        if job.latest and job.latest.found:
            self._inspection.timeline.pause()
            self._inspection.show_episode(job.latest.found, job.latest.index)
            return True
        self._searched += MAX_SEARCH_LAYOUTS * job.succeeded
        return False

    def pause_if_hit(self, start: int) -> bool:
        """Go back and pause at the first hit that playback has passed since index `start`. Playback is held at `start`
        until the episode's hits are known. Returns whether the timeline was moved."""
        timeline, inspected = self._inspection.timeline, self._inspection.inspected
        if self._active and not (self._tracks and inspected and self._tracks.episode is inspected.episode):
            timeline.seek(start)
            timeline.playing = True
            return True
        passed = self.next_hit(start, 1)
        if passed is None or passed > timeline.index:
            return False
        timeline.pause()
        timeline.seek(passed)
        return True

    def next_hit(self, index: int, direction: int) -> int | None:
        """Return the nearest hit after that index, or before it if `direction` is -1."""
        return next((hit for hit in list(self.hits)[::direction] if (hit - index) * direction > 0), None)

    def search(self) -> None:
        if (inspected := self._inspected) and self.can_search:
            first = inspected.source.seed + self._searched + 1
            self._job = self._jobs.add(
                Job(_search_layouts(inspected, self._active, range(first, first + MAX_SEARCH_LAYOUTS)))
            )

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None


def _search_layouts(
    inspected: InspectedEpisode, breakpoints: tuple[Breakpoint, ...], seeds: range
) -> Generator[_SearchProgress, None, None]:
    """Play each seed with the inspected episode's weights and rules, until one has a hit."""
    policy, last = inspected.episode.policy, inspected.episode.moments[-1]
    difficulty = float(last.state["difficulty"][0]) if "difficulty" in last.state else 1.0
    checkpoint = None if inspected.source.is_live else inspected.steps
    for seed in seeds:
        gathering = Episode.gather(policy, play_moments(last.universe, policy, seed, difficulty))
        episode = yield from with_constant_progress(_SearchProgress(seed), gathering)
        if found := find_hits(breakpoints, TimelineTracks.of(episode)):
            source = EpisodeSource(checkpoint, seed=seed)
            yield _SearchProgress(seed, InspectedEpisode(inspected.run, source, inspected.steps, episode), min(found))
            return
