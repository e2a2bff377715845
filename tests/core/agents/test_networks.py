import json

import numpy as np
import pytest
import torch

from worldloom import WorldloomError
from worldloom.agents import Policy, RandomPolicy
from worldloom.universe import load


def noise(*shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(0))


def test_a_network_skips_inputs_that_cannot_vary(universe, build):
    network = build(universe, "ppo").network
    assert network.layers[0].linear.in_features == universe.observation.varies.sum() < universe.observation.size


def test_every_input_that_varies_reaches_the_outputs(universe, build, architecture):
    network = build(universe, "dqn", network=architecture).network
    observations = noise(8, universe.observation.size).requires_grad_()
    outputs, _ = network(network.preprocess(observations), network.initial_recurrent_state(8))
    [gradient] = torch.autograd.grad(outputs.square().sum(), observations)
    assert gradient.any(0).tolist() == universe.observation.varies.tolist()


@pytest.mark.parametrize(
    "architecture",
    [
        {"feedforward": {"hidden_layers": [32], "dropout": 0.5}},
        {"type": "dueling", "dueling": {"shared_layers": [32], "dropout": 0.5}},
        {"type": "structured", "structured": {"dropout": 0.5}},
        {"type": "recurrent", "recurrent": {"lstm": {"num_layers": 2, "dropout": 0.5}}},
    ],
)
def test_dropout_acts_only_while_learning_and_nothing_draws_from_the_global_stream(universe, build, architecture):
    global_stream = torch.get_rng_state()
    network = build(universe, "ppo", network=architecture).network
    given = torch.ones(1, network.spec.num_inputs), network.initial_recurrent_state(1)
    assert torch.equal(network(*given)[0], network(*given)[0])
    assert not torch.equal(network(*given)[0], network(*given, torch.Generator().manual_seed(0))[0])
    assert torch.equal(torch.get_rng_state(), global_stream)


def test_dueling_action_values_are_the_value_plus_each_advantage_over_the_mean(universe, build, networks):
    network = build(universe, "dqn", network=networks["dueling"]).network.frozen_copy()
    for layer, bias in ((network.head.value, [10]), (network.head.advantage, [0, 0, 0, 0, 0, 6])):
        layer.weight.zero_()
        layer.bias.copy_(torch.tensor(bias))
    assert network(noise(1, network.spec.num_inputs))[0].tolist() == [[9, 9, 9, 9, 9, 15]]


def test_a_structured_network_gives_each_group_its_own_encoder(universe, build):
    network = build(universe, "ppo", network={"type": "structured"}).network
    read = {group.name: names for group, names in network.spec.names_by_group()}
    assert list(network.encoders) == ["affordance", "bars", "spatial", "temporal"]
    assert (read["bars"], read["temporal"]) == (("energy",), ("lifetime_progress",))


def test_every_size_of_a_recurrent_network_is_the_packs(write_pack, build):
    universe = load(write_pack(training={"environment": {"partial_observability": True, "vision_range": 3}}))
    sizes = {
        "vision_encoder": {
            "channels": [3, 5],
            "kernel_sizes": [3, 2],
            "strides": [2, 1],
            "padding": [1, 0],
            "output_size": 6,
        },
        "position_encoder": {"hidden_sizes": [7, 8]},
        "meter_encoder": {"hidden_sizes": [9]},
        "other_encoder": {"hidden_sizes": [10]},
        "lstm": {"hidden_size": 11, "num_layers": 2},
        "q_head": {"hidden_sizes": [12]},
    }
    network = build(universe, "dqn", network={"type": "recurrent", "recurrent": sizes}).network

    assert {name: tuple(tensor.shape) for name, tensor in network.named_parameters() if tensor.dim() > 1} == {
        "encoders.local_window.filters.0.convolution.weight": (3, 1, 3, 3),
        "encoders.local_window.filters.1.convolution.weight": (5, 3, 2, 2),
        "encoders.local_window.summary.linear.weight": (6, 5 * 3 * 3),  # the view shrinks from 7 cells to 4, then 3
        "encoders.bars.0.linear.weight": (9, 1),
        "encoders.spatial.0.linear.weight": (7, 5),
        "encoders.spatial.1.linear.weight": (8, 7),
        "encoders.temporal.0.linear.weight": (10, 1),
        "lstm.cells.0.weight_ih": (4 * 11, 6 + 9 + 8 + 10),
        "lstm.cells.0.weight_hh": (4 * 11, 11),
        "lstm.cells.1.weight_ih": (4 * 11, 11),
        "lstm.cells.1.weight_hh": (4 * 11, 11),
        "layers.0.linear.weight": (12, 11),
        "head.weight": (6, 12),
    }


def test_a_building_is_convolved_over_three_axes(write_pack, build):
    grid = {"topology": "cubic", "width": 4, "height": 3, "depth": 2}
    universe = load(write_pack(affordances={"affordances": []}, substrate={"type": "grid", "grid": grid}))
    policy = build(universe, "ppo", network={"type": "recurrent"}).policy()
    assert policy.network.encoders["grid_encoding"].filters[1].shape == (32, 2, 3, 4)
    assert policy.act(noise(5, universe.observation.size)).shape == (5,)


def test_filters_wider_than_their_image_are_refused(universe, build):
    vision = {"kernel_sizes": [3, 3], "padding": [0, 0]}
    with pytest.raises(WorldloomError, match=r"layer 2 of vision_encoder.*1 × 1"):
        build(universe, "ppo", network={"type": "recurrent", "recurrent": {"vision_encoder": vision}})


def test_a_saved_policy_acts_as_it_did(universe, build, architecture):
    policy, observations = build(universe, "ppo", network=architecture).policy(), noise(50, universe.observation.size)
    state = policy.state()
    loaded = Policy.from_state(state | {"blueprint": json.loads(json.dumps(state["blueprint"]))})
    assert loaded.act(observations).tolist() == policy.act(observations).tolist()


def test_a_recurrent_policy_remembers_each_row_until_it_is_reset(continuous, build, networks):
    learner = build(continuous, "ppo", network=networks["recurrent"])
    policy, newer, observations = learner.policy(), learner.policy(), noise(2, continuous.observation.size)
    first = policy.act(observations)
    newer.take_memory(policy)
    second = newer.act(observations)
    assert policy.is_recurrent
    assert (first != second).all()

    policy.reset([True, False])
    np.testing.assert_equal(policy.act(observations), [first[0], second[1]])
    policy.reset()
    np.testing.assert_equal(policy.act(observations), first)
    with pytest.raises(WorldloomError, match="each of 2 rows"):
        policy.reset([True])


def test_random_continuous_actions_span_their_bounds(continuous):
    actions = RandomPolicy(continuous.action_spec, seed=0).act(np.zeros((1000, 1)))
    np.testing.assert_allclose([actions.min(0), actions.max(0)], [[2, -1], [6, 1]], atol=0.05)
