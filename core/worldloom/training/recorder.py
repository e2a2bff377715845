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
from worldloom.runs.recordings import EpisodeRecord, Reason, number_of_episode, spacing
from worldloom.training.arena import Step
from worldloom.training.criteria import Judge
from worldloom.training.replays import Shadow, Stretch, steps_lived
from worldloom.universe import Universe
from worldloom.worlds import Outcome, World
from worldloom.worlds.traces import Traced

MOST_STEPS = 10_000
MOST_BYTES = 8 * 2**20
"""The size of one recording's states, uncompressed. A town's episode that passes either limit loses its beginning."""

_LONGEST_STRETCH = 512
"""Segments are this short so that no single training step sets off much work."""


@dataclass
class _Episode:
    """A running or recently ended episode of the first world, which may yet be saved as a recording."""

    number: int
    stretches: list[Stretch]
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
            "segments": {str(index): stretch.state() for index, stretch in enumerate(self.stretches)},
            "length": self.length,
            "total_reward": self.total_reward,
            "steps": self.steps,
            "ending": self.ending,
            "can_keep": self.can_keep,
        }

    @classmethod
    def restored(cls, state: State) -> "_Episode":
        return _Episode(
            number=state["number"],
            stretches=[Stretch.restored(segment) for segment in state["segments"].values()],
            length=state["length"],
            total_reward=state["total_reward"],
            steps=state["steps"],
            ending=state["ending"],
            can_keep=state["can_keep"],
        )


@dataclass
class _Queue:
    """Recordings that wait to be written, a segment at a time, each with its number of steps."""

    writes: deque[tuple[Generator[None, None, None], int]] = field(default_factory=deque)
    steps: int = 0

    def add(self, write: Generator[None, None, None], steps: int) -> None:
        self.writes.append((write, steps))
        self.steps += steps

    def work(self, most_waiting: int) -> None:
        """Write one segment, and then more until at most `max_queued_steps` are waiting."""
        while self.writes:
            write, steps = self.writes.popleft()
            self.steps -= steps
            for _ in write:
                self.writes.appendleft((write, steps))
                self.steps += steps
                break
            if self.steps <= most_waiting:
                return


class Recorder(Stateful):
    """Follows the first world's episodes, and saves those that meet the recording criteria.

    Call `attach` before the first step, after `restore`, and whenever the rules, stage or difficulty change.
    """

    def __init__(self, writer: RunWriter, universe: Universe) -> None:
        self.advance_is_near = False
        self.steps = 0
        """The run's count of steps, for the trainer to keep up to date."""
        self._writer, self._universe = writer, universe
        self._settings = universe.training.recording
        self._judge = Judge(self._settings.criteria)
        self._shadow = Shadow(writer)
        self._queue = _Queue()
        self._traced: Traced | None = None
        self._episode: _Episode | None = None
        self._recent: list[_Episode] = []
        self._most_steps = self._stretch_steps = 0
        # A fork that goes on from weights alone has recordings, but no state to say how far they got.
        records = [episode.record for episode in writer.run.recordings() if episode.record.reason != "by_hand"]
        self._next_number = max((record.number + 1 for record in records), default=0)
        self._matches = Counter[str]({record.reason: record.ordinal + 1 for record in records})

    def follow(self, world: World, universe: Universe, pack_version: int, stage: int) -> None:
        """Start following the first of these worlds from its present state. All earlier steps must be recorded."""
        self._universe, self._settings = world.universe, universe.training.recording
        self._judge.criteria = self._settings.criteria
        changed_stage = self._judge.enter(stage)
        if not self._settings.enabled:
            self._episode, self._recent = None, []
            return
        for episode in self._recent if changed_stage else ():
            self._keep(episode, self._judge.in_hindsight(self._next_number - episode.number))
        self._traced = world if isinstance(world, Traced) else None
        if not self._traced:
            self._shadow.learn(pack_version, stage, self._universe)
        start = {name: rows[:1].copy() for name, rows in world.get_state().items()}
        self._most_steps = max(2, min(MOST_STEPS, MOST_BYTES // sum(rows.nbytes for rows in start.values())))
        self._stretch_steps = min(_LONGEST_STRETCH, self._most_steps // 2) if self._universe.can_be_copied else 0
        lived = steps_lived(self._universe, start)
        if self._episode is None or self._episode.length != lived:
            self._episode = _Episode(self._next_number, [], length=lived, can_keep=not lived)
        self._begin(self._episode, Stretch(pack_version, stage, start))
        if not lived:
            self._film_if_due()

    def record(self, step: Step) -> None:
        if self._queue.writes:
            self._queue.work(self._settings.max_queue_size)
        if (episode := self._episode) is None:
            return
        outcome, stretch = step.outcome, episode.stretches[-1]
        stretch.actions.append(step.actions[0].tolist())
        episode.length += 1
        episode.total_reward += outcome.rewards.item(0)
        if outcome.terminated.item(0) or outcome.truncated.item(0):
            self._end(episode, outcome)
        elif len(stretch.actions) == self._stretch_steps:
            start = self._catch_up(episode, outcome).get_state()
            self._begin(episode, Stretch(stretch.pack_version, stretch.stage, start))

    def state(self) -> State:
        """Return the state to save, after writing the queued recordings so that no checkpoint follows a missing one."""
        self._queue.work(0)
        episodes = [*self._recent, self._episode] if self._episode else []
        return to_tensors(
            {
                "criteria": self._judge.state(),
                "advance_is_near": self.advance_is_near,
                "next_number": self._next_number,
                "matches": dict(self._matches),
                "episodes": {str(index): episode.state() for index, episode in enumerate(episodes)},
            }
        )

    def restore(self, state: State) -> None:
        state = to_arrays(state)
        self._queue = _Queue()
        self._judge.restore(state["criteria"])
        self.advance_is_near = state["advance_is_near"]
        self._next_number, self._matches = state["next_number"], Counter(state["matches"])
        self._recent = [_Episode.restored(episode) for episode in state["episodes"].values()]
        self._episode = self._recent.pop() if self._recent else None

    def _begin(self, episode: _Episode, stretch: Stretch) -> None:
        kept = [earlier for earlier in episode.stretches if earlier.actions]
        while self._stretch_steps and _length(kept) + self._stretch_steps > self._most_steps:
            del kept[0]
        episode.stretches = [*kept, stretch]

    def _catch_up(self, episode: _Episode, outcome: Outcome) -> World:
        """Simulate an episode's last segment again, and return that world. `outcome` is the real one's last step."""
        stretch = episode.stretches[-1]
        world = self._shadow.at_start(stretch)
        if world.universe.can_be_copied:
            for action in np.array(stretch.actions)[:, None]:
                own = world.step(action)
            if (own.terminated[0], own.truncated[0]) != (outcome.terminated[0], outcome.truncated[0]):
                episode.can_keep = False  # A GPU may round differently, and so cross a threshold a step apart.
        return world

    def _end(self, episode: _Episode, outcome: Outcome) -> None:
        last = episode.stretches[-1]
        if self._traced:
            trace, start = self._traced.trace(finished=True), {}
            episode.stretches = [Stretch(last.pack_version, last.stage, {}, trace.actions.tolist(), trace)]
        else:
            (world := self._catch_up(episode, outcome)).reset()
            start = world.get_state()
        episode.steps, episode.ending = self.steps, self._universe.endings[outcome.endings[0]].label
        is_counted = episode.can_keep or episode.number > 0  # Counting begins with the first that is seen whole.
        if episode.can_keep:
            verdict = self._judge.verdict(episode.number, episode.total_reward, advance_is_near=self.advance_is_near)
            self._keep(episode, verdict)
        self._next_number += is_counted
        self._recent = [
            old for old in (*self._recent, episode) if self._next_number - old.number <= self._judge.hindsight
        ]
        self._episode = _Episode(self._next_number, [Stretch(last.pack_version, last.stage, start)])
        self._film_if_due()

    def _film_if_due(self) -> None:
        """Ask a traced world to render this episode. That is slow, so only if it is sure to be kept."""
        periodic, ordinal = self._settings.criteria.periodic, self._matches["periodic"]
        is_due = periodic.enabled and self._next_number % periodic.interval == 0 and ordinal % spacing(ordinal) == 0
        if self._traced and is_due:
            self._traced.film()

    def _keep(self, episode: _Episode, reason: Reason | None) -> None:
        if reason is None or not episode.can_keep:
            return
        episode.can_keep = False
        ordinal = self._matches[reason]
        self._matches[reason] += 1
        if ordinal % spacing(ordinal):
            return
        record = EpisodeRecord(
            number=number_of_episode(episode.number),
            steps=episode.steps,
            stage=episode.stretches[-1].stage,
            reason=reason,
            ordinal=ordinal,
            total_reward=episode.total_reward,
            length=episode.length,
            ending=episode.ending,
            segments=[(stretch.pack_version, stretch.stage) for stretch in episode.stretches],
        )
        folder, compress = self._settings.output_dir, self._settings.compression != "none"
        arrays = map(self._shadow.arrays, episode.stretches)
        self._queue.add(self._writer.record(folder, record, arrays, compress=compress), _length(episode.stretches))


def _length(stretches: list[Stretch]) -> int:
    return sum(len(stretch.actions) for stretch in stretches)
