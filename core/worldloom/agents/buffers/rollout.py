"""The rollout buffer, which holds the steps that an on-policy learner has collected since it last learned."""

import math
from typing import Any

import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index
from worldloom.agents.networks.network import Network
from worldloom.agents.state import State, Stateful


class RolloutBuffer(Stateful):
    """T steps of W worlds, cut into sequences of L steps. Every tensor but `recurrent_states` starts with [T, W]."""

    def __init__(self, horizon: int, worlds: int, sequence_length: int, network: Network) -> None:
        spec, device = network.spec, network.normaliser.mean.device

        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.zeros(horizon, worlds, *shape, dtype=dtype, device=device)

        self.filled = 0
        """The number of steps stored so far for each world."""
        self.inputs = buffer(spec.num_inputs)
        self.action_mask = buffer(spec.num_actions, dtype=torch.bool)
        self.actions = buffer(*network.action_head.action_spec.shape, dtype=network.action_head.dtype)
        self.log_probs = buffer()
        self.values = buffer()
        self.bootstrap_values = buffer()
        """The value of a step's next state where the next row does not hold it: at truncation, and at the horizon."""
        self.rewards = buffer()
        self.terminated = buffer(dtype=torch.bool)
        self.ended = buffer(dtype=torch.bool)
        self.advantages = buffer()
        self.returns = buffer()
        self.num_sequences = horizon // sequence_length * worlds
        self.recurrent_states = network.initial_recurrent_state(self.num_sequences)
        """The recurrent state at the start of each sequence; None without an LSTM."""
        self._horizon, self._worlds, self._sequence_length = horizon, worlds, sequence_length
        self._step_indices = (
            torch.arange(horizon * worlds, device=device).view(-1, sequence_length, worlds).transpose(0, 1).flatten(1)
        )

    def state(self) -> State:
        """Return the state to save, which holds only the rows in use."""
        state: State = {key: buffer[: self.filled] for key, buffer in self._buffers().items()}
        if self.recurrent_states is not None:
            state["hidden_states"] = self.recurrent_states[
                : math.ceil(self.filled / self._sequence_length) * self._worlds
            ]
        return state | {"steps": self.filled}

    def restore(self, state: State) -> None:
        self.filled = state["steps"]
        for key, buffer in (self._buffers() | {"hidden_states": self.recurrent_states}).items():
            if buffer is not None:
                buffer[: len(state[key])] = state[key]

    @property
    def is_full(self) -> bool:
        return self.filled == self._horizon

    @property
    def is_last_step(self) -> bool:
        """Whether the next step fills the buffer."""
        return self.filled + 1 == self._horizon

    @property
    def at_sequence_start(self) -> bool:
        """Whether the next step starts a sequence, so that its recurrent state must be stored."""
        return self.recurrent_states is not None and self.filled % self._sequence_length == 0

    def write_index(self) -> Any:
        """Return the index at which the next step is written."""
        return graph_index(lambda: self.filled)

    def advance(self) -> None:
        self.filled += 1

    def store_recurrent_state(self, recurrent_state: Tensor) -> None:
        assert self.recurrent_states is not None
        self.recurrent_states.unflatten(0, (-1, self._worlds))[
            graph_index(lambda: self.filled // self._sequence_length)
        ] = recurrent_state

    def step_indices(self, sequences: Tensor) -> Tensor:
        """Return the indices [L, B] of the steps of some sequences [B], with [T, W] flattened."""
        return self._step_indices.index_select(1, sequences)

    def next_values(self) -> Tensor:
        """Return the value [T, W] of each step's next state, which is 0 after termination."""
        following = torch.cat([self.values[1:], self.bootstrap_values[-1:]])
        return torch.where(self.ended, self.bootstrap_values, following).masked_fill_(self.terminated, 0)

    def _buffers(self) -> dict[str, Tensor]:
        """Return the tensors that have a row for each step, by their stored keys."""
        return {
            "inputs": self.inputs,
            "action_mask": self.action_mask,
            "actions": self.actions,
            "log_probs": self.log_probs,
            "values": self.values,
            "final_values": self.bootstrap_values,
            "rewards": self.rewards,
            "terminated": self.terminated,
            "done": self.ended,
            "advantages": self.advantages,
            "returns": self.returns,
        }


class RolloutBatch:
    """B steps of a rollout. Each tensor is gathered from the buffer when it is first read."""

    inputs: Tensor  # [B, I]: normalised
    action_mask: Tensor  # [B, A] bool
    actions: Tensor  # [B]; [B, K] for K choices; [B, A], in the network's units, if they are continuous
    log_probs: Tensor  # [B]: of the actions, when they were chosen
    values: Tensor  # [B]: as predicted then
    rewards: Tensor  # [B]: not normalised
    terminated: Tensor  # [B] bool
    ended: Tensor  # [B] bool
    advantages: Tensor  # [B]: standardised over the rollout
    returns: Tensor  # [B]: the targets of the values

    def __init__(self, rollout: RolloutBuffer, indices: Tensor) -> None:
        """`indices` [B] count the rollout's steps with [T, W] flattened."""
        self._rollout, self.indices = rollout, indices

    def __getattr__(self, name: str) -> Tensor:
        if name not in RolloutBatch.__annotations__:
            raise AttributeError(f"a RolloutBatch has no {name}, but {', '.join(RolloutBatch.__annotations__)}")
        setattr(self, name, gathered := getattr(self._rollout, name).flatten(0, 1).index_select(0, self.indices))
        return gathered
