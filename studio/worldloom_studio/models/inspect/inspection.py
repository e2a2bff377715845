"""The episode that every view of Inspect shows, and the current moment in it."""

from collections.abc import Generator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from worldloom.runs import Run
from worldloom_studio.models.formatting import format_compact, join_dotted
from worldloom_studio.models.inspect.custom_overlay import CustomOverlay
from worldloom_studio.models.inspect.search_tree import SearchTreeModel
from worldloom_studio.models.inspect.timeline import Timeline
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.train.snapshot import RunSnapshot

if TYPE_CHECKING:
    from worldloom.analysis.episodes import Episode, Moment
    from worldloom.analysis.sources import EpisodeStream

T = TypeVar("T")


@dataclass(frozen=True)
class EpisodeSource:
    """Where an episode comes from: a checkpoint, a recording, or with neither, the open run's newest weights."""

    checkpoint: int | None = None
    recording: int | None = None
    seed: int = 0

    @property
    def is_live(self) -> bool:
        return self.checkpoint is None and self.recording is None


@dataclass(frozen=True, eq=False)
class InspectedEpisode:
    """An episode that is loaded for inspection. Its policy is a copy that nothing else uses."""

    run: Run
    source: EpisodeSource
    steps: int
    """The steps for which the policy had trained."""
    episode: "Episode"
    takeover_step: int | None = None
    """The step at which the user took over, if this is the user's branch of the episode."""


class InspectionModel:
    """Loads the inspected episode and holds its timeline. It does nothing unless a view calls `sync`."""

    def __init__(self, jobs: JobManager) -> None:
        self.source, self.timeline = EpisodeSource(), Timeline()
        self.inspected: InspectedEpisode | None = None
        self.overlay: CustomOverlay | None = None
        self.is_pinned = False
        """Whether newer weights are kept from replacing the episode, as they are during a takeover."""
        self._jobs, self._search_tree = jobs, SearchTreeModel()
        self._job: Job[InspectedEpisode | None] | None = None
        self._view_jobs: list[Job[Any]] = []
        self._run_path: Path | None = None
        self._requested_at_steps: float | None = None
        """The run's steps when the episode was requested; None if a request is due."""
        self._what_if: tuple[Moment, Moment] | None = None

    @property
    def is_loading(self) -> bool:
        return self._job is not None

    @property
    def step(self) -> int:
        """The timeline's position as a step of the episode. A what-if on the hour does not change it."""
        assert self.inspected
        return self.inspected.episode.moments[0].scene.step + self.timeline.index

    @property
    def actual_moment(self) -> "Moment":
        """The episode's own moment at the timeline's position."""
        assert self.inspected
        return self.inspected.episode.moments[self.timeline.index]

    @property
    def moment(self) -> "Moment":
        """The moment that the views show: the actual one, or the what-if that replaces it."""
        actual = self.actual_moment
        return self._what_if[1] if self._what_if and self._what_if[0] is actual else actual

    @property
    def search_tree(self) -> SearchTreeModel:
        """The model of the current moment's search tree."""
        self._search_tree.set_search(self.moment.thought.tree_report if self.inspected else None)
        return self._search_tree

    def set_what_if(self, moment: "Moment | None") -> None:
        """Show an altered moment while the timeline stays where it is."""
        self.timeline.pause()
        self._what_if = (self.actual_moment, moment) if moment else None

    @property
    def has_what_if(self) -> bool:
        return self.inspected is not None and self.moment is not self.actual_moment

    def set_source(self, source: EpisodeSource) -> None:
        """Request an episode, with the newest weights if it is live. The old one stays until it is ready."""
        self.source, self._requested_at_steps = source, None

    def show_episode(self, inspected: InspectedEpisode, index: int = 0) -> None:
        """Show an episode that was made elsewhere."""
        self.close()
        self.inspected, self.source, self._what_if = inspected, inspected.source, None
        self.is_pinned = False
        self.overlay = None
        pace = inspected.episode.moments[0].scene.pace
        self.timeline = Timeline(
            len(inspected.episode.moments) - 1, pace, self.timeline.playing, rate=self.timeline.rate
        )
        self.timeline.seek(index)

    def sync(self, snapshot: RunSnapshot | None, *, replay_if_stale: bool = False) -> None:
        """Keep up with the open run. With `replay_if_stale`, new weights play a live episode again."""
        if (run := snapshot.path if snapshot else None) != self._run_path:
            self.close()
            if self._run_path:
                self.inspected, self.source = None, EpisodeSource()
            self._run_path, self._requested_at_steps = run, None
        if snapshot and snapshot.policy:
            is_stale = (
                replay_if_stale
                and self.source.is_live
                and not self.is_pinned
                and snapshot.steps != self._requested_at_steps
            )
            if is_stale or self._requested_at_steps is None:
                self.close()
                self._requested_at_steps = snapshot.steps
                self._job = self._jobs.add(Job(_load_episode(snapshot, self.source)))
        if (job := self._job) and job.done:
            self._job = None
            if job.latest:
                self.show_episode(job.latest)
            elif self.inspected:  # The job manager reports the error.
                self.source = self.inspected.source

    def start_job(self, work: Generator[T, None, None]) -> Job[T]:
        """Start a job for a view. It is cancelled when another episode is requested, or the window closes."""
        job = self._jobs.add(Job(work))
        self._view_jobs = [*(other for other in self._view_jobs if not other.done), job]
        return job

    def close(self) -> None:
        for job in filter(None, [self._job, *self._view_jobs]):
            job.cancel()
        self._job = None


def _load_episode(snapshot: RunSnapshot, source: EpisodeSource) -> Generator[InspectedEpisode | None, None, None]:
    from worldloom.analysis.episodes import Episode

    stream = _open_source(snapshot, source)
    episode = yield from Episode.gather(stream.policy, stream.moments)
    yield InspectedEpisode(snapshot.run, source, stream.steps, episode)


def _open_source(snapshot: RunSnapshot, source: EpisodeSource) -> "EpisodeStream":
    from worldloom.analysis import episodes, sources

    if source.recording is not None:
        return sources.from_recording(snapshot.run, source.recording, source.checkpoint)
    if source.checkpoint is not None:
        stage = snapshot.run.checkpoint(source.checkpoint).default_pack_and_stage.stage
        return sources.from_checkpoint(snapshot.run, source.checkpoint, source.seed, stage)
    policy, active_stage = deepcopy(snapshot.policy), snapshot.active_stage
    assert policy
    moments = episodes.play_moments(active_stage.stage_universe, policy, source.seed, active_stage.difficulty)
    return sources.EpisodeStream(policy, int(snapshot.steps), moments)


def inspection_status(inspection: InspectionModel) -> str:
    """Return a line on which episode is inspected, and with which weights."""
    if not (subject := inspection.inspected):
        return ""
    source = subject.source
    episode = f"Layout {source.seed}" if source.recording is None else f"Recording {source.recording}"
    weights = f"{'weights' if source.is_live else 'checkpoint'} at {format_compact(subject.steps)} steps"
    return join_dotted(
        episode, weights, "" if subject.takeover_step is None else f"your future from step {subject.takeover_step:,}"
    )
