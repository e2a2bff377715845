"""What a trainer asks of any learner.

The trainer calls `act` and `observe` around each step of the worlds, and then `learn` for as long as `due` holds.
Each call is a few milliseconds of work, and the learner's state may be saved after any `observe` or `learn`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.normalisers import RewardScale
from worldloom.agents.optimiser import Optimiser
from worldloom.agents.policy import Policy
from worldloom.agents.settings import LearnerSettings
from worldloom.agents.state import Stateful
from worldloom.universe import Universe


@dataclass(frozen=True)
class Transition:
    """Where the last actions led in each of W worlds, before any was reset. The tensors are valid during the call."""

    rewards: Tensor  # [W]
    terminated: Tensor  # [W] bool: died
    ended: Tensor  # [W] bool: died or reached the lifespan
    observations: Tensor  # [W, O]
    allowed: Tensor  # [W, A] bool; a row may be all False
    any_truncated: bool
    """Whether a world reached its lifespan. It and `episodes` spare a learner from reading tensors on the host."""
    episodes: int
    """Finished so far in the run."""


class Averages(Stateful):
    """Means of scalar tensors, which stay on their device until they are asked for."""

    saved = ("_sums", "_count")

    def __init__(self, names: tuple[str, ...], device: torch.device) -> None:
        self._names = names
        self._sums = torch.zeros(len(names), device=device)
        self._count = 0

    @torch.no_grad()
    def add(self, **values: Tensor) -> None:
        self._sums += torch.stack([values[name] for name in self._names])
        self._count += 1

    def take(self) -> dict[str, float]:
        """The means since the last call; none if nothing was added."""
        means = dict(zip(self._names, (self._sums / self._count).tolist(), strict=True)) if self._count else {}
        self._sums.zero_()
        self._count = 0
        return means


class Learner(Stateful, ABC):
    """A network and a way to improve it. Its state leaves out the network, which a checkpoint stores as the policy."""

    settings_type: ClassVar[type[LearnerSettings]]
    has_critic: ClassVar[bool]
    health_metrics: ClassVar[tuple[str, ...]]
    saved: ClassVar[tuple[str, ...]] = ("_generator", "_optimiser", "_reward_scale", "_health")

    def __init__(self, universe: Universe, settings: LearnerSettings, generator: torch.Generator) -> None:
        """The learner lives on the generator's device, and draws from no other random stream."""
        self.settings = settings
        self.network = Network.untrained(universe, settings.network, generator, critic=self.has_critic)
        self._generator = generator
        self._optimiser = Optimiser(self.network, settings.optimizer, settings.max_grad_norm)
        self._reward_scale = RewardScale(settings.worlds, settings.gamma, generator.device)
        self._health = Averages(self.health_metrics, generator.device)

    @abstractmethod
    def act(self, observations: Tensor, allowed: Tensor) -> Tensor:
        """Exploring actions [W], for observations [W, O] and a mask [W, A] in which a row may be all False."""

    @abstractmethod
    def observe(self, transition: Transition) -> None:
        """Take in where the last actions led."""

    @property
    @abstractmethod
    def due(self) -> bool:
        """Whether it must learn before it acts again."""

    @abstractmethod
    def learn(self) -> None:
        """Make one gradient update."""

    def take_metrics(self) -> dict[str, float]:
        """How learning has gone since the last call."""
        return self._health.take() | {"learning_rate": self._optimiser.rate}

    def policy(self) -> Policy:
        """An independent copy of the newest weights."""
        return Policy(self.network.frozen_copy())
