"""The vectorised environment that a learner steps: a batch of worlds, as tensors on the learner's device."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from worldloom.worlds import Outcome, World
from worldloom.worlds.protocol import ChanceOutcome, EnvError


@dataclass(frozen=True)
class StepTensors:
    """The outcome of one step of W worlds, on the device. The next step or reset may overwrite it."""

    observations: Tensor  # [W, O], final states included
    action_mask: Tensor  # [W, A] bool
    rewards: Tensor  # [W]
    terminated: Tensor  # [W] bool
    ended: Tensor  # [W] bool
    factors: Tensor  # [W, F]
    any_truncated: bool
    """Whether any episode may have been truncated. True also where checking would wait for the device."""
    chance: Tensor | None = None  # [W]


@dataclass(frozen=True)
class HostStep:
    """One step of every world, as NumPy arrays on the host, for statistics and recordings.

    From a GPU, only the first world's action comes, and reward terms and factors come summed, as a single row.
    """

    actions: NDArray[Any]
    outcome: Outcome


class TensorEnv(Protocol):
    """A batch of W worlds that takes and returns tensors.

    Each step is `step` and then `reset_ended`. Unless it is `capturable`, `take_steps` comes between them.
    """

    capturable: bool
    """Whether `step` and `reset_ended` keep the rules in `cuda_graphs`, so that a whole step may be one graph."""

    @property
    def observations(self) -> Tensor:
        """The observations for the next step, shape [W, O]."""

    @property
    def action_mask(self) -> Tensor:
        """The actions that the next step allows, shape [W, A], bool."""

    def step(self, actions: Tensor) -> StepTensors: ...

    def reset_ended(self) -> None: ...

    def take_steps(self, *, flush: bool = False) -> Iterable[HostStep]:
        """Return the steps made since the last call, oldest first, valid until the next `step` or `reset_ended`.

        Worlds on a GPU return them late and many at a time, unless `flush` is set.
        """

    def world(self) -> World:
        """Return the worlds on the host, in their present state. After changing them, make a new `TensorEnv`."""


class CpuTensorEnv:
    """The `TensorEnv` for worlds and a learner that are both on the CPU. Its tensors share the worlds' memory."""

    capturable = False

    def __init__(self, world: World) -> None:
        self._world = world
        self._steps: list[HostStep] = []
        self._ended = np.zeros(world.count, bool)
        self._views: dict[str, tuple[NDArray[Any], Tensor]] = {}

    @property
    def observations(self) -> Tensor:
        return self._as_tensor("observations", self._world.observations)

    @property
    def action_mask(self) -> Tensor:
        return self._as_tensor("allowed", self._world.action_masks)

    def step(self, actions: Tensor) -> StepTensors:
        host_actions = actions.numpy(force=True)
        if (outcome := self._world.step(host_actions)) is None:
            raise EnvError(f"`{type(self._world).__name__}.step` must return an Outcome, and returns nothing")
        self._steps = [HostStep(host_actions, outcome)]
        return StepTensors(
            observations=self.observations,
            action_mask=self.action_mask,
            rewards=self._as_tensor("rewards", outcome.rewards),
            terminated=self._as_tensor("terminated", outcome.terminated),
            ended=self._as_tensor("ended", np.logical_or(outcome.terminated, outcome.truncated, out=self._ended)),
            factors=self._as_tensor("factors", outcome.factors),
            any_truncated=bool(np.count_nonzero(outcome.truncated)),
            chance=self._as_tensor("chance", outcome.chance) if isinstance(outcome, ChanceOutcome) else None,
        )

    def reset_ended(self) -> None:
        if np.count_nonzero(self._ended):
            self._world.reset(self._ended)

    def take_steps(self, *, flush: bool = False) -> list[HostStep]:
        steps, self._steps = self._steps, []
        return steps

    def world(self) -> World:
        return self._world

    def _as_tensor(self, name: str, array: NDArray[Any]) -> Tensor:
        """Return a cached view of an array. Worlds reuse their buffers, and wrapping one costs as much as a step."""
        if name not in self._views or self._views[name][0] is not array:
            self._views[name] = array, torch.from_numpy(array)
        return self._views[name][1]
