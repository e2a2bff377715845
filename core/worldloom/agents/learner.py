"""What a trainer asks of any learner.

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

from worldloom.agents.graphs import Graphs, on_host, scalar
from worldloom.agents.normalisers import RewardScale
from worldloom.agents.optimiser import Optimiser
from worldloom.agents.policy import Policy
from worldloom.agents.settings import LearnerSettings
from worldloom.agents.state import Stateful
from worldloom.agents.vitals import Vitals
from worldloom.universe import Universe

_Result = TypeVar("_Result")

_MOST_AVERAGED = 0.05
"""As a share of the updates so far, so that the policy keeps up while learning is quick."""


@dataclass(frozen=True)
class Transition:
    """Where the last actions led in each of W worlds, before any was reset. The tensors are valid during the call."""

    rewards: Tensor  # [W]
    terminated: Tensor  # [W] bool: died
    ended: Tensor  # [W] bool: died or reached the lifespan
    observations: Tensor  # [W, O]
    allowed: Tensor  # [W, A] bool; a row may be all False
    any_truncated: bool
    """False only if no world reached its lifespan. It and `episodes` spare a learner from reading on the host."""
    episodes: int
    """Finished so far in the run."""
    chance: Tensor | None = None  # [W]: how chance fell, if the world tells


class Averages(Stateful):
    """Means of scalar tensors, which stay on their device until they are asked for."""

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
        """Since the last `take`; none if nothing was added."""
        return dict(zip(self._names, (self._sums / self._count).tolist(), strict=True)) if self._count else {}

    def take(self) -> dict[str, float]:
        means = self.means()
        self._sums.zero_()
        self._count = 0
        return means


class Learner(Stateful, ABC):
    """A network and a way to improve it.

    The policy that it hands out has the mean of the network's recent weights. Each update jolts the weights, which
    exploring shrugs off, but which can send an agent that always takes its best action round in circles.
    """

    settings_type: ClassVar[type[LearnerSettings]]
    health_metrics: tuple[str, ...]
    ticks_between_points: ClassVar[int] = 64
    """The least steps of every world between two points of the curves."""
    capturable: ClassVar[bool] = False
    """Whether its work may be replayed as CUDA graphs, by the rules in `graphs`. A subclass that has methods of its
    own must say so itself: a graph would miss a setting that they change, for example."""
    saved = {
        "network": "network",
        "_mean_weights": "averaged_weights",
        "_generator": "rng",
        "_optimiser": "optimizer",
        "_reward_scale": "reward_scale",
        "_health": "metrics",
        "_vitals": "gradient_stats",
        "_memory": "hidden_state",
    }

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for members in map(vars, cls.__mro__):
            has_methods = any(inspect.isfunction(member) or isinstance(member, property) for member in members.values())
            if has_methods or "capturable" in members:
                cls.capturable = members.get("capturable", False)
                return

    def __init__(self, universe: Universe, settings: LearnerSettings, generator: torch.Generator) -> None:
        """The learner lives on the generator's device, and draws from no other random stream."""
        self.settings = settings
        self.network = settings.untrained_network(universe, generator)
        self._generator = generator
        self._graphs = Graphs(generator.device, generator, enabled=self.capturable)
        self._optimiser = Optimiser(self.network, settings.optimizer, settings.max_grad_norm)
        self._mean_weights = self._optimiser.weights.clone()
        self._reward_scale = RewardScale(settings.worlds, settings.gamma, generator.device)
        self._health = Averages(self.health_metrics, generator.device)
        self._vitals = Vitals(self.network, generator.device)
        self._memory = self.network.blank_memory(settings.worlds)

    @abstractmethod
    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        """Exploring actions, for observations [W, O] and a mask [W, A] in which a row may be all False.

        They are whole numbers [W], or if continuous floats [W, A] within the bounds.
        """

    def observe(self, transition: Transition) -> None:
        """Take in where the last actions led."""
        self._follow_episodes(transition.rewards, transition.ended)

    def interrupt(self, observations: Tensor) -> None:
        """Cut every episode short at these observations, as a time limit would. The next `act` sees fresh ones."""
        self._reward_scale.end_episodes()
        if self._memory is not None:
            self._memory.zero_()

    @property
    @abstractmethod
    def due(self) -> bool:
        """Whether it must learn before it acts again."""

    def run_step(self, step: Callable[..., None], *arguments: Any, variant: Hashable) -> None:
        """Call a `step` that has `act`, the worlds' step and `observe` in it, all on the device and fit for capture.

        A learner whose `act` and `observe` are themselves fit for it makes one graph of the whole.
        """
        step(*arguments)

    @property
    def is_between_rounds(self) -> bool:
        """Whether it has learned from all the steps that it gathered for one use."""
        return not self.due

    @abstractmethod
    def learn(self) -> None:
        """Make one gradient update."""

    @abstractmethod
    def uncertainty(self) -> float | None:
        """The recent entropy of its choices as a share of the most possible, from 0 to 1; None until it is known."""

    def retune(self, settings: LearnerSettings) -> None:
        """Go on under other settings, which agree with the present ones in their `fixed` fields."""
        self.settings = settings
        self._graphs.clear()
        self._optimiser.retune(settings.optimizer, settings.max_grad_norm)
        self._reward_scale.gamma = settings.gamma

    def start_from(self, weights: dict[str, Tensor]) -> None:
        """Replace the untrained network's state."""
        self.network.load_state_dict(weights)

    def non_finite(self) -> str | None:
        """The first loss since `take_metrics`, or else the first tensor of the network, that is not finite."""
        for name, mean in self._health.means().items():
            if name.endswith("loss") and not math.isfinite(mean):
                return name
        tensors = self.network.state_dict()
        finite = torch.stack([tensor.isfinite().all() for tensor in tensors.values()]).tolist()
        return next((name for name, sound in zip(tensors, finite, strict=True) if not sound), None)

    def take_metrics(self) -> dict[str, float]:
        """How learning has gone since the last call."""
        return self._health.take() | self._vitals.take() | {"learning_rate": self._optimiser.rate}

    def take_notices(self) -> list[str]:
        """Sentences that the user should see, each given once."""
        return self._graphs.take_notices()

    @property
    def reward_scale(self) -> float:
        """What rewards are divided by before the network learns their values."""
        return self._reward_scale.value().item()

    def policy(self) -> Policy:
        """An independent copy, on the CPU."""
        network = self.network.frozen_copy()
        if self._optimiser.updates:
            vector_to_parameters(self._mean_weights.to("cpu", copy=True), network.parameters())
        return Policy(network, self.reward_scale)

    def _follow_episodes(self, rewards: Tensor, ended: Tensor) -> None:
        self._reward_scale.update(rewards, ended)
        if self._memory is not None:
            self._memory.masked_fill_(ended[:, None, None], 0)

    def _remember(self, memory: Tensor | None) -> None:
        """Keep the network's memory for the next step."""
        if self._memory is not None and memory is not None:
            self._memory.copy_(memory)

    def _run_update(self, function: Callable[..., _Result], *arguments: Any, variant: Hashable = None) -> _Result:
        """`Graphs.run`, for a function that calls `_minimise`."""
        return self._graphs.run(function, *arguments, variant=(variant, self._vitals.wants(self._optimiser.updates)))

    def _minimise(self, loss: Tensor) -> Tensor:
        """Make one update, and return the norm of the gradient."""
        norm = self._optimiser.minimise(loss, self._vitals)
        self._mean_weights.lerp_(self._optimiser.weights, scalar(self._share_of_newest_weights))
        return norm

    def _share_of_newest_weights(self) -> float:
        return 1 / max(1, min(self.settings.averaged_updates, _MOST_AVERAGED * self._optimiser.updates))
