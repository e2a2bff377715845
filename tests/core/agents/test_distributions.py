import math

import pytest
import torch
from torch import tensor

from worldloom.agents.networks.action_selection import epsilon_greedy_entropy
from worldloom.agents.networks.distributions import Categorical, Gaussian


def test_a_forbidden_action_has_no_share_of_the_probability():
    choice = Categorical(tensor([[0.0, math.log(3), 9.0]]), tensor([[True, True, False]]))
    assert choice.log_prob(tensor([1])).exp().item() == pytest.approx(3 / 4)
    assert choice.mean_entropy().item() == pytest.approx(math.log(4) / 4 + math.log(4 / 3) * 3 / 4)


def test_a_gaussians_density_and_entropy_multiply_out_over_its_axes():
    choice = Gaussian(tensor([[1.0, 0.0]]), tensor([2.0, 3.0]).log())
    density = math.exp(-(2**2) / 2 - 1 / 2) / (2 * 3 * math.tau)  # 2 deviations out on one axis, and 1 on the other
    assert choice.log_prob(tensor([[5.0, -3.0]])).exp().item() == pytest.approx(density)
    assert choice.mean_entropy().item() == pytest.approx(math.log(2 * 3 * math.tau * math.e))


def test_a_gaussians_draws_have_its_mean_and_spread():
    draws = Gaussian(torch.ones(10_000, 1), tensor([3.0]).log()).sample(torch.Generator().manual_seed(0))
    assert [draws.mean().item(), draws.std().item()] == pytest.approx([1, 3], abs=0.1)


@pytest.mark.parametrize(("epsilon", "bits"), [(0, 0), (0.5, 2 / 4 + math.log2(4 / 3) * 3 / 4), (1, 1)])
def test_the_uncertainty_of_an_epsilon_greedy_choice_between_two(epsilon, bits):
    assert epsilon_greedy_entropy(epsilon, 2) == pytest.approx(bits)
