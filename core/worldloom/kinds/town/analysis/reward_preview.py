"""Preview a reward by stepping real worlds: as a curve against one meter, and term by term over one episode."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from worldloom.errors import WorldloomError
from worldloom.kinds.town.universe import Town
from worldloom.universe import Universe
from worldloom.worlds import open_world

if TYPE_CHECKING:
    from worldloom.agents import Actor

__all__ = ["MAX_STEPS", "RewardCurve", "SampleEpisode", "reward_curve", "sample_episode"]

MAX_STEPS = 2_000
"""A sample episode is cut short after this many steps."""

_CURVE_POINTS = 201


@dataclass(frozen=True, eq=False)
class RewardCurve:
    """The reward for each of P values of one meter."""

    meter: str
    values: NDArray[np.float32]  # [P], from 0 to 1
    total: NDArray[np.float32]  # [P]
    terms: NDArray[np.float32]  # [P, T] in the order of the universe's `reward_terms`
    terminated: NDArray[np.bool_]  # [P]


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


def reward_curve(town: Town, meter: str, other_meters: float | None = None) -> RewardCurve:
    """Return the reward of a first step that is spent waiting, for each value of `meter` from 0 to 1.

    The other meters are at `other_meters`, or else at their initial values.
    """
    names = [each.name for each in town.meters]
    if meter not in names:
        raise WorldloomError(f'{town.name} has no meter "{meter}"')
    # With no couplings and no difficulty, a step leaves every meter where it was put.
    world = open_world(replace(town, rules=town.rules._replace(couplings=town.rules.couplings[:0])), _CURVE_POINTS)
    state = {name: rows[[0] * _CURVE_POINTS] for name, rows in world.get_state().items()}
    values = np.linspace(0, 1, _CURVE_POINTS).astype(np.float32)
    state["difficulty"][:] = 0
    if other_meters is not None:
        state["slots"][:, : len(names)] = other_meters
    state["slots"][:, names.index(meter)] = values
    world.set_state(state)
    outcome = world.step(np.full(_CURVE_POINTS, town.action_names.index("WAIT")))
    return RewardCurve(meter, values, outcome.rewards, outcome.reward_terms, outcome.terminated)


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
