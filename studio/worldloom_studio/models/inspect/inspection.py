"""The episode that every view of Inspect shows, and the current moment in it."""

from collections.abc import Generator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from worldloom.runs import Run
from worldloom_studio.models.errands import Errands
from worldloom_studio.models.inspect.overlay import Overlay
from worldloom_studio.models.inspect.timeline import Timeline
from worldloom_studio.models.inspect.tree_walk import TreeWalk
from worldloom_studio.models.job import Job
from worldloom_studio.models.snapshot import Snapshot

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment
    from worldloom.analysis.sources import Showing

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    """Where an episode comes from: a checkpoint, a recording, or with neither, the open run's newest weights."""

    checkpoint: int | None = None
    recording: int | None = None
    seed: int = 0

    @property
    def is_live(self) -> bool:
        return self.checkpoint is None and self.recording is None


@dataclass(frozen=True, eq=False)
class Subject:
    """An episode that is loaded for inspection. Its policy is a copy that nothing else uses."""

    run: Run
    source: Source
    steps: int
    """The steps for which the policy had trained."""
    episode: "Episode"
    fork: int | None = None
    """The step at which the user took over, if this is the user's branch of the episode."""


class Inspection:
    """Loads the inspected episode and holds its timeline. It does nothing unless a view calls `sync`."""

    def __init__(self, errands: Errands) -> None:
        self.source, self.timeline = Source(), Timeline()
        self.subject: Subject | None = None
        self.overlay: Overlay | None = None
        self.is_held = False
        """Whether newer weights are kept from replacing the episode, as they are during a takeover."""
        self._errands, self._walk = errands, TreeWalk()
        self._job: Job[Subject | None] | None = None
        self._measuring: list[Job[Any]] = []
        self._run: Path | None = None
        self._played_at: float | None = None
        """The run's steps when the episode was requested; None if a request is due."""
        self._supposed: tuple[Moment, Moment] | None = None

    @property
    def is_loading(self) -> bool:
        return self._job is not None

    @property
    def step(self) -> int:
        """The timeline's position as a step of the episode. A what-if on the hour does not change it."""
        assert self.subject
        return self.subject.episode.moments[0].scene.step + self.timeline.index

    @property
    def actual(self) -> "Moment":
        """The episode's own moment at the timeline's position."""
        assert self.subject
        return self.subject.episode.moments[self.timeline.index]

    @property
    def moment(self) -> "Moment":
        """The moment that the views show: the actual one, or the what-if that replaces it."""
        actual = self.actual
        return self._supposed[1] if self._supposed and self._supposed[0] is actual else actual

    @property
    def walk(self) -> TreeWalk:
        """The model of the current moment's search tree."""
        self._walk.follow(self.moment.thought.deliberation if self.subject else None)
        return self._walk

    def suppose(self, moment: "Moment | None") -> None:
        """Show an altered moment while the timeline stays where it is."""
        self.timeline.pause()
        self._supposed = (self.actual, moment) if moment else None

    @property
    def is_supposing(self) -> bool:
        return self.subject is not None and self.moment is not self.actual

    def turn_to(self, source: Source) -> None:
        """Request an episode, with the newest weights if it is live. The old one stays until it is ready."""
        self.source, self._played_at = source, None

    def adopt(self, subject: Subject, index: int = 0) -> None:
        """Show an episode that was made elsewhere."""
        self.close()
        self.subject, self.source, self._supposed = subject, subject.source, None
        self.is_held = False
        self.overlay = None
        pace = subject.episode.moments[0].scene.pace
        self.timeline = Timeline(len(subject.episode.moments) - 1, pace, self.timeline.playing, rate=self.timeline.rate)
        self.timeline.seek(index)

    def follow(self, snapshot: Snapshot | None, *, renew: bool = False) -> None:
        """Keep up with the open run. With `replay_if_stale`, new weights play a live episode again."""
        if (run := snapshot.path if snapshot else None) != self._run:
            self.close()
            if self._run:
                self.subject, self.source = None, Source()
            self._run, self._played_at = run, None
        if snapshot and snapshot.policy:
            is_stale = renew and self.source.is_live and not self.is_held and snapshot.steps != self._played_at
            if is_stale or self._played_at is None:
                self.close()
                self._played_at = snapshot.steps
                self._job = self._errands.add(Job(_prepare(snapshot, self.source)))
        if (job := self._job) and job.done:
            self._job = None
            if job.latest:
                self.adopt(job.latest)
            elif self.subject:  # The job manager reports the error.
                self.source = self.subject.source

    def start(self, work: Generator[T, None, None]) -> Job[T]:
        """Start a job for a view. It is cancelled when another episode is requested, or the window closes."""
        job = self._errands.add(Job(work))
        self._measuring = [*(other for other in self._measuring if not other.done), job]
        return job

    def close(self) -> None:
        for job in filter(None, [self._job, *self._measuring]):
            job.cancel()
        self._job = None


def _prepare(snapshot: Snapshot, source: Source) -> Generator[Subject | None, None, None]:
    from worldloom.analysis.episodes import Episode

    showing = _showing(snapshot, source)
    episode = yield from Episode.gather(showing.policy, showing.moments)
    yield Subject(snapshot.run, source, showing.steps, episode)


def _showing(snapshot: Snapshot, source: Source) -> "Showing":
    from worldloom.analysis import episodes, sources

    if source.recording is not None:
        return sources.from_recording(snapshot.run, source.recording, source.checkpoint)
    if source.checkpoint is not None:
        stage = snapshot.run.checkpoint(source.checkpoint).played_in.stage
        return sources.from_checkpoint(snapshot.run, source.checkpoint, source.seed, stage)
    policy, lesson = deepcopy(snapshot.policy), snapshot.lesson
    assert policy
    moments = episodes.played(lesson.world, policy, source.seed, lesson.difficulty)
    return sources.Showing(policy, int(snapshot.steps), moments)
