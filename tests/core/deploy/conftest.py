import numpy as np
import pytest
import torch

import toy_environments  # noqa: F401
from worldloom.agents.networks.network import Network
from worldloom.deploy import Trained
from worldloom.universe import load
from worldloom.universe.schema.brain import Architecture
from worldloom.worlds import open_world

_STREAM = {"hidden_layers": [8], "activation": "elu"}
_SEEING = {"vision_encoder": {"channels": [3, 4], "strides": [1, 2], "output_size": 8, "activation": "swish"}}
_BUILDING = {"topology": "cubic", "width": 4, "height": 3, "depth": 2}
_RECIPES = {
    "feedforward": ("village", {"feedforward": {"hidden_layers": [16, 8], "activation": "gelu", "layer_norm": True}}),
    "dueling": (
        "village",
        {"type": "dueling", "dueling": {"shared_layers": [16], "activation": "swish", "advantage_stream": _STREAM}},
    ),
    "structured": ("tower", {"type": "structured", "structured": {"group_layers": [8, 4], "hidden_layers": [16]}}),
    "continuous": ("gym:Pendulum-v1", {"feedforward": {"hidden_layers": [8], "activation": "tanh"}}),
    "choices": ("gym:toy/Locks-v0", {"feedforward": {"hidden_layers": [8]}}),
    "recurrent": (
        "maze",
        {"type": "recurrent", "recurrent": _SEEING | {"lstm": {"hidden_size": 8, "num_layers": 2}}},
    ),
    "residual": ("maze", {"type": "residual", "residual": {"channels": 3, "blocks": 2, "hidden_layers": [8]}}),
    "recurrent in three dimensions": (None, {"type": "recurrent", "recurrent": _SEEING}),
}


@pytest.fixture
def scrambled(write_pack):
    """Gives a network of each kind in which every weight, bias and statistic matters."""

    def make(kind):
        pack, architecture = _RECIPES[kind]
        pack = pack or write_pack(affordances={"affordances": []}, substrate={"type": "grid", "grid": _BUILDING})
        universe, generator = load(pack), torch.Generator().manual_seed(0)
        network = Network.untrained(universe, Architecture(**architecture), generator, critic=kind != "dueling")
        for weights in network.requires_grad_(False).parameters():
            weights.add_(torch.randn(weights.shape, generator=generator), alpha=0.5)
        network.normaliser.update(network.normaliser.select(torch.tensor(open_world(universe, 8).observations)))
        return Trained(network, universe, "ppo", 1234)

    return make


@pytest.fixture
def situations():
    """Gives observations that reach past the clipping, and masks of which the first allows nothing."""
    random = np.random.default_rng(0)

    def draw(universe, count=64):
        observations = open_world(universe, count).observations
        masks = random.random((count, len(universe.action_names))) < 0.5
        masks[0] = False
        return observations + random.normal(0, 0.3, observations.shape).astype(np.float32), masks

    return draw
