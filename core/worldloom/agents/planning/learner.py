"""The learner of AlphaZero and the MuZero family: act by tree search, and train on the search's policy and returns."""

import time
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.agents import choices
from worldloom.agents.graphs import index, scalar
from worldloom.agents.learner import Learner, Transition
from worldloom.agents.networks import Network
from worldloom.agents.planning import exploring
from worldloom.agents.planning.buffer import Advice, GameBuffer
from worldloom.agents.planning.cuda.searching import CudaSearch
from worldloom.agents.planning.losses import mark
from worldloom.agents.planning.rehearsal import require_turns
from worldloom.agents.planning.searching import Noise, Roots, Search
from worldloom.agents.planning.settings import REANALYSED_AT_ONCE, SearchSettings
from worldloom.agents.planning.targets import Lesson, Symmetries, lesson_from
from worldloom.agents.replay import Replay, Steps
from worldloom.search.mcts import Verdict
from worldloom.search.mcts.forest import Indices
from worldloom.universe import Universe
from worldloom.universe.games.game import Game
from worldloom.worlds import World
from worldloom.worlds.cuda.arguments import Launcher
from worldloom.worlds.protocol import Flags

_SLICE_SECONDS = 0.01


class Searcher(Learner):
    """A learner that searches. The trainer calls `search_step` until it returns False, and only then `act`.

    A search takes many calls, and is not saved. It is seeded by the count of searches so far, so a run that is resumed
    halfway through one starts it again and gets the same result.
    """

    capturable = True
    ticks_between_points = 8
    saved = {
        "_target": "target_network",
        "_buffer": "replay",
        "_ages": "episode_steps",
        "_searches": "searches",
        "_updates_owed": "updates_owed",
        "_reanalyses_owed": "reanalyses_owed",
        "_uncertainty": "normalised_entropy",
    }
    settings: SearchSettings

    def __init__(self, universe: Universe, settings: SearchSettings, generator: torch.Generator) -> None:
        own = {"rules": (), "chance": ("reward_loss", "consistency_loss", "chance_loss")}
        model_losses = own.get(settings.model, ("reward_loss", "consistency_loss"))
        self.health_metrics = ("loss", "policy_loss", "value_loss", *model_losses, "entropy", "gradient_norm")
        super().__init__(universe, settings, generator)
        self._universe, self._seed = universe, generator.initial_seed()
        self._is_game = isinstance(universe, Game)
        """A game's inputs are zeros and ones, which are stored as bytes and need no normalising."""
        if settings.self_play and not self._is_game:
            require_turns(universe)
        self._target = self.network.frozen_copy().to(generator.device)
        inputs = torch.uint8 if self._is_game else torch.float32
        self._buffer = GameBuffer(settings.capacity, settings.worlds, self.network, inputs)
        self._symmetries = self._symmetries_of(universe)
        self._ages = np.zeros(settings.worlds, np.int64)
        self._search: Search | CudaSearch | None = None
        self._notices: list[str] = []
        self._kernel = self._search_kernel()
        self._cuda_searches: dict[Network, CudaSearch] = {}
        self._searches = 0
        self._updates_owed = self._reanalyses_owed = 0.0
        self._uncertainty: float | None = None

    def ponder(self, world: World) -> bool:
        """Advance the search for the worlds' next actions by a few milliseconds. Return whether it is unfinished."""
        if self._search is None:
            observations, masks = self._tensor(world.observations), self._tensor(world.action_masks)
            inputs, allowed = self.network.normaliser.select(observations), choices.never_empty(masks)
            self._search = self._begin_search(self.network, inputs, allowed, world, self._noise())
        return _goes_on(self._search)

    @torch.no_grad()
    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        search, network = self._finished_search(), self.network
        verdict, inputs = search.verdict(), network.normaliser.select(observations)
        priors, edges = search.roots.expansion.priors, np.zeros(verdict.policies.shape, bool)
        edges[:, : priors.shape[1]] = priors > 0
        moves = self._tensor(search.roots.menu.moves_at(0, self._explore(verdict, edges)))
        self._uncertainty = exploring.uncertainty(verdict.policies, edges)
        if not self._is_game:
            network.normaliser.update(inputs)
        self._decision = inputs, moves, choices.never_empty(allowed), self._advice(search.roots, verdict)
        return network.gaussian_head(moves) if network.gaussian_head else moves

    def observe(self, transition: Transition) -> None:
        (inputs, moves, allowed, advice), settings = self._decision, self.settings
        steps = Steps(
            inputs=inputs,
            actions=moves,
            rewards=transition.rewards,
            terminated=transition.terminated,
            ended=transition.ended,
            next_inputs=self.network.normaliser.select(transition.observations),
            next_allowed=transition.allowed,
        )
        self._buffer.remember(steps, allowed, advice, transition.chance)
        self._ages = np.where(transition.ended.numpy(force=True), 0, self._ages + 1)
        if self._is_stocked:
            self._updates_owed += settings.updates_per_step * settings.worlds
            self._reanalyses_owed += settings.reanalysis * settings.worlds

    def interrupt(self, observations: Tensor) -> None:
        self._buffer.end_episodes()
        self._ages[:] = 0

    @property
    def due(self) -> bool:
        return self._updates_owed >= 1 or self._reanalyses_owed >= REANALYSED_AT_ONCE

    def learn(self) -> None:
        if self._reanalyses_owed >= REANALYSED_AT_ONCE:
            self._reanalyse()
            return
        self._run_update(self._update, variant=self._buffer.reach if self.settings.prioritized else None)
        self._updates_owed -= 1
        if self._optimiser.updates % self.settings.target_update_frequency == 0:
            self._target.load_state_dict(self.network.state_dict())

    def turn_to(self, universe: Universe) -> None:
        """Switch to another version or stage of the pack, and apply the current settings to the search."""
        self._universe, self._search = universe, None
        blueprint = self.network.blueprint.model_copy(update={"search": self.settings.lookahead(universe)})
        self.network.blueprint = self._target.blueprint = blueprint
        self._symmetries = self._symmetries_of(universe)
        self._cuda_searches.clear()
        self._graphs.clear()

    def start_from(self, weights: dict[str, Tensor]) -> None:
        super().start_from(weights)
        self._target.load_state_dict(weights)

    def take_notices(self) -> list[str]:
        notices, self._notices = self._notices, []
        for search in self._cuda_searches.values():
            notices += search.graphs.take_notices()
        return super().take_notices() + notices

    def uncertainty(self) -> float | None:
        return self._uncertainty

    @property
    def reward_scale(self) -> float:
        """Always 1, since values are in the pack's own reward units."""
        return 1.0

    @property
    def _is_stocked(self) -> bool:
        """Whether the replay buffer holds enough for learning to start."""
        return len(self._buffer) >= min(2 * self.settings.batch_size, self._buffer.capacity)

    def _explore(self, verdict: Verdict, allowed: Flags) -> Indices:
        """Choose the root edge to play in each tree.

        A Gumbel root has explored already, so it needs no temperature. Until a learned model trains, moves are random.
        """
        settings, random = self.settings, np.random.default_rng([self._seed, self._searches, 1])
        explores = self._ages < (settings.exploring_steps or np.inf)
        temperature = exploring.temperature_after(self._optimiser.updates, settings) * (settings.root == "puct")
        is_guessing = self.network.dynamics is not None and not self._is_stocked
        whims = np.maximum(is_guessing, explores * settings.random_moves)
        return exploring.explored(verdict, allowed, explores * temperature, whims, random)

    def _reanalyse(self) -> None:
        """Advance a search of stored states with the target network, which then replaces their policy targets."""
        buffer, count = self._buffer, min(REANALYSED_AT_ONCE, len(self._buffer))
        if self._search is None:
            noise = self._noise()
            self._revisited = rows = self._tensor(noise.random.choice(len(buffer), count, replace=False))
            inputs, allowed = buffer.steps.inputs[rows].float(), buffer.allowed[rows]
            self._search = self._begin_search(self._target, inputs, allowed, None, noise)
        if not _goes_on(self._search):
            search = self._finished_search()
            buffer.advise(self._revisited, self._advice(search.roots, search.verdict()))
            self._reanalyses_owed -= REANALYSED_AT_ONCE

    def _update(self) -> None:
        buffer, settings = self._buffer, self.settings
        draw = buffer.draw if settings.prioritized else lambda *asked: Replay.draw(buffer, *asked)
        lesson = self._lesson(starts := draw(settings.batch_size, self._generator))
        marks = mark(self.network, lesson, self._generator, consistency=settings.consistency_weight > 0)
        weights = {"value_loss": settings.value_weight, "consistency_loss": settings.consistency_weight}
        losses = sum(weights.get(name, 1) * loss for name, loss in marks.losses.items())
        losses = losses - settings.entropy_weight * marks.entropy
        if settings.prioritized:
            losses = losses * buffer.corrections(starts, scalar(lambda: settings.beta_after(buffer.added)))
            buffer.prioritise(starts, marks.values - lesson.values[0], settings.priority_alpha)
        means = {name: loss.mean() for name, loss in marks.losses.items()}
        loss = losses.mean()
        self._health.add(gradient_norm=self._minimise(loss), loss=loss, entropy=marks.entropy.mean(), **means)

    @torch.no_grad()
    def _lesson(self, starts: Tensor) -> Lesson:
        """Build the training batch that starts at these rows. In a game, each batch uses the next symmetry."""
        settings, target, symmetries = self.settings, self._target, self._symmetries
        lesson = lesson_from(
            self._buffer,
            starts,
            unroll=settings.unroll if target.dynamics else 0,
            n_step=settings.n_step,
            discount=-settings.gamma if settings.self_play else settings.gamma,
            value_of=lambda inputs: target(target.normaliser(inputs))[0][:, -1],
            generator=self._generator,
        )
        if symmetries is None:
            return lesson
        return lesson.rearranged(symmetries, index(lambda: self._optimiser.updates % len(symmetries.inputs)))

    def _symmetries_of(self, universe: Universe) -> Symmetries | None:
        are_used = self.settings.symmetries and universe.symmetries and self._is_game
        return Symmetries.of(universe.symmetries, self._generator.device) if are_used else None

    def _search_kernel(self) -> Launcher | None:
        """Return the CUDA search kernel, built or read from the cache, or None if the trees stay on the CPU."""
        device = self._generator.device
        if not (device.type == "cuda" and self.settings.can_search_on_gpu(self._universe)):
            return None
        from worldloom.agents.planning.cuda.recipe import SEARCH  # the towns' kernel takes a while to import
        from worldloom.worlds.cuda.building import kernel_or_obstacle

        if isinstance(kernel := kernel_or_obstacle(SEARCH, device), str):
            self._notices.append(f"The search's trees are on the CPU, and only its network is on {device}: {kernel}")
            return None
        return kernel

    def _begin_search(
        self, network: Network, inputs: Tensor, allowed: Tensor, world: World | None, noise: Noise
    ) -> Search | CudaSearch:
        count, simulations = len(inputs), self.settings.simulations
        if self._kernel is None:
            return Search(network, inputs, allowed, simulations, world, noise)
        search = self._cuda_searches.get(network)
        if search is None or search.count != count:
            search = CudaSearch(self._kernel, network, self._universe, count, simulations)
            self._cuda_searches[network] = search
        search.begin(inputs, allowed, world, noise)
        return search

    def _noise(self) -> Noise:
        random = np.random.default_rng([self._seed, self._searches])
        return Noise(random, self.settings.noise_share, self.settings.noise_alpha)

    def _finished_search(self) -> Search | CudaSearch:
        search, self._search = self._search, None
        assert search is not None, "ponder comes first"
        self._searches += 1
        return search

    def _advice(self, roots: Roots, verdict: Verdict) -> Advice:
        shares, moves = verdict.policies[:, : roots.expansion.priors.shape[1]], roots.menu.moves
        return Advice(self._tensor(shares), None if moves is None else self._tensor(moves[0]))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self._generator.device)


def _goes_on(search: Search | CudaSearch) -> bool:
    """Search for a few milliseconds, and return whether the search is unfinished."""
    deadline = time.perf_counter() + _SLICE_SECONDS
    return any(time.perf_counter() > deadline for _ in search.growing())
