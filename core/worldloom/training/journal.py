"""Count a run's steps, episodes, time and rewards, and turn them into the metrics that it logs."""

import numpy as np

from worldloom.agents.state import Stateful
from worldloom.training.episodes import EpisodeLog, Finished
from worldloom.universe import Universe
from worldloom.worlds import Outcome

_RECENT_EPISODES = 100
_LEAST_STEPS_APART = 256
_THINNING = 2000
"""Logs are at least a 2000th of the run so far apart, so their number grows with the logarithm of its length."""


class Journal(Stateful):
    """A run's counters and recent episodes. `log_interval` is the fewest steps of each world between two logs."""

    saved = {
        "steps": "steps",
        "seconds": "seconds",
        "log": "episodes",
        "steps_at_point": "steps_at_log",
        "_seconds_at_point": "seconds_at_log",
        "_recent_speed": "steps_per_second",
        "_terms": "reward_term_sums",
        "_factors": "reward_factor_sums",
        "_steps_summed": "steps_summed",
        "_settled_at": "settled_at",
        "blow_ups": "blow_ups",
    }

    _steps_summed: int

    def __init__(self, universe: Universe, worlds: int, least_ticks_apart: int = 64) -> None:
        self.steps = 0
        """Steps summed over the worlds, counted when taken. From a GPU, their outcomes are recorded later."""
        self.seconds = 0.0
        self.log = EpisodeLog(worlds, universe, window=max(_RECENT_EPISODES, worlds))
        self.steps_at_point = self.blow_ups = 0
        self.judged = worlds
        """The number of worlds, from the first, whose episodes are logged."""
        self._worlds, self._least_ticks_apart = worlds, least_ticks_apart
        self._settled_at = 0
        self._seconds_at_point = 0.0
        self._recent_speed = 0.0
        self._name_curves(universe)

    def skip_to(self, steps: int, seconds: float, episodes: int) -> None:
        """Set the counters to those of a checkpoint whose other training state is lost."""
        self.steps = self.steps_at_point = steps
        self.seconds = self._seconds_at_point = seconds
        self.log.count = episodes
        self.log.forget()

    def turn_to(self, universe: Universe, *, episodes_continue: bool) -> None:
        """Switch to a universe that may have other endings, reward terms and modifiers."""
        endings, self.log.universe = self._endings, universe
        self._name_curves(universe)
        self.unsettle()
        if self._endings != endings:
            self.log.forget()
        if not episodes_continue:
            self.log.abandon_episodes()

    def unsettle(self) -> None:
        """Make `is_settled` false until a whole window of new episodes has ended."""
        self._settled_at = self.episodes + max(_RECENT_EPISODES, self._worlds)

    @property
    def episodes(self) -> int:
        return self.log.count

    @property
    def is_settled(self) -> bool:
        """Whether all recent episodes ended since the last edit or change of stage."""
        return self.episodes >= self._settled_at

    @property
    def steps_per_second(self) -> float:
        """The throughput between the last two logs, or over the run so far if nothing has been logged."""
        return self._recent_speed or (self.steps / self.seconds if self.seconds else 0.0)

    def record(self, outcome: Outcome) -> Finished | None:
        """Add one step of every world, and return the episodes that it finished, if any."""
        self._steps_summed += self._worlds
        for sums, values in ((self._terms, outcome.reward_terms), (self._factors, outcome.factors)):
            if sums.size:
                sums[: len(values)] += values  # A GPU sends one row, summed over its worlds.
        ended = outcome.terminated | outcome.truncated
        if (blow_up := self.log.universe.blow_up) is not None:
            self.blow_ups += int(np.count_nonzero(outcome.endings[ended] == blow_up))
        ended[self.judged :] = False
        return self.log.record(outcome, ended)

    @property
    def point_due(self) -> bool:
        apart = max(_LEAST_STEPS_APART, self._least_ticks_apart * self._worlds, self.steps // _THINNING)
        return self.steps - self.steps_at_point >= apart

    def standing(self) -> dict[str, float]:
        """Return the metrics that can be read at any moment, without clearing anything."""
        point = {"seconds": self.seconds, "episodes": self.episodes}
        if self.log.universe.blow_up is not None:
            point["blow_ups"] = self.blow_ups
        if recent := self.log.summary():
            point |= {"survival": recent.mean_length, "return": recent.mean_return}
            point.update(zip(self._endings, recent.endings, strict=True))
        return point

    def take_point(self) -> dict[str, float]:
        """Return the metrics since the last log, and begin the next interval."""
        self._recent_speed = (self.steps - self.steps_at_point) / (self.seconds - self._seconds_at_point)
        point = self.standing() | {"steps_per_second": self._recent_speed}
        if self._steps_summed:
            sums = np.concatenate([self._terms.sum(0), self._factors.sum(0)])
            point.update(zip(self._means, (sums / self._steps_summed).tolist(), strict=True))
        self._terms[:] = self._factors[:] = self._steps_summed = 0
        self.steps_at_point, self._seconds_at_point = self.steps, self.seconds
        return point

    def _name_curves(self, universe: Universe) -> None:
        terms = [f"reward/{term}" for term in universe.reward_terms if universe.log_reward_terms]
        factors = [f"modifier/{name}" for name in universe.reward_factors if universe.log_reward_factors]
        self._endings = [f"ending/{ending.label}" for ending in universe.endings]
        self._means = terms + factors
        self._terms, self._factors = (np.zeros((self._worlds, len(names))) for names in (terms, factors))
        self._steps_summed = 0
