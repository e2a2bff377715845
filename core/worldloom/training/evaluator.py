"""Now and then, let a learner that searches play without noise, against the pack's opponent if there is one.

Its training episodes say little: they explore, and in self-play somebody always wins.
"""

from collections.abc import Callable, Generator

from worldloom.agents import Policy
from worldloom.agents.state import Stateful
from worldloom.training.evaluation import playing
from worldloom.universe import Universe

_GROWTH = 1.15
_TRAINING_PER_MOVE = 4
"""The least steps of every training world for each move of the last evaluation, which bounds its share of the time."""
_MOST_MOVES = 10_000


class Evaluator(Stateful):
    """Learning waits for it. So one that a checkpoint cuts short is simply played again, with the same weights."""

    saved = ("steps", "readings", "_due_at", "_metrics")

    def __init__(self, worlds: int, seed: int) -> None:
        self.steps: int | None = None
        """The run's, at the last evaluation."""
        self.readings: dict[str, float] = {}
        """What it found, by the names that a curriculum uses. Empty before the first under the present rules."""
        self._worlds, self._seed = worlds, seed
        self._due_at = 0
        self._metrics: dict[str, float] = {}
        self._play: Generator[None, None, None] | None = None

    @property
    def score(self) -> float | None:
        return self.readings.get("return")

    def is_due(self, steps: int) -> bool:
        return steps >= self._due_at

    def advance(
        self, universe: Universe, difficulty: float, policy: Callable[[], Policy], episodes: int, steps: int
    ) -> None:
        """Make one move in every episode."""
        self._play = self._play or self._evaluate(universe, difficulty, policy(), episodes, steps)
        next(self._play, None)

    def abandon(self) -> None:
        """The rules have changed."""
        self.steps, self.readings, self._due_at, self._play = None, {}, 0, None

    def take_metrics(self) -> dict[str, float]:
        metrics, self._metrics = self._metrics, {}
        return metrics

    def _evaluate(
        self, universe: Universe, difficulty: float, policy: Policy, episodes: int, steps: int
    ) -> Generator[None, None, None]:
        moves = 0
        for log in playing(universe, policy, episodes, self._seed, difficulty, _MOST_MOVES):
            moves += 1
            if log.count < episodes:
                yield
        result = log.summary()
        assert result is not None
        survival, self.steps, self._play = result.mean_length / universe.lifespan, steps, None
        self.readings = {"survival": survival, "success": result.success_rate, "return": result.mean_return}
        self._due_at = max(round(steps * _GROWTH), steps + _TRAINING_PER_MOVE * moves * self._worlds)
        self._metrics = {"evaluation": result.mean_return, "evaluation_success": result.success_rate}
