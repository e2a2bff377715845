"""The base class of intrinsic rewards, and the parts that they share."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.cuda_graphs import graph_index, graph_scalar, increment_on_host, on_host
from worldloom.agents.state import State, Stateful
from worldloom.universe.universe import ObservationLayout

_UNBOUNDED = 1e5
"""A bound beyond this says nothing of an input's usual size."""


class IntrinsicReward(Stateful, ABC):
    """A model of how novel each state or transition is, which learns from those that it is shown."""

    size: float
    """The feature size, or the hash's resolution. What was learned carries over only while this is unchanged."""

    def copy_from(self, other: "IntrinsicReward") -> None:
        """Copy what another of the same type and size has learned. Its incomplete training batch is dropped."""
        self.load_learned(other.state())

    def load_learned(self, state: State) -> None:
        """Like `copy_from`, but from the other's saved state."""
        self.restore(state | {key: part for key, part in self.state().items() if key == "batch"})

    @property
    def updates_next_call(self) -> bool:
        """Whether the next call also makes a gradient update."""
        return False

    def before_step(self, observations: Tensor) -> None:
        """Record the observations [W, O] from which the worlds are about to step."""

    @abstractmethod
    def __call__(self, actions: Tensor, next_observations: Tensor) -> Tensor:
        """Return the intrinsic rewards [W] for a step, and learn from it, which makes it less novel."""

    @abstractmethod
    def evaluate(self, observations: Tensor, actions: Tensor, next_observations: Tensor) -> Tensor:
        """Return the intrinsic rewards [N] of observations [N, O], or for ICM of transitions, without learning."""


class InputScaler:
    """Selects the inputs that can vary, and scales those with wide bounds down to at most 1.

    Running statistics would not do here: as they moved, familiar states would look new.
    """

    def __init__(self, layout: ObservationLayout, device: torch.device) -> None:
        magnitude = np.maximum(np.abs(layout.low), np.abs(layout.high))[layout.varies]
        self.size = len(magnitude)
        self._columns = torch.tensor(np.flatnonzero(layout.varies), device=device)
        self._divisors = torch.tensor(
            np.where(magnitude < _UNBOUNDED, magnitude.clip(1), 1), dtype=torch.float32, device=device
        )

    def __call__(self, observations: Tensor) -> Tensor:
        return observations.index_select(1, self._columns).div_(self._divisors)


class ReluMLP(nn.Module):
    """Linear layers with ReLU between them."""

    def __init__(self, widths: Sequence[int], generator: torch.Generator) -> None:
        super().__init__()
        self._layers = []
        for layer, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            weight = nn.Parameter(torch.randn(outputs, inputs, generator=generator) * math.sqrt(2 / max(1, inputs)))
            bias = nn.Parameter(torch.zeros(outputs))
            self.register_parameter(f"weight{layer}", weight)
            self.register_parameter(f"bias{layer}", bias)
            self._layers.append((weight, bias))

    def forward(self, inputs: Tensor) -> Tensor:
        for weight, bias in self._layers[:-1]:
            inputs = functional.linear(inputs, weight, bias).relu_()
        return functional.linear(inputs, *self._layers[-1])


class ErrorNormaliser(Stateful):
    """Divides prediction errors by their running standard deviation."""

    saved = {"_moments": "moments", "_count": "count"}

    def __init__(self, device: torch.device) -> None:
        self._moments = torch.tensor([0.0, 1.0], device=device)
        self._powers = torch.tensor([[1.0], [2.0]], device=device)
        self._count = 1e-4

    def __call__(self, errors: Tensor) -> Tensor:
        count = len(errors)
        increment_on_host(self, "_count", count)
        self._moments.lerp_(errors.pow(self._powers).mean(1), graph_scalar(lambda: count / self._count))
        return self.normalise(errors)

    def normalise(self, errors: Tensor) -> Tensor:
        """Normalise errors without updating the statistics."""
        mean, square = self._moments.unbind()
        return errors / torch.addcmul(square, mean, mean, value=-1).clamp_(min=1e-16).sqrt_()


class BatchAccumulator(Stateful):
    """Collects rows, one step of all worlds at a time, until they fill a training batch."""

    saved = {"_rows": "rows", "_count": "count"}

    def __init__(self, width: int, worlds: int, batch_size: int, device: torch.device) -> None:
        self._rows = torch.zeros(math.ceil(batch_size / worlds), worlds, width, device=device)
        self._count = 0

    @property
    def is_last_step(self) -> bool:
        """Whether the next `add` completes the batch."""
        return self._count + 1 == len(self._rows)

    def add(self, rows: Tensor) -> Tensor | None:
        """Add a row from each world, and return the batch if that completes it."""
        completes = self.is_last_step
        self._rows[graph_index(lambda: self._count)] = rows
        on_host(self._advance)
        return self._rows.flatten(0, 1) if completes else None

    def _advance(self) -> None:
        self._count = (self._count + 1) % len(self._rows)


def squared_error(predicted: Tensor, target: Tensor) -> Tensor:
    """The mean squared error [B] over features [B, F]."""
    return (predicted - target).square().mean(1)
