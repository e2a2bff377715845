"""Run one tree search for each of a batch of observations, as the network's `SearchSpec` describes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.networks.network import Network
from worldloom.agents.networks.spec import SearchSpec
from worldloom.agents.tree_search.action_sets import ActionSet, SampledActionSet
from worldloom.agents.tree_search.learned_model import LEARNED_MODELS
from worldloom.agents.tree_search.simulator_model import MIN_PRIOR, SimulatorModel, make_simulator
from worldloom.search.mcts import (
    BackupRule,
    BatchedTree,
    Expansion,
    InteriorSelection,
    RootSelection,
    SearchConfig,
    SearchModel,
    SearchOutput,
)
from worldloom.worlds import World
from worldloom.worlds.protocol import Floats


@dataclass(frozen=True)
class RootNoise:
    """The exploration noise at the root during training. Without it, a search is deterministic."""

    rng: np.random.Generator
    fraction: float
    alpha: float

    def add_dirichlet(self, priors: Floats) -> Floats:
        """Mix in Dirichlet noise over the allowed edges."""
        noise = (self.rng.gamma(self.alpha, size=priors.shape) + MIN_PRIOR) * (priors > 0)
        return (1 - self.fraction) * priors + self.fraction * noise / noise.sum(1, keepdims=True).clip(MIN_PRIOR)


class SearchRoots:
    """The roots of a batch of searches: the network's priors and values, with any noise mixed in."""

    @torch.inference_mode()
    def __init__(
        self,
        network: Network,
        inputs: Tensor,
        action_mask: Tensor,
        simulations: int,
        world: World | None,
        noise: RootNoise | None,
    ) -> None:
        search_spec = network.spec.search
        assert search_spec is not None
        batch_size, samples = len(inputs), search_spec.samples
        rng, noise_rows = (noise.rng, batch_size) if noise else (np.random.default_rng(0), 1)
        self.keys = rng.integers(2**63, size=noise_rows, dtype=np.uint64)
        self.action_set = (
            SampledActionSet(network, (simulations + 1, batch_size, samples), rng, noise_rows)
            if samples
            else ActionSet(network)
        )

        self.simulator = (
            make_simulator(world, inputs.numpy(force=True), search_spec) if search_spec.model == "rules" else None
        )
        if self.simulator:  # A caller need not give masks, and the rules know better anyway.
            legal = action_mask & torch.from_numpy(self.simulator.action_masks).to(action_mask.device)
            action_mask = torch.where(legal.any(1, keepdim=True), legal, action_mask)

        self.latents = network.represent(network.normaliser(inputs))
        policy_logits, value_logits = network.predict(self.latents)
        priors = self.action_set.priors(
            0, policy_logits if network.gaussian_head else policy_logits.masked_fill(~action_mask, -torch.inf)
        )
        priors = priors if samples else priors + MIN_PRIOR * action_mask.numpy(force=True)
        self.gumbel = rng.gumbel(size=priors.shape) if noise and search_spec.root == "gumbel" else 0
        priors = noise.add_dirichlet(priors) if noise and search_spec.root == "puct" else priors
        self.expansion = Expansion(priors, network.prediction_head.value.decode(value_logits).numpy(force=True))


class TreeSearch:
    """A batch of Monte Carlo tree searches, with the trees on the CPU."""

    @staticmethod
    def is_possible(network: Network, world: World | None) -> bool:
        """Whether the network can search. With the true simulator it needs a game's rules, or worlds to copy."""
        search_spec = network.spec.search
        if search_spec is None:
            return False
        return search_spec.model != "rules" or bool(search_spec.game_files or (world and world.universe.can_be_copied))

    @torch.inference_mode()
    def __init__(
        self,
        network: Network,
        inputs: Tensor,
        action_mask: Tensor,
        simulations: int,
        world: World | None = None,
        noise: RootNoise | None = None,
    ) -> None:
        """`inputs` [B, I] are selected but not normalised, and each row of `action_mask` [B, A] allows an action."""
        search_spec = network.spec.search
        assert search_spec is not None
        self.roots = roots = SearchRoots(network, inputs, action_mask, simulations, world, noise)
        self.network, self.action_set = network, roots.action_set
        config, num_nodes = search_config(search_spec, simulations), simulations + 1
        self.trees = BatchedTree(config, roots.expansion, search_spec.chance_codes, roots.keys, roots.gumbel)
        self._model: SearchModel
        if roots.simulator:
            self._model = SimulatorModel(network, roots.simulator, roots.keys, num_nodes, search_spec.discount)
        else:
            self._model = LEARNED_MODELS[search_spec.model](
                network, self.action_set, roots.latents, num_nodes, search_spec.discount
            )

    def search_steps(self) -> Iterator[None]:
        """Run the remaining simulations, yielding after each."""
        return self.trees.search_steps(self._model)

    def run(self) -> Self:
        self.trees.search(self._model)
        return self

    def output(self) -> SearchOutput:
        return self.trees.output()

    def best_actions(self) -> NDArray[Any]:
        """Return each tree's chosen action, in the form that a world's `step` takes."""
        actions = self.action_set.actions_at(0, self.output().slots)
        return self.network.action_head.to_world(torch.from_numpy(actions)).numpy()


def search_config(search_spec: SearchSpec, simulations: int) -> SearchConfig:
    """Return the selection and backup rules of the tree search that a spec describes."""
    is_gumbel, is_zero_sum = search_spec.root == "gumbel", search_spec.takes_turns
    return SearchConfig(
        simulations,
        RootSelection.SEQUENTIAL_HALVING if is_gumbel else RootSelection.PUCT,
        InteriorSelection.IMPROVED_POLICY
        if is_gumbel
        else InteriorSelection.BOUNDED_PUCT
        if is_zero_sum
        else InteriorSelection.PUCT,
        BackupRule.SOLVER if is_zero_sum and search_spec.model == "rules" else BackupRule.MEAN,
        search_spec.exploration,
        search_spec.considered,
    )
