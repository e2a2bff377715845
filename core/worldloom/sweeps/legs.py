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
from worldloom.runs.lock import is_locked
from worldloom.sweeps.devices import require_device
from worldloom.sweeps.plan import Plan
from worldloom.universe import PackSource, lesson_of, load

if TYPE_CHECKING:
    from worldloom.training import Budget, Trainer

_SECONDS_FOR_A_PREDECESSOR = 30
"""How long to wait for a run's lock, as the worker of a sweep that was killed may still be saving the run."""


class Leg(BaseModel):
    """A request to a worker, to train and score one run for one round."""

    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    plan: Plan
    pack: PackSource
    values: tuple[str, ...]
    seed: int
    number: int
    """The round, counted from 1."""


@dataclass(frozen=True)
class Outcome:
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


def run_leg(leg: Leg, folder: Path, should_stop: Callable[[], bool]) -> Outcome:
    """Start or resume the run in `folder`, train it to the trial's budget, and score it."""
    try:
        with _trainer(leg, folder) as trainer:
            budget = _budget(leg)
            while not trainer.has_spent(budget):
                if should_stop():
                    return Outcome()
                next(trainer)
        return Outcome(_score(trainer, leg.plan))
    except _SweepMoved:
        return Outcome()
    except WorldloomError as error:
        return Outcome(error=str(error))


def _trainer(leg: Leg, folder: Path) -> "Trainer":
    from worldloom.training import Trainer
    from worldloom.training.tuning import Overridden

    plan, overrides = leg.plan, leg.plan.overrides(leg.values)
    universe, deadline = load(leg.pack, overrides), time.monotonic() + _SECONDS_FOR_A_PREDECESSOR
    require_device(universe, plan.device)
    while is_locked(folder) and time.monotonic() < deadline:
        time.sleep(0.1)
    if not folder.parent.is_dir():  # Starting a run would make it again.
        raise _SweepMoved
    if not list_checkpoints(folder / CHECKPOINTS):
        overridden = Overridden(leg.pack, overrides) if overrides else None
        return Trainer.start(
            universe, folder, plan.algo, leg.seed, device=plan.device, overridden=overridden, teacher=plan.teacher
        )
    trainer = Trainer.resume(folder, device=plan.device)
    try:
        trainer.apply(universe)
    except WorldloomError:
        trainer.close()
        raise
    return trainer


def _budget(leg: Leg) -> "Budget":
    from worldloom.training import Budget

    plan, share = leg.plan, leg.number / leg.plan.legs
    return Budget(
        seconds=plan.seconds and plan.seconds * share,
        steps=plan.steps and math.ceil(plan.steps * share),
        episodes=plan.episodes and math.ceil(plan.episodes * share),
    )


def _score(trainer: "Trainer", plan: Plan) -> float:
    """Evaluate the trained policy as `worldloom eval` would, and return the spec's score."""
    from worldloom.training import evaluate

    universe = trainer.universe
    lesson, difficulty = lesson_of(universe, universe.stage_to_show(None, trainer.stage))
    result = evaluate(lesson, trainer.policy(), plan.scored_episodes, difficulty=difficulty)
    return {"return": result.mean_return, "survival": result.mean_length, "success": result.success_rate}[plan.score]
