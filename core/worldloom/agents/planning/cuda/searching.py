"""Tree search that runs on a GPU from the roots to the result, without syncing with the host."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from worldloom.agents import choices
from worldloom.agents.graphs import Graphs
from worldloom.agents.networks import Network
from worldloom.agents.planning.cuda.arrays import Task, allocate
from worldloom.agents.planning.rehearsal import LEAST_PRIOR
from worldloom.agents.planning.searching import Noise, Roots, style_of
from worldloom.search.mcts import Verdict
from worldloom.search.mcts.arrays import VALUE, new_heads
from worldloom.universe import Universe
from worldloom.worlds import World
from worldloom.worlds.cuda.arguments import Launcher

_WARPS = 1024
"""The threads of a warp wait for each other wherever their trees differ, so trees share warps only beyond this many."""


class CudaSearch:
    """A `TreeSearch` on the GPU, which reuses its buffers for one batch of positions after another.

    It takes the network's `SearchSpec` as fixed, and follows its weights as long as they change in place.
    """

    def __init__(self, launcher: Launcher, network: Network, game: Universe, count: int, simulations: int) -> None:
        lookahead, device = network.blueprint.search, network.normaliser.mean.device
        assert lookahead is not None
        self.network, self.count, self.graphs = network, count, Graphs(device)
        self._simulations, self._done = simulations, 0
        trees, boards = allocate(style_of(lookahead, simulations), game, count, lookahead.discount, device)
        self._trees, self._cells = trees, boards.cells
        self._observations, self._masks, self._goes_on, self._priors = (
            array.tensor() for array in (boards.observations, boards.masks, boards.goes_on, trees.priors)
        )
        self._values = trees.facts.tensor()[:, VALUE]
        block = min(32, -(-count // _WARPS))
        self._advance, self._conclude = (launcher.bind((task.value, trees, boards), count, block) for task in Task)

    def begin(self, inputs: Tensor, allowed: Tensor, world: World | None, noise: Noise | None) -> None:
        """Discard the trees, and start new ones. The arguments are those of `TreeSearch`."""
        self.roots = roots = Roots(self.network, inputs, allowed, self._simulations, world, noise)
        assert roots.copies is not None
        trees, self._done = self._trees, 0
        facts = np.zeros(trees.facts.shape, np.float32)
        priors, gumbel = np.zeros((2, *trees.priors.shape), np.float32)
        roots.expansion.write(facts, priors)
        gumbel[:] = roots.gumbel
        trees.heads.write(new_heads(self.count, roots.keys))
        trees.facts.write(facts)
        trees.priors.write(priors)
        trees.gumbel.write(gumbel)
        self._cells.write(roots.copies.get_state()["cells"][None])
        trees.nodes.memory.zero_()
        trees.edges.memory.zero_()
        self._advance()

    def growing(self) -> Iterator[None]:
        """Queue the remaining simulations, yielding after each."""
        while self._done < self._simulations:
            self._done += 1
            self.graphs.run(self._simulate)
            yield

    def verdict(self) -> Verdict:
        """Wait for the device, and return the result of the search."""
        self._conclude()
        return Verdict(self._trees.slots.numpy().copy(), self._trees.policies.numpy().copy())

    @torch.inference_mode()
    def _simulate(self) -> None:
        """Evaluate each tree's newest position, and advance. The kernel ignores the output for a tree that has none."""
        network = self.network
        scores, logits = network.predict(network.represent(network.prepare(self._observations)))
        torch.add(choices.masked(scores, self._masks).softmax(1), self._masks, alpha=LEAST_PRIOR, out=self._priors)
        torch.mul(network.appraisal.value.decode(logits), self._goes_on, out=self._values)
        self._advance()
