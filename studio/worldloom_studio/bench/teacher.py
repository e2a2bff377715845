"""A benchmark of what the teacher adds to PPO, when both have the same observations."""

from worldloom.runs.offsets import with_offsets
from worldloom.training import evaluate
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS, scratch_trainer, train_for

_SECONDS, _EPISODES = 60, 500
_SHARE_OF_LIFESPAN = 0.96


def survival(pack: str) -> Figures:
    universe = with_offsets(load(pack))
    contenders = (("teacher", True, _SHARE_OF_LIFESPAN * universe.lifespan), ("PPO with the same offsets", False, None))
    for name, teacher, target in contenders:
        for seed in SEEDS:
            with scratch_trainer(universe, "ppo", seed, teacher=teacher) as trainer:
                train_for(trainer, _SECONDS)
                played = evaluate(universe, trainer.policy(), _EPISODES)
            yield Figure(f"{name}, seed {seed}", played.mean_length, f"of {universe.lifespan} steps", at_least=target)
            yield Figure(f"{name}, seed {seed}, return", played.mean_return)
