"""Keep the counts of a run, and turn them into points on its curves."""

import numpy as np

from worldloom.agents.state import Stateful
from worldloom.training.episodes import EpisodeLog
from worldloom.universe import Universe
from worldloom.worlds import Outcome
from worldloom.worlds.protocol import Flags

_RECENT_EPISODES = 100
_LEAST_STEPS_APART = 256
_LEAST_TICKS_APART = 64
_THINNING = 2000
"""Points are at least a 2000th of the run so far apart, so their number grows with the logarithm of its length."""


class Journal(Stateful):
    saved = ("steps", "seconds", "log", "_reward_terms", "steps_at_point", "_seconds_at_point", "_recent_speed")

    def __init__(self, universe: Universe, worlds: int) -> None:
        self.steps = 0
        self.seconds = 0.0
        self.log = EpisodeLog(worlds, len(universe.endings), window=max(_RECENT_EPISODES, worlds))
        self._endings = [f"ending/{ending.label}" for ending in universe.endings]
        self._terms = [f"reward/{term}" for term in universe.reward_terms if universe.log_reward_terms]
        self._least_apart = max(_LEAST_STEPS_APART, _LEAST_TICKS_APART * worlds)
        self._reward_terms = np.zeros((worlds, len(self._terms)), np.float64)
        self.steps_at_point = 0
        self._seconds_at_point = 0.0
        self._recent_speed = 0.0

    @property
    def episodes(self) -> int:
        return self.log.count

    @property
    def steps_per_second(self) -> float:
        """Between the last two points, or so far if there is none."""
        return self._recent_speed or (self.steps / self.seconds if self.seconds else 0.0)

    def record(self, outcome: Outcome, ended: Flags) -> None:
        self.steps += len(ended)
        self.log.record(outcome, ended)
        if self._terms:
            self._reward_terms += outcome.reward_terms

    @property
    def point_due(self) -> bool:
        return self.steps - self.steps_at_point >= max(self._least_apart, self.steps // _THINNING)

    def take_point(self) -> dict[str, float]:
        """The metrics since the last point."""
        steps = self.steps - self.steps_at_point
        self._recent_speed = steps / (self.seconds - self._seconds_at_point)
        point = {"steps_per_second": self._recent_speed, "seconds": self.seconds, "episodes": self.episodes}
        point.update(zip(self._terms, (self._reward_terms.sum(0) / steps).tolist(), strict=True))
        if recent := self.log.summary():
            point |= {"survival": recent.mean_length, "return": recent.mean_return}
            point.update(zip(self._endings, recent.endings, strict=True))
        self._reward_terms[:] = 0
        self.steps_at_point, self._seconds_at_point = self.steps, self.seconds
        return point
