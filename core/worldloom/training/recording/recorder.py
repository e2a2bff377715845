"""Record episodes of the first world while a run trains.

A step costs only noting its action. On a GPU the steps arrive late, when the world itself has moved on, so the state at
which each segment begins comes from taking the same actions in a `PlaybackWorld`. A world that cannot be copied keeps a
trace instead, which is taken as each episode ends.
"""

from collections import Counter, deque
from collections.abc import Generator
from dataclasses import dataclass, field

import numpy as np

from worldloom.agents.state import State, Stateful, to_arrays, to_tensors
from worldloom.runs import RunWriter
from worldloom.runs.recordings import EpisodeRecord, RecordingReason, keep_interval, recording_number
from worldloom.training.envs.tensor_env import HostStep
from worldloom.training.recording.criteria import EpisodeSelector
from worldloom.training.recording.playback import EpisodeSegment, PlaybackWorld, episode_step
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World
from worldloom.worlds.traces import TracedWorld

MAX_STEPS = 10_000
MAX_BYTES = 8 * 2**20
"""The size of one recording's states, uncompressed. A town's episode that passes either limit loses its beginning."""

_MAX_SEGMENT_STEPS = 512
"""Segments are this short so that no single training step sets off much work."""


@dataclass
class _TrackedEpisode:
    """A running or recently ended episode of the first world, which may yet be saved as a recording."""

    number: int
    segments: list[EpisodeSegment]
    length: int = 0
    total_reward: float = 0.0
    steps: int = 0
    """The run's step count when the episode ended."""
    ending: str = ""
    can_keep: bool = True
    """False once it is kept, if its beginning was missed, or if simulating it again gave another ending."""

    def state(self) -> State:
        return {
            "number": self.number,
            "segments": {str(index): segment.state() for index, segment in enumerate(self.segments)},
            "length": self.length,
            "total_reward": self.total_reward,
            "steps": self.steps,
            "ending": self.ending,
            "can_keep": self.can_keep,
        }

    @classmethod
    def from_state(cls, state: State) -> "_TrackedEpisode":
        return _TrackedEpisode(
            number=state["number"],
            segments=[EpisodeSegment.from_state(segment) for segment in state["segments"].values()],
            length=state["length"],
            total_reward=state["total_reward"],
            steps=state["steps"],
            ending=state["ending"],
            can_keep=state["can_keep"],
        )


@dataclass
class _WriteQueue:
    """Recordings that wait to be written, a segment at a time, each with its number of steps."""

    writes: deque[tuple[Generator[None, None, None], int]] = field(default_factory=deque)
    steps: int = 0

    def add(self, write: Generator[None, None, None], steps: int) -> None:
        self.writes.append((write, steps))
        self.steps += steps

    def drain(self, max_queued_steps: int) -> None:
        """Write one segment, and then more until at most `max_queued_steps` are waiting."""
        while self.writes:
            write, steps = self.writes.popleft()
            self.steps -= steps
            for _ in write:
                self.writes.appendleft((write, steps))
                self.steps += steps
                break
            if self.steps <= max_queued_steps:
                return


class EpisodeRecorder(Stateful):
    """Follows the first world's episodes, and saves those that meet the recording criteria.

    Call `attach` before the first step, after `restore`, and whenever the rules, stage or difficulty change.
    """

    def __init__(self, writer: RunWriter, universe: Universe) -> None:
        self.advance_is_near = False
        self.steps = 0
        """The run's count of steps, for the trainer to keep up to date."""
        self._writer, self._universe = writer, universe
        self._settings = universe.training.recording
        self._selector = EpisodeSelector(self._settings.criteria)
        self._playback = PlaybackWorld(writer)
        self._queue = _WriteQueue()
        self._traced: TracedWorld | None = None
        self._episode: _TrackedEpisode | None = None
        self._recent: list[_TrackedEpisode] = []
        self._max_steps = self._segment_steps = 0
        # A fork that goes on from weights alone has recordings, but no state to say how far they got.
        records = [episode.record for episode in writer.run.recordings() if episode.record.reason != "by_hand"]
        self._next_number = max((record.number + 1 for record in records), default=0)
        self._match_counts = Counter[str]({record.reason: record.ordinal + 1 for record in records})

    def attach(self, world: World, universe: Universe, pack_version: int, stage: int) -> None:
        """Start following the first of these worlds from its present state. All earlier steps must be recorded."""
        self._universe, self._settings = world.universe, universe.training.recording
        self._selector.criteria = self._settings.criteria
        changed_stage = self._selector.set_stage(stage)
        if not self._settings.enabled:
            self._episode, self._recent = None, []
            return
        for episode in self._recent if changed_stage else ():
            self._queue_recording(episode, self._selector.reason_after_stage_change(self._next_number - episode.number))
        self._traced = world if isinstance(world, TracedWorld) else None
        if not self._traced:
            self._playback.add_universe(pack_version, stage, self._universe)
        start = {name: rows[:1].copy() for name, rows in world.get_state().items()}
        self._max_steps = max(2, min(MAX_STEPS, MAX_BYTES // sum(rows.nbytes for rows in start.values())))
        self._segment_steps = min(_MAX_SEGMENT_STEPS, self._max_steps // 2) if self._universe.can_be_copied else 0
        elapsed = episode_step(self._universe, start)
        if self._episode is None or self._episode.length != elapsed:
            self._episode = _TrackedEpisode(self._next_number, [], length=elapsed, can_keep=not elapsed)
        self._start_segment(self._episode, EpisodeSegment(pack_version, stage, start))
        if not elapsed:
            self._request_frames_if_due()

    def record(self, step: HostStep) -> None:
        if self._queue.writes:
            self._queue.drain(self._settings.max_queue_size)
        if (episode := self._episode) is None:
            return
        outcome, segment = step.outcome, episode.segments[-1]
        segment.actions.append(step.actions[0].tolist())
        episode.length += 1
        episode.total_reward += outcome.rewards.item(0)
        if outcome.terminated.item(0) or outcome.truncated.item(0):
            self._end_episode(episode, outcome)
        elif len(segment.actions) == self._segment_steps:
            start = self._resimulate_segment(episode, outcome).get_state()
            self._start_segment(episode, EpisodeSegment(segment.pack_version, segment.stage, start))

    def state(self) -> State:
        """Return the state to save, after writing the queued recordings so that no checkpoint follows a missing one."""
        self._queue.drain(0)
        episodes = [*self._recent, self._episode] if self._episode else []
        return to_tensors(
            {
                "criteria": self._selector.state(),
                "advance_is_near": self.advance_is_near,
                "next_number": self._next_number,
                "matches": dict(self._match_counts),
                "episodes": {str(index): episode.state() for index, episode in enumerate(episodes)},
            }
        )

    def restore(self, state: State) -> None:
        state = to_arrays(state)
        self._queue = _WriteQueue()
        self._selector.restore(state["criteria"])
        self.advance_is_near = state["advance_is_near"]
        self._next_number, self._match_counts = state["next_number"], Counter(state["matches"])
        self._recent = [_TrackedEpisode.from_state(episode) for episode in state["episodes"].values()]
        self._episode = self._recent.pop() if self._recent else None

    def _start_segment(self, episode: _TrackedEpisode, segment: EpisodeSegment) -> None:
        kept = [earlier for earlier in episode.segments if earlier.actions]
        while self._segment_steps and _total_steps(kept) + self._segment_steps > self._max_steps:
            del kept[0]
        episode.segments = [*kept, segment]

    def _resimulate_segment(self, episode: _TrackedEpisode, outcome: Outcome) -> World:
        """Simulate an episode's last segment again, and return that world. `outcome` is the real one's last step."""
        segment = episode.segments[-1]
        world = self._playback.at_segment_start(segment)
        if world.universe.can_be_copied:
            for action in np.array(segment.actions)[:, None]:
                simulated = world.step(action)
            if (simulated.terminated[0], simulated.truncated[0]) != (outcome.terminated[0], outcome.truncated[0]):
                episode.can_keep = False  # A GPU may round differently, and so cross a threshold a step apart.
        return world

    def _end_episode(self, episode: _TrackedEpisode, outcome: Outcome) -> None:
        last = episode.segments[-1]
        if self._traced:
            trace, start = self._traced.trace(finished=True), {}
            episode.segments = [EpisodeSegment(last.pack_version, last.stage, {}, trace.actions.tolist(), trace)]
        else:
            (world := self._resimulate_segment(episode, outcome)).reset()
            start = world.get_state()
        episode.steps, episode.ending = self.steps, self._universe.endings[outcome.endings[0]].label
        is_counted = episode.can_keep or episode.number > 0  # Counting begins with the first that is seen whole.
        if episode.can_keep:
            reason = self._selector.reason_to_keep(
                episode.number, episode.total_reward, advance_is_near=self.advance_is_near
            )
            self._queue_recording(episode, reason)
        self._next_number += is_counted
        self._recent = [
            old for old in (*self._recent, episode) if self._next_number - old.number <= self._selector.lookback
        ]
        self._episode = _TrackedEpisode(self._next_number, [EpisodeSegment(last.pack_version, last.stage, start)])
        self._request_frames_if_due()

    def _request_frames_if_due(self) -> None:
        """Ask a traced world to render this episode. That is slow, so only if it is sure to be kept."""
        periodic, ordinal = self._settings.criteria.periodic, self._match_counts["periodic"]
        is_due = (
            periodic.enabled and self._next_number % periodic.interval == 0 and ordinal % keep_interval(ordinal) == 0
        )
        if self._traced and is_due:
            self._traced.record_pictures()

    def _queue_recording(self, episode: _TrackedEpisode, reason: RecordingReason | None) -> None:
        if reason is None or not episode.can_keep:
            return
        episode.can_keep = False
        ordinal = self._match_counts[reason]
        self._match_counts[reason] += 1
        if ordinal % keep_interval(ordinal):
            return
        record = EpisodeRecord(
            number=recording_number(episode.number),
            steps=episode.steps,
            stage=episode.segments[-1].stage,
            reason=reason,
            ordinal=ordinal,
            total_reward=episode.total_reward,
            length=episode.length,
            ending=episode.ending,
            segments=[(segment.pack_version, segment.stage) for segment in episode.segments],
        )
        folder, compress = self._settings.output_dir, self._settings.compression != "none"
        arrays = map(self._playback.segment_arrays, episode.segments)
        self._queue.add(
            self._writer.save_recording(folder, record, arrays, compress=compress), _total_steps(episode.segments)
        )


def _total_steps(segments: list[EpisodeSegment]) -> int:
    return sum(len(segment.actions) for segment in segments)
