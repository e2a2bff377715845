"""Follow a batch of worlds through their episodes, and summarise the finished ones."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from worldloom.agents.state import Stateful
from worldloom.universe import Universe
from worldloom.worlds import Outcome
from worldloom.worlds.protocol import CaseOutcome, Flags


@dataclass(frozen=True)
class Evaluation:
    """How a number of finished episodes went."""

    episodes: int
    mean_length: float
    mean_return: float
    endings: tuple[float, ...]
    """The share of each of the universe's endings."""
    success_rate: float
    """The share that lived out the lifespan, or met the goal."""
    cases: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """For each kind of episode that the universe scores apart: how many met the goal, and how many there were."""


@dataclass(frozen=True)
class Finished:
    """The episodes that one step ended."""

    worlds: NDArray[np.intp]
    lengths: NDArray[np.int64]
    returns: NDArray[np.float64]
    endings: NDArray[np.int32]


class EpisodeLog(Stateful):
    """Adds up each world's episode, and keeps the last `window` that finished."""

    saved = {"count": "count", "_first": "first", "_lengths": "lengths", "_returns": "returns", "_recent": "recent"}

    def __init__(self, worlds: int, universe: Universe, window: int) -> None:
        self.count = 0
        self._first = 0
        """The count at which the ring was last emptied."""
        self.universe = universe
        self._lengths = np.zeros(worlds, np.int64)
        self._returns = np.zeros(worlds, np.float64)
        self._recent = np.zeros((window, 3), np.float64)
        """A ring of (length, return, ending). It must be able to hold one episode from every world."""
        self._cases: Counter[tuple[str, bool]] = Counter()

    def record(self, outcome: Outcome, finished: Flags) -> Finished | None:
        """Add a step, and log an episode for each world that `finished` with it."""
        self._lengths += 1
        self._returns += outcome.rewards
        worlds = finished.nonzero()[0]
        if not len(worlds):
            return None
        episodes = Finished(worlds, self._lengths[worlds], self._returns[worlds], outcome.endings[worlds])
        rows = (self.count - self._first + np.arange(len(worlds))) % len(self._recent)
        self._recent[rows] = np.transpose([episodes.lengths, episodes.returns, episodes.endings])
        if isinstance(outcome, CaseOutcome):
            names, passes = self.universe.case_names, episodes.endings == self.universe.success
            self._cases.update(zip((names[case] for case in outcome.cases[worlds]), passes.tolist(), strict=True))
        self._lengths[worlds] = self._returns[worlds] = 0
        self.count += len(worlds)
        return episodes

    def abandon_episodes(self) -> None:
        """Those under way were cut short, and will not be logged."""
        self._lengths[:] = self._returns[:] = 0

    def forget(self) -> None:
        """Empty the ring."""
        self._first = self.count

    def cases(self) -> dict[str, tuple[int, int]]:
        """Of all the episodes that this very object has logged, as an Evaluation has them."""
        counts = self._cases
        return {
            name: (counts[name, True], counts[name, True] + counts[name, False]) for name in self.universe.case_names
        }

    def summary(self) -> Evaluation | None:
        """Of the episodes in the window; None before the first."""
        if self.count == self._first:
            return None
        lengths, returns, endings = self._recent[: self.count - self._first].T
        shares = np.bincount(endings.astype(np.int64), minlength=len(self.universe.endings)) / len(endings)
        return Evaluation(
            len(lengths),
            float(lengths.mean()),
            float(returns.mean()),
            tuple(shares.tolist()),
            float(shares[self.universe.success]),
        )
