"""Follow a batch of worlds through their episodes, and summarise the finished ones."""

from dataclasses import dataclass

import numpy as np

from worldloom.agents.state import Stateful
from worldloom.worlds import Outcome
from worldloom.worlds.protocol import Flags


@dataclass(frozen=True)
class Evaluation:
    """How a number of finished episodes went."""

    episodes: int
    mean_length: float
    mean_return: float
    endings: tuple[float, ...]
    """The share of each of the universe's endings."""

    @property
    def success_rate(self) -> float:
        """The share that lived out the lifespan."""
        return self.endings[0]


class EpisodeLog(Stateful):
    """Adds up each world's episode, and keeps the last `window` that finished."""

    saved = ("count", "_lengths", "_returns", "_recent")

    def __init__(self, worlds: int, endings: int, window: int) -> None:
        self.count = 0
        self._endings = endings
        self._lengths = np.zeros(worlds, np.int64)
        self._returns = np.zeros(worlds, np.float64)
        self._recent = np.zeros((window, 3), np.float64)
        """A ring of (length, return, ending). It must be able to hold one episode from every world."""

    def record(self, outcome: Outcome, finished: Flags) -> None:
        """Add a step, and log an episode for each world that `finished` with it."""
        self._lengths += 1
        self._returns += outcome.rewards
        worlds = finished.nonzero()[0]
        if len(worlds):
            rows = np.arange(self.count, self.count + len(worlds)) % len(self._recent)
            self._recent[rows] = np.transpose([self._lengths[worlds], self._returns[worlds], outcome.endings[worlds]])
            self._lengths[worlds] = self._returns[worlds] = 0
            self.count += len(worlds)

    def summary(self) -> Evaluation | None:
        """Of the episodes in the window; None before the first."""
        if not self.count:
            return None
        lengths, returns, endings = self._recent[: self.count].T
        shares = np.bincount(endings.astype(np.int64), minlength=self._endings) / len(endings)
        return Evaluation(len(lengths), float(lengths.mean()), float(returns.mean()), tuple(shares.tolist()))
