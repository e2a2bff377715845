import math

import pytest
import torch
from torch import tensor

from worldloom.agents import losses
from worldloom.agents.dqn import losses as dqn_losses
from worldloom.agents.networks import action_selection
from worldloom.agents.ppo import losses as ppo_losses
from worldloom.universe.schema.brain import Loss


def column(*values):
    return tensor(values)[:, None]


def test_advantages_carry_back_within_an_episode_and_stop_at_its_end():
    advantages = ppo_losses.generalised_advantages(
        rewards=column(1.0, 2.0, 4.0),
        values=column(2.0, 4.0, 1.0),
        next_values=column(4.0, 8.0, 6.0),
        ended=column(False, True, False),
        gamma=0.5,
        gae_lambda=0.5,
    )
    # Errors: 1 + 2 - 2 = 1, 2 + 4 - 4 = 2, 4 + 3 - 1 = 6. Only the first step inherits: 1 + 0.25 * 2.
    assert advantages.flatten().tolist() == [1.5, 2.0, 6.0]


def test_with_lambda_one_an_advantage_is_the_discounted_return_less_the_value():
    advantages = ppo_losses.generalised_advantages(
        rewards=column(1.0, 2.0, 4.0),
        values=column(7.0, -3.0, 5.0),
        next_values=column(-3.0, 5.0, 8.0),
        ended=column(False, False, False),
        gamma=0.5,
        gae_lambda=1.0,
    )
    assert advantages[0].item() == 1 + 2 / 2 + 4 / 4 + 8 / 8 - 7


def test_clipping_removes_the_gain_from_a_large_change_but_never_the_penalty():
    ratio = tensor([1.5, 1.5, 0.5, 0.5, 1.125], requires_grad=True)
    loss = ppo_losses.clipped_policy_loss(ratio, tensor([2.0, -2.0, 2.0, -2.0, 2.0]), clip_range=0.25)
    loss.sum().backward()
    assert loss.tolist() == [-1.25 * 2, 1.5 * 2, -0.5 * 2, 0.75 * 2, -1.125 * 2]
    assert ratio.grad.tolist() == [0, 2, -2, 0, -2]


def test_entropy_counts_only_allowed_actions_and_has_a_finite_gradient():
    scores = tensor([[0.0, math.log(3), 50.0]], requires_grad=True)
    entropy = losses.entropy(action_selection.mask_logits(scores, tensor([[True, True, False]])).log_softmax(1))
    entropy.backward()
    assert entropy.item() == pytest.approx(-0.25 * math.log(0.25) - 0.75 * math.log(0.75))
    assert scores.grad.isfinite().all()
    assert scores.grad[0, 2] == 0


def test_imitation_is_the_surprise_at_what_was_shown_among_the_allowed_actions():
    scores = tensor([[0.0, math.log(3), 50.0]] * 3, requires_grad=True)
    loss = ppo_losses.imitation_loss(scores, tensor([[True, True, False]] * 3), tensor([0, 1, 2]))
    loss.sum().backward()
    assert loss.tolist() == pytest.approx([math.log(4), math.log(4 / 3), 0])
    torch.testing.assert_close(scores.grad, tensor([[-0.75, 0.75, 0], [0.25, -0.25, 0], [0, 0, 0]]))


def test_the_kl_estimate_averages_to_the_true_divergence():
    old, new = tensor([0.5, 0.5]), tensor([0.25, 0.75])
    estimate = (old * ppo_losses.approximate_kl((new / old).log())).sum()
    assert estimate.item() == pytest.approx(0.5 * math.log(2) + 0.5 * math.log(2 / 3))


def test_explained_variance_compares_the_error_with_the_spread():
    # The errors -1 and 1 have variance 1; the values 0 and 4 have variance 4.
    assert ppo_losses.explained_variance(tensor([1.0, 3.0]), tensor([0.0, 4.0])).item() == 0.75
    assert ppo_losses.explained_variance(tensor([1.0, 3.0]), tensor([2.0, 2.0])).item() == 0


def test_one_network_picks_the_best_allowed_action_and_the_other_values_it():
    values = dqn_losses.greedy_values(
        tensor([[9.0, 5.0, 3.0]]), tensor([[2.0, 6.0, 8.0]]), tensor([[False, True, True]])
    )
    assert values.tolist() == [6]


@pytest.mark.parametrize(
    ("n", "expected"),
    [
        (1, [1 + 10 / 2, 2 + 20 / 2, 4 + 40 / 2, 8 + 80 / 2, 16]),
        (2, [1 + 2 / 2 + 20 / 4, 2 + 4 / 2 + 40 / 4, 4 + 40 / 2, 8 + 16 / 2, 16]),
        (9, [1 + 2 / 2 + 4 / 4 + 40 / 8, 2 + 4 / 2 + 40 / 4, 4 + 40 / 2, 8 + 16 / 2, 16]),
    ],
)
def test_n_step_targets_stop_at_a_time_limit_with_its_value_and_at_a_death_without(n, expected):
    targets = dqn_losses.n_step_targets(
        tensor([1.0, 2.0, 4.0, 8.0, 16.0])[:, None],
        tensor([0.5, 0.5, 0.5, 0.5, 0.0])[:, None],
        tensor([10.0, 20.0, 40.0, 80.0, 160.0])[:, None],
        last=tensor([False, False, True, False, True])[:, None],
        n=n,
    )
    assert targets.flatten().tolist() == expected


@pytest.mark.parametrize(
    ("loss", "expected"),
    [
        (Loss(type="mse"), [0.25, 9]),
        (Loss(type="huber", huber_delta=2), [0.125, 2 * (3 - 1)]),
        (Loss(type="smooth_l1", huber_delta=2), [0.125, 3 - 0.5]),
    ],
)
def test_value_losses_for_errors_of_a_half_and_three(loss, expected):
    assert losses.value_loss(tensor([0.5, -3.0]), torch.zeros(2), loss).tolist() == expected
