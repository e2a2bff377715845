"""Preview a reward by playing one episode, term by term."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from worldloom.universe import Universe
from worldloom.worlds import open_world

if TYPE_CHECKING:
    from worldloom.agents import Actor

__all__ = ["MAX_STEPS", "SampleEpisode", "sample_episode"]

MAX_STEPS = 2_000
"""A sample episode is cut short after this many steps."""


@dataclass(frozen=True, eq=False)
class SampleEpisode:
    """The reward terms of one episode of S steps."""

    terms: NDArray[np.float64]  # [S, T] in the order of the universe's `reward_terms`
    ending: str | None
    """The ending's label, or None if the episode was cut short."""

    @cached_property
    def totals(self) -> NDArray[np.float64]:
        return self.terms.sum(axis=0)

    @cached_property
    def term_fractions(self) -> NDArray[np.float64]:
        """Each term's fraction of the total absolute reward, so that a penalty does not cancel a bonus."""
        sizes = np.abs(self.terms).sum(axis=0)
        return sizes / (sizes.sum() or 1)


def sample_episode(universe: Universe, actor: "Actor", seed: int = 0) -> SampleEpisode:
    """Play one episode, and return its reward terms at each step."""
    from worldloom.agents.policy import actions_in  # It brings torch, which the rest of this module does without.

    world, terms = open_world(universe, seed=seed), []
    actor.reset()
    for _ in range(MAX_STEPS):
        outcome = world.step(actions_in(world, actor))
        terms.append(outcome.reward_terms[0].astype(np.float64))
        if outcome.terminated[0] or outcome.truncated[0]:
            return SampleEpisode(np.array(terms), universe.endings[outcome.endings[0]].label)
    return SampleEpisode(np.array(terms), None)
