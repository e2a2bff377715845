from dataclasses import replace

import numpy as np
import pytest
import torch

from worldloom.training.learner_classes import learner_class
from worldloom.universe import load

NETWORKS = {
    "feedforward": {"feedforward": {"hidden_layers": [32]}},
    "dueling": {"type": "dueling", "dueling": {"shared_layers": [32], "value_stream": {"hidden_layers": [16]}}},
    "structured": {"type": "structured", "structured": {"group_layers": [16], "hidden_layers": [32]}},
    "recurrent": {
        "type": "recurrent",
        "recurrent": {
            "vision_encoder": {"channels": [4, 2], "output_size": 8},
            "lstm": {"hidden_size": 16},
            "q_head": {"hidden_sizes": [16]},
        },
    },
}


@pytest.fixture(autouse=True)
def one_thread():
    """A trainer sees to this. With more, tiny networks crawl whenever a core is busy."""
    torch.set_num_threads(1)


@pytest.fixture
def universe(write_pack):
    return load(write_pack())


@pytest.fixture
def continuous(universe):
    """The same observations, with one action between 2 and 6 and one that has no bounds."""
    bounds = np.array([2, -np.inf], np.float32), np.array([6, np.inf], np.float32)
    return replace(universe, action_names=("push", "turn"), action_bounds=bounds)


@pytest.fixture
def networks():
    """A small architecture of each kind."""
    return NETWORKS


@pytest.fixture(params=NETWORKS)
def architecture(request):
    return NETWORKS[request.param]


@pytest.fixture
def build():
    """Make a learner whose settings are its defaults, but for those given."""

    def build(universe, algorithm, seed=0, **settings):
        kind = learner_class(algorithm)
        return kind(universe, kind.settings_type(**settings), torch.Generator().manual_seed(seed))

    return build
