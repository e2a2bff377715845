"""Evaluate a learner's policy periodically during training, without exploration, against the pack's opponent if any.

Training episodes say little about its strength: they explore, and in self-play somebody always wins.
"""

import time
from collections.abc import Callable, Generator, Iterable, Mapping

from worldloom.agents import Policy
from worldloom.agents.state import Stateful
from worldloom.training.episodes import Evaluation
from worldloom.training.evaluation import playing
from worldloom.universe import Universe

_GROWTH = 1.15
_TRAINING_PER_MOVE = 4
"""The fewest steps of every training world for each step of the last evaluation, which bounds its cost."""
_TRAINING_PER_SECOND = 4
"""The fewest seconds of training for each second of the last evaluation, for a `timed` evaluator."""
_MOST_MOVES = 10_000
_CURVES = {"return": "evaluation", "success": "evaluation_success", "kept": "evaluation_kept"}

Lesson = tuple[Universe, float]
"""The universe at a curriculum stage, and that stage's difficulty."""
Revision = Callable[[Mapping[str, float]], Iterable[Lesson]]
"""A function from the present stage's results to the earlier stages that must be evaluated too."""


class Evaluator(Stateful):
    """Runs evaluations a step at a time, at growing intervals.

    Learning pauses meanwhile, so an evaluation that a checkpoint interrupts is simply run again, with the same weights.
    """

    saved = {"steps": "steps", "readings": "results", "_due_at": "due_at", "_metrics": "metrics"}

    def __init__(self, worlds: int, seed: int, *, timed: bool = False) -> None:
        """A `timed` evaluator also spaces its evaluations by the clock.

        That suits training on a GPU, which outruns an evaluation on the CPU, but then the same seed no longer gives the
        same run.
        """
        self.steps: int | None = None
        """The run's step count at the last evaluation."""
        self.readings: dict[str, float] = {}
        """The last results, by the curriculum's names of metrics. Empty until one is made under the present rules."""
        self._worlds, self._seed = worlds, seed
        self._due_at = 0
        self._is_timed, self._seconds_played, self._rests_until = timed, 0.0, 0.0
        self._metrics: dict[str, float] = {}
        self._play: Generator[None, None, None] | None = None
        self._notices: list[str] = []
        self._has_cut_off = False

    @property
    def score(self) -> float | None:
        return self.readings.get("return")

    def is_due(self, steps: int) -> bool:
        return steps >= self._due_at and time.monotonic() >= self._rests_until

    def advance(
        self, lesson: Lesson, revision: Revision, policy: Callable[[], Policy], episodes: int, steps: int
    ) -> None:
        """Take one step in every evaluation episode, starting an evaluation if none is in progress."""
        began = time.monotonic()
        if self._play is None:
            self._play, self._seconds_played = self._evaluate(lesson, revision, policy(), episodes, steps), 0.0
        next(self._play, None)
        self._seconds_played += time.monotonic() - began
        if self._is_timed and self._play is None:
            self._rests_until = time.monotonic() + _TRAINING_PER_SECOND * self._seconds_played

    def abandon(self) -> None:
        """Drop the results and any evaluation in progress, because the pack or the stage has changed."""
        self.steps, self.readings, self._due_at, self._play = None, {}, 0, None
        self._rests_until = 0.0

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        return notices

    def take_metrics(self) -> dict[str, float]:
        metrics, self._metrics = self._metrics, {}
        return metrics

    def _evaluate(
        self, lesson: Lesson, revision: Revision, policy: Policy, episodes: int, steps: int
    ) -> Generator[None, None, None]:
        result, moves = yield from self._play_through(lesson, policy, episodes)
        survival = result.mean_length / lesson[0].full_length
        readings = {"survival": survival, "success": result.success_rate, "return": result.mean_return}
        for earlier in revision(dict(readings)):
            kept, _ = yield from self._play_through(earlier, policy, episodes)
            readings["kept"] = min(kept.success_rate, readings.get("kept", 1))
        self.readings, self.steps, self._play = readings, steps, None
        self._metrics = {_CURVES[name]: value for name, value in readings.items() if name in _CURVES}
        self._due_at = max(round(steps * _GROWTH), steps + _TRAINING_PER_MOVE * moves * self._worlds)

    def _play_through(
        self, lesson: Lesson, policy: Policy, episodes: int
    ) -> Generator[None, None, tuple[Evaluation, int]]:
        """Play one stage's episodes, yielding after each step. Return their statistics and the number of steps."""
        moves = 0
        for log in playing(lesson[0], policy, episodes, self._seed, lesson[1], _MOST_MOVES):
            moves += 1
            if log.count < episodes:
                yield
        result = log.summary()
        assert result is not None
        if (cut_off := lesson[0].cut_off) and result.endings[cut_off] and not self._has_cut_off:
            self._has_cut_off = True
            self._notices.append(
                f"The evaluation during training cuts episodes off at {_MOST_MOVES:,} steps, so its return is that "
                "of their beginning. `worldloom eval` plays them on."
            )
        return result, moves
