import math

import pytest
import torch
from torch import tensor

from worldloom.agents.networks.action_heads import build_action_head
from worldloom.agents.networks.action_selection import epsilon_greedy_entropy
from worldloom.agents.networks.distributions import Categorical, Gaussian
from worldloom.universe.spaces import ActionSpec


def test_a_forbidden_action_has_no_share_of_the_probability():
    choice = Categorical(tensor([[0.0, math.log(3), 9.0]]), tensor([[True, True, False]]))
    assert choice.log_prob(tensor([1])).exp().item() == pytest.approx(3 / 4)
    assert choice.mean_entropy().item() == pytest.approx(math.log(4) / 4 + math.log(4 / 3) * 3 / 4)


CHOICES = build_action_head(ActionSpec.of(tuple("abcdefg"), choices={"first": 2, "second": 2, "third": 3}))
WEIGHTS = tensor([[1.0, 3, 1, 1, 1, 90, 4], [1.0, 1, 7, 90, 1, 1, 2]])
ALLOWED = tensor([[1, 1, 1, 1, 1, 0, 1], [0, 0, 1, 0, 1, 1, 1]], dtype=torch.bool)


def test_several_choices_multiply_their_probabilities_and_add_their_entropies():
    # The rows are (1/4 3/4) (1/2 1/2) (1/5 0 4/5), and (1/2 1/2) (1 0) (1/4 1/4 1/2).
    choices = CHOICES.distribution(WEIGHTS.log(), CHOICES.effective_mask(ALLOWED))
    probabilities = choices.log_prob(tensor([[1, 0, 2], [0, 0, 1]])).exp()
    assert probabilities.tolist() == pytest.approx([3 / 4 * 1 / 2 * 4 / 5, 1 / 2 * 1 * 1 / 4])
    first = math.log(4) / 4 + math.log(4 / 3) * 3 / 4 + math.log(2) + math.log(5) / 5 + math.log(5 / 4) * 4 / 5
    second = math.log(2) + 0 + 1.5 * math.log(2)
    assert choices.mean_entropy().item() == pytest.approx((first + second) / 2)


def test_several_choices_are_drawn_apart_and_each_under_its_own_mask():
    choices = CHOICES.distribution(WEIGHTS[:1].log().repeat(10_000, 1), ALLOWED[:1].repeat(10_000, 1))
    drawn = CHOICES.encode(choices.sample(torch.Generator().manual_seed(0)))
    assert drawn.mean(0).tolist() == pytest.approx([1 / 4, 3 / 4, 1 / 2, 1 / 2, 1 / 5, 0, 4 / 5], abs=0.02)
    assert (drawn[:, 1] * drawn[:, 3]).mean().item() == pytest.approx(3 / 4 * 1 / 2, abs=0.02)
    assert not drawn[:, 5].any()
    assert CHOICES.greedy(WEIGHTS, ALLOWED.numpy()).tolist() == [[1, 0, 2], [0, 0, 2]]


def test_a_uniform_policy_over_several_choices_has_all_of_the_entropy_there_is():
    entropy = tensor((math.log(2 * 2 * 2) + math.log(2 * 1 * 3)) / 2)
    assert CHOICES.normalised_entropy(entropy, CHOICES.effective_mask(ALLOWED)[None]).item() == pytest.approx(1)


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
