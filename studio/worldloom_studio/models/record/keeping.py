"""Save episodes as recordings, and delete recordings, in the background."""

from collections.abc import Callable, Generator, Iterator
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode
from worldloom.universe import Universe
from worldloom.worlds.traces import Trace, Traced
from worldloom_studio.models.inspect.inspection import Source, Subject
from worldloom_studio.models.job import Job
from worldloom_studio.models.meddling import meddle_with
from worldloom_studio.models.notice import Notice
from worldloom_studio.models.playback import Playback
from worldloom_studio.models.record.trim import bounds
from worldloom_studio.models.studio import Studio

if TYPE_CHECKING:
    from worldloom.agents import Policy
    from worldloom.analysis.episodes import Moment


def can_keep_watched(studio: Studio) -> bool:
    return bool(studio.playback and studio.snapshot and studio.snapshot.policy)


def keep_inspected(studio: Studio) -> None:
    """Save the inspected episode as a recording, as it is trimmed."""
    subject, snapshot = studio.inspection.subject, studio.snapshot
    if not subject or not snapshot:
        raise WorldloomError("There is no episode to keep yet. Train an agent first.")
    first, last = bounds(studio.inspection.timeline)

    def work() -> RecordedEpisode:
        from worldloom.analysis.keeping import keep

        steps, stage = _origin(subject) or (subject.steps, snapshot.lesson.stage)
        return keep(subject.run, subject.episode.moments[first : last + 1], steps, stage)

    _in_background(studio, work, _announce)


def keep_watched(studio: Studio) -> None:
    """Save the live view's episode as a recording: the steps so far, and the rest as the newest weights play it."""
    playback, snapshot = studio.playback, studio.snapshot
    if not playback or not snapshot or not (policy := snapshot.policy):
        raise WorldloomError("There is no episode to keep yet. Train an agent first.")
    if isinstance(playback.world, Traced):
        moments = _retraced(playback.universe, playback.world.trace(), policy)
    else:
        moments = _played_again(copy(playback), list(playback.actions), policy)

    def work() -> RecordedEpisode:
        from worldloom.analysis.episodes import Episode
        from worldloom.analysis.keeping import keep

        return keep(snapshot.run, Episode.of(policy, moments).moments, int(snapshot.steps), snapshot.lesson.stage)

    _in_background(studio, work, _announce)


def trash(studio: Studio, episode: RecordedEpisode) -> None:
    def work() -> RecordedEpisode:
        episode.trash()
        return episode

    def announce(_: RecordedEpisode) -> Notice:
        if studio.inspection.source.recording == episode.record.number:
            studio.inspection.turn_to(Source())
        return Notice(f"Recording {episode.record.number} is in the trash")

    _in_background(studio, work, announce)


def _origin(subject: Subject) -> tuple[int, int] | None:
    """Return the steps and stage of the episode's recording or checkpoint, unless that has been pruned."""
    run, source = subject.run, subject.source
    try:
        if source.recording is not None:
            record = run.recording(source.recording).record
            return record.steps, record.stage
        return None if source.checkpoint is None else (subject.steps, run.checkpoint(source.checkpoint).played_in.stage)
    except WorldloomError:
        return None


def _played_again(watched: Playback, actions: list[NDArray[Any]], policy: "Policy") -> Iterator["Moment"]:
    from worldloom.analysis.episodes import MOST_STEPS, Moment, played_on
    from worldloom.worlds import open_world

    world, memory = open_world(watched.universe, seed=watched.seed), None
    world.difficulty[:] = watched.difficulty
    for step, action in enumerate(actions):
        meddle_with(world, watched.meddling.get(step, ()))
        yield (moment := Moment.of(world, policy, memory))
        world.step(action)
        memory = moment.thought.next_memory
    yield from islice(played_on(world, policy, memory), max(1, MOST_STEPS + 1 - len(actions)))


def _retraced(universe: Universe, trace: Trace, policy: "Policy") -> Iterator["Moment"]:
    """Replay a trace and play on. If the environment does not reproduce the episode, it ends with the trace."""
    from worldloom.analysis.episodes import MOST_STEPS, Moment, played_on
    from worldloom.worlds import open_world

    world, memory, can_go_on = open_world(universe), None, False
    assert isinstance(world, Traced)
    for can_go_on in world.retrace(trace):  # noqa: B007
        yield (moment := Moment.of(world, policy, memory))
        memory = moment.thought.next_memory
    if can_go_on:
        rest = played_on(world, policy, moment.thought.memory)
        yield from islice(rest, 1, max(1, MOST_STEPS + 1 - len(trace.actions)))


def _announce(kept: RecordedEpisode) -> Notice:
    return Notice(f"The episode is kept as recording {kept.record.number}")


def _in_background(
    studio: Studio, action: Callable[[], RecordedEpisode], announce: Callable[[RecordedEpisode], Notice]
) -> None:
    def work() -> Generator[RecordedEpisode, None, None]:
        yield action()

    def finish() -> Notice | None:
        studio.shelf.look_again()
        return announce(job.latest) if job.latest else None

    job = studio.errands.add(Job(work()), finish)
