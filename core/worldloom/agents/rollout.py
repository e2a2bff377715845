"""The rollout buffer, which holds the steps that an on-policy learner has collected since it last learned."""

import math
from typing import Any

import torch
from torch import Tensor

from worldloom.agents.graphs import index
from worldloom.agents.networks import Network
from worldloom.agents.state import State, Stateful


class Rollout(Stateful):
    """T steps of W worlds, cut into sequences of L steps. Every tensor but `recurrent_states` starts with [T, W]."""

    def __init__(self, horizon: int, worlds: int, length: int, network: Network) -> None:
        blueprint, device = network.blueprint, network.normaliser.mean.device

        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(horizon, worlds, *shape, dtype=dtype, device=device)

        self.filled = 0
        """The number of steps stored so far for each world."""
        self.inputs = buffer(blueprint.inputs)
        self.allowed = buffer(blueprint.actions, dtype=torch.bool)
        self.actions = buffer(blueprint.actions) if blueprint.continuous else buffer(dtype=torch.int64)
        self.log_probabilities = buffer()
        self.values = buffer()
        self.final_values = buffer()
        """The value of a step's next state where the next row does not hold it: at truncation, and at the horizon."""
        self.rewards = buffer()
        self.terminated = buffer(dtype=torch.bool)
        self.ended = buffer(dtype=torch.bool)
        self.advantages = buffer()
        self.returns = buffer()
        self.sequences = horizon // length * worlds
        self.memories = network.blank_memory(self.sequences)
        """The recurrent state at the start of each sequence; None without an LSTM."""
        self._horizon, self._worlds, self._length = horizon, worlds, length
        self._steps = torch.arange(horizon * worlds, device=device).view(-1, length, worlds).transpose(0, 1).flatten(1)

    def state(self) -> State:
        """Return the state to save, which holds only the rows in use."""
        state: State = {key: buffer[: self.filled] for key, buffer in self._buffers().items()}
        if self.memories is not None:
            state["hidden_states"] = self.memories[: math.ceil(self.filled / self._length) * self._worlds]
        return state | {"steps": self.filled}

    def restore(self, state: State) -> None:
        self.filled = state["steps"]
        for key, buffer in (self._buffers() | {"hidden_states": self.memories}).items():
            if buffer is not None:
                buffer[: len(state[key])] = state[key]

    @property
    def is_full(self) -> bool:
        return self.filled == self._horizon

    @property
    def lacks_one(self) -> bool:
        """Whether the next step fills the buffer."""
        return self.filled + 1 == self._horizon

    @property
    def begins_sequences(self) -> bool:
        """Whether the next step starts a sequence, so that its recurrent state must be stored."""
        return self.memories is not None and self.filled % self._length == 0

    def row(self) -> Any:
        """Return the index at which the next step is written."""
        return index(lambda: self.filled)

    def count_step(self) -> None:
        self.filled += 1

    def remember(self, memory: Tensor) -> None:
        assert self.memories is not None
        self.memories.unflatten(0, (-1, self._worlds))[index(lambda: self.filled // self._length)] = memory

    def steps_of(self, sequences: Tensor) -> Tensor:
        """Return the indices [L, B] of the steps of some sequences [B], with [T, W] flattened."""
        return self._steps.index_select(1, sequences)

    def next_values(self) -> Tensor:
        """Return the value [T, W] of each step's next state, which is 0 after termination."""
        following = torch.cat([self.values[1:], self.final_values[-1:]])
        return torch.where(self.ended, self.final_values, following).masked_fill_(self.terminated, 0)

    def _buffers(self) -> dict[str, Tensor]:
        """Return the tensors that have a row for each step, by their stored keys."""
        return {
            "inputs": self.inputs,
            "action_mask": self.allowed,
            "actions": self.actions,
            "log_probs": self.log_probabilities,
            "values": self.values,
            "final_values": self.final_values,
            "rewards": self.rewards,
            "terminated": self.terminated,
            "done": self.ended,
            "advantages": self.advantages,
            "returns": self.returns,
        }
