"""Stop at the breakpoints of the inspected episode, jump between them, and look for one in further layouts."""

from collections.abc import Generator
from dataclasses import dataclass

from worldloom.analysis.episodes import Episode, played
from worldloom_studio.models.inspect.breakpoints import Breakpoint, hits
from worldloom_studio.models.inspect.inspection import Source, Subject
from worldloom_studio.models.inspect.tracks import Tracks
from worldloom_studio.models.job import Job
from worldloom_studio.models.studio import Studio

MOST_LAYOUTS = 50
"""The layouts that one search tries."""


@dataclass(frozen=True)
class _Search:
    """The seed that a search has reached, and the episode with a hit once it has found one."""

    seed: int
    found: Subject | None = None
    index: int = 0


class Debugger:
    def __init__(self, studio: Studio) -> None:
        self.hits: dict[int, str] = {}
        self._inspection, self._breakpoints, self._errands = studio.inspection, studio.breakpoints, studio.errands
        self._tracks: Tracks | None = None
        self._setbacks: dict[int, str] = {}
        self._points: tuple[Breakpoint, ...] = ()
        self._subject: Subject | None = None
        self._job: Job[_Search] | None = None
        self._searched = 0
        """How many of the following layouts had no hit."""

    @property
    def is_searching(self) -> bool:
        return self._job is not None

    @property
    def can_search(self) -> bool:
        """Whether other layouts can be searched for a hit. None has a change of stage, and the episode that is found
        would replace the user's takeover."""
        is_wanted = any(point.kind != "stage" for point in self._points) and not self._inspection.is_held
        return is_wanted and self._tracks is not None and not self.hits and not self.is_searching

    @property
    def news(self) -> str:
        """A line on the breakpoint or event that the timeline is paused at, or on the search's progress."""
        timeline = self._inspection.timeline
        if self._job:
            return f"Looking for a break in layout {self._job.latest.seed}…" if self._job.latest else "Looking…"
        if not timeline.playing and (which := self.hits.get(timeline.index)):
            return f"Break at step {self._inspection.step:,}: {which}."
        if self.can_search:
            others = f", nor in the next {self._searched} layouts" if self._searched else ""
            return f"No break in this episode{others}."
        return "" if timeline.playing else self._setbacks.get(timeline.index, "")

    def follow(self, tracks: Tracks | None) -> bool:
        """Update the hits from the inspected episode's `tracks`, if they are ready. Returns whether a search has just
        shown another episode."""
        subject, points = self._inspection.subject, self._breakpoints.active
        if subject is not self._subject or points != self._points:
            self.cancel()
            self._subject, self._searched = subject, 0
        if tracks is not self._tracks or points != self._points:
            self._tracks, self._points, self.hits = tracks, points, hits(points, tracks) if tracks else {}
            events = tracks.events if tracks else ()
            self._setbacks = {event.index: event.reason for event in events if event.kind in ("refused", "stage")}
        if not (job := self._job) or not job.done:
            return False
        self._job = None
        if job.latest and job.latest.found:
            self._inspection.timeline.pause()
            self._inspection.adopt(job.latest.found, job.latest.index)
            return True
        self._searched += MOST_LAYOUTS * job.succeeded
        return False

    def stop_after(self, start: int) -> bool:
        """Go back and pause at the first hit that playback has passed since index `start`. Playback is held at `start`
        until the episode's hits are known. Returns whether the timeline was moved."""
        timeline, subject = self._inspection.timeline, self._inspection.subject
        if self._points and not (self._tracks and subject and self._tracks.episode is subject.episode):
            timeline.seek(start)
            timeline.playing = True
            return True
        passed = self.next_from(start, 1)
        if passed is None or passed > timeline.index:
            return False
        timeline.pause()
        timeline.seek(passed)
        return True

    def next_from(self, index: int, way: int) -> int | None:
        """Return the nearest hit after that index, or before it if `direction` is -1."""
        return next((hit for hit in list(self.hits)[::way] if (hit - index) * way > 0), None)

    def search(self) -> None:
        if (subject := self._subject) and self.can_search:
            first = subject.source.seed + self._searched + 1
            self._job = self._errands.add(Job(_search(subject, self._points, range(first, first + MOST_LAYOUTS))))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None


def _search(subject: Subject, points: tuple[Breakpoint, ...], seeds: range) -> Generator[_Search, None, None]:
    """Play each seed with the inspected episode's weights and rules, until one has a hit."""
    policy, last = subject.episode.policy, subject.episode.moments[-1]
    difficulty = float(last.state["difficulty"][0]) if "difficulty" in last.state else 1.0
    checkpoint = None if subject.source.is_live else subject.steps
    for seed in seeds:
        gathering = Episode.gather(policy, played(last.universe, policy, seed, difficulty))
        try:
            while True:
                next(gathering)
                yield _Search(seed)
        except StopIteration as end:
            if found := hits(points, Tracks.of(end.value)):
                source = Source(checkpoint, seed=seed)
                yield _Search(seed, Subject(subject.run, source, subject.steps, end.value), min(found))
                return
