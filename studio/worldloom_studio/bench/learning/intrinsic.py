"""A benchmark of whether an intrinsic reward finds a goal that epsilon-greedy exploration does not."""

from worldloom.training import Budget, evaluate
from worldloom.universe import load
from worldloom_studio.bench.scratch_runs import SEEDS, scratch_trainer
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

_STEPS = 400_000
_STRATEGY = "drive_as_code.drive_as_code.intrinsic.strategy"


def labyrinth(_pack: str) -> Measurements:
    for seed in SEEDS:
        yield Measurement(
            f"DQN, epsilon-greedy, seed {seed}", _success_rates("dqn", "none", seed)[0], "of episodes, at best"
        )
        yield Measurement(
            f"DQN with counts, seed {seed}",
            _success_rates("dqn", "count_based", seed)[0],
            "of episodes, at best",
            at_least=0.5,
        )
        yield Measurement(
            f"PPO with counts, seed {seed}", _success_rates("ppo", "count_based", seed)[1], "evaluated", at_least=1
        )


def _success_rates(algo: str, strategy: str, seed: int) -> tuple[float, float]:
    """Return the fraction of episodes that reach the goal: the highest during training, and in a final evaluation."""
    universe, budget = load("labyrinth", [f"{_STRATEGY}={strategy}"]), Budget(steps=_STEPS)
    with scratch_trainer(universe, algo, seed) as trainer:
        while not trainer.has_spent(budget):
            next(trainer)
        _, fractions = trainer.run.read_metrics()[0][f"ending/{universe.endings[universe.success].label}"]
        return float(fractions.max()), evaluate(universe, trainer.policy()).success_rate
