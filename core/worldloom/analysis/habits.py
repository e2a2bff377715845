"""Play many episodes in one layout, and count where a policy goes, where it dies, and what it uses after what."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.agents.policy import actions_in
from worldloom.analysis.episodes import Moment
from worldloom.analysis.supposing import town_of
from worldloom.kinds.town.tables import NONE
from worldloom.worlds import World, open_world
from worldloom.worlds.protocol import Floats
from worldloom.worlds.scene import Point

__all__ = ["VisitStats", "watch"]

DEFAULT_EPISODES = 64
MAX_STEPS = 2000
_MAX_BATCH_VALUES = 2**20
"""The most values in the observations and states of all the worlds together, which limits the episodes."""


@dataclass(frozen=True, eq=False)
class VisitStats:
    """Where a policy went and died, and which affordances it used, over many episodes in one layout.

    Affordances are keyed by their index in the town. Using one on consecutive steps counts as a single use.
    """

    episodes: int
    steps: int
    """The number of steps that the longest episode has been played for."""
    is_complete: bool
    visits: Floats  # [N, axes]: where an agent stood before each step
    deaths: Floats  # [M, axes]
    uses: Mapping[int, int]
    follows: Mapping[tuple[int, int], int]
    """How often the second affordance was the next to be used after the first."""


def watch(moment: Moment, policy: Policy, episodes: int = DEFAULT_EPISODES, seed: int = 0) -> Iterator[VisitStats]:
    """Play episodes in a moment's layout and difficulty, from the pack's start, yielding the counts after each step."""
    town = town_of(moment)
    values_per_world = moment.observation.size + sum(rows.size for rows in moment.state.values())
    count, max_steps = max(1, min(episodes, _MAX_BATCH_VALUES // values_per_world)), min(town.lifespan, MAX_STEPS)
    world, actor = _open_with_same_layout(moment, count, seed), Policy(policy.network)
    visits = np.empty((count * max_steps, town.geometry.axes), np.float32)
    deaths, filled, alive, counter = visits[:0], 0, np.ones(count, bool), _UseCounter(count)
    state = world.get_state()
    for step in range(1, max_steps + 1):
        visits[filled : (filled := filled + int(alive.sum()))] = state["position"][alive]
        outcome = world.step(actions_in(world, actor))
        before, state = state["history.used_at"], world.get_state()
        counter.add((state["history.used_at"] == step) & (before < max(step - 1, 1)) & alive[:, None])
        deaths = np.concatenate([deaths, state["position"][alive & outcome.terminated]])
        alive &= ~outcome.terminated
        is_complete = step == max_steps or not alive.any()
        yield VisitStats(count, step, is_complete, visits[:filled], deaths, dict(counter.uses), dict(counter.follows))
        if is_complete:
            return


class _UseCounter:
    def __init__(self, worlds: int) -> None:
        self.uses, self.follows = Counter[int](), Counter[tuple[int, int]]()
        self._latest = [NONE] * worlds

    def add(self, begun: NDArray[np.bool_]) -> None:
        """Count the uses that began on one step. `begun` is [worlds, affordances]."""
        for world, affordance in np.argwhere(begun).tolist():
            self.uses[affordance] += 1
            if self._latest[world] != NONE:
                self.follows[self._latest[world], affordance] += 1
            self._latest[world] = affordance


def _open_with_same_layout(moment: Moment, count: int, seed: int) -> World:
    scene, layout = moment.scene, defaultdict[str, list[Point]](list)
    for place in scene.places:
        layout[place.name].append(place.position)
    world = open_world(moment.universe, count, seed=seed)
    world.difficulty[:] = moment.state["difficulty"][0]
    world.reset(options={"layout": layout} if scene.position else None)
    return world
