"""Look for deaths among many layouts: the first for one policy, or all of them for a run's checkpoint."""

from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from typing import Self

import numpy as np

from worldloom.agents import Policy
from worldloom.analysis.episodes import Episode, played
from worldloom.analysis.fates import fate_of
from worldloom.analysis.ledger import Ledger
from worldloom.runs import Run
from worldloom.training import load_policy
from worldloom.universe import Universe, at_stage
from worldloom.universe.town.town import Town
from worldloom.worlds import open_world

__all__ = ["Census", "Toll", "find_death"]

_AT_ONCE = 25


@dataclass(frozen=True)
class Toll:
    """The deaths that had one ending and one chief cause."""

    ending: str
    meter: str | None
    cause: str | None
    seeds: tuple[int, ...]


@dataclass(frozen=True)
class Census:
    """How a checkpoint fares at its own stage, in the layouts from seed 0 on."""

    steps: int
    layouts: int
    tolls: tuple[Toll, ...]
    """The heaviest first."""

    @classmethod
    def gather(cls, run: Run, steps: int, layouts: int = 20) -> Generator[None, None, Self]:
        """Yields often, so that a caller can give up."""
        standing, policy = run.checkpoint(steps).standing, load_policy(run, steps)
        pack = run.universe(standing.pack_version)
        universe, difficulty = at_stage(pack, standing.stage), pack.stage(standing.stage).difficulty
        seeds = defaultdict[tuple[str, str | None, str | None], list[int]](list)
        for seed, ending in (yield from _fatal(universe, policy, range(layouts), difficulty)).items():
            if not isinstance(universe, Town):
                seeds[ending, None, None].append(seed)
                continue
            episode = yield from Episode.gather(policy, played(universe, policy, seed, difficulty))
            fate = fate_of(episode, (yield from Ledger.gather(episode)))
            if fate.died:
                cause = fate.cause.name if fate.cause else None
                seeds[episode.moments[-1].scene.ending or ending, fate.meter, cause].append(seed)
        tolls = [Toll(*key, tuple(found)) for key, found in seeds.items()]
        return cls(steps, layouts, tuple(sorted(tolls, key=lambda toll: -len(toll.seeds))))


def find_death(
    universe: Universe, policy: Policy, seeds: range, difficulty: float = 1.0
) -> Generator[None, None, tuple[int, Episode] | None]:
    """The first of the seeds in whose layout the policy dies, and that episode. Yields often."""
    for start in range(0, len(seeds), _AT_ONCE):
        for seed in (yield from _fatal(universe, policy, seeds[start : start + _AT_ONCE], difficulty)):
            episode = yield from Episode.gather(policy, played(universe, policy, seed, difficulty))
            if episode.moments[-1].scene.died:  # A batch rounds differently, which can tip a close choice.
                return seed, episode
    return None


def _fatal(
    universe: Universe, policy: Policy, seeds: range, difficulty: float
) -> Generator[None, None, dict[int, str]]:
    """The ending of each seed that kills. Played as one batch, they cost little more than one."""
    lone, starts = open_world(universe), []
    for seed in seeds:
        lone.seed(seed)
        lone.reset()
        starts.append(lone.get_state())
    world, actor = open_world(universe, len(seeds)), Policy(policy.network)
    world.set_state({name: np.concatenate([start[name] for start in starts]) for name in starts[0]})
    world.difficulty[:] = difficulty
    alive, endings = np.ones(len(seeds), bool), {}
    while alive.any():
        outcome = world.step(actor.act(world.observations, world.action_masks))
        for index in np.flatnonzero(alive & outcome.terminated & (outcome.endings != universe.success)):
            endings[seeds[index]] = universe.endings[outcome.endings[index]].label
        alive &= ~(outcome.terminated | outcome.truncated)
        yield
    return dict(sorted(endings.items()))
