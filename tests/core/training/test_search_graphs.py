"""The updates of the learners that search, through simulated CUDA graphs and launched plainly."""

import pytest
import torch

from graph_simulator import simulated_graphs
from worldloom.training import Trainer
from worldloom.universe import load

SMALL = [
    "training.population.num_agents=8",
    "training.training.batch_size=16",
    "brain.optimizer.adam_eps=0.001",  # or Adam would magnify the rounding of numbers to 32 bits
    "brain.architecture={feedforward: {hidden_layers: [16, 16], layer_norm: true}}",
    "brain.search={simulations: 3, evaluation_episodes: 0, updates_per_step: 0.125, n_step: 3, unroll: 2}",
    "brain.q_learning.target_update_frequency=7",
    "brain.replay.capacity=120",
]
PRIORITISED = ["brain.replay.prioritized=true", "training.training.max_episodes=99"]
RESIDUAL = "brain.architecture={type: residual, residual: {channels: 4, blocks: 1, hidden_layers: [8]}}"
CASES = {
    "alphazero": ("tictactoe", "alphazero", []),
    "alphazero in a town": ("village", "alphazero", []),
    "muzero": ("gym:CartPole-v1", "muzero", PRIORITISED),
    "gumbel-muzero": ("connect4", "gumbel-muzero", [RESIDUAL]),
    "efficientzero": ("gym:CartPole-v1", "efficientzero", ["brain.search.reanalysis=4"]),
    "continuous": ("gym:Pendulum-v1", "sampled-efficientzero", []),
    "drawn moves": ("tictactoe", "sampled-efficientzero", []),
    "named chance": ("2048", "stochastic-muzero", ["brain.search.symmetries=true"]),
    "learned chance": ("gym:CartPole-v1", "stochastic-muzero", []),
}


def trained(universe, folder):
    with Trainer.start(universe, folder, device="cpu") as trainer:
        trainer.take_notices()
        for steps, gamma in ((112, 0.9), (176, 0.5)):
            trainer.apply(load(universe.source, [f"brain.q_learning.gamma={gamma}"]))
            while trainer.progress.steps < steps:
                next(trainer)
        assert trainer.take_notices() == []
    return trainer.policy().state()["weights"]


@pytest.mark.parametrize("case", CASES)
def test_replayed_updates_end_with_the_same_weights(tmp_path, case):
    pack, algorithm, overrides = CASES[case]
    universe = load(pack, [f"brain.algorithm={algorithm}", *SMALL, *overrides])

    expected = trained(universe, tmp_path / "plain")
    with simulated_graphs() as replays:
        found = trained(universe, tmp_path / "replayed")

    assert replays.count("MuZeroLearner._update") >= 10
    torch.testing.assert_close(found, expected, rtol=2e-3, atol=2e-4)
