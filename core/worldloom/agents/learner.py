"""The base class of all learners, and the interface through which a trainer drives them.

The trainer calls `act` and `observe` around each step of the worlds, and then `learn` for as long as `due` holds.
Each call is a few milliseconds of work, and the learner's state may be saved after any `observe` or `learn`.
"""

import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor
from torch.nn.utils import vector_to_parameters

from worldloom.agents.config import LearnerSettings
from worldloom.agents.cuda_graphs import CudaGraphCache, graph_scalar, on_host
from worldloom.agents.gradient_stats import GradientStats
from worldloom.agents.networks.normalisers import RewardNormaliser
from worldloom.agents.optimiser import Optimiser
from worldloom.agents.policy import Policy
from worldloom.agents.state import Stateful
from worldloom.universe import Universe

_Result = TypeVar("_Result")

_MAX_AVERAGED_FRACTION = 0.05
"""The weight average spans at most this fraction of the updates so far, so that it keeps up with early learning."""


@dataclass(frozen=True)
class Transition:
    """The result of one step in each of W worlds, before any was reset. The tensors are valid only during the call."""

    rewards: Tensor  # [W]
    terminated: Tensor  # [W] bool: the episode reached a terminal state
    ended: Tensor  # [W] bool: terminated, or truncated at the lifespan
    observations: Tensor  # [W, O]
    allowed: Tensor  # [W, A] bool: the next action mask, in which a row may be all False
    any_truncated: bool
    """False only if no world was truncated. This and `episodes` spare a learner from syncing with the device."""
    episodes: int
    """The number of episodes finished so far in the run."""
    chance: Tensor | None = None  # [W]: the code of each chance outcome, if the world reports it


class MeanMetrics(Stateful):
    """Running means of named scalar tensors, which stay on their device until they are read."""

    saved = {"_sums": "sums", "_count": "count"}

    def __init__(self, names: tuple[str, ...], device: torch.device) -> None:
        self._names = names
        self._sums = torch.zeros(len(names), device=device)
        self._count = 0

    @torch.no_grad()
    def add(self, **values: Tensor) -> None:
        self._sums += torch.stack([values[name] for name in self._names])
        on_host(self._count_one)

    def _count_one(self) -> None:
        self._count += 1

    def means(self) -> dict[str, float]:
        """Return the means since the last `take`, or an empty dict if nothing was added."""
        return dict(zip(self._names, (self._sums / self._count).tolist(), strict=True)) if self._count else {}

    def take(self) -> dict[str, float]:
        """Return the means, and reset them."""
        means = self.means()
        self._sums.zero_()
        self._count = 0
        return means


class Learner(Stateful, ABC):
    """A network with an algorithm that trains it.

    The policy that it hands out uses a moving average of the network's weights. Each update adds noise to the weights,
    which does little harm while exploring, but can send a greedy agent round in circles.
    """

    settings_type: ClassVar[type[LearnerSettings]]
    health_metrics: tuple[str, ...]
    """The names of the metrics that each update reports, such as its losses."""
    log_interval: ClassVar[int] = 64
    """The fewest steps of each world between two logged points of the training curves."""
    capturable: ClassVar[bool] = False
    """Whether its methods may be captured as CUDA graphs, by the rules in `cuda_graphs`. A subclass that defines
    methods must set this again itself: a graph would miss a setting that they change, for example."""
    saved = {
        "network": "network",
        "_averaged_weights": "averaged_weights",
        "_generator": "rng",
        "_optimiser": "optimizer",
        "_reward_scale": "reward_scale",
        "_metrics": "metrics",
        "_gradient_stats": "gradient_stats",
        "_recurrent_state": "hidden_state",
    }

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for members in map(vars, cls.__mro__):
            has_methods = any(inspect.isfunction(member) or isinstance(member, property) for member in members.values())
            if has_methods or "capturable" in members:
                cls.capturable = members.get("capturable", False)
                return

    def __init__(self, universe: Universe, settings: LearnerSettings, generator: torch.Generator) -> None:
        """The learner lives on the generator's device, and draws random numbers only from that generator."""
        self.settings = settings
        self.network = settings.untrained_network(universe, generator)
        self._generator = generator
        self._graphs = CudaGraphCache(generator.device, generator, enabled=self.capturable)
        self._optimiser = Optimiser(self.network, settings.optimizer, settings.max_grad_norm)
        self._averaged_weights = self._optimiser.weights.clone()
        self._reward_scale = RewardNormaliser(settings.worlds, settings.gamma, generator.device)
        self._metrics = MeanMetrics(self.health_metrics, generator.device)
        self._gradient_stats = GradientStats(self.network, generator.device)
        self._recurrent_state = self.network.initial_recurrent_state(settings.worlds)

    @abstractmethod
    def act(self, observations: Tensor, action_mask: Tensor) -> Tensor:
        """Return exploratory actions for observations [W, O] and an action mask [W, A], whose rows may be all False.

        Discrete actions are integers [W], or [W, K] for K choices. Continuous ones are floats [W, A] within the bounds.
        """

    def observe(self, transition: Transition) -> None:
        """Record the transition that the last actions caused."""
        self._track_episodes(transition.rewards, transition.ended)

    def truncate_episodes(self, observations: Tensor) -> None:
        """Truncate every episode at these observations, as a time limit would. The next `act` starts new episodes."""
        self._reward_scale.end_episodes()
        if self._recurrent_state is not None:
            self._recurrent_state.zero_()

    @property
    @abstractmethod
    def due(self) -> bool:
        """Whether `learn` must be called before the next `act`."""

    def run_step(self, step: Callable[..., None], *arguments: Any, variant: Hashable) -> None:
        """Call `step`, a capturable function that runs `act`, the worlds' step and `observe` on the device.

        A learner whose `act` and `observe` are capturable too overrides this to make one CUDA graph of the whole.
        """
        step(*arguments)

    @property
    def is_between_rollouts(self) -> bool:
        """Whether it has finished learning from the steps that it collected, so that no rollout is under way."""
        return not self.due

    @abstractmethod
    def learn(self) -> None:
        """Make one gradient update."""

    @abstractmethod
    def uncertainty(self) -> float | None:
        """Return the policy's recent entropy as a fraction of the maximum, from 0 to 1; None until it is known."""

    def apply_settings(self, settings: LearnerSettings) -> None:
        """Continue with new settings, which must agree with the current ones in their `fixed_fields`."""
        self.settings = settings
        self._graphs.clear()
        self._optimiser.apply_settings(settings.optimizer, settings.max_grad_norm)
        self._reward_scale.gamma = settings.gamma

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        """Load a state dict into the network before training starts, as for transfer learning."""
        self.network.load_state_dict(weights)

    def non_finite(self) -> str | None:
        """Return the name of the first loss since `take_metrics`, or else tensor of the network, that is not finite."""
        for name, mean in self._metrics.means().items():
            if name.endswith("loss") and not math.isfinite(mean):
                return name
        tensors = self.network.state_dict()
        finite = torch.stack([tensor.isfinite().all() for tensor in tensors.values()]).tolist()
        return next((name for name, is_finite in zip(tensors, finite, strict=True) if not is_finite), None)

    def take_metrics(self) -> dict[str, float]:
        """Return the training metrics since the last call, and reset them."""
        return self._metrics.take() | self._gradient_stats.take() | {"learning_rate": self._optimiser.learning_rate}

    def take_notices(self) -> list[str]:
        """Return the messages for the user that have not been returned before."""
        return self._graphs.take_notices()

    @property
    def reward_scale(self) -> float:
        """The number that rewards are divided by before the network learns their values."""
        return self._reward_scale.value().item()

    def policy(self) -> Policy:
        """Return the policy as an independent copy on the CPU, with the averaged weights."""
        network = self.network.frozen_copy()
        if self._optimiser.updates:
            vector_to_parameters(self._averaged_weights.to("cpu", copy=True), network.parameters())
        return Policy(network, self.reward_scale)

    def _track_episodes(self, rewards: Tensor, ended: Tensor) -> None:
        """Update the reward normaliser, and zero the recurrent state of the worlds whose episodes ended."""
        self._reward_scale.update(rewards, ended)
        if self._recurrent_state is not None:
            self._recurrent_state.masked_fill_(ended[:, None, None], 0)

    def _set_recurrent_state(self, recurrent_state: Tensor | None) -> None:
        if self._recurrent_state is not None and recurrent_state is not None:
            self._recurrent_state.copy_(recurrent_state)

    def _run_update(self, function: Callable[..., _Result], *arguments: Any, variant: Hashable = None) -> _Result:
        """Like `CudaGraphCache.run`, for a function that calls `_gradient_step`."""
        return self._graphs.run(
            function, *arguments, variant=(variant, self._gradient_stats.should_sample(self._optimiser.updates))
        )

    def _gradient_step(self, loss: Tensor) -> Tensor:
        """Take one optimiser step, update the averaged weights, and return the gradient's norm."""
        norm = self._optimiser.minimise(loss, self._gradient_stats)
        self._averaged_weights.lerp_(self._optimiser.weights, graph_scalar(self._averaging_rate))
        return norm

    def _averaging_rate(self) -> float:
        return 1 / max(1, min(self.settings.averaged_updates, _MAX_AVERAGED_FRACTION * self._optimiser.updates))
