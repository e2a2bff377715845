"""Tree search that runs on a GPU from the roots to the result, without syncing with the host."""

from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from worldloom.agents.cuda_graphs import CudaGraphCache
from worldloom.agents.networks import action_selection
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.search import RootNoise, SearchRoots, search_config
from worldloom.agents.tree_search.simulator_model import MIN_PRIOR
from worldloom.jit.cuda.arguments import DeviceArray, KernelLauncher
from worldloom.kinds.board.cuda.arrays import BoardArrays, SearchTask, TreeArrays
from worldloom.kinds.board.world import board_rules
from worldloom.kinds.games.records import GAME_RECORD
from worldloom.search.mcts import SearchOutput
from worldloom.search.mcts.arrays import EDGE, HEADER, NODE, OUTPUT_COLUMNS, VALUE, SearchConfig, new_headers
from worldloom.universe import Universe
from worldloom.worlds import World

_WARPS = 1024
"""The threads of a warp wait for each other wherever their trees differ, so trees share warps only beyond this many."""


def allocate(
    config: SearchConfig, game: Universe, batch_size: int, discount: float, device: torch.device
) -> tuple[TreeArrays, BoardArrays]:
    """Allocate the kernel's arguments after its task, for `batch_size` trees."""

    def zeros(*size: int, dtype: DTypeLike = np.float32) -> DeviceArray:
        return DeviceArray(np.zeros(size, dtype), device)

    rules, num_nodes = board_rules(game), config.simulations + 1
    trees = TreeArrays(
        config=DeviceArray(config.to_record(), device),
        headers=zeros(batch_size, dtype=HEADER),
        nodes=zeros(batch_size, num_nodes, dtype=NODE),
        edges=zeros(batch_size, num_nodes, rules.actions, dtype=EDGE),
        gumbel=zeros(batch_size, rules.actions),
        outputs=zeros(batch_size, OUTPUT_COLUMNS),
        priors=zeros(batch_size, rules.actions),
        slots=zeros(batch_size, dtype=np.int64),
        action_weights=zeros(batch_size, rules.actions),
    )
    boards = BoardArrays(
        rules=rules,
        discount=discount,
        cells=zeros(num_nodes, batch_size, rules.width * rules.height, dtype=np.int8),
        seats=zeros(batch_size, dtype=GAME_RECORD),
        observations=zeros(batch_size, game.observation.size),
        masks=zeros(batch_size, rules.actions, dtype=bool),
        not_terminal=zeros(batch_size),
    )
    return trees, boards


class CudaSearch:
    """A `TreeSearch` on the GPU, which reuses its buffers for one batch of positions after another.

    It takes the network's `SearchSpec` as fixed, and follows its weights as long as they change in place.
    """

    def __init__(
        self, launcher: KernelLauncher, network: Network, game: Universe, batch_size: int, simulations: int
    ) -> None:
        search_spec, device = network.spec.search, network.normaliser.mean.device
        assert search_spec is not None
        self.network, self.batch_size, self.graphs = (
            network,
            batch_size,
            CudaGraphCache(device, enabled=network.capturable),
        )
        self._simulations, self._simulations_done = simulations, 0
        trees, boards = allocate(
            search_config(search_spec, simulations), game, batch_size, search_spec.discount, device
        )
        self._trees, self._cells = trees, boards.cells
        self._observations, self._masks, self._not_terminal, self._priors = (
            array.tensor() for array in (boards.observations, boards.masks, boards.not_terminal, trees.priors)
        )
        self._values = trees.outputs.tensor()[:, VALUE]
        block = min(32, -(-batch_size // _WARPS))
        self._advance, self._finalise = (
            launcher.bind((task.value, trees, boards), batch_size, block) for task in SearchTask
        )

    def begin(self, inputs: Tensor, action_mask: Tensor, world: World | None, noise: RootNoise | None) -> None:
        """Discard the trees, and start new ones. The arguments are those of `TreeSearch`."""
        self.roots = roots = SearchRoots(self.network, inputs, action_mask, self._simulations, world, noise)
        assert roots.simulator is not None
        trees, self._simulations_done = self._trees, 0
        outputs = np.zeros(trees.outputs.shape, np.float32)
        priors, gumbel = np.zeros((2, *trees.priors.shape), np.float32)
        roots.expansion.write(outputs, priors)
        gumbel[:] = roots.gumbel
        trees.headers.write(new_headers(self.batch_size, roots.keys))
        trees.outputs.write(outputs)
        trees.priors.write(priors)
        trees.gumbel.write(gumbel)
        self._cells.write(roots.simulator.get_state()["cells"][None])
        trees.nodes.memory.zero_()
        trees.edges.memory.zero_()
        self._advance()

    def search_steps(self) -> Iterator[None]:
        """Queue the remaining simulations, yielding after each."""
        while self._simulations_done < self._simulations:
            self._simulations_done += 1
            self.graphs.run(self._simulate)
            yield

    def output(self) -> SearchOutput:
        """Wait for the device, and return the result of the search."""
        self._finalise()
        return SearchOutput(self._trees.slots.numpy().copy(), self._trees.action_weights.numpy().copy())

    @torch.inference_mode()
    def _simulate(self) -> None:
        """Evaluate each tree's newest position, and advance. The kernel ignores the output for a tree that has none."""
        network = self.network
        policy_logits, value_logits = network.predict(network.represent(network.preprocess(self._observations)))
        torch.add(
            action_selection.mask_logits(policy_logits, self._masks).softmax(1),
            self._masks,
            alpha=MIN_PRIOR,
            out=self._priors,
        )
        torch.mul(network.prediction_head.value.decode(value_logits), self._not_terminal, out=self._values)
        self._advance()
