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

from worldloom.agents.muzero.config import MuZeroSettings
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.search import RootNoise, TreeSearch
from worldloom.universe import load
from worldloom.worlds.protocol import Floats
from worldloom_studio.models.benchmark.measurement import Measurement, Measurements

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
    for output in (network.prediction_head.policy, network.prediction_head.value, network.dynamics.reward):
        output.weight.data *= 100
    return network.requires_grad_(False)


def speed(_pack: str) -> Measurements:
    torch.set_num_threads(1)
    with suppress(AttributeError):  # macOS cannot hold a process to one core. The time is the CPU's all the same.
        process = psutil.Process()
        process.cpu_affinity(process.cpu_affinity()[:1])
    from worldloom_studio.bench.speed.mctx_baseline import MctxNetwork

    for name, network in (("MuZero", network_to_time()), ("Gumbel", network_to_time("gumbel"))):
        searches = partial(_search, network), MctxNetwork(network).compiled_search()
        for batch, target in _TARGETS.items():
            inputs = np.random.default_rng(0).random((batch, network.spec.num_inputs), np.float32)
            rounds = [[_simulations_per_second(search, inputs) for search in searches] for _ in range(_ROUNDS)]
            ours, theirs = map(median, zip(*rounds, strict=True))
            yield Measurement(f"{name}, batch {batch}", ours, "simulations/s")
            yield Measurement(f"mctx's {name}, batch {batch}", theirs, "simulations/s")
            yield Measurement(
                f"{name}, batch {batch}, ratio", ours / theirs, "×", at_least=target if name == "MuZero" else None
            )


def _search(network: Network, inputs: Floats) -> object:
    action_mask, rng = torch.ones(len(inputs), network.spec.num_actions, dtype=torch.bool), np.random.default_rng(0)
    search = TreeSearch(network, torch.from_numpy(inputs), action_mask, _SIMULATIONS, noise=RootNoise(rng, 0.25, 0.3))
    return search.run().best_actions()


def _simulations_per_second(search: Callable[[Floats], object], inputs: Floats) -> float:
    """Time a search by CPU time, leaving out the first call, which may compile."""
    search(inputs)
    searches, start = 0, time.process_time()
    while (elapsed := time.process_time() - start) < _ROUND_SECONDS:
        search(inputs)
        searches += 1
    return searches * len(inputs) * _SIMULATIONS / elapsed
