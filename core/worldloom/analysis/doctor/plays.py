"""Play a batch of episodes with one player, and collect the statistics that the doctor's checks need."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.analysis.doctor.diagnosis import Estimate, Score, Witness
from worldloom.universe.town.exposing import blinded
from worldloom.universe.town.rules import NONE, Table
from worldloom.universe.town.town import Town
from worldloom.worlds.protocol import State
from worldloom.worlds.town.world import TownWorld

Choose = Callable[[TownWorld], NDArray[Any]]
Playing = Generator[float, None, "Play"]
"""A running rollout. It yields the fraction of the lifespan that has passed, and returns its statistics."""


@dataclass(frozen=True, eq=False)
class Play:
    """Statistics of E episodes of one player. Under one seed, every player's nth episode has the same layout."""

    town: Town
    label: str
    start: State
    actions: Table  # [steps, E]
    lengths: Table  # [E]
    endings: Table  # [E]
    terms: Table  # [E, terms]: each reward term's sum over the episode
    paid: Table  # [terms]: whether each was ever other than 0
    ticks: Table  # [E, affordances]: the steps spent using each
    completed: Table  # [affordances]: whether a use of each was ever completed
    lowest: Table  # [meters]
    highest: Table  # [meters]
    usual: Table  # [meters]

    @property
    def returns(self) -> Table:
        return self.terms.sum(axis=1)

    @property
    def success_rate(self) -> float:
        return float(np.mean(self.endings == self.town.success))

    def witness(self, episode: int | None = None) -> Witness:
        """Return one episode for replay: by default, the one of median length."""
        episode = int(np.argsort(self.lengths, kind="stable")[len(self.lengths) // 2]) if episode is None else episode
        start = {name: rows[episode : episode + 1].copy() for name, rows in self.start.items()}
        return Witness(self.town, start, self.actions[: self.lengths[episode], episode].astype(np.int64), self.label)

    def score(self) -> Score:
        survival, returns = Estimate.of(self.lengths, 0, self.town.lifespan), Estimate.of(self.returns)
        return Score(self.label, len(self.lengths), survival, returns, self.success_rate, self.witness())


def play(town: Town, label: str, choose: Choose, episodes: int, seed: int) -> Playing:
    """Play `episodes` episodes to their ends as one batch, with `choose` as the policy."""
    world = TownWorld(blinded(town), episodes, seed=seed)
    start, history, meters = world.get_state(), world.batch.history, world.batch.slots[: len(town.meters), :episodes]
    alive, lengths, actions = np.ones(episodes, bool), np.zeros(episodes, np.int64), []
    terms, paid = np.zeros((episodes, len(town.reward_terms))), np.zeros((episodes, len(town.reward_terms)), bool)
    ticks, completed = np.zeros(history.shape, np.int64), np.zeros(history.shape, bool)
    lowest, highest, sums = meters.copy(), meters.copy(), np.zeros(meters.shape)
    while alive.any():
        outcome, rows = world.step(chosen := choose(world)), alive[:, None]
        actions.append(chosen.astype(np.int16))
        lengths += alive
        np.add(terms, outcome.reward_terms, out=terms, where=rows)
        paid |= (outcome.reward_terms != 0) & rows
        ticks += (history["used_at"] == len(actions)) & rows
        completed |= (history["completed_at"] == len(actions)) & rows
        np.minimum(lowest, meters, out=lowest, where=alive)
        np.maximum(highest, meters, out=highest, where=alive)
        np.add(sums, meters, out=sums, where=alive)
        alive &= ~(outcome.terminated | outcome.truncated)
        yield len(actions) / town.lifespan
    endings = np.where(world.batch.agents["ending"] == NONE, town.success, world.batch.agents["ending"])
    levels = lowest.min(axis=1), highest.max(axis=1), sums.sum(axis=1) / lengths.sum()
    totals = terms, paid.max(axis=0), ticks, completed.max(axis=0)
    return Play(town, label, start, np.array(actions), lengths, endings, *totals, *levels)
