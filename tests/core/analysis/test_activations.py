import numpy as np
import pytest
import torch

from worldloom.agents import Policy
from worldloom.agents.networks.network import Network
from worldloom.analysis import activations
from worldloom.analysis.activations import LayerActivations, activity, read_moment
from worldloom.analysis.episodes import Episode, play_moments
from worldloom.analysis.network.reader import ActivationReader
from worldloom.analysis.summary_graph import SummaryGraph, group_inputs
from worldloom.analysis.weights import weights_of
from worldloom.errors import WorldloomError
from worldloom.universe import load
from worldloom.universe.schema.brain import Architecture

RECURRENT = {"type": "recurrent", "recurrent": {"lstm": {"hidden_size": 8, "num_layers": 2}}}
ARCHITECTURES = [
    {"feedforward": {"hidden_layers": [8, 4], "layer_norm": True}},
    {"type": "dueling", "dueling": {"shared_layers": [8], "value_stream": {"hidden_layers": [4, 2]}}},
    {"type": "structured"},
    RECURRENT,
]


def untrained(pack, architecture, seed=0):
    generator = torch.Generator().manual_seed(seed)
    network = Network.untrained(load(pack), Architecture(**architecture), generator, critic=True)
    return Policy(network.requires_grad_(False))


def opening(pack, policy, length=4):
    return Episode.of(
        policy, (moment for moment, _ in zip(play_moments(load(pack), policy), range(length), strict=False))
    )


def three_units(activation, biases):
    """On CartPole. Only the last unit reads anything: twice the cart's position."""
    policy = untrained("gym:CartPole-v1", {"feedforward": {"hidden_layers": [3], "activation": activation}})
    layer = policy.network.layers[0].linear
    layer.weight.zero_()[2, 0] = 2
    layer.bias.copy_(torch.tensor(biases))
    return policy


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("pack", ["village", "tower"])
def test_the_probe_computes_what_the_network_does_and_every_weight_has_a_name(pack, architecture):
    policy = untrained(pack, architecture)
    moment, probe = opening(pack, policy).moments[-1], ActivationReader(policy)

    values = read_moment(probe, moment)

    scores, value = (values[part.key] for part in probe.graph.layers if part.kind == "output")
    assert (scores, value[0]) == (
        pytest.approx(moment.thought.action_outputs, abs=1e-6),
        pytest.approx(moment.thought.value),
    )
    if policy.is_recurrent:
        assert values["lstm.cells.1:cell"] == pytest.approx(moment.thought.next_recurrent_state[0, 3].numpy(), abs=1e-6)
    for part in probe.graph.layers:
        assert values[part.key].shape == part.shape
        if part.kind != "input":
            table = weights_of(policy, part.key)
            assert table.values.shape == (
                len(table.rows) * table.tile_shape[0],
                len(table.columns) * table.tile_shape[1],
            )
            assert part.is_image or table.tile_shape == (1, 1)


@pytest.mark.parametrize(
    ("activation", "biases", "dead", "saturated"),
    [
        ("relu", [-1, 50, 1], [True, False, False], [False, False, False]),
        ("tanh", [0, -3, 0.5], [True, False, False], [False, True, False]),
        ("elu", [-9, 9, 1], [False, False, False], [True, False, False]),
        ("gelu", [-9, -1, 1], [True, False, False], [False, False, False]),
    ],
)
def test_dead_and_saturated_depend_on_the_activation(activation, biases, dead, saturated):
    layer = activity(opening("gym:CartPole-v1", three_units(activation, biases)))["layers.0"]

    assert (layer.dead.tolist(), layer.saturated.tolist()) == (dead, saturated)


def test_a_long_episode_is_thinned_and_a_peak_tops_its_neighbours(monkeypatch):
    episode = opening("gym:CartPole-v1", three_units("relu", [0, 0, 1]), length=6)
    monkeypatch.setattr(activations, "_MAX_STORED_VALUES", 9)

    layer = activity(episode)["layers.0"]

    assert layer.moment_indices.tolist() == [0, 2, 4]
    assert layer.values[:, 2] == pytest.approx([1 + 2 * moment.observation[0] for moment in episode.moments[::2]])
    assert layer.peaks(0) == []
    hills = np.array([[2, 1, 4, 5, 5, 0, 3]], np.float32).T
    assert LayerActivations(layer.hidden, 10 * np.arange(7), hills, layer.dead, layer.saturated).peaks(0) == [30, 60, 0]


def test_an_edge_carries_weight_times_value_and_the_units_that_matter_most_are_kept():
    policy = three_units("relu", [1, 2, 3])
    policy.network.head.weight.copy_(torch.tensor([[0.0, 1, -2], [0, -3, 0], [0, 0, 0]]))
    moment, circuit = opening("gym:CartPole-v1", policy).moments[0], SummaryGraph(policy)
    excerpt = circuit.subgraph({"input:": 1, "layers.0": 2, "head": 2, "head:value": 1})

    flow = excerpt.activations(read_moment(circuit.reader, moment))

    position = moment.observation[0]
    assert [node.name for key in ("input:", "layers.0") for node in excerpt.nodes[key]] == [
        *("cart_position", "unit 2", "unit 3")
    ]
    assert flow.contributions["input:", "layers.0"] == pytest.approx(np.array([[0], [2 * position]]))
    assert flow.contributions["layers.0", "head"] == pytest.approx(np.array([[2, -2 * (3 + 2 * position)], [-6, 0]]))


def test_inputs_that_belong_together_share_a_node():
    names = ["meters[food]", "affordance_offsets[Bed,x]", "affordance_offsets[Bed,y]", "position[x]"]
    view = ["view[Bed,y-1,x0]", "view[wall,y0,x1]"]

    assert group_inputs(names + view) == {"food": [0], "to Bed": [1, 2], "position x": [3], "view": [4, 5]}


def test_tables_name_their_rows_and_hold_kernels_as_tiles():
    policy, other = (untrained("village", RECURRENT, seed) for seed in (0, 1))
    key = "encoders.local_view.filters.0"
    kernels, scores, value = (weights_of(policy, key) for key in (key, "head", "head:value"))

    assert (kernels.tile_shape, kernels.rows[0], kernels.rows[-1]) == ((3, 3), "Bed", "wall")
    assert kernels.values[3:6, 6:9].tolist() == policy.network.get_submodule(key).convolution.weight[2, 1].tolist()
    assert scores.values[5, scores.columns.index("LEFT")] == policy.network.head.weight[2, 5]
    assert (value.values[5, 0], value.rows[-1]) == (policy.network.head.weight[-1, 5], "bias")
    assert weights_of(policy, "encoders.bars.0").rows[1] == "meters[food]"
    assert (kernels.since(weights_of(other, key)).values == kernels.values - weights_of(other, key).values).all()
    assert kernels.histogram(0.01).sum() == kernels.values.size
    with pytest.raises(WorldloomError, match="differ in shape"):
        scores.since(value)
    with pytest.raises(WorldloomError, match="has no layer 'tail'"):
        weights_of(policy, "tail")
