"""Save episodes as recordings, and delete recordings, in the background."""

from collections.abc import Callable, Generator, Iterator
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode
from worldloom.universe import Universe
from worldloom.worlds.traces import EpisodeTrace, TracedWorld
from worldloom_studio.models.inspect.inspection import EpisodeSource, InspectedEpisode, InspectionModel
from worldloom_studio.models.jobs.job import Job
from worldloom_studio.models.jobs.manager import JobManager
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.record.recording_list import RecordingList
from worldloom_studio.models.record.trim import clip_bounds
from worldloom_studio.models.train.live_preview import LivePreview
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.playback import LivePlayback

if TYPE_CHECKING:
    from worldloom.agents import Policy
    from worldloom.analysis.episodes import Moment


class RecordingActions:
    """Keeps the inspected or the live episode as a recording, and deletes recordings."""

    def __init__(
        self,
        jobs: JobManager,
        training: TrainingModel,
        live_preview: LivePreview,
        inspection: InspectionModel,
        recordings: RecordingList,
    ) -> None:
        self._jobs, self._training, self._live_preview, self._inspection = jobs, training, live_preview, inspection
        self._recordings = recordings

    def can_save_live_episode(self) -> bool:
        return bool(self._live_preview.playback and self._training.snapshot and self._training.snapshot.policy)

    def save_inspected_episode(self) -> None:
        """Save the inspected episode as a recording, as it is trimmed."""
        inspected, snapshot = self._inspection.inspected, self._training.snapshot
        if not inspected or not snapshot:
            raise WorldloomError("There is no episode to keep yet. Train an agent first.")
        first, last = clip_bounds(self._inspection.timeline)

        def work() -> RecordedEpisode:
            from worldloom.analysis.keeping import keep

            steps, stage = _origin(inspected) or (inspected.steps, snapshot.active_stage.stage)
            return keep(inspected.run, inspected.episode.moments[first : last + 1], steps, stage)

        self._run_in_background(work, _saved_notice)

    def save_live_episode(self) -> None:
        """Save the live view's episode as a recording: the steps so far, and the rest as the newest weights play it."""
        playback, snapshot = self._live_preview.playback, self._training.snapshot
        if not playback or not snapshot or not (policy := snapshot.policy):
            raise WorldloomError("There is no episode to keep yet. Train an agent first.")
        if isinstance(playback.world, TracedWorld):
            moments = _replay_trace(playback.universe, playback.world.trace(), policy)
        else:
            moments = _replay_actions(copy(playback), list(playback.actions), policy)

        def work() -> RecordedEpisode:
            from worldloom.analysis.episodes import Episode
            from worldloom.analysis.keeping import keep

            return keep(
                snapshot.run, Episode.of(policy, moments).moments, int(snapshot.steps), snapshot.active_stage.stage
            )

        self._run_in_background(work, _saved_notice)

    def trash(self, episode: RecordedEpisode) -> None:
        def work() -> RecordedEpisode:
            episode.trash()
            return episode

        def on_success(_: RecordedEpisode) -> Notice:
            if self._inspection.source.recording == episode.record.number:
                self._inspection.set_source(EpisodeSource())
            return Notice(f"Recording {episode.record.number} is in the trash")

        self._run_in_background(work, on_success)

    def _run_in_background(
        self, action: Callable[[], RecordedEpisode], on_success: Callable[[RecordedEpisode], Notice]
    ) -> None:
        def work() -> Generator[RecordedEpisode, None, None]:
            yield action()

        def finish() -> Notice | None:
            self._recordings.refresh()
            return on_success(job.latest) if job.latest else None

        job = self._jobs.add(Job(work()), finish)


def _origin(inspected: InspectedEpisode) -> tuple[int, int] | None:
    """Return the steps and stage of the episode's recording or checkpoint, unless that has been pruned."""
    run, source = inspected.run, inspected.source
    try:
        if source.recording is not None:
            record = run.recording(source.recording).record
            return record.steps, record.stage
        return (
            None
            if source.checkpoint is None
            else (inspected.steps, run.checkpoint(source.checkpoint).default_pack_and_stage.stage)
        )
    except WorldloomError:
        return None


def _replay_actions(playback: LivePlayback, actions: list[NDArray[Any]], policy: "Policy") -> Iterator["Moment"]:
    from worldloom.analysis.episodes import MAX_STEPS, Moment, play_moments_from
    from worldloom.worlds import open_world

    world, recurrent_state = open_world(playback.universe, seed=playback.seed), None
    world.difficulty[:] = playback.difficulty
    for step, action in enumerate(actions):
        for perturb in playback.perturbations.get(step, ()):
            perturb(world)
        yield (moment := Moment.of(world, policy, recurrent_state))
        world.step(action)
        recurrent_state = moment.thought.next_recurrent_state
    yield from islice(play_moments_from(world, policy, recurrent_state), max(1, MAX_STEPS + 1 - len(actions)))


def _replay_trace(universe: Universe, trace: EpisodeTrace, policy: "Policy") -> Iterator["Moment"]:
    """Replay a trace and play on. If the environment does not reproduce the episode, it ends with the trace."""
    from worldloom.analysis.episodes import MAX_STEPS, Moment, play_moments_from
    from worldloom.worlds import open_world

    world, recurrent_state, can_continue = open_world(universe), None, False
    assert isinstance(world, TracedWorld)
    for can_continue in world.replay_trace(trace):  # noqa: B007
        yield (moment := Moment.of(world, policy, recurrent_state))
        recurrent_state = moment.thought.next_recurrent_state
    if can_continue:
        rest = play_moments_from(world, policy, moment.thought.recurrent_state)
        yield from islice(rest, 1, max(1, MAX_STEPS + 1 - len(trace.actions)))


def _saved_notice(kept: RecordedEpisode) -> Notice:
    return Notice(f"The episode is kept as recording {kept.record.number}")
