"""Play a batch of episodes with one player, and collect the statistics that the doctor's checks need."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldloom.jit.tables import Table
from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, ExampleEpisode, PlayerScore
from worldloom.kinds.town.editing.observability import without_observation
from worldloom.kinds.town.simulation.world import TownWorld
from worldloom.kinds.town.tables import NONE
from worldloom.kinds.town.universe import Town
from worldloom.worlds.protocol import WorldState

ActionChooser = Callable[[TownWorld], NDArray[Any]]
RolloutTask = Generator[float, None, "RolloutStats"]
"""A running rollout. It yields the fraction of the lifespan that has passed, and returns its statistics."""


@dataclass(frozen=True, eq=False)
class RolloutStats:
    """Statistics of E episodes of one player. Under one seed, every player's nth episode has the same layout."""

    town: Town
    label: str
    initial_state: WorldState
    actions: Table  # [steps, E]
    lengths: Table  # [E]
    endings: Table  # [E]
    term_totals: Table  # [E, terms]: each reward term's sum over the episode
    term_was_nonzero: Table  # [terms]: whether each was ever other than 0
    use_steps: Table  # [E, affordances]: the steps spent using each
    was_completed: Table  # [affordances]: whether a use of each was ever completed
    meter_min: Table  # [meters]
    meter_max: Table  # [meters]
    meter_mean: Table  # [meters]

    @property
    def returns(self) -> Table:
        return self.term_totals.sum(axis=1)

    @property
    def success_rate(self) -> float:
        return float(np.mean(self.endings == self.town.success))

    def example(self, episode: int | None = None) -> ExampleEpisode:
        """Return one episode for replay: by default, the one of median length."""
        episode = int(np.argsort(self.lengths, kind="stable")[len(self.lengths) // 2]) if episode is None else episode
        initial_state = {name: rows[episode : episode + 1].copy() for name, rows in self.initial_state.items()}
        return ExampleEpisode(
            self.town, initial_state, self.actions[: self.lengths[episode], episode].astype(np.int64), self.label
        )

    def score(self) -> PlayerScore:
        survival, returns = (
            ConfidenceInterval.of(self.lengths, 0, self.town.lifespan),
            ConfidenceInterval.of(self.returns),
        )
        return PlayerScore(self.label, len(self.lengths), survival, returns, self.success_rate, self.example())


def collect_rollouts(town: Town, label: str, choose: ActionChooser, episodes: int, seed: int) -> RolloutTask:
    """Play `episodes` episodes to their ends as one batch, with `choose` as the policy."""
    world = TownWorld(without_observation(town), episodes, seed=seed)
    initial_state, history, meters = (
        world.get_state(),
        world.batch.history,
        world.batch.slots[: len(town.meters), :episodes],
    )
    alive, lengths, actions = np.ones(episodes, bool), np.zeros(episodes, np.int64), []
    terms, was_nonzero = (
        np.zeros((episodes, len(town.reward_terms))),
        np.zeros((episodes, len(town.reward_terms)), bool),
    )
    use_steps, completed = np.zeros(history.shape, np.int64), np.zeros(history.shape, bool)
    lowest, highest, sums = meters.copy(), meters.copy(), np.zeros(meters.shape)
    while alive.any():
        outcome, alive_rows = world.step(chosen := choose(world)), alive[:, None]
        actions.append(chosen.astype(np.int16))
        lengths += alive
        np.add(terms, outcome.reward_terms, out=terms, where=alive_rows)
        was_nonzero |= (outcome.reward_terms != 0) & alive_rows
        use_steps += (history["used_at"] == len(actions)) & alive_rows
        completed |= (history["completed_at"] == len(actions)) & alive_rows
        np.minimum(lowest, meters, out=lowest, where=alive)
        np.maximum(highest, meters, out=highest, where=alive)
        np.add(sums, meters, out=sums, where=alive)
        alive &= ~(outcome.terminated | outcome.truncated)
        yield len(actions) / town.lifespan
    endings = np.where(world.batch.agents["ending"] == NONE, town.success, world.batch.agents["ending"])
    meter_stats = lowest.min(axis=1), highest.max(axis=1), sums.sum(axis=1) / lengths.sum()
    totals = terms, was_nonzero.max(axis=0), use_steps, completed.max(axis=0)
    return RolloutStats(town, label, initial_state, np.array(actions), lengths, endings, *totals, *meter_stats)
