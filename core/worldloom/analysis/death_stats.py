"""Play many seeded layouts to find deaths: the first for a policy, or statistics of all for a checkpoint."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from worldloom.agents import Policy
from worldloom.agents.policy import actions_in
from worldloom.analysis.episodes import Episode, Moment, play_moments
from worldloom.analysis.fates import fate_of
from worldloom.analysis.ledger import Ledger
from worldloom.generators import with_constant_progress
from worldloom.runs import Run
from worldloom.training import load_policy
from worldloom.universe import Universe, universe_and_difficulty
from worldloom.worlds import open_world
from worldloom.worlds.traces import ReplayMismatch

__all__ = ["DeathCount", "DeathStats", "find_death"]

_BATCH_SIZE = 25


@dataclass(frozen=True)
class DeathCount:
    """The deaths that share one ending and one main cause, listed by their seeds."""

    ending: str
    meter: str | None
    cause: str | None
    seeds: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class DeathStats:
    """The deaths of a checkpoint's policy at its own stage, in the layouts from seed 0 on.

    Counting the deaths is quick. Finding each one's cause needs the ledger, so `trace_causes` is a second step.
    """

    steps: int
    layouts: int
    endings: Mapping[int, str]
    """The ending of each layout in which the agent died, by seed."""
    causes: Mapping[int, tuple[str | None, str | None]]
    """The meter and the main cause of each death that has been traced, by seed."""

    @classmethod
    def gather(cls, run: Run, steps: int, layouts: int = 20) -> Generator[None, None, Self]:
        """Count the deaths. Yields often, so that a caller can cancel."""
        universe, policy, difficulty = _load_checkpoint(run, steps)
        endings = yield from _fatal_endings(universe, policy, range(layouts), difficulty)
        return cls(
            steps, layouts, endings, {} if universe.source.kind.has_meters else dict.fromkeys(endings, (None, None))
        )

    @property
    def untraced_seeds(self) -> list[int]:
        return [seed for seed in self.endings if seed not in self.causes]

    @cached_property
    def counts(self) -> tuple[DeathCount, ...]:
        """The deaths grouped by ending and cause, commonest first. Untraced ones, with no meter or cause, come last."""
        seeds = defaultdict[tuple[str, str | None, str | None], list[int]](list)
        for seed, ending in self.endings.items():
            seeds[ending, *self.causes.get(seed, (None, None))].append(seed)
        counts = (DeathCount(*key, tuple(group)) for key, group in seeds.items())
        return tuple(sorted(counts, key=lambda count: (count.meter is None, -len(count.seeds))))

    def trace_causes(self, run: Run) -> Iterator[Self]:
        """Find the cause of each untraced death. Yields the statistics so far, often; the last are complete."""
        (universe, policy, difficulty), stats = _load_checkpoint(run, self.steps), self
        for seed in self.untraced_seeds:
            tracing = stats._with_cause(seed, policy, play_moments(universe, policy, seed, difficulty))
            stats = yield from with_constant_progress(stats, tracing)
            yield stats

    def _with_cause(self, seed: int, policy: Policy, moments: Iterator[Moment]) -> Generator[None, None, Self]:
        episode = yield from Episode.gather(policy, moments)
        if not (scene := episode.moments[-1].scene).died:  # A batch rounds differently, which can tip a close choice.
            return replace(self, endings={other: ending for other, ending in self.endings.items() if other != seed})
        fate = fate_of(episode, (yield from Ledger.gather(episode)))
        endings = {**self.endings, seed: scene.ending or self.endings[seed]}
        return replace(
            self, endings=endings, causes={**self.causes, seed: (fate.meter, fate.cause.name if fate.cause else None)}
        )


def find_death(
    universe: Universe, policy: Policy, seeds: range, difficulty: float = 1.0
) -> Generator[None, None, tuple[int, Episode] | None]:
    """Return the first seed in whose layout the policy dies, and that episode. Yields often, for cancelling."""
    for start in range(0, len(seeds), _BATCH_SIZE):
        for seed in (yield from _fatal_endings(universe, policy, seeds[start : start + _BATCH_SIZE], difficulty)):
            episode = yield from Episode.gather(policy, play_moments(universe, policy, seed, difficulty))
            if episode.moments[-1].scene.died:  # A batch rounds differently, which can tip a close choice.
                return seed, episode
    return None


def _load_checkpoint(run: Run, steps: int) -> tuple[Universe, Policy, float]:
    """Return the universe at a checkpoint's stage, the checkpoint's policy, and that stage's difficulty."""
    version, stage = run.checkpoint(steps).default_pack_and_stage
    stage_universe, difficulty = universe_and_difficulty(run.universe(version), stage)
    return stage_universe, load_policy(run, steps), difficulty


def _fatal_endings(
    universe: Universe, policy: Policy, seeds: range, difficulty: float
) -> Generator[None, None, dict[int, str]]:
    """Return the ending of each seed in which the agent dies. The seeds are played as one batch, which is cheap."""
    single, starts = open_world(universe), []
    for seed in seeds:
        single.seed(seed)
        single.reset()
        starts.append(single.get_state())
    world, actor = open_world(universe, len(seeds)), Policy(policy.network)
    with suppress(ReplayMismatch):  # Where seeds decide nothing, any new episodes are as good a sample.
        world.set_state({name: np.concatenate([start[name] for start in starts]) for name in starts[0]})
    world.difficulty[:] = difficulty
    alive, endings = np.ones(len(seeds), bool), {}
    while alive.any():
        outcome = world.step(actions_in(world, actor))
        for index in np.flatnonzero(
            alive & outcome.terminated & (outcome.endings != universe.success) & (outcome.endings > 0)
        ):
            endings[seeds[index]] = universe.endings[outcome.endings[index]].label
        alive &= ~(outcome.terminated | outcome.truncated)
        yield
    return dict(sorted(endings.items()))
