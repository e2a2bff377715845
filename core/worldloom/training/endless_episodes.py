"""Warn the user when the episodes of an environment with no time limit seem never to end."""

from worldloom.notices import Notifier
from worldloom.training.episodes import FinishedEpisodes
from worldloom.universe import Universe

_WARN_AFTER_STEPS = 5_000
_HINT = "If it never ends by itself, give it a `lifespan` in gym.yaml."


class EndlessEpisodeMonitor(Notifier):
    """Gives one notice when no episode has ended for a long time, and one when an episode is cut off."""

    def __init__(self) -> None:
        self._steps_since_episode_end = 0

    def record(self, stage_universe: Universe, finished: FinishedEpisodes | None) -> None:
        """Note the episodes that ended, if any. Call it after each step of the worlds."""
        if stage_universe.cut_off is None:
            return
        self._steps_since_episode_end = 0 if finished else self._steps_since_episode_end + 1
        if self._steps_since_episode_end == _WARN_AFTER_STEPS:
            self.notify_once(
                f"No episode has ended for {_WARN_AFTER_STEPS:,} steps, and {stage_universe.name} has no time "
                f"limit. {_HINT}"
            )
        if finished and (finished.endings == stage_universe.cut_off).any():
            self.notify_once(
                f"An episode of {stage_universe.name} was cut off unfinished, after "
                f"{stage_universe.lifespan:,} steps. {_HINT}"
            )
