"""Run one tree search for each of a batch of observations, as the network's `SearchSpec` describes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.blueprint import Lookahead
from worldloom.agents.networks import Network
from worldloom.agents.planning.dreams import DREAMS
from worldloom.agents.planning.menus import Menu, SampledMenu
from worldloom.agents.planning.rehearsal import LEAST_PRIOR, Rehearsal, copies_of
from worldloom.search.mcts import Backup, Child, Expansion, Forest, Model, Root, Style, Verdict
from worldloom.worlds import World
from worldloom.worlds.protocol import Floats


@dataclass(frozen=True)
class Noise:
    """The exploration noise at the root during training. Without it, a search is deterministic."""

    random: np.random.Generator
    share: float
    alpha: float

    def stir(self, priors: Floats) -> Floats:
        """Mix in Dirichlet noise over the allowed edges."""
        noise = (self.random.gamma(self.alpha, size=priors.shape) + LEAST_PRIOR) * (priors > 0)
        return (1 - self.share) * priors + self.share * noise / noise.sum(1, keepdims=True).clip(LEAST_PRIOR)


class Roots:
    """The roots of a batch of searches: the network's priors and values, with any noise mixed in."""

    @torch.inference_mode()
    def __init__(
        self,
        network: Network,
        inputs: Tensor,
        allowed: Tensor,
        simulations: int,
        world: World | None,
        noise: Noise | None,
    ) -> None:
        lookahead = network.blueprint.search
        assert lookahead is not None
        count, samples = len(inputs), lookahead.samples
        random, rows = (noise.random, count) if noise else (np.random.default_rng(0), 1)
        self.keys = random.integers(2**63, size=rows, dtype=np.uint64)
        self.menu = SampledMenu(network, (simulations + 1, count, samples), random, rows) if samples else Menu(network)

        self.copies = copies_of(world, inputs.numpy(force=True), lookahead) if lookahead.model == "rules" else None
        if self.copies:  # A caller need not give masks, and the rules know better anyway.
            legal = allowed & torch.from_numpy(self.copies.action_masks).to(allowed.device)
            allowed = torch.where(legal.any(1, keepdim=True), legal, allowed)

        self.latents = network.represent(network.normaliser(inputs))
        scores, logits = network.predict(self.latents)
        priors = self.menu.priors(0, scores if network.gaussian_head else scores.masked_fill(~allowed, -torch.inf))
        priors = priors if samples else priors + LEAST_PRIOR * allowed.numpy(force=True)
        self.gumbel = random.gumbel(size=priors.shape) if noise and lookahead.root == "gumbel" else 0
        priors = noise.stir(priors) if noise and lookahead.root == "puct" else priors
        self.expansion = Expansion(priors, network.appraisal.value.decode(logits).numpy(force=True))


class Search:
    """A batch of Monte Carlo tree searches, with the trees on the CPU."""

    @staticmethod
    def is_possible(network: Network, world: World | None) -> bool:
        """Whether the network can search. With the true simulator it needs a game's rules, or worlds to copy."""
        lookahead = network.blueprint.search
        if lookahead is None:
            return False
        return lookahead.model != "rules" or bool(lookahead.game_files or (world and world.universe.can_be_copied))

    @torch.inference_mode()
    def __init__(
        self,
        network: Network,
        inputs: Tensor,
        allowed: Tensor,
        simulations: int,
        world: World | None = None,
        noise: Noise | None = None,
    ) -> None:
        """`inputs` [B, I] are selected but not normalised, and each row of `action_mask` [B, A] allows an action."""
        lookahead = network.blueprint.search
        assert lookahead is not None
        self.roots = roots = Roots(network, inputs, allowed, simulations, world, noise)
        self.network, self.menu = network, roots.menu
        style, nodes = style_of(lookahead, simulations), simulations + 1
        self.forest = Forest(style, roots.expansion, lookahead.chance_codes, roots.keys, roots.gumbel)
        self._model: Model
        if roots.copies:
            self._model = Rehearsal(network, roots.copies, roots.keys, nodes, lookahead.discount)
        else:
            self._model = DREAMS[lookahead.model](network, self.menu, roots.latents, nodes, lookahead.discount)

    def growing(self) -> Iterator[None]:
        """Run the remaining simulations, yielding after each."""
        return self.forest.growing(self._model)

    def finish(self) -> Self:
        self.forest.grow(self._model)
        return self

    def verdict(self) -> Verdict:
        return self.forest.verdict()

    def best_actions(self) -> NDArray[Any]:
        """Return each tree's chosen action, in the form that a world's `step` takes."""
        moves, box = self.menu.moves_at(0, self.verdict().slots), self.network.gaussian_head
        return box(torch.from_numpy(moves)).numpy() if box else moves


def style_of(lookahead: Lookahead, simulations: int) -> Style:
    """Return the selection and backup rules of the tree search that a spec describes."""
    is_gumbel, is_zero_sum = lookahead.root == "gumbel", lookahead.takes_turns
    return Style(
        simulations,
        Root.HALVING if is_gumbel else Root.PUCT,
        Child.IMPROVED if is_gumbel else Child.BOUNDED_PUCT if is_zero_sum else Child.PUCT,
        Backup.PROVING if is_zero_sum and lookahead.model == "rules" else Backup.MEAN,
        lookahead.exploration,
        lookahead.considered,
    )
