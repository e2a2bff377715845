"""How the CUDA search kernel is built, and checked against the CPU's search before it is used."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import torch

from worldloom.agents.config import feedforward
from worldloom.agents.muzero.config import MuZeroLearnerSettings
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.search import RootNoise, TreeSearch
from worldloom.errors import WorldloomError
from worldloom.jit.cuda.arguments import KernelLauncher
from worldloom.jit.cuda.build import CudaKernelSpec, kernel_or_error
from worldloom.kinds.board.cuda.search import CudaSearch, allocate
from worldloom.search import mcts
from worldloom.universe import Universe, load
from worldloom.worlds import World, open_world

_TREES, _SIMULATIONS = 64, 24
_POLICY_TOLERANCE = 0.01
"""The tolerance on a search policy, which is less than one visit's worth."""
_MIN_AGREEMENT = 0.9
"""The fraction of trees that must agree. A GPU's logarithms differ in the last digits, which can flip a near tie."""


class _CheckSettings(MuZeroLearnerSettings):
    model = "rules"
    self_play: bool = True


def load_cuda_search(device: torch.device) -> Callable[..., CudaSearch] | str:
    """Return a function that makes a search on a GPU, or a message that says why the trees cannot be there."""
    kernel = kernel_or_error(SEARCH, device)
    return kernel if isinstance(kernel, str) else partial(CudaSearch, kernel)


def compare_with_cpu(
    launcher: KernelLauncher, device: torch.device, game: Universe, root: Literal["puct", "gumbel"]
) -> None:
    """Raise WorldloomError unless two consecutive searches end as they do with their trees on the CPU."""
    settings, rng = _CheckSettings(root=root, network=feedforward(32)), np.random.default_rng(0)
    network = settings.untrained_network(game, torch.Generator(device)).requires_grad_(False)
    for weights in network.parameters():  # in sixteenths, so that products are exact even where a GPU uses TF32
        weights.copy_(torch.from_numpy(rng.integers(-4, 5, tuple(weights.shape)) / 16))
    cuda_search = CudaSearch(launcher, network, game, _TREES, _SIMULATIONS)
    world = open_world(settings.training_universe(game), _TREES)
    for seed in range(2):
        _play_at_random(world, game.lifespan // 2, rng)
        if (agreement := _agreement(cuda_search, network, world, seed)) < _MIN_AGREEMENT:
            raise WorldloomError(f"only {agreement:.0%} of the CUDA kernel's searches agreed with the CPU's in a trial")


def _play_at_random(world: World, moves: int, rng: np.random.Generator) -> None:
    for _ in range(moves):
        world.reset(world.step((rng.random(world.action_masks.shape) + world.action_masks).argmax(1)).terminated)


def _agreement(cuda_search: CudaSearch, network: Network, world: World, seed: int) -> float:
    device = network.normaliser.mean.device
    observations, action_mask = (
        torch.from_numpy(array).to(device) for array in (world.observations, world.action_masks)
    )
    inputs = network.normaliser.select(observations)
    noise, same_noise = (RootNoise(np.random.default_rng(seed), 0.25, 1.0) for _ in range(2))
    expected = TreeSearch(network, inputs, action_mask, _SIMULATIONS, world, noise).run().output()
    cuda_search.begin(inputs, action_mask, world, same_noise)
    for _ in cuda_search.search_steps():
        pass
    actual = cuda_search.output()
    agrees = (actual.slots == expected.slots) & np.isclose(
        actual.action_weights, expected.action_weights, atol=_POLICY_TOLERANCE
    ).all(1)
    return float(agrees.mean())


def _check_both_roots(launcher: KernelLauncher, device: torch.device) -> None:
    compare_with_cpu(launcher, device, load("connect4"), "puct")
    compare_with_cpu(launcher, device, load("tictactoe"), "gumbel")


SEARCH = CudaKernelSpec(
    name="search",
    import_path=f"{__name__}:SEARCH",
    function_path=f"{__package__}.kernel:search",
    example_arguments=lambda: (0, *allocate(mcts.SearchConfig(1), load("tictactoe"), 1, -1.0, torch.device("cpu"))),
    self_test=_check_both_roots,
)
