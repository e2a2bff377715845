import pytest
import torch

from worldloom.agents.networks.network import Network
from worldloom.analysis.network.layer_graph import LayerGraph
from worldloom.universe import load
from worldloom.universe.schema.brain import Architecture

ARCHITECTURES = [
    {"feedforward": {"hidden_layers": [8, 4], "layer_norm": True}},
    {"type": "dueling", "dueling": {"shared_layers": [8], "value_stream": {"hidden_layers": [4, 2]}}},
    {"type": "structured"},
    {"type": "recurrent", "recurrent": {"lstm": {"hidden_size": 8, "num_layers": 2}}},
]


def test_a_small_network_is_described_layer_by_layer():
    architecture = Architecture(feedforward={"hidden_layers": [8]})

    graph = LayerGraph.from_architecture(load("gym:CartPole-v1"), architecture, critic=True)

    assert [(part.label, part.shape, part.parameter_count, part.sources) for part in graph.layers] == [
        ("inputs", (4,), 0, ()),
        ("linear", (8,), 4 * 8 + 8, ("input:",)),
        ("policy", (2,), 8 * 2 + 2, ("layers.0",)),
        ("value", (1,), 8 + 1, ("layers.0",)),
    ]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize(("pack", "critic"), [("village", True), ("tower", False), ("gym:Pendulum-v1", True)])
def test_the_parts_hold_every_weight_and_have_the_shapes_that_the_network_computes(pack, critic, architecture):
    universe, architecture = load(pack), Architecture(**architecture)
    network = Network.untrained(universe, architecture, torch.Generator(), critic=critic)
    graph, computed = LayerGraph.from_architecture(universe, architecture, critic=critic), {}
    hidden = [part for part in graph.layers if part.kind not in ("input", "output")]
    for part in hidden:
        network.get_submodule(part.key).register_forward_hook(
            lambda module, given, result, key=part.key: computed.update({key: tuple(result[0].shape)})
        )

    network(torch.zeros(1, network.spec.num_inputs), network.initial_recurrent_state(1))

    assert graph.parameter_count == sum(weights.numel() for weights in network.parameters())
    assert computed == {part.key: (1, *part.shape) if part.kind == "memory" else part.shape for part in hidden}
