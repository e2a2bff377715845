"""How the CUDA search kernel is built, and checked against the CPU's search before it is used."""

import inspect
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from worldloom.agents.networks import Network
from worldloom.agents.planning.cuda.arrays import allocate
from worldloom.agents.planning.cuda.searching import CudaSearch
from worldloom.agents.planning.searching import Noise, Search
from worldloom.agents.planning.settings import SearchSettings
from worldloom.agents.settings import feedforward
from worldloom.errors import WorldloomError
from worldloom.search import mcts
from worldloom.universe import Universe, load
from worldloom.universe.games.board import Result
from worldloom.worlds import World, games, open_world
from worldloom.worlds.cuda.arguments import Launcher
from worldloom.worlds.cuda.building import Recipe
from worldloom.worlds.editions import edition_of
from worldloom.worlds.town.kernel import digest as town_digest

_TREES, _SIMULATIONS = 64, 24
_ROUNDING = 0.01
"""The tolerance on a search policy, which is less than one visit's worth."""
_LEAST_AGREEMENT = 0.9
"""The fraction of trees that must agree. A GPU's logarithms differ in the last digits, which can flip a near tie."""


class _TrialSettings(SearchSettings):
    model = "rules"
    self_play: bool = True


def try_out(launcher: Launcher, device: torch.device, game: Universe, root: Literal["puct", "gumbel"]) -> None:
    """Raise WorldloomError unless two consecutive searches end as they do with their trees on the CPU."""
    settings, random = _TrialSettings(root=root, network=feedforward(32)), np.random.default_rng(0)
    network = settings.untrained_network(game, torch.Generator(device)).requires_grad_(False)
    for weights in network.parameters():  # in sixteenths, so that products are exact even where a GPU uses TF32
        weights.copy_(torch.from_numpy(random.integers(-4, 5, tuple(weights.shape)) / 16))
    on_device = CudaSearch(launcher, network, game, _TREES, _SIMULATIONS)
    world = open_world(settings.as_played(game), _TREES)
    for seed in range(2):
        _play_at_random(world, game.lifespan // 2, random)
        if (share := _agreement(on_device, network, world, seed)) < _LEAST_AGREEMENT:
            raise WorldloomError(f"only {share:.0%} of the CUDA kernel's searches agreed with the CPU's in a trial")


def _play_at_random(world: World, moves: int, random: np.random.Generator) -> None:
    for _ in range(moves):
        world.reset(world.step((random.random(world.action_masks.shape) + world.action_masks).argmax(1)).terminated)


def _agreement(on_device: CudaSearch, network: Network, world: World, seed: int) -> float:
    device = network.normaliser.mean.device
    observations, allowed = (torch.from_numpy(array).to(device) for array in (world.observations, world.action_masks))
    inputs = network.normaliser.select(observations)
    noise, same_noise = (Noise(np.random.default_rng(seed), 0.25, 1.0) for _ in range(2))
    expected = Search(network, inputs, allowed, _SIMULATIONS, world, noise).finish().verdict()
    on_device.begin(inputs, allowed, world, same_noise)
    for _ in on_device.growing():
        pass
    found = on_device.verdict()
    agrees = (found.slots == expected.slots) & np.isclose(found.policies, expected.policies, atol=_ROUNDING).all(1)
    return float(agrees.mean())


def _try_both_roots(launcher: Launcher, device: torch.device) -> None:
    try_out(launcher, device, load("connect4"), "puct")
    try_out(launcher, device, load("tictactoe"), "gumbel")


def _digest() -> bytes:
    """Return the kernel's cache key. The towns' digest covers the random numbers and the decorators."""
    folders = (Path(inspect.getfile(inside)).parent for inside in (allocate, mcts, games))
    sources = (source for folder in folders for source in folder.glob("*.py"))
    return edition_of(*sources, inspect.getfile(Result)) + town_digest()


SEARCH = Recipe(
    name="search",
    import_path=f"{__name__}:SEARCH",
    function_path=f"{__package__}.kernel:search",
    digest=_digest,
    example=lambda: (0, *allocate(mcts.Style(1), load("tictactoe"), 1, -1.0, torch.device("cpu"))),
    try_out=_try_both_roots,
)
