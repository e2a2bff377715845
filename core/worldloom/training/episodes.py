"""Track the length, return and ending of each episode in a batch of worlds, and summarise the finished ones."""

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
    """Summary statistics of some finished episodes."""

    episodes: int
    mean_length: float
    mean_return: float
    endings: tuple[float, ...]
    """The fraction of the episodes that had each of the universe's endings."""
    success_rate: float
    """The fraction of the episodes that lived out the lifespan, or met the goal."""
    cases: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """The number of successes and of episodes, for each case that the universe scores separately."""


@dataclass(frozen=True)
class FinishedEpisodes:
    """The episodes that ended on one step, with the indices of their worlds."""

    worlds: NDArray[np.intp]
    lengths: NDArray[np.int64]
    returns: NDArray[np.float64]
    endings: NDArray[np.int32]


class EpisodeLog(Stateful):
    """Accumulates each world's running episode, and keeps the last `window` episodes that finished."""

    saved = {
        "count": "count",
        "_count_at_clear": "first",
        "_lengths": "lengths",
        "_returns": "returns",
        "_recent": "recent",
    }

    def __init__(self, worlds: int, universe: Universe, window: int) -> None:
        self.count = 0
        self._count_at_clear = 0
        """The value of `count` when the window was last cleared."""
        self.universe = universe
        self._lengths = np.zeros(worlds, np.int64)
        self._returns = np.zeros(worlds, np.float64)
        self._recent = np.zeros((window, 3), np.float64)
        """A ring buffer of (length, return, ending). It must be able to hold one episode from every world."""
        self._cases: Counter[tuple[str, bool]] = Counter()

    def record(self, outcome: Outcome, finished: Flags) -> FinishedEpisodes | None:
        """Add a step, and log an episode for each world that `finished` with it."""
        self._lengths += 1
        self._returns += outcome.rewards
        worlds = finished.nonzero()[0]
        if not len(worlds):
            return None
        episodes = FinishedEpisodes(worlds, self._lengths[worlds], self._returns[worlds], outcome.endings[worlds])
        rows = (self.count - self._count_at_clear + np.arange(len(worlds))) % len(self._recent)
        self._recent[rows] = np.transpose([episodes.lengths, episodes.returns, episodes.endings])
        if isinstance(outcome, CaseOutcome):
            names, successes = self.universe.case_names, episodes.endings == self.universe.success
            self._cases.update(zip((names[case] for case in outcome.cases[worlds]), successes.tolist(), strict=True))
        self._lengths[worlds] = self._returns[worlds] = 0
        self.count += len(worlds)
        return episodes

    def abandon_episodes(self) -> None:
        """Discard the running episodes, which were cut short and will not be logged."""
        self._lengths[:] = self._returns[:] = 0

    def clear_window(self) -> None:
        """Drop the finished episodes from the window, but keep their count."""
        self._count_at_clear = self.count

    def case_results(self) -> dict[str, tuple[int, int]]:
        """Return `Evaluation.cases` for all the episodes that this object has logged. Checkpoints do not hold them."""
        counts = self._cases
        return {
            name: (counts[name, True], counts[name, True] + counts[name, False]) for name in self.universe.case_names
        }

    def summary(self) -> Evaluation | None:
        """Summarise the episodes in the window. None if it is empty."""
        if self.count == self._count_at_clear:
            return None
        lengths, returns, endings = self._recent[: self.count - self._count_at_clear].T
        fractions = np.bincount(endings.astype(np.int64), minlength=len(self.universe.endings)) / len(endings)
        return Evaluation(
            len(lengths),
            float(lengths.mean()),
            float(returns.mean()),
            tuple(fractions.tolist()),
            float(fractions[self.universe.success]),
        )
