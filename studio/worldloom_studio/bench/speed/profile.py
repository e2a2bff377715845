"""A profile of training's time by phase.

Timers are patched onto the trainer's parts from outside, for one throwaway run, so the trainer itself has none.
"""

import math
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

from worldloom.agents.intrinsic import ExplorationBonus
from worldloom.agents.intrinsic.base import IntrinsicReward
from worldloom.learners import BUILT_IN_LEARNERS, learner_title
from worldloom.training import Trainer
from worldloom.training.envs.tensor_env import CpuTensorEnv
from worldloom.training.learner_classes import learner_class
from worldloom.training.periodic_evaluation import Evaluator
from worldloom.universe import load
from worldloom_studio.models.benchmark.measurement import PERCENT_OF_TRAINING, Measurement, Measurements

_WARM_UP_SECONDS, _SECONDS = 1.0, 4.0
_MAX_ROUND_SECONDS = 60.0

_PHASES: dict[str, list[tuple[type, str]]] = {
    "simulation": [(CpuTensorEnv, "step"), (CpuTensorEnv, "reset_ended")],
    "acting": [(learner, method) for learner in map(learner_class, BUILT_IN_LEARNERS) for method in ("act", "observe")],
    "searching": [
        *((learner, "prepare_step") for learner in map(learner_class, BUILT_IN_LEARNERS)),
        (Evaluator, "advance"),
    ],
    "novelty": [
        (ExplorationBonus, "__call__"),
        *((reward_type, "before_step") for reward_type in IntrinsicReward.__subclasses__()),
    ],
    "learning": [(learner, "learn") for learner in map(learner_class, BUILT_IN_LEARNERS)],
}
"""The methods timed in each phase. Acting includes storing experience, and everything unlisted is bookkeeping."""


class _Stopwatch:
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(_PHASES, 0.0)
        self.calls: Counter[str] = Counter()

    @contextmanager
    def attached(self) -> Iterator[None]:
        with ExitStack() as patches:
            for phase, methods in _PHASES.items():
                for owner, name in methods:
                    patches.enter_context(patch.object(owner, name, self._timed(phase, getattr(owner, name))))
            yield

    def _timed(self, phase: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*args: Any, **kwargs: Any) -> Any:
            start = time.perf_counter()
            result = method(*args, **kwargs)
            self.seconds[phase] += time.perf_counter() - start
            self.calls[phase] += 1
            return result

        return timed


def phases(pack: str) -> Measurements:
    """Profile the pack's own learner on the CPU. A GPU runs asynchronously, so its phases cannot be timed this way."""
    stopwatch = _Stopwatch()
    with (
        tempfile.TemporaryDirectory() as folder,
        Trainer.start(load(pack), folder, device="cpu") as trainer,
        stopwatch.attached(),
    ):
        _train_whole_rounds(trainer, stopwatch, _WARM_UP_SECONDS)
        stopwatch.seconds = dict.fromkeys(_PHASES, 0.0)
        steps, start, cpu_start = trainer.progress.steps, time.perf_counter(), time.process_time()
        _train_whole_rounds(trainer, stopwatch, _SECONDS)
        total, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
        phase_seconds = stopwatch.seconds | {"bookkeeping": total - math.fsum(stopwatch.seconds.values())}
        progress = trainer.progress
    for phase, seconds in phase_seconds.items():
        if seconds or phase != "searching":
            yield Measurement(phase, 100 * seconds / total, PERCENT_OF_TRAINING)
    yield Measurement(
        f"{learner_title(progress.algorithm)} on one core", (progress.steps - steps) / cpu_seconds, "steps/s"
    )


def _train_whole_rounds(trainer: Trainer, stopwatch: _Stopwatch, seconds: float) -> None:
    """Train for at least `seconds`, and stop as a learning phase ends, so that no partial round skews the result."""
    deadline, was_learning = time.perf_counter() + seconds, False
    while (overtime := time.perf_counter() - deadline) < _MAX_ROUND_SECONDS:
        updates = stopwatch.calls["learning"]
        next(trainer)
        is_learning = stopwatch.calls["learning"] > updates
        if overtime >= 0 and was_learning and not is_learning:
            return
        was_learning = is_learning
