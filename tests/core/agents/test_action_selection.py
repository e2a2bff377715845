from dataclasses import replace

import pytest
import torch
from torch import tensor

from worldloom.agents.networks import action_selection

DRAWS = 20_000
ALLOWED = tensor([[True, False, True, True]]).expand(DRAWS, -1)


def shares(actions):
    return (actions.bincount(minlength=4) / len(actions)).tolist()


def test_samples_follow_the_probabilities_of_the_allowed_actions():
    log_probabilities = action_selection.mask_logits(tensor([[1.0, 90.0, 2.0, 7.0]]).log(), ALLOWED).log_softmax(1)
    drawn = shares(action_selection.sample(log_probabilities, torch.Generator().manual_seed(0)))
    assert drawn == pytest.approx([0.1, 0, 0.2, 0.7], abs=0.015)
    assert drawn[1] == 0


@pytest.mark.parametrize(("worlds", "steps"), [(DRAWS, 1), (1, 4000)])
def test_epsilon_is_spread_evenly_over_the_allowed_actions(universe, build, worlds, steps):
    universe = replace(universe, action_names=("a", "b", "c", "d"))
    learner = build(universe, "dqn", worlds=worlds, epsilon_start=0.3)
    learner.network.head.advantage.bias.data += tensor([1.0, 9.0, 5.0, 2.0])
    observations = torch.zeros(worlds, universe.observation.size)
    drawn = shares(torch.cat([learner.act(observations, ALLOWED[:worlds]) for _ in range(steps)]))
    assert drawn == pytest.approx([0.1, 0, 0.8, 0.1], abs=0.025)
    assert drawn[1] == 0


def test_a_mask_that_allows_nothing_allows_everything():
    assert action_selection.allow_all_if_empty(tensor([[False, False], [False, True]])).tolist() == [
        [True, True],
        [False, True],
    ]
