"""Put one world's episode into arrays, and bring it back as scenes.

A town's recording holds its state after every step, so playing it applies no rule and does not depend on how a later
release steps a town. A Gymnasium environment has no state to store, and is played again from its seed and actions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.runs import RecordedEpisode, Run
from worldloom.runs.trees import Arrays
from worldloom.universe import Universe, at_stage
from worldloom.worlds import Scene, World, open_world
from worldloom.worlds.protocol import State

_STATE = "state/"
_MOST_OPEN = 4


@dataclass
class Stretch:
    """Consecutive steps of one world under one version of the pack and one stage."""

    pack_version: int
    stage: int
    start: State
    actions: list[Any] = field(default_factory=list)


class Shadow:
    """A world of its own, which can be put wherever one of a run's worlds has been."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._worlds: dict[tuple[int, int], World] = {}

    def learn(self, pack_version: int, stage: int, universe: Universe) -> None:
        """Spare it compiling the run's copy of a pack that is at hand."""
        if len(self._worlds) == _MOST_OPEN:
            del self._worlds[next(iter(self._worlds))]
        self._worlds[pack_version, stage] = open_world(universe)

    def at(self, pack_version: int, stage: int, state: State) -> World:
        """What `state` lacks, as one from an earlier release may, stays as it is; what it has too much is ignored."""
        if (pack_version, stage) not in self._worlds:
            pack = self._run.universe(pack_version)
            self.learn(pack_version, stage, at_stage(pack, stage) if stage else pack)
        world = self._worlds[pack_version, stage]
        world.set_state({name: state.get(name, own) for name, own in world.get_state().items()})
        return world

    def at_start(self, stretch: Stretch) -> World:
        return self.at(stretch.pack_version, stretch.stage, stretch.start)

    def at_opening(self, episode: RecordedEpisode, index: int) -> tuple[World, NDArray[Any]]:
        """Where one of a recording's stretches begins, and the actions that follow."""
        states, actions = _unpacked(episode, index)
        return self.at(*episode.record.stretches[index], {name: rows[:1] for name, rows in states.items()}), actions

    def arrays(self, stretch: Stretch) -> Arrays:
        world, actions, states = self.at_start(stretch), np.array(stretch.actions), [stretch.start]
        if world.universe.can_be_copied:
            for action in actions[:, None]:
                world.step(action)
                states.append(world.get_state())
        return stretch_arrays(actions, states)

    def through(self, episode: RecordedEpisode, index: int, last: int | None = None) -> Iterator[World]:
        """At each moment of one of a recording's stretches, or at the `last` so many. Good until the next."""
        (pack_version, stage), (states, actions) = episode.record.stretches[index], _unpacked(episode, index)
        stored, count = min(map(len, states.values())), len(actions) + 1
        first = max(1 if index else 0, count - (last or count))  # A stretch begins where the one before it ended.
        for moment in range(min(first, stored - 1), count):
            if moment < stored:
                world = self.at(pack_version, stage, {name: rows[moment, None] for name, rows in states.items()})
            else:
                world.step(actions[moment - 1, None])
            if moment >= first:
                yield world


def _unpacked(episode: RecordedEpisode, index: int) -> tuple[Arrays, NDArray[Any]]:
    arrays = episode.load(index)
    states = {name.removeprefix(_STATE): rows for name, rows in arrays.items() if name.startswith(_STATE)}
    if "actions" not in arrays or not min(map(len, states.values()), default=0):
        raise WorldloomError(f"{episode.path} is damaged")
    return states, arrays["actions"]


def stretch_arrays(actions: NDArray[Any], states: Sequence[State]) -> Arrays:
    """`actions` has a row for each step. Each `state/<name>` has one for the start, and in a town for each step."""
    rows = {_STATE + name: np.concatenate([state[name] for state in states]) for name in states[0]}
    return {"actions": actions} | {name: np.ascontiguousarray(array) for name, array in rows.items()}


def steps_lived(universe: Universe, state: State) -> int:
    return int(state["agents.step" if universe.can_be_copied else "steps"][0])


def recorded_worlds(run: Run, number: int) -> Iterator[World]:
    """A batch of one world at each moment of a recording, good until the next is asked for."""
    episode, shadow = run.recording(number), Shadow(run)
    for index in range(len(episode.record.stretches)):
        yield from shadow.through(episode, index)


def replay(run: Run, number: int) -> Iterator[Scene]:
    """The scenes of one of a run's recordings, first to last."""
    return (world.scene() for world in recorded_worlds(run, number))
