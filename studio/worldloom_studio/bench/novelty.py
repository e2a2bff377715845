"""A benchmark of whether an intrinsic reward finds a goal that epsilon-greedy exploration does not."""

from worldloom.training import Budget, evaluate
from worldloom.universe import load
from worldloom_studio.bench.figures import Figure, Figures
from worldloom_studio.bench.training import SEEDS, scratch_trainer

_STEPS = 400_000
_STRATEGY = "drive_as_code.drive_as_code.intrinsic.strategy"


def labyrinth(_pack: str) -> Figures:
    for seed in SEEDS:
        yield Figure(f"DQN, epsilon-greedy, seed {seed}", _found("dqn", "none", seed)[0], "of episodes, at best")
        yield Figure(
            f"DQN with counts, seed {seed}", _found("dqn", "count_based", seed)[0], "of episodes, at best", at_least=0.5
        )
        yield Figure(f"PPO with counts, seed {seed}", _found("ppo", "count_based", seed)[1], "evaluated", at_least=1)


def _found(algo: str, strategy: str, seed: int) -> tuple[float, float]:
    """Return the fraction of episodes that reach the goal: the highest during training, and in a final evaluation."""
    universe, budget = load("labyrinth", [f"{_STRATEGY}={strategy}"]), Budget(steps=_STEPS)
    with scratch_trainer(universe, algo, seed) as trainer:
        while not trainer.has_spent(budget):
            next(trainer)
        _, shares = trainer.run.read_metrics()[0][f"ending/{universe.endings[universe.success].label}"]
        return float(shares.max()), evaluate(universe, trainer.policy()).success_rate
