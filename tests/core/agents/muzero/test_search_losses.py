from math import cosh, log, pi, tanh

import pytest
import torch
from torch import tensor

from worldloom.agents.muzero import losses
from worldloom.agents.muzero.targets import UnrollBatch
from worldloom.agents.networks.prediction import ScalarHead, signed_hyperbolic, signed_parabolic, two_hot
from worldloom.training.learner_classes import learner_class
from worldloom.universe import load


def test_three_is_shared_between_the_bins_one_and_two():
    lower, share = two_hot(tensor([3.0, -3.0, 1e9]), support=10)  # h(3) = 2 - 1 + 0.003
    assert (lower - 10).tolist() == [1, -2, 9]
    assert share.tolist() == pytest.approx([0.003, 0.997, 1], abs=1e-5)


def test_squeezing_is_undone_to_five_digits_at_any_size():
    values = tensor([0.0, 0.01, -0.5, 3.0, -333.0, 9e4])
    torch.testing.assert_close(signed_parabolic(signed_hyperbolic(values)), values, rtol=2e-5, atol=1e-6)


def test_a_value_costs_the_cross_entropy_to_its_two_bins_and_decodes_to_their_mean():
    estimate, logits = ScalarHead(1, support=2), tensor([[0.1, 0.1, 0.1, 0.5, 0.2]]).log()
    assert estimate.loss(logits, tensor([3.0])).item() == pytest.approx(-0.997 * log(0.5) - 0.003 * log(0.2), rel=1e-4)
    assert signed_hyperbolic(estimate.decode(logits)).item() == pytest.approx(-0.2 - 0.1 + 0.5 + 0.4)


def test_alphazeros_value_costs_the_squared_error_of_a_tanh():
    assert ScalarHead(1, support=0).loss(tensor([[0.5]]), tensor([-1.0])).item() == pytest.approx((tanh(0.5) + 1) ** 2)


def test_the_policy_costs_the_cross_entropy_to_the_searchs_shares_of_all_actions_or_of_those_drawn():
    scores = tensor([[0.5, 0.25, 0.125, 0.125]]).log()
    assert losses.cross_entropy(scores, tensor([[0.5, 0.5, 0, 0]])).item() == pytest.approx(1.5 * log(2))
    assert losses.cross_entropy(scores, tensor([[0.75, 0.25]]), tensor([[3, 0]])).item() == pytest.approx(2.5 * log(2))


def test_continuous_draws_cost_their_weighted_surprise_under_the_squashed_gaussian():
    loss = losses.squashed_cross_entropy(
        tensor([[1.0]]), tensor([log(0.5)]), tensor([[0.25, 0.75]]), tensor([[[0.0], [1.0]]])
    )
    # The first draw is two deviations off. A tanh's slope is 1 / cosh², which raises the density of the second.
    peak = log(0.5) + log(2 * pi) / 2
    assert loss.item() == pytest.approx(0.25 * (2 + peak) + 0.75 * (peak - 2 * log(cosh(1))), rel=1e-5)


def test_inconsistency_is_one_less_the_cosine_and_moves_only_the_prediction():
    predicted, real = tensor([[3.0, 4.0]], requires_grad=True), tensor([[2.0, 0.0]], requires_grad=True)
    (loss := losses.cosine_distance(predicted, real)).backward()
    assert (loss.item(), real.grad) == (pytest.approx(1 - 3 / 5), None)


def test_the_imagined_steps_together_weigh_as_much_as_the_observed_one():
    each, counts = tensor([[1.0], [10.0], [100.0]]), tensor([[True], [True], [False]])
    assert losses.sum_over_unroll(each, counts, unroll=2).item() == 1 + 10 / 2
    assert losses.sum_over_unroll(each[1:], counts[:2], unroll=2).item() == (10 + 100) / 2


def marked(algorithm):
    """Of two actions, the first of which ends the episode with a reward of 3. Every head gives its bias alone."""
    overrides = [f"brain.algorithm={algorithm}", "brain.search={support: 2, unroll: 2, chance_codes: 4}"]
    universe = load("gym:CartPole-v1", overrides)
    network = learner_class(algorithm).settings_type.for_pack(universe).untrained_network(universe, torch.Generator())
    for name, weights in network.requires_grad_(False).named_parameters():
        weights.zero_()
        if name.endswith(("value.bias", "reward.bias")):
            weights.copy_(tensor([0.1, 0.1, 0.4, 0.2, 0.2]).log())
    network.prediction_head.policy.bias.copy_(tensor([0.25, 0.75]).log())
    batch = UnrollBatch(
        inputs=torch.zeros(3, 1, 4),
        actions=tensor([[0], [1]]),
        chance_codes=tensor([[0], [0]]),
        rewards=tensor([[3.0], [0.0]]),
        values=tensor([[3.0], [0.0], [0.0]]),
        policy_target=tensor([[[1.0, 0.0]]] * 3),
        sampled_actions=None,
        step_mask=tensor([[True], [False], [False]]),
        value_mask=tensor([[True]] * 3),
    )
    return {name: loss.item() for name, loss in losses.muzero_losses(network, batch).losses.items()}


THREE, ZERO = -log(0.2), -log(0.4)
MUZERO = {
    "policy_loss": -log(0.25),
    "value_loss": THREE + (ZERO + ZERO) / 2,
    "reward_loss": (THREE + ZERO) / 2,
    "consistency_loss": 1 / 2,
}


def test_muzeros_losses_match_a_hand_calculation_past_an_ending():
    assert marked("muzero") == pytest.approx(MUZERO, rel=1e-4)


def test_efficientzero_predicts_the_sum_of_the_rewards_so_far():
    assert marked("efficientzero") == pytest.approx(MUZERO | {"reward_loss": (THREE + THREE) / 2}, rel=1e-4)


def test_stochastic_muzero_adds_the_afterstates_value_the_odds_and_the_commitment():
    commitment = 0.75**2 + 3 * 0.25**2
    own = {"value_loss": MUZERO["value_loss"] + (THREE + ZERO) / 2, "chance_loss": (log(4) + commitment) / 2}
    assert marked("stochastic-muzero") == pytest.approx(MUZERO | own, rel=1e-4)
