"""Searches that run on the device from their roots to their verdict, without waiting for the host."""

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
"""The threads of a warp wait for each other wherever their trees differ, so trees share one only beyond so many."""


class CudaSearch:
    """Does what a `Search` does, for one batch of positions after another, in the same buffers.

    It takes the network's `Lookahead` as fixed, and follows its weights as long as they change in place.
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
        """Drop the trees, and plant new ones. The arguments are those of a `Search`."""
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
        """Yields after queueing each simulation, and goes on from wherever it has got to."""
        while self._done < self._simulations:
            self._done += 1
            self.graphs.run(self._simulate)
            yield

    def verdict(self) -> Verdict:
        """Waits for the device."""
        self._conclude()
        return Verdict(self._trees.slots.numpy().copy(), self._trees.policies.numpy().copy())

    @torch.inference_mode()
    def _simulate(self) -> None:
        """The network judges every tree's newest position. Where there is none, the kernel ignores the answer."""
        network = self.network
        scores, logits = network.predict(network.represent(network.prepare(self._observations)))
        torch.add(choices.masked(scores, self._masks).softmax(1), self._masks, alpha=LEAST_PRIOR, out=self._priors)
        torch.mul(network.appraisal.value.decode(logits), self._goes_on, out=self._values)
        self._advance()
