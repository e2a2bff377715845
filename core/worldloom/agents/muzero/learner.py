"""The learner of AlphaZero and the MuZero family: act by tree search, and train on the search's policy and returns."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents.buffers.replay import ReplayBuffer, TransitionBatch
from worldloom.agents.cuda_graphs import CudaGraphCache, graph_index, graph_scalar
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.muzero import exploration
from worldloom.agents.muzero.buffer import MuZeroReplayBuffer, SearchTargets
from worldloom.agents.muzero.config import REANALYSE_BATCH_SIZE, MuZeroLearnerSettings
from worldloom.agents.muzero.losses import muzero_losses
from worldloom.agents.muzero.targets import SymmetryTables, UnrollBatch, make_unroll_batch
from worldloom.agents.networks import action_selection
from worldloom.agents.networks.network import Network
from worldloom.agents.tree_search.search import RootNoise, SearchRoots, TreeSearch
from worldloom.agents.tree_search.simulator_model import require_self_play_support
from worldloom.search.mcts import SearchOutput
from worldloom.search.mcts.batched_tree import Indices
from worldloom.universe import Universe
from worldloom.worlds import World
from worldloom.worlds.protocol import Flags

_SLICE_SECONDS = 0.01


class DeviceSearch(Protocol):
    """A kind's own `TreeSearch` on a GPU, made from a network, a game, a batch size and a number of simulations."""

    batch_size: int
    graphs: CudaGraphCache
    roots: SearchRoots

    def begin(self, inputs: Tensor, action_mask: Tensor, world: World | None, noise: RootNoise | None) -> None:
        """Discard the trees, and start new ones."""

    def search_steps(self) -> Iterator[None]:
        """Queue the remaining simulations, yielding after each."""

    def output(self) -> SearchOutput:
        """Wait for the device, and return the result."""


class MuZeroLearner(Learner):
    """A learner that searches. The trainer calls `prepare_step` until it returns False, and only then `act`.

    A search takes many calls, and is not saved. It is seeded by the count of searches so far, so a run that is resumed
    halfway through one starts it again and gets the same result.
    """

    reads_worlds = True
    capturable = True
    log_interval = 8
    saved = {
        "_replay": "replay",
        "_episode_steps": "episode_steps",
        "_search_count": "searches",
        "_updates_owed": "updates_owed",
        "_reanalyses_owed": "reanalyses_owed",
        "_normalised_entropy": "normalised_entropy",
    }
    settings: MuZeroLearnerSettings

    def __init__(self, universe: Universe, settings: MuZeroLearnerSettings, generator: torch.Generator) -> None:
        losses_by_model = {"rules": (), "chance": ("reward_loss", "consistency_loss", "chance_loss")}
        model_losses = losses_by_model.get(settings.model, ("reward_loss", "consistency_loss"))
        self.health_metrics = ("loss", "policy_loss", "value_loss", *model_losses, "entropy", "gradient_norm")
        super().__init__(universe, settings, generator)
        self._universe, self._seed = universe, generator.initial_seed()
        self._is_game = universe.shows_whole_position
        """A game's inputs are zeros and ones, which are stored as bytes and need no normalising."""
        if settings.self_play and not self._is_game:
            require_self_play_support(universe)
        self._target_network = self.add_target_network("target_network", self.network)
        input_dtype = torch.uint8 if self._is_game else torch.float32
        self._replay = MuZeroReplayBuffer(settings.capacity, settings.worlds, self.network, input_dtype)
        self._symmetries = self._symmetries_of(universe)
        self._episode_steps = np.zeros(settings.worlds, np.int64)
        self._search: TreeSearch | DeviceSearch | None = None
        self._make_cuda_search = self._load_cuda_search()
        self._cuda_searches: dict[Network, DeviceSearch] = {}
        self._search_count = 0
        self._updates_owed = self._reanalyses_owed = 0.0
        self._normalised_entropy: float | None = None

    def set_stage(self, universe: Universe, *, difficulty: float, is_new: bool) -> None:
        """Drop any search under way, and apply the current settings to the next."""
        self._universe, self._search = universe, None
        spec = self.network.spec.model_copy(update={"search": self.settings.search_spec(universe)})
        self.network.spec = self._target_network.module.spec = spec
        self._symmetries = self._symmetries_of(universe)
        self._cuda_searches.clear()
        self.graphs.clear()

    def prepare_step(self, world: World) -> bool:
        """Advance the search for the worlds' next actions by a few milliseconds. Return whether it is unfinished."""
        if self._search is None:
            observations, masks = self._tensor(world.observations), self._tensor(world.action_masks)
            inputs, action_mask = (
                self.network.normaliser.select(observations),
                action_selection.allow_all_if_empty(masks),
            )
            self._search = self._begin_search(self.network, inputs, action_mask, world, self._root_noise())
        return _run_slice(self._search)

    @torch.no_grad()
    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        search, network = self._take_finished_search(), self.network
        output, inputs = search.output(), network.normaliser.select(observations)
        priors, edge_mask = search.roots.expansion.priors, np.zeros(output.action_weights.shape, bool)
        edge_mask[:, : priors.shape[1]] = priors > 0
        actions = self._tensor(search.roots.action_set.actions_at(0, self._sample_slots(output, edge_mask)))
        self._normalised_entropy = exploration.normalised_entropy(output.action_weights, edge_mask)
        if not self._is_game:
            network.normaliser.update(inputs)
        self._decision = (
            inputs,
            actions,
            action_selection.allow_all_if_empty(action_mask),
            self._search_targets(search.roots, output),
        )
        return network.action_head.to_world(actions)

    def _sample_slots(self, output: SearchOutput, edge_mask: Flags) -> Indices:
        """Choose the root edge to play in each tree.

        A Gumbel root has explored already, so it needs no temperature. Until a learned model trains, moves are random.
        """
        settings, rng = self.settings, np.random.default_rng([self._seed, self._search_count, 1])
        explores = self._episode_steps < (settings.exploring_steps or np.inf)
        temperature = exploration.temperature_at(self.optimiser.updates, settings) * (settings.root == "puct")
        is_untrained = self.network.dynamics is not None and not self._is_warmed_up
        epsilons = np.maximum(is_untrained, explores * settings.random_moves)
        return exploration.sample_slots(output, edge_mask, explores * temperature, epsilons, rng)

    def observe(self, transition: Transition) -> None:
        (inputs, actions, action_mask, targets), settings = self._decision, self.settings
        transitions = TransitionBatch(
            inputs=inputs,
            actions=actions,
            rewards=transition.rewards,
            terminated=transition.terminated,
            ended=transition.ended,
            next_inputs=self.network.normaliser.select(transition.observations),
            next_action_mask=transition.allowed,
        )
        self._replay.add_with_targets(transitions, action_mask, targets, transition.chance)
        self._episode_steps = np.where(transition.ended.numpy(force=True), 0, self._episode_steps + 1)
        if self._is_warmed_up:
            self._updates_owed += settings.updates_per_step * settings.worlds
            self._reanalyses_owed += settings.reanalysis * settings.worlds

    @property
    def due(self) -> bool:
        return self._updates_owed >= 1 or self._reanalyses_owed >= REANALYSE_BATCH_SIZE

    def learn(self) -> None:
        if self._reanalyses_owed >= REANALYSE_BATCH_SIZE:
            self._reanalyse()
            return
        self.run_update(self._update, variant=self._replay.scan_size if self.settings.prioritized else None)
        self._updates_owed -= 1
        if self.optimiser.updates % self.settings.target_update_frequency == 0:
            self._target_network.update()

    def _update(self) -> None:
        buffer, settings = self._replay, self.settings
        sample = buffer.sample if settings.prioritized else partial(ReplayBuffer.sample, buffer)
        batch = self._unroll_batch(starts := sample(settings.batch_size, self.generator))
        result = muzero_losses(self.network, batch, self.generator, consistency=settings.consistency_weight > 0)
        weights = {"value_loss": settings.value_weight, "consistency_loss": settings.consistency_weight}
        losses = sum(weights.get(name, 1) * loss for name, loss in result.losses.items())
        losses = losses - settings.entropy_weight * result.entropy
        if settings.prioritized:
            losses = losses * buffer.importance_weights(
                starts, graph_scalar(lambda: settings.priority_beta_at(buffer.added))
            )
            buffer.update_priorities(starts, result.values - batch.values[0], settings.priority_alpha)
        means = {name: loss.mean() for name, loss in result.losses.items()}
        loss = self.add_loss_terms(losses.mean(), batch, result.outputs)
        self.health.add(gradient_norm=self.gradient_step(loss), loss=loss, entropy=result.entropy.mean(), **means)

    @torch.no_grad()
    def _unroll_batch(self, starts: Tensor) -> UnrollBatch:
        """Build the training batch that starts at these rows. In a game, each batch uses the next symmetry."""
        settings, target, symmetries = self.settings, self._target_network.module, self._symmetries
        batch = make_unroll_batch(
            self._replay,
            starts,
            unroll=settings.unroll if target.dynamics else 0,
            n_step=settings.n_step,
            discount=-settings.gamma if settings.self_play else settings.gamma,
            value_fn=lambda inputs: target(target.normaliser(inputs))[0][:, -1],
            generator=self.generator,
        )
        if symmetries is None:
            return batch
        return batch.transformed(symmetries, graph_index(lambda: self.optimiser.updates % len(symmetries.inputs)))

    def _reanalyse(self) -> None:
        """Advance a search of stored states with the target network, which then replaces their policy targets."""
        buffer, batch_size = self._replay, min(REANALYSE_BATCH_SIZE, len(self._replay))
        if self._search is None:
            noise = self._root_noise()
            self._reanalysed_rows = rows = self._tensor(noise.rng.choice(len(buffer), batch_size, replace=False))
            inputs, action_mask = buffer.transitions.inputs[rows].float(), buffer.action_mask[rows]
            self._search = self._begin_search(self._target_network.module, inputs, action_mask, None, noise)
        if not _run_slice(self._search):
            search = self._take_finished_search()
            buffer.set_targets(self._reanalysed_rows, self._search_targets(search.roots, search.output()))
            self._reanalyses_owed -= REANALYSE_BATCH_SIZE

    def truncate_episodes(self, observations: Tensor) -> None:
        self._replay.end_episodes()
        self._episode_steps[:] = 0

    def take_notices(self) -> list[str]:
        for search in self._cuda_searches.values():
            self.notify(*search.graphs.take_notices())
        return super().take_notices()

    @property
    def is_self_play(self) -> bool:
        return self.settings.self_play

    def uncertainty(self) -> float | None:
        return self._normalised_entropy

    @property
    def reward_scale(self) -> float:
        """Always 1, since values are in the pack's own reward units."""
        return 1.0

    @property
    def _is_warmed_up(self) -> bool:
        """Whether the replay buffer holds enough for learning to start."""
        return len(self._replay) >= min(2 * self.settings.batch_size, self._replay.capacity)

    def _symmetries_of(self, universe: Universe) -> SymmetryTables | None:
        are_used = self.settings.symmetries and universe.symmetries and self._is_game
        return SymmetryTables.from_symmetries(universe.symmetries, self.generator.device) if are_used else None

    def _load_cuda_search(self) -> Callable[[Network, Universe, int, int], DeviceSearch] | None:
        """Return a function that makes the kind's search on the GPU, or None if the trees stay on the CPU."""
        device, loader = self.generator.device, self._universe.source.kind.cuda_search
        if not (device.type == "cuda" and loader and self.settings.can_search_on_gpu(self._universe)):
            return None
        if isinstance(loaded := resolve_name(loader)(device), str):
            self.notify(f"The search's trees are on the CPU, and only its network is on {device}: {loaded}")
            return None
        return loaded

    def _begin_search(
        self, network: Network, inputs: Tensor, action_mask: Tensor, world: World | None, noise: RootNoise
    ) -> TreeSearch | DeviceSearch:
        batch_size, simulations = len(inputs), self.settings.simulations
        if self._make_cuda_search is None:
            return TreeSearch(network, inputs, action_mask, simulations, world, noise)
        search = self._cuda_searches.get(network)
        if search is None or search.batch_size != batch_size:
            search = self._make_cuda_search(network, self._universe, batch_size, simulations)
            self._cuda_searches[network] = search
        search.begin(inputs, action_mask, world, noise)
        return search

    def _root_noise(self) -> RootNoise:
        rng = np.random.default_rng([self._seed, self._search_count])
        return RootNoise(rng, self.settings.noise_share, self.settings.noise_alpha)

    def _take_finished_search(self) -> TreeSearch | DeviceSearch:
        search, self._search = self._search, None
        assert search is not None, "prepare_step comes first"
        self._search_count += 1
        return search

    def _search_targets(self, roots: SearchRoots, output: SearchOutput) -> SearchTargets:
        policy_target, actions = (
            output.action_weights[:, : roots.expansion.priors.shape[1]],
            roots.action_set.sampled_actions,
        )
        return SearchTargets(self._tensor(policy_target), None if actions is None else self._tensor(actions[0]))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.generator.device)


def _run_slice(search: TreeSearch | DeviceSearch) -> bool:
    """Search for a few milliseconds, and return whether the search is unfinished."""
    deadline = time.perf_counter() + _SLICE_SECONDS
    return any(time.perf_counter() > deadline for _ in search.search_steps())
