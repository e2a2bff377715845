"""Run one trial of a sweep: train a run up to a budget, and score it. This is all that a worker does."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, ConfigDict

from worldloom.errors import WorldloomError
from worldloom.ownership import CHECKPOINTS
from worldloom.runs.checkpoints import list_checkpoints
from worldloom.runs.storage.lock import is_locked
from worldloom.sweeps.devices import require_device
from worldloom.sweeps.spec import SweepSpec
from worldloom.universe import PackSource, load, universe_and_difficulty

if TYPE_CHECKING:
    from worldloom.training import Budget, Trainer

_LOCK_WAIT_SECONDS = 30
"""How long to wait for a run's lock, as the worker of a sweep that was killed may still be saving the run."""


class Trial(BaseModel):
    """A request to a worker, to train and score one run for one round."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    spec: SweepSpec
    pack: PackSource
    values: tuple[str, ...]
    seed: int
    number: int
    """The round, counted from 1."""


@dataclass(frozen=True)
class TrialResult:
    """A trial's score or error. With neither, the trial was stopped before its end."""

    score: float | None = None
    error: str = ""

    @property
    def is_final(self) -> bool:
        return self.score is not None or bool(self.error)


class WorkerLost(Exception):
    """The process or the machine that was running a trial is gone. The run itself may be intact."""


class _SweepMoved(Exception):
    """The sweep's folder is no longer where the request said. The scheduler will send the trial again."""


def run_trial(trial: Trial, folder: Path, should_stop: Callable[[], bool]) -> TrialResult:
    """Start or resume the run in `folder`, train it to the trial's budget, and score it."""
    try:
        with _start_or_resume(trial, folder) as trainer:
            budget = _budget(trial)
            while not trainer.has_spent(budget):
                if should_stop():
                    return TrialResult()
                next(trainer)
        return TrialResult(_score(trainer, trial.spec))
    except _SweepMoved:
        return TrialResult()
    except WorldloomError as error:
        return TrialResult(error=str(error))


def _start_or_resume(trial: Trial, folder: Path) -> "Trainer":
    from worldloom.training import Trainer
    from worldloom.training.hyperparameters import OverriddenPack

    spec, overrides = trial.spec, trial.spec.overrides(trial.values)
    universe, deadline = load(trial.pack, overrides), time.monotonic() + _LOCK_WAIT_SECONDS
    require_device(universe, spec.device)
    while is_locked(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    if not folder.parent.is_dir():  # Starting a run would make it again.
        raise _SweepMoved
    if not list_checkpoints(folder / CHECKPOINTS):
        overridden = OverriddenPack(trial.pack, overrides) if overrides else None
        return Trainer.start(
            universe, folder, spec.algo, trial.seed, device=spec.device, overridden=overridden, teacher=spec.teacher
        )
    trainer = Trainer.resume(folder, device=spec.device)
    try:
        trainer.apply(universe)
    except WorldloomError:
        trainer.close()
        raise
    return trainer


def _budget(trial: Trial) -> "Budget":
    from worldloom.training import Budget

    spec, fraction = trial.spec, trial.number / trial.spec.trials_per_run
    return Budget(
        seconds=spec.seconds and spec.seconds * fraction,
        steps=spec.steps and math.ceil(spec.steps * fraction),
        episodes=spec.episodes and math.ceil(spec.episodes * fraction),
    )


def _score(trainer: "Trainer", spec: SweepSpec) -> float:
    """Evaluate the trained policy as `worldloom eval` would, and return the spec's score."""
    from worldloom.training import evaluate

    universe = trainer.universe
    stage_universe, difficulty = universe_and_difficulty(universe, universe.stage_to_show(None, trainer.stage))
    result = evaluate(stage_universe, trainer.policy(), spec.scored_episodes, difficulty=difficulty)
    return {"return": result.mean_return, "survival": result.mean_length, "success": result.success_rate}[spec.score]
