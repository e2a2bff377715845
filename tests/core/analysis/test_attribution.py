from itertools import islice

import pytest
import torch

from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.analysis.attribution import Attribution, explain, integrated_gradients
from worldloom.analysis.episodes import play_moments
from worldloom.errors import WorldloomError
from worldloom.training import load_policy
from worldloom.universe import load

LAYERS = {
    "feedforward": "hidden_layers: [16, 16], layer_norm: true",
    "dueling": "shared_layers: [16], value_stream: {hidden_layers: [8]}, advantage_stream: {hidden_layers: [8]}",
}


def test_shares_of_a_polynomial_are_those_worked_out_by_hand():
    # Along t * (2, 3, 1), x * y gives each of its factors 6 / 2, and -4 * z gives z -4.
    shares, total = integrated_gradients(lambda x: x[:, 0] * x[:, 1] - 4 * x[:, 2], torch.tensor([2.0, 3.0, 1.0]))
    assert shares.tolist() == pytest.approx([3, 3, -4], abs=1e-4)
    assert total == pytest.approx(2)


def test_a_rise_at_the_very_start_of_the_path_is_not_missed():
    shares, total = integrated_gradients(lambda x: (5000 * x[:, 0]).tanh(), torch.ones(1), batch_size=7)
    assert (shares.item(), total) == pytest.approx((1, 1), abs=0.01)


def test_a_sum_that_is_off_is_told():
    assert not Attribution(0, {"a": 1.0, "b": -0.5}, 0.6).is_complete
    assert Attribution(0, {"a": 1.0, "b": -0.5}, 0.51).is_complete


def _preference(moment, policy, inputs, memory):
    scores = policy.network(inputs, memory)[0][0, : policy.network.spec.num_actions]
    if policy.network.gaussian_head:
        return (scores * policy.network.gaussian_head.radius)[0].item()
    choice = int(moment.thought.choice)
    rivals = [action for action, allowed in enumerate(moment.action_mask) if allowed and action != choice]
    return (scores[choice] - scores[rivals].mean()).item() * (1 if policy.network.spec.critic else 3)


@pytest.mark.parametrize(
    ("pack", "kind", "critic"),
    [
        *(("village", kind, False) for kind in ("feedforward", "dueling", "structured", "recurrent")),
        *(("village", kind, True) for kind in ("dueling", "recurrent")),
        ("gym:Pendulum-v1", "feedforward", True),
    ],
)
def test_the_shares_add_up_to_the_change_in_preference(pack, kind, critic):
    universe = load(pack, overrides=[f"brain.architecture={{type: {kind}, {kind}: {{{LAYERS.get(kind, '')}}}}}"])
    network = Network.untrained(universe, universe.brain.architecture, torch.Generator().manual_seed(1), critic=critic)
    policy = Policy(network.frozen_copy(), reward_scale=3)
    *_, moment = islice(play_moments(universe, policy), 3)
    inputs = network.preprocess(torch.tensor(moment.observation)[None])
    here = _preference(moment, policy, inputs, moment.thought.recurrent_state)
    start = _preference(moment, policy, 0 * inputs, network.initial_recurrent_state(1))

    found = explain(moment, policy)

    assert (found.baseline, found.total) == pytest.approx((start, here - start), abs=1e-4)
    assert found.is_complete
    assert ("(memory)" in found.shares) == (kind == "recurrent")
    assert all(weights.grad is None for weights in policy.network.parameters())


def test_inputs_are_grouped_by_meter_and_affordance_and_any_action_can_be_asked_about(trained):
    run = trained("ppo")
    policy = load_policy(run.path)
    moment = next(play_moments(run.universe(), policy))
    found = explain(moment, policy, action=2)
    assert {"energy", "to Bed", "Bed in view", "wall in view", "hour"} <= set(found.shares)
    assert list(map(abs, found.shares.values())) == sorted(map(abs, found.shares.values()), reverse=True)
    with pytest.raises(WorldloomError, match="from 0 to 5"):
        explain(moment, policy, action=6)
