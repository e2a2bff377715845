"""Warn the user when the episodes of an environment with no time limit seem never to end."""

from worldloom.training.episodes import Finished
from worldloom.universe import Universe

_PATIENCE = 5_000
_CURE = "If it never ends by itself, give it a `lifespan` in gym.yaml."


class EndlessWatch:
    """Gives one notice when no episode has ended for a long time, and one when an episode is cut off."""

    def __init__(self) -> None:
        self._quiet_steps = 0
        self._given: set[str] = set()
        self._notices: list[str] = []

    def record(self, lesson: Universe, finished: Finished | None) -> None:
        """Note the episodes that ended, if any. Call it after each step of the worlds."""
        if lesson.cut_off is None:
            return
        self._quiet_steps = 0 if finished else self._quiet_steps + 1
        if self._quiet_steps == _PATIENCE:
            self._say(f"No episode has ended for {_PATIENCE:,} steps, and {lesson.name} has no time limit. {_CURE}")
        if finished and (finished.endings == lesson.cut_off).any():
            self._say(f"An episode of {lesson.name} was cut off unfinished, after {lesson.lifespan:,} steps. {_CURE}")

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def _say(self, notice: str) -> None:
        if notice not in self._given:
            self._given.add(notice)
            self._notices.append(notice)
