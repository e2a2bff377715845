"""Replay buffers for off-policy learners, with uniform or prioritised sampling."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index, increment_on_host
from worldloom.agents.networks.network import Network
from worldloom.agents.state import State, Stateful

_PRIORITY_EPSILON = 1e-6
_RANDINT_BOUND = 2**62
"""An integer below this, modulo any buffer size, is as good as uniform."""


class TransitionBatch(NamedTuple):
    """N transitions. Inputs and rewards are not normalised, since the normalisers keep changing."""

    inputs: Tensor  # [N, I]
    actions: Tensor  # [N, ...]: each has the action spec's shape
    rewards: Tensor  # [N]
    terminated: Tensor  # [N] bool
    ended: Tensor  # [N] bool
    next_inputs: Tensor  # [N, I]
    next_action_mask: Tensor  # [N, A] bool
    recurrent_states: Tensor | None = None  # [N, ...]: from before each step


class SequenceBatch(NamedTuple):
    """The buffer's rows for B sequences of up to L consecutive steps, each within one episode. All are [L, B].

    A sequence that reaches the end of its episode, or the newest step, is padded by repeating its last row.
    """

    rows: Tensor
    valid: Tensor  # bool: not padding
    last: Tensor  # bool: no valid step follows


class ReplayBuffer(Stateful):
    """A ring buffer of the newest transitions of W worlds. A world's next transition lies W rows further on."""

    def __init__(self, capacity: int, worlds: int, network: Network, input_dtype: torch.dtype = torch.float32) -> None:
        """The capacity is rounded up to a multiple of the number of worlds."""
        spec, device = network.spec, network.normaliser.mean.device

        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty(self.capacity, *shape, dtype=dtype, device=device)

        self.capacity = math.ceil(capacity / worlds) * worlds
        self.added = 0
        self._worlds = worlds
        self._world_indices = torch.arange(worlds, device=device)
        self.transitions = TransitionBatch(
            inputs=column(spec.num_inputs, dtype=input_dtype),
            actions=column(*network.action_head.action_spec.shape, dtype=network.action_head.dtype),
            rewards=column(),
            terminated=column(dtype=torch.bool),
            ended=column(dtype=torch.bool).zero_(),
            next_inputs=column(spec.num_inputs, dtype=input_dtype),
            next_action_mask=column(spec.num_actions, dtype=torch.bool),
            recurrent_states=network.initial_recurrent_state(self.capacity),
        )

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    @property
    def scan_size(self) -> int:
        """The number of rows that `sample` scans, or 0 if none. A CUDA graph is valid only while this is unchanged."""
        return 0

    @property
    def _newest_step(self) -> int:
        """The position of the newest step in the ring, counted in blocks of W rows."""
        return (self.added - self._worlds) % self.capacity // self._worlds

    @property
    def _newest_slice(self) -> slice:
        start = self._newest_step * self._worlds
        return slice(start, start + self._worlds)

    def _newest_rows(self) -> Any:
        """Return `_newest_slice` in a form that stays correct when a CUDA graph is replayed."""
        start = graph_index(lambda: self._newest_slice.start)
        return self._world_indices + start if isinstance(start, Tensor) else self._newest_slice

    def add(self, transitions: TransitionBatch) -> None:
        """Add one transition from each world."""
        increment_on_host(self, "added", self._worlds)
        rows = self._newest_rows()
        for column, values in zip(self.transitions, transitions, strict=True):
            if column is not None and values is not None:
                column[rows] = values.to(column.dtype)

    def end_episodes(self) -> None:
        """Mark the newest transitions as ending their episodes, so that no sequence runs on into later ones."""
        if self.added:
            self.transitions.ended[self._newest_slice] = True

    def sample(self, batch_size: int, generator: torch.Generator) -> Tensor:
        """Sample rows [B] uniformly, with replacement."""
        return torch.randint(_RANDINT_BOUND, (batch_size,), generator=generator, device=generator.device) % graph_index(
            self.__len__
        )

    def gather(self, rows: Tensor) -> TransitionBatch:
        """Return the transitions at some rows [B]."""
        return TransitionBatch._make(None if column is None else column[rows] for column in self.transitions)

    def sequences(self, starts: Tensor, length: int) -> SequenceBatch:
        """Return the sequences of up to `length` steps that begin at the rows `starts` [B]."""
        offsets = torch.arange(length, device=starts.device)[:, None]
        rows = starts.add(offsets, alpha=self._worlds) % self.capacity
        stops = self.transitions.ended[rows] | (rows // self._worlds == graph_index(lambda: self._newest_step))
        final = torch.where(stops, offsets, length - 1).amin(0)
        return SequenceBatch(rows.gather(0, offsets.minimum(final)), valid=offsets <= final, last=offsets >= final)

    def state(self) -> State:
        """Return the state to save, which holds only the rows in use."""
        return {"added": self.added} | {name: column[: len(self)] for name, column in self._columns().items()}

    def restore(self, state: State) -> None:
        self.added = state["added"]
        for name, column in self._columns().items():
            column[: len(self)] = state[name]

    def _columns(self) -> dict[str, Tensor]:
        """Return the tensors that have a row for each transition, by their stored keys."""
        transitions = self.transitions
        return {
            "inputs": transitions.inputs,
            "actions": transitions.actions,
            "rewards": transitions.rewards,
            "terminated": transitions.terminated,
            "done": transitions.ended,
            "next_inputs": transitions.next_inputs,
            "next_action_mask": transitions.next_action_mask,
        } | ({} if transitions.recurrent_states is None else {"hidden_states": transitions.recurrent_states})


class PrioritisedReplayBuffer(ReplayBuffer):
    """Prioritised experience replay (Schaul et al., 2016): a transition's priority grows with its last TD error."""

    def __init__(self, capacity: int, worlds: int, network: Network, input_dtype: torch.dtype = torch.float32) -> None:
        super().__init__(capacity, worlds, network, input_dtype)
        self._priorities = torch.zeros_like(self.transitions.rewards)
        self._max_priority = self._priorities.new_ones(())

    def add(self, transitions: TransitionBatch) -> None:
        """Add transitions with the highest priority so far, so that each is soon sampled."""
        super().add(transitions)
        self._priorities[self._newest_rows()] = self._max_priority

    @property
    def scan_size(self) -> int:
        """The number of rows that `sample` scans, which doubles as the buffer fills. Unused rows have priority 0."""
        return min(self.capacity, 1 << (len(self) - 1).bit_length())

    def sample(self, batch_size: int, generator: torch.Generator) -> Tensor:
        """Sample rows [B] by priority, one from each of B equal strata of the total."""
        cumulative = self._priorities[: self.scan_size].cumsum(0)
        jitter = torch.rand(batch_size, generator=generator, device=generator.device)
        points = (torch.arange(batch_size, device=generator.device) + jitter) * (cumulative[-1] / batch_size)
        return torch.searchsorted(cumulative, points).clamp_(max=graph_index(lambda: len(self) - 1))

    def importance_weights(self, rows: Tensor, beta: float | Tensor) -> Tensor:
        """Return importance sampling weights [B], at most 1. They undo no bias with `beta` 0, and all of it with 1."""
        priorities = self._priorities[rows]
        return (priorities.min() / priorities) ** beta

    def update_priorities(self, rows: Tensor, errors: Tensor, alpha: float) -> None:
        priorities = (errors.abs() + _PRIORITY_EPSILON) ** alpha
        # A row that was drawn twice keeps the higher of its priorities, whichever is written first.
        self._priorities.scatter_reduce_(0, rows, priorities, "amax", include_self=False)
        self._max_priority.clamp_(min=priorities.max())

    def state(self) -> State:
        return super().state() | {"max_priority": self._max_priority}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._max_priority.copy_(state["max_priority"])

    def _columns(self) -> dict[str, Tensor]:
        return super()._columns() | {"priorities": self._priorities}
