import copy

import pytest
import torch
from torch import nn, tensor

from worldloom.agents.optimiser import Optimiser, scheduled_learning_rate
from worldloom.universe.schema.brain import Optimizer, Schedule


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        (None, [8, 8, 8, 8]),
        (Schedule(type="step_decay", gamma=0.5, step_size=2), [8, 8, 4, 1]),
        (Schedule(type="exponential", gamma=0.5), [8, 4, 2, 0.125]),
        (Schedule(type="cosine", t_max=2, eta_min=2), [8, 5, 2, 2]),
    ],
)
def test_rates_after_0_1_2_and_6_updates(schedule, expected):
    assert [scheduled_learning_rate(8, schedule, updates) for updates in (0, 1, 2, 6)] == pytest.approx(expected)


def test_an_update_clips_the_gradient_and_follows_the_schedule():
    network = nn.ParameterList([tensor([0.0]), tensor([0.0])])
    halving = Schedule(type="exponential", gamma=0.5)
    optimiser = Optimiser(network, Optimizer(type="sgd", learning_rate=1, schedule=halving), max_grad_norm=1)

    norms = [optimiser.minimise((3 * network[0] + 4 * network[1]).sum()).item() for _ in range(2)]

    assert norms == [5, 5]
    assert [weight.item() for weight in network] == pytest.approx([-1.5 * 3 / 5, -1.5 * 4 / 5])


ADAM = {"adam_beta1": 0.5, "adam_beta2": 0.7, "adam_eps": 0.1}, {"betas": (0.5, 0.7), "eps": 0.1}


@pytest.mark.parametrize(
    ("kind", "reference", "ours", "theirs"),
    [
        ("adam", torch.optim.Adam, *ADAM),
        ("adamw", torch.optim.AdamW, *ADAM),
        ("sgd", torch.optim.SGD, {"sgd_momentum": 0.5, "sgd_nesterov": True}, {"momentum": 0.5, "nesterov": True}),
        ("rmsprop", torch.optim.RMSprop, {"rmsprop_alpha": 0.5, "rmsprop_eps": 0.1}, {"alpha": 0.5, "eps": 0.1}),
    ],
)
def test_each_rule_and_its_settings_match_the_torch_class(kind, reference, ours, theirs):
    network = nn.ParameterList([tensor([1.0, -2.0]), tensor([[3.0]])])
    twin = copy.deepcopy(network)
    optimiser = Optimiser(network, Optimizer(type=kind, learning_rate=0.1, weight_decay=0.2, **ours), max_grad_norm=1e9)
    twin_optimiser = reference(twin.parameters(), lr=0.1, weight_decay=0.2, **theirs)

    for _ in range(4):
        optimiser.minimise((network[0] * network[1]).sin().sum())
        twin_optimiser.zero_grad()
        (twin[0] * twin[1]).sin().sum().backward()
        twin_optimiser.step()

    torch.testing.assert_close(network.state_dict(), twin.state_dict())
