"""A benchmark of tree search: simulations per second on one core, beside mctx's with the same network."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from statistics import median
from typing import Literal

import numpy as np
import psutil
import torch

from worldloom.agents.networks import Network
from worldloom.agents.planning.family import MuZeroSettings
from worldloom.agents.planning.searching import Noise, Search
from worldloom.universe import load
from worldloom.worlds.protocol import Floats
from worldloom_studio.bench.figures import Figure, Figures

_SIMULATIONS = 50
_TARGETS = {8: 1.0, 256: 2.0}
"""The target for each batch size, as a multiple of the speed of mctx's MuZero search."""
_ROUNDS, _ROUND_SECONDS = 7, 0.3


def network_to_time(root: Literal["puct", "gumbel"] = "puct") -> Network:
    """Return an untrained MuZero network with 8 actions, in which a simulation goes through 23,000 weights.

    Its output weights are scaled up to match the others, so that its priors and values vary as a trained one's do.
    """
    universe = load("connect4", ["board.width=8"])
    settings = MuZeroSettings(simulations=_SIMULATIONS, root=root, support=20)
    network = settings.untrained_network(universe, torch.Generator().manual_seed(0))
    assert network.dynamics
    for output in (network.appraisal.policy, network.appraisal.value, network.dynamics.reward):
        output.weight.data *= 100
    return network.requires_grad_(False)


def speed(_pack: str) -> Figures:
    torch.set_num_threads(1)
    with suppress(AttributeError):  # macOS cannot hold a process to one core. The time is the CPU's all the same.
        process = psutil.Process()
        process.cpu_affinity(process.cpu_affinity()[:1])
    from worldloom_studio.bench.mctx_peer import Twin

    for name, network in (("MuZero", network_to_time()), ("Gumbel", network_to_time("gumbel"))):
        searchers = partial(_search, network), Twin(network).searcher()
        for batch, target in _TARGETS.items():
            inputs = np.random.default_rng(0).random((batch, network.blueprint.inputs), np.float32)
            rounds = [[_rate(search, inputs) for search in searchers] for _ in range(_ROUNDS)]
            ours, peers = map(median, zip(*rounds, strict=True))
            yield Figure(f"{name}, batch {batch}", ours, "simulations/s")
            yield Figure(f"mctx's {name}, batch {batch}", peers, "simulations/s")
            yield Figure(
                f"{name}, batch {batch}, ratio", ours / peers, "×", at_least=target if name == "MuZero" else None
            )


def _search(network: Network, inputs: Floats) -> object:
    allowed, noise = torch.ones(len(inputs), network.blueprint.actions, dtype=torch.bool), np.random.default_rng(0)
    search = Search(network, torch.from_numpy(inputs), allowed, _SIMULATIONS, noise=Noise(noise, 0.25, 0.3))
    return search.finish().best_actions()


def _rate(search: Callable[[Floats], object], inputs: Floats) -> float:
    """Time a search by CPU time, leaving out the first call, which may compile."""
    search(inputs)
    searches, began = 0, time.process_time()
    while (spent := time.process_time() - began) < _ROUND_SECONDS:
        search(inputs)
        searches += 1
    return searches * len(inputs) * _SIMULATIONS / spent
