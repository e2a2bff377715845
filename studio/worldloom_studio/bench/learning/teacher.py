"""A benchmark of what the teacher adds to PPO, when both have the same observations."""

from worldloom.runs.teacher_inputs import with_teacher_inputs
from worldloom.training import evaluate
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer, train_for
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_SECONDS, _EPISODES = 60, 500
_TARGET_LIFESPAN_FRACTION = 0.96


def survival(pack: str) -> Measurements:
    universe = with_teacher_inputs(load(pack))
    variants = (
        ("teacher", True, _TARGET_LIFESPAN_FRACTION * universe.lifespan),
        ("PPO with the same offsets", False, None),
    )
    for name, teacher, target in variants:
        for seed in SEEDS:
            with scratch_trainer(universe, "ppo", seed, teacher=teacher) as trainer:
                train_for(trainer, _SECONDS)
                evaluation = evaluate(universe, trainer.policy(), _EPISODES)
            yield Measurement(
                f"{name}, seed {seed}", evaluation.mean_length, f"of {universe.lifespan} steps", at_least=target
            )
            yield Measurement(f"{name}, seed {seed}, return", evaluation.mean_return)
