"""The steps that an on-policy learner has taken since it last learned."""

import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.state import Stateful


class Rollout(Stateful):
    """The last T steps of W worlds, cut into sequences of L. Every tensor but `memories` starts with [T, W]."""

    saved = (
        "inputs",
        "allowed",
        "actions",
        "log_probabilities",
        "values",
        "final_values",
        "rewards",
        "terminated",
        "ended",
        "advantages",
        "returns",
        "memories",
    )

    def __init__(self, horizon: int, worlds: int, length: int, network: Network) -> None:
        blueprint, device = network.blueprint, network.normaliser.mean.device

        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(horizon, worlds, *shape, dtype=dtype, device=device)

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
        self._worlds, self._length = worlds, length
        self._steps = torch.arange(horizon * worlds, device=device).view(-1, length, worlds).transpose(0, 1).flatten(1)

    def remember(self, t: int, memory: Tensor | None) -> None:
        """Keep the memory with which step `t` is taken, if sequences begin there."""
        if self.memories is not None and memory is not None and t % self._length == 0:
            self.memories.unflatten(0, (-1, self._worlds))[t // self._length] = memory

    def steps_of(self, sequences: Tensor) -> Tensor:
        """Where the steps [L, B] of some sequences [B] lie, once [T, W] is flattened."""
        return self._steps.index_select(1, sequences)

    def next_values(self) -> Tensor:
        following = torch.cat([self.values[1:], self.final_values[-1:]])
        return torch.where(self.ended, self.final_values, following).masked_fill_(self.terminated, 0)
