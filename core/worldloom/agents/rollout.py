"""The steps that an on-policy learner has taken since it last learned."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from worldloom.agents.graphs import index
from worldloom.agents.networks import Network
from worldloom.agents.state import State, Stateful

_BY_STEP = (
    *("inputs", "allowed", "actions", "log_probabilities", "values", "final_values"),
    *("rewards", "terminated", "ended", "advantages", "returns"),
)


class Rollout(Stateful):
    """The last T steps of W worlds, cut into sequences of L. Every tensor but `memories` starts with [T, W]."""

    def __init__(self, horizon: int, worlds: int, length: int, network: Network) -> None:
        blueprint, device = network.blueprint, network.normaliser.mean.device

        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(horizon, worlds, *shape, dtype=dtype, device=device)

        self.filled = 0
        """The steps that it holds. Its owner saves this."""
        self.inputs = buffer(blueprint.inputs)
        self.allowed = buffer(blueprint.actions, dtype=torch.bool)
        self.actions = buffer(blueprint.actions) if blueprint.continuous else buffer(dtype=torch.int64)
        self.log_probabilities = buffer()
        self.values = buffer()
        self.final_values = buffer()
        """The value of the state that a step led to, where no next row holds it: at a lifespan, and at the horizon."""
        self.rewards = buffer()
        self.terminated = buffer(dtype=torch.bool)
        self.ended = buffer(dtype=torch.bool)
        self.advantages = buffer()
        self.returns = buffer()
        self.sequences = horizon // length * worlds
        self.memories = network.blank_memory(self.sequences)
        """As each sequence began."""
        self._horizon, self._worlds, self._length = horizon, worlds, length
        self._steps = torch.arange(horizon * worlds, device=device).view(-1, length, worlds).transpose(0, 1).flatten(1)

    def state(self) -> State:
        """Only the rows in use."""
        return {name: buffer[:rows] for name, buffer, rows in self._buffers()}

    def restore(self, state: State) -> None:
        for name, buffer, _ in self._buffers():
            buffer[: len(state[name])] = state[name]

    @property
    def is_full(self) -> bool:
        return self.filled == self._horizon

    @property
    def lacks_one(self) -> bool:
        return self.filled + 1 == self._horizon

    @property
    def begins_sequences(self) -> bool:
        """Whether the memory with which the next step is taken must be kept."""
        return self.memories is not None and self.filled % self._length == 0

    def row(self) -> Any:
        """The index at which the next step is written."""
        return index(lambda: self.filled)

    def count_step(self) -> None:
        self.filled += 1

    def remember(self, memory: Tensor) -> None:
        assert self.memories is not None
        self.memories.unflatten(0, (-1, self._worlds))[index(lambda: self.filled // self._length)] = memory

    def steps_of(self, sequences: Tensor) -> Tensor:
        """Where the steps [L, B] of some sequences [B] lie, once [T, W] is flattened."""
        return self._steps.index_select(1, sequences)

    def next_values(self) -> Tensor:
        following = torch.cat([self.values[1:], self.final_values[-1:]])
        return torch.where(self.ended, self.final_values, following).masked_fill_(self.terminated, 0)

    def _buffers(self) -> Iterator[tuple[str, Tensor, int]]:
        """Each with its name, and the number of its rows that are in use."""
        for name in _BY_STEP:
            yield name, getattr(self, name), self.filled
        if self.memories is not None:
            yield "memories", self.memories, math.ceil(self.filled / self._length) * self._worlds
