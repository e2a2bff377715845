"""Memory of past steps for learners that train off-policy."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.networks import Blueprint
from worldloom.agents.state import State, Stateful


class Steps(NamedTuple):
    """N steps of experience. Inputs and rewards are as the world gave them, since their normalisers keep moving."""

    inputs: Tensor  # [N, I]
    actions: Tensor  # [N]
    rewards: Tensor  # [N]
    discounts: Tensor  # [N] on the value of the next state: 0 at a death
    next_inputs: Tensor  # [N, I]
    next_allowed: Tensor  # [N, A] bool


class UniformReplay(Stateful):
    """A ring of the newest steps, drawn from with equal chance and with replacement."""

    def __init__(self, capacity: int, blueprint: Blueprint, device: torch.device) -> None:
        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty(capacity, *shape, dtype=dtype, device=device)

        self.capacity = capacity
        self._added = 0
        self._ring = Steps(
            inputs=column(blueprint.inputs),
            actions=column(dtype=torch.int64),
            rewards=column(),
            discounts=column(),
            next_inputs=column(blueprint.inputs),
            next_allowed=column(blueprint.actions, dtype=torch.bool),
        )

    def __len__(self) -> int:
        return min(self._added, self.capacity)

    def add(self, steps: Steps) -> None:
        """Of more steps than fit, the last are kept."""
        count = min(len(steps.actions), self.capacity)
        rows = torch.arange(self._added, self._added + count, device=steps.actions.device) % self.capacity
        for column, values in zip(self._ring, steps, strict=True):
            column.index_copy_(0, rows, values[-count:])
        self._added += count

    def sample(self, count: int, generator: torch.Generator) -> Steps:
        rows = torch.randint(len(self), (count,), generator=generator, device=generator.device)
        return Steps(*(column.index_select(0, rows) for column in self._ring))

    def state(self) -> State:
        """Only the rows in use."""
        return {"added": self._added} | {name: column[: len(self)] for name, column in self._ring._asdict().items()}

    def restore(self, state: State) -> None:
        self._added = state["added"]
        for name, column in self._ring._asdict().items():
            column[: len(self)] = state[name]
