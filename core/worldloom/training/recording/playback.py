"""Turn one world's episode into the arrays of a recording, and play a recording back as worlds or scenes.

A town's recording holds its state after every step, so playing it applies no rule and does not depend on how a later
release steps a town. A Gymnasium environment has no state to store, so its recording holds a trace: it is played again
from its seed and actions if that gives the same episode, and otherwise the trace itself is shown.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run, RunWriter
from worldloom.runs.storage.state_io import Arrays, StateTree
from worldloom.universe import Universe, at_stage
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import WorldState
from worldloom.worlds.traces import EpisodeTrace, ReplayMismatch, TracedWorld

_STATE_PREFIX, _TRACE_PREFIX = "state/", "trace/"
_MAX_CACHED_WORLDS = 4


@dataclass
class EpisodeSegment:
    """Consecutive steps of one world under one version of the pack and one stage."""

    pack_version: int
    stage: int
    start: WorldState
    actions: list[Any] = field(default_factory=list)
    trace: EpisodeTrace | None = None
    """The trace of a finished episode, in a world that keeps one. It takes the place of `start`."""

    def state(self) -> StateTree:
        return {
            "pack_version": self.pack_version,
            "stage": self.stage,
            "start": self.start,
            "actions": np.array(self.actions),
            "trace": self.trace and self.trace.to_arrays(),
        }

    @classmethod
    def from_state(cls, state: StateTree) -> Self:
        trace = state["trace"] and EpisodeTrace.from_arrays(state["trace"])
        return cls(state["pack_version"], state["stage"], state["start"], state["actions"].tolist(), trace)


class PlaybackWorld:
    """A single world, apart from training's, that can be set to any recorded state of a run."""

    def __init__(self, run: Run | RunWriter) -> None:
        """Given a `RunWriter` in place of a `Run`, it still finds the run's packs after the folder is moved."""
        self._run = run
        self._worlds: dict[tuple[int, int], World] = {}

    def add_universe(self, pack_version: int, stage: int, universe: Universe) -> None:
        """Supply the compiled universe of a pack version and stage, so that the run's copy need not be compiled."""
        if len(self._worlds) == _MAX_CACHED_WORLDS:
            del self._worlds[next(iter(self._worlds))]
        self._worlds[pack_version, stage] = open_world(universe)

    def at_state(self, pack_version: int, stage: int, state: WorldState) -> World:
        world = self._world(pack_version, stage)
        if not isinstance(world, TracedWorld) and state.keys() != world.get_state().keys():
            raise WorldloomError(f"the recording holds other arrays than a world of {world.universe.name} has")
        world.set_state(state)
        return world

    def at_segment_start(self, segment: EpisodeSegment) -> World:
        return self.at_state(segment.pack_version, segment.stage, segment.start)

    def at_recorded_start(self, episode: RecordedEpisode, index: int) -> tuple[World, NDArray[Any]]:
        """Return the world at the start of one of a recording's segments, and the actions that follow."""
        version_and_stage, arrays = episode.record.segments[index], episode.load(index)
        if trace := _read_trace(episode, arrays):
            return next(self._play_trace(episode, version_and_stage, trace, 0)), trace.actions[trace.first_step :]
        states, actions = _states_and_actions(episode, arrays)
        return self.at_state(*version_and_stage, {name: rows[:1] for name, rows in states.items()}), actions

    def segment_arrays(self, segment: EpisodeSegment) -> Arrays:
        """Return the arrays to store for a segment, simulating it again to get the state after each step."""
        if segment.trace:
            return trace_arrays(segment.trace)
        actions, states = np.array(segment.actions), [segment.start]
        if self._world(segment.pack_version, segment.stage).universe.can_be_copied:
            world = self.at_segment_start(segment)
            for action in actions[:, None]:
                world.step(action)
                states.append(world.get_state())
        return stack_segment(actions, states)

    def play_segment(self, episode: RecordedEpisode, index: int, last: int | None = None) -> Iterator[World]:
        """Yield the world at each step of a segment, or only at its `last` steps. Each is valid until the next."""
        version_and_stage, arrays = episode.record.segments[index], episode.load(index)
        if trace := _read_trace(episode, arrays):
            yield from self._play_trace(episode, version_and_stage, trace, len(trace.actions) + 1 - last if last else 0)
            return
        states, actions = _states_and_actions(episode, arrays)
        stored_count, count = min(map(len, states.values())), len(actions) + 1
        first = max(1 if index else 0, count - (last or count))  # A segment begins where the one before it ended.
        if isinstance(self._world(*version_and_stage), TracedWorld) and index == len(episode.record.segments) - 1:
            self._require_same_end(episode, states, actions)
        for moment in range(min(first, stored_count - 1), count):
            if moment < stored_count:
                world = self.at_state(*version_and_stage, {name: rows[moment, None] for name, rows in states.items()})
            else:
                world.step(actions[moment - 1, None])
            if moment >= first:
                yield world

    def _world(self, pack_version: int, stage: int) -> World:
        if (pack_version, stage) not in self._worlds:
            pack = self._run.universe(pack_version)
            self.add_universe(pack_version, stage, at_stage(pack, stage) if stage else pack)
        return self._worlds[pack_version, stage]

    def _play_trace(
        self, episode: RecordedEpisode, version_and_stage: tuple[int, int], trace: EpisodeTrace, first: int
    ) -> Iterator[World]:
        if not isinstance(world := self._world(*version_and_stage), TracedWorld):
            raise WorldloomError(f"{episode.path} is damaged")
        return (world for _ in world.replay_trace(trace, first))

    def _require_same_end(self, episode: RecordedEpisode, start: Arrays, actions: NDArray[Any]) -> None:
        """Raise ReplayMismatch unless the actions give the recorded length, return and ending.

        A recording of format 1 has no trace, so nothing else can tell a false replay.
        """
        record, world = episode.record, self.at_state(*episode.record.segments[-1], start)
        is_same, is_over = True, False
        for action in actions[:, None]:
            is_same &= not is_over
            outcome = world.step(action)
            is_over = bool(outcome.terminated[0] or outcome.truncated[0])
        state, labels = world.get_state(), [ending.label for ending in world.universe.endings]
        is_same &= labels[state["endings"][0]] == record.ending if is_over else record.ending not in labels
        if state["steps"][0] == record.length:  # One that was kept by hand may lack its beginning.
            is_same &= math.isclose(state["scores"][0], record.total_reward, rel_tol=1e-4, abs_tol=1e-4)
        if not is_same:
            raise ReplayMismatch(
                f"recording {record.number} cannot be shown: it holds only a seed and actions, "
                "and from those the environment now plays another episode"
            )


def _read_trace(episode: RecordedEpisode, arrays: Arrays) -> EpisodeTrace | None:
    parts = {name.removeprefix(_TRACE_PREFIX): rows for name, rows in arrays.items() if name.startswith(_TRACE_PREFIX)}
    try:
        return EpisodeTrace.from_arrays(parts | {"actions": arrays["actions"]}) if parts else None
    except (LookupError, TypeError, ValueError) as error:
        raise WorldloomError(f"{episode.path} is damaged") from error


def _states_and_actions(episode: RecordedEpisode, arrays: Arrays) -> tuple[Arrays, NDArray[Any]]:
    states = {name.removeprefix(_STATE_PREFIX): rows for name, rows in arrays.items() if name.startswith(_STATE_PREFIX)}
    if "actions" not in arrays or not min(map(len, states.values()), default=0):
        raise WorldloomError(f"{episode.path} is damaged")
    return states, arrays["actions"]


def trace_arrays(trace: EpisodeTrace) -> Arrays:
    """Return a trace's arrays, under the names that a recording stores them by."""
    return {name if name == "actions" else _TRACE_PREFIX + name: rows for name, rows in trace.to_arrays().items()}


def stack_segment(actions: NDArray[Any], states: Sequence[WorldState]) -> Arrays:
    """Return a segment's arrays, under the names that a recording stores them by.

    `actions` has a row for each step. Each `state/<name>` has one for the start, and in a town one for each step.
    """
    rows = {_STATE_PREFIX + name: np.concatenate([state[name] for state in states]) for name in states[0]}
    return {"actions": actions} | {name: np.ascontiguousarray(array) for name, array in rows.items()}


def episode_step(universe: Universe, state: WorldState) -> int:
    """Return how many steps the first world of a state has taken in its present episode."""
    return int(state["agents.step" if universe.can_be_copied else "steps"][0])


def recorded_worlds(run: Run, number: int) -> Iterator[World]:
    """Yield a batch of one world at each moment of a recording. Each is valid until the next is asked for."""
    episode, playback = run.recording(number), PlaybackWorld(run)
    for index in range(len(episode.record.segments)):
        yield from playback.play_segment(episode, index)


def replay(run: Run, number: int) -> Iterator[Scene]:
    """Yield the scenes of one of a run's recordings, first to last."""
    return (world.scene() for world in recorded_worlds(run, number))
