"""Evaluate a learner's policy periodically during training, without exploration, against the pack's opponent if any.

Training episodes say little about its strength: they explore, and in self-play somebody always wins.
"""

import time
from collections.abc import Callable, Generator, Iterable, Mapping

from worldloom.agents import Policy
from worldloom.agents.state import Stateful
from worldloom.notices import Notifier
from worldloom.training.episodes import Evaluation
from worldloom.training.evaluation import run_episodes
from worldloom.universe import Universe

_INTERVAL_GROWTH = 1.15
_TRAIN_STEPS_PER_EVAL_STEP = 4
"""The fewest steps of every training world for each step of the last evaluation, which bounds its cost."""
_TRAIN_SECONDS_PER_EVAL_SECOND = 4
"""The fewest seconds of training for each second of the last evaluation, for a `timed` evaluator."""
_MAX_EPISODE_STEPS = 10_000
_METRIC_NAMES = {"return": "evaluation", "success": "evaluation_success", "kept": "evaluation_kept"}

StageConfig = tuple[Universe, float]
"""The universe at a curriculum stage, and that stage's difficulty."""
EarlierStagesFn = Callable[[Mapping[str, float]], Iterable[StageConfig]]
"""A function from the present stage's results to the earlier stages that must be evaluated too."""


class Evaluator(Stateful, Notifier):
    """Runs evaluations a step at a time, at growing intervals.

    Learning pauses meanwhile, so an evaluation that a checkpoint interrupts is simply run again, with the same weights.
    """

    saved = {"steps": "steps", "results": "results", "_due_at": "due_at", "_metrics": "metrics"}

    def __init__(self, worlds: int, seed: int, *, timed: bool = False) -> None:
        """A `timed` evaluator also spaces its evaluations by the clock.

        That suits training on a GPU, which outruns an evaluation on the CPU, but then the same seed no longer gives the
        same run.
        """
        self.steps: int | None = None
        """The run's step count at the last evaluation."""
        self.results: dict[str, float] = {}
        """The last results, by the curriculum's names of metrics. Empty until one is made under the present rules."""
        self._worlds, self._seed = worlds, seed
        self._due_at = 0
        self._is_timed, self._eval_seconds, self._due_time = timed, 0.0, 0.0
        self._metrics: dict[str, float] = {}
        self._in_progress: Generator[None, None, None] | None = None

    @property
    def score(self) -> float | None:
        return self.results.get("return")

    def is_due(self, steps: int) -> bool:
        return steps >= self._due_at and time.monotonic() >= self._due_time

    def advance(
        self,
        stage: StageConfig,
        earlier_stages: EarlierStagesFn,
        policy: Callable[[], Policy],
        episodes: int,
        steps: int,
    ) -> None:
        """Take one step in every evaluation episode, starting an evaluation if none is in progress."""
        started = time.monotonic()
        if self._in_progress is None:
            self._in_progress, self._eval_seconds = (
                self._evaluate(stage, earlier_stages, policy(), episodes, steps),
                0.0,
            )
        next(self._in_progress, None)
        self._eval_seconds += time.monotonic() - started
        if self._is_timed and self._in_progress is None:
            self._due_time = time.monotonic() + _TRAIN_SECONDS_PER_EVAL_SECOND * self._eval_seconds

    def reset(self) -> None:
        """Drop the results and any evaluation in progress, because the pack or the stage has changed."""
        self.steps, self.results, self._due_at, self._in_progress = None, {}, 0, None
        self._due_time = 0.0

    def take_metrics(self) -> dict[str, float]:
        metrics, self._metrics = self._metrics, {}
        return metrics

    def _evaluate(
        self, stage: StageConfig, earlier_stages: EarlierStagesFn, policy: Policy, episodes: int, steps: int
    ) -> Generator[None, None, None]:
        result, eval_steps = yield from self._evaluate_stage(stage, policy, episodes)
        survival = result.mean_length / stage[0].full_length
        results = {"survival": survival, "success": result.success_rate, "return": result.mean_return}
        for earlier in earlier_stages(dict(results)):
            earlier_result, _ = yield from self._evaluate_stage(earlier, policy, episodes)
            results["kept"] = min(earlier_result.success_rate, results.get("kept", 1))
        self.results, self.steps, self._in_progress = results, steps, None
        self._metrics = {_METRIC_NAMES[name]: value for name, value in results.items() if name in _METRIC_NAMES}
        self._due_at = max(
            round(steps * _INTERVAL_GROWTH), steps + _TRAIN_STEPS_PER_EVAL_STEP * eval_steps * self._worlds
        )

    def _evaluate_stage(
        self, stage: StageConfig, policy: Policy, episodes: int
    ) -> Generator[None, None, tuple[Evaluation, int]]:
        """Play one stage's episodes, yielding after each step. Return their statistics and the number of steps."""
        eval_steps = 0
        for log in run_episodes(stage[0], policy, episodes, self._seed, stage[1], _MAX_EPISODE_STEPS):
            eval_steps += 1
            if log.count < episodes:
                yield
        result = log.summary()
        assert result is not None
        if (cut_off := stage[0].cut_off) and result.endings[cut_off]:
            self.notify_once(
                f"The evaluation during training cuts episodes off at {_MAX_EPISODE_STEPS:,} steps, so its "
                "return is that of their beginning. `worldloom eval` plays them on."
            )
        return result, eval_steps
