"""Count a run's steps, episodes, time and rewards, and turn them into the metrics that it logs."""

import numpy as np

from worldloom.agents.state import Stateful
from worldloom.training.episodes import EpisodeLog, FinishedEpisodes
from worldloom.universe import Universe
from worldloom.worlds import Outcome

_RECENT_EPISODES = 100
_MIN_STEPS_BETWEEN_LOGS = 256
_LOG_INTERVAL_DIVISOR = 2000
"""Logs are at least a 2000th of the run so far apart, so their number grows with the logarithm of its length."""


class TrainingStats(Stateful):
    """A run's counters and recent episodes. `log_interval` is the fewest steps of each world between two logs."""

    saved = {
        "steps": "steps",
        "seconds": "seconds",
        "episode_log": "episodes",
        "steps_at_log": "steps_at_log",
        "_seconds_at_log": "seconds_at_log",
        "_steps_per_second": "steps_per_second",
        "_reward_term_sums": "reward_term_sums",
        "_reward_factor_sums": "reward_factor_sums",
        "_steps_summed": "steps_summed",
        "_settled_at": "settled_at",
        "blow_ups": "blow_ups",
    }

    _steps_summed: int

    def __init__(self, universe: Universe, worlds: int, log_interval: int = 64) -> None:
        self.steps = 0
        """Steps summed over the worlds, counted when taken. From a GPU, their outcomes are recorded later."""
        self.seconds = 0.0
        self.episode_log = EpisodeLog(worlds, universe, window=max(_RECENT_EPISODES, worlds))
        self.steps_at_log = self.blow_ups = 0
        self.scored_worlds = worlds
        """The number of worlds, from the first, whose episodes are logged."""
        self._worlds, self._log_interval = worlds, log_interval
        self._settled_at = 0
        self._seconds_at_log = 0.0
        self._steps_per_second = 0.0
        self._set_metric_names(universe)

    def skip_to(self, steps: int, seconds: float, episodes: int) -> None:
        """Set the counters to those of a checkpoint whose other training state is lost."""
        self.steps = self.steps_at_log = steps
        self.seconds = self._seconds_at_log = seconds
        self.episode_log.count = episodes
        self.episode_log.clear_window()

    def set_universe(self, universe: Universe, *, episodes_continue: bool) -> None:
        """Switch to a universe that may have other endings, reward terms and modifiers."""
        endings, self.episode_log.universe = self._ending_metrics, universe
        self._set_metric_names(universe)
        self.mark_window_stale()
        if self._ending_metrics != endings:
            self.episode_log.clear_window()
        if not episodes_continue:
            self.episode_log.abandon_episodes()

    def mark_window_stale(self) -> None:
        """Make `is_settled` false until a whole window of new episodes has ended."""
        self._settled_at = self.episodes + max(_RECENT_EPISODES, self._worlds)

    @property
    def episodes(self) -> int:
        return self.episode_log.count

    @property
    def is_settled(self) -> bool:
        """Whether all recent episodes ended since the last edit or change of stage."""
        return self.episodes >= self._settled_at

    @property
    def steps_per_second(self) -> float:
        """The throughput between the last two logs, or over the run so far if nothing has been logged."""
        return self._steps_per_second or (self.steps / self.seconds if self.seconds else 0.0)

    def record(self, outcome: Outcome) -> FinishedEpisodes | None:
        """Add one step of every world, and return the episodes that it finished, if any."""
        self._steps_summed += self._worlds
        for sums, values in (
            (self._reward_term_sums, outcome.reward_terms),
            (self._reward_factor_sums, outcome.factors),
        ):
            if sums.size:
                sums[: len(values)] += values  # A GPU sends one row, summed over its worlds.
        ended = outcome.terminated | outcome.truncated
        if (blow_up := self.episode_log.universe.unstable_ending) is not None:
            self.blow_ups += int(np.count_nonzero(outcome.endings[ended] == blow_up))
        ended[self.scored_worlds :] = False
        return self.episode_log.record(outcome, ended)

    @property
    def log_due(self) -> bool:
        interval = max(_MIN_STEPS_BETWEEN_LOGS, self._log_interval * self._worlds, self.steps // _LOG_INTERVAL_DIVISOR)
        return self.steps - self.steps_at_log >= interval

    def current_metrics(self) -> dict[str, float]:
        """Return the metrics that can be read at any moment, without clearing anything."""
        metrics = {"seconds": self.seconds, "episodes": self.episodes}
        if self.episode_log.universe.unstable_ending is not None:
            metrics["blow_ups"] = self.blow_ups
        if recent := self.episode_log.summary():
            metrics |= {"survival": recent.mean_length, "return": recent.mean_return}
            metrics.update(zip(self._ending_metrics, recent.endings, strict=True))
        return metrics

    def take_metrics(self) -> dict[str, float]:
        """Return the metrics since the last log, and begin the next interval."""
        self._steps_per_second = (self.steps - self.steps_at_log) / (self.seconds - self._seconds_at_log)
        metrics = self.current_metrics() | {"steps_per_second": self._steps_per_second}
        if self._steps_summed:
            sums = np.concatenate([self._reward_term_sums.sum(0), self._reward_factor_sums.sum(0)])
            metrics.update(zip(self._mean_metrics, (sums / self._steps_summed).tolist(), strict=True))
        self._reward_term_sums[:] = self._reward_factor_sums[:] = self._steps_summed = 0
        self.steps_at_log, self._seconds_at_log = self.steps, self.seconds
        return metrics

    def _set_metric_names(self, universe: Universe) -> None:
        terms = [f"reward/{term}" for term in universe.reward_terms if universe.log_reward_terms]
        factors = [f"modifier/{name}" for name in universe.reward_factors if universe.log_reward_factors]
        self._ending_metrics = [f"ending/{ending.label}" for ending in universe.endings]
        self._mean_metrics = terms + factors
        self._reward_term_sums, self._reward_factor_sums = (
            np.zeros((self._worlds, len(names))) for names in (terms, factors)
        )
        self._steps_summed = 0
