import numpy as np
import pytest
import torch
from torch import nn

from worldloom.agents.gradient_stats import GradientStats
from worldloom.agents.optimiser import Optimiser
from worldloom.analysis.gradients import diagnose
from worldloom.analysis.network.layer_graph import LayerGraph
from worldloom.training import Budget, Trainer, load_policy
from worldloom.universe import load
from worldloom.universe.schema.brain import Optimizer


def test_one_update_between_two_points_is_sampled_before_clipping():
    network = nn.ModuleDict({"only": nn.Linear(2, 1)})
    network.only.weight.data = torch.tensor([[6.0, 8.0]])
    stats = GradientStats(network, torch.device("cpu"))
    optimiser = Optimiser(
        network, Optimizer(type="sgd", learning_rate=2, sgd_momentum=0), max_grad_norm=1, gradient_stats=stats
    )

    for size in (1, 100):
        optimiser.minimise(size * (network.only.weight @ torch.tensor([3.0, 4.0])).sum() + 0 * network.only.bias)

    # The gradient of norm 5 is clipped to 1, so weights of norm 10 move by 2.
    assert stats.take() == pytest.approx({"gradient_norm/only": 5, "update_ratio/only": 0.2})
    assert stats.take() == {}


def test_samples_grow_with_the_logarithm_of_the_updates():
    stats, ones, taken = GradientStats(nn.Linear(1, 1), torch.device("cpu")), torch.ones(2), 0

    for updates in range(0, 1_000_000, 64):
        if stats.should_sample(updates):
            stats.record(ones, ones, ones)
            stats.mark_sampled(updates)
        taken += bool(stats.take())

    assert 400 < taken < 700


@pytest.mark.parametrize("kind", ["ppo", "dqn", "structured", "recurrent", "continuous"])
def test_every_layer_of_a_run_is_logged(trained, kind):
    curves, parts = trained(kind).read_metrics()[0], LayerGraph.of(load_policy(trained(kind)).network).layers

    layers = {part.module_name for part in parts if part.kind != "input"}
    for family in ("gradient_norm/", "update_ratio/"):
        assert {name.removeprefix(family) for name in curves if name.startswith(family)} == layers


@pytest.mark.parametrize(
    ("norms", "ratio", "faults"),
    [
        ([0.1] * 30, 1e-3, []),
        ([0.1] * 29 + [1e9], 1e-3, []),
        ([0.0] * 5, 0.0, []),
        ([0.1] * 15 + [1e-6] * 15, 1e-3, ["vanishing"]),
        ([0.1] * 15 + [50.0] * 15, 1e-3, ["exploding"]),
        ([1e5] * 30, 1e-3, ["exploding"]),
        ([0.1] * 30, 0.5, ["jumping"]),
        ([0.1] * 30, 1e-9, ["stalled"]),
    ],
)
def test_only_a_lasting_fault_is_reported_and_only_of_its_layer(norms, ratio, faults):
    samples = {"gradient_norm/layers.0": norms, "update_ratio/layers.0": [ratio] * len(norms)}
    samples |= {"gradient_norm/head": [1.0] * 30, "update_ratio/head": [1e-3] * 30}

    findings = diagnose({name: (None, np.array(values)) for name, values in samples.items()})

    assert [(finding.symptom, finding.layers) for finding in findings] == [(fault, ("layers.0",)) for fault in faults]
    assert all("in Layer 1:" in finding.message for finding in findings)


@pytest.mark.parametrize(
    ("activation", "rate", "faults"), [("tanh", 0.001, set()), ("relu", 3, {"vanishing"}), ("elu", 3, {"exploding"})]
)
def test_a_far_too_high_learning_rate_raises_a_true_alarm(tmp_path, activation, rate, faults):
    overrides = [
        "training.population.num_agents=4",
        "training.training.batch_size=64",
        f"brain.optimizer.learning_rate={rate}",
        f"brain.architecture={{feedforward: {{hidden_layers: [16, 16, 16], activation: {activation}}}}}",
    ]
    with Trainer.start(load("village", overrides=overrides), tmp_path / "run") as trainer:
        while not trainer.has_spent(Budget(steps=2560)):
            next(trainer)

    found = {finding.symptom for finding in diagnose(trainer.run.read_metrics()[0])}

    assert found >= faults if faults else not found
