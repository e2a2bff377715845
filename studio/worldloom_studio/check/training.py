"""The checks that train. Each raises WorldloomError at the first problem."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from worldloom.errors import WorldloomError
from worldloom.runs.teacher_inputs import with_teacher_inputs
from worldloom.training import Budget, Trainer, evaluate, random_policy
from worldloom.universe import load
from worldloom_studio.check import CheckResult

INTERVAL_SECONDS = 0.3
MAX_INTERVALS = 100
"""The limit is in intervals and not seconds, so that compiling a kernel does not count against a learner."""

_BETTER_THAN_RANDOM = 2
"""A policy has learned once it survives this many times as long as a random one."""
_EPISODES = 32
_SMALL_RUN_OVERRIDES = ("training.population.num_agents=16", "training.training.batch_size=64")
_STEPS_ON_EACH_DEVICE = 2048


def train_briefly(
    device: str,
    folder: Path,
    *,
    pack: str,
    algorithm: str,
    overrides: Sequence[str] = (),
    teacher: bool = False,
    must_learn: bool = False,
) -> CheckResult:
    """Train at the learner's defaults until two intervals have changed the weights and any `must_learn` is met."""
    universe = load(pack, [f"brain.algorithm={algorithm}", *overrides])
    universe = with_teacher_inputs(universe) if teacher else universe  # or the trainer would, with a notice
    random_survival = evaluate(universe, random_policy(universe), _EPISODES).mean_length if must_learn else 0
    with Trainer.start(universe, folder, device=device, teacher=teacher) as trainer:
        after_warmup, problem = None, "the weights did not change"
        for _ in range(MAX_INTERVALS):
            if not _train_and_verify(trainer, Budget(seconds=trainer.progress.seconds + INTERVAL_SECONDS), device):
                continue
            now = trainer.progress
            if after_warmup is None or now.steps == after_warmup.steps:
                after_warmup = now
                continue
            speed, pack_name = (
                (now.steps - after_warmup.steps) / (now.seconds - after_warmup.seconds),
                pack.removeprefix("gym:"),
            )
            if not must_learn:
                return CheckResult("passed", f"made finite updates on {pack_name}", speed)
            survival = evaluate(universe, trainer.policy(), _EPISODES).mean_length
            outcome = f"{pack_name}: survives {survival:.0f} steps, and {random_survival:.0f} at random"
            if survival >= _BETTER_THAN_RANDOM * random_survival:
                return CheckResult("passed", f"learned {outcome}", speed)
            problem = f"it did not learn {outcome}"
        raise WorldloomError(f"after {trainer.progress.steps:,} steps in {trainer.progress.seconds:.0f} s, {problem}")


def move_checkpoints(device: str, folder: Path) -> CheckResult:
    """Check that PPO and DQN resume with the same weights as a run moves from the device to the CPU and back."""
    for algorithm in ("ppo", "dqn"):
        universe, run, saved = (
            load("village", [f"brain.algorithm={algorithm}", *_SMALL_RUN_OVERRIDES]),
            folder / algorithm,
            None,
        )
        for turn, current_device in enumerate((device, "cpu", device), 1):
            trainer = (
                Trainer.resume(run, device=current_device)
                if turn > 1
                else Trainer.start(universe, run, device=current_device)
            )
            with trainer:
                if saved is not None and not torch.equal(saved, _flat_weights(trainer)):
                    raise WorldloomError(
                        f"resumed on {current_device}, {algorithm} had other weights than it had saved"
                    )
                if not _train_and_verify(trainer, Budget(steps=turn * _STEPS_ON_EACH_DEVICE), current_device):
                    raise WorldloomError(f"on {current_device}, the weights of {algorithm} did not change")
                saved = _flat_weights(trainer)
    route = "were saved and resumed" if device == "cpu" else f"moved from {device} to the CPU and back"
    return CheckResult("passed", f"PPO and DQN {route}")


def _train_and_verify(trainer: Trainer, budget: Budget, device: str) -> bool:
    """Train up to a budget, and return whether the weights changed. A notice means a fallback, so it raises."""
    before = _flat_weights(trainer)
    while not trainer.has_spent(budget):
        next(trainer)
    if notices := trainer.take_notices():
        raise WorldloomError(" ".join(notices))
    if trainer.progress.device != device:
        raise WorldloomError(f"it trained on {trainer.progress.device}")
    if not (after := _flat_weights(trainer)).isfinite().all():
        raise WorldloomError("the weights are no longer finite")
    return not torch.equal(before, after)


def _flat_weights(trainer: Trainer) -> Tensor:
    return torch.nn.utils.parameters_to_vector(trainer.policy().network.parameters())
