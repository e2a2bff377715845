"""Replay buffers for off-policy learners, with uniform or prioritised sampling."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from worldloom.agents.graphs import index, on_host
from worldloom.agents.networks import Network
from worldloom.agents.state import State, Stateful

_LEAST_ERROR = 1e-6
_HUGE = 2**62
"""An integer below this, modulo any buffer size, is as good as uniform."""


class Steps(NamedTuple):
    """N transitions. Inputs and rewards are not normalised, since the normalisers keep changing."""

    inputs: Tensor  # [N, I]
    actions: Tensor  # [N], or [N, A] if they are continuous
    rewards: Tensor  # [N]
    terminated: Tensor  # [N] bool
    ended: Tensor  # [N] bool
    next_inputs: Tensor  # [N, I]
    next_allowed: Tensor  # [N, A] bool
    memories: Tensor | None = None  # [N, ...]: from before each step


class Window(NamedTuple):
    """The buffer's rows for B sequences of up to L consecutive steps, each within one episode. All are [L, B].

    A sequence that reaches the end of its episode, or the newest step, is padded by repeating its last row.
    """

    rows: Tensor
    real: Tensor  # bool: not padding
    last: Tensor  # bool: no valid step follows


class Replay(Stateful):
    """A ring buffer of the newest transitions of W worlds. A world's next transition lies W rows further on."""

    def __init__(self, capacity: int, worlds: int, network: Network, inputs: torch.dtype = torch.float32) -> None:
        """The capacity is rounded up to a multiple of the number of worlds."""
        blueprint, device = network.blueprint, network.normaliser.mean.device

        def column(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty(self.capacity, *shape, dtype=dtype, device=device)

        self.capacity = math.ceil(capacity / worlds) * worlds
        self.added = 0
        self._worlds = worlds
        self._world_numbers = torch.arange(worlds, device=device)
        self.steps = Steps(
            inputs=column(blueprint.inputs, dtype=inputs),
            actions=column(blueprint.actions) if blueprint.continuous else column(dtype=torch.int64),
            rewards=column(),
            terminated=column(dtype=torch.bool),
            ended=column(dtype=torch.bool).zero_(),
            next_inputs=column(blueprint.inputs, dtype=inputs),
            next_allowed=column(blueprint.actions, dtype=torch.bool),
            memories=network.blank_memory(self.capacity),
        )

    def __len__(self) -> int:
        return min(self.added, self.capacity)

    @property
    def reach(self) -> int:
        """The number of rows that `sample` scans, or 0 if none. A CUDA graph is valid only while this is unchanged."""
        return 0

    @property
    def _newest_step(self) -> int:
        """The position of the newest step in the ring, counted in blocks of W rows."""
        return (self.added - self._worlds) % self.capacity // self._worlds

    @property
    def _newest(self) -> slice:
        start = self._newest_step * self._worlds
        return slice(start, start + self._worlds)

    def _newest_rows(self) -> Any:
        """Return `_newest_slice` in a form that stays correct when a CUDA graph is replayed."""
        start = index(lambda: self._newest.start)
        return self._world_numbers + start if isinstance(start, Tensor) else self._newest

    def _count_step(self) -> None:
        self.added += self._worlds

    def add(self, steps: Steps) -> None:
        """Add one transition from each world."""
        on_host(self._count_step)
        rows = self._newest_rows()
        for column, values in zip(self.steps, steps, strict=True):
            if column is not None and values is not None:
                column[rows] = values.to(column.dtype)

    def end_episodes(self) -> None:
        """Mark the newest transitions as ending their episodes, so that no sequence runs on into later ones."""
        if self.added:
            self.steps.ended[self._newest] = True

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Sample rows [B] uniformly, with replacement."""
        return torch.randint(_HUGE, (count,), generator=generator, device=generator.device) % index(self.__len__)

    def window(self, starts: Tensor, length: int) -> Window:
        """Return the sequences of up to `length` steps that begin at the rows `starts` [B]."""
        offsets = torch.arange(length, device=starts.device)[:, None]
        rows = starts.add(offsets, alpha=self._worlds) % self.capacity
        stops = self.steps.ended[rows] | (rows // self._worlds == index(lambda: self._newest_step))
        final = torch.where(stops, offsets, length - 1).amin(0)
        return Window(rows.gather(0, offsets.minimum(final)), real=offsets <= final, last=offsets >= final)

    def state(self) -> State:
        """Return the state to save, which holds only the rows in use."""
        return {"added": self.added} | {name: column[: len(self)] for name, column in self._columns().items()}

    def restore(self, state: State) -> None:
        self.added = state["added"]
        for name, column in self._columns().items():
            column[: len(self)] = state[name]

    def _columns(self) -> dict[str, Tensor]:
        """Return the tensors that have a row for each transition, by their stored keys."""
        steps = self.steps
        return {
            "inputs": steps.inputs,
            "actions": steps.actions,
            "rewards": steps.rewards,
            "terminated": steps.terminated,
            "done": steps.ended,
            "next_inputs": steps.next_inputs,
            "next_action_mask": steps.next_allowed,
        } | ({} if steps.memories is None else {"hidden_states": steps.memories})


class PrioritisedReplay(Replay):
    """Prioritised experience replay (Schaul et al., 2016): a transition's priority grows with its last TD error."""

    def __init__(self, capacity: int, worlds: int, network: Network, inputs: torch.dtype = torch.float32) -> None:
        super().__init__(capacity, worlds, network, inputs)
        self._priorities = torch.zeros_like(self.steps.rewards)
        self._highest = self._priorities.new_ones(())

    def add(self, steps: Steps) -> None:
        """Add transitions with the highest priority so far, so that each is soon sampled."""
        super().add(steps)
        self._priorities[self._newest_rows()] = self._highest

    @property
    def reach(self) -> int:
        """The number of rows that `sample` scans, which doubles as the buffer fills. Unused rows have priority 0."""
        return min(self.capacity, 1 << (len(self) - 1).bit_length())

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Sample rows [B] by priority, one from each of B equal strata of the total."""
        totals = self._priorities[: self.reach].cumsum(0)
        within = torch.rand(count, generator=generator, device=generator.device)
        points = (torch.arange(count, device=generator.device) + within) * (totals[-1] / count)
        return torch.searchsorted(totals, points).clamp_(max=index(lambda: len(self) - 1))

    def corrections(self, rows: Tensor, beta: float | Tensor) -> Tensor:
        """Return importance sampling weights [B], at most 1. They undo no bias with `beta` 0, and all of it with 1."""
        priorities = self._priorities[rows]
        return (priorities.min() / priorities) ** beta

    def prioritise(self, rows: Tensor, errors: Tensor, alpha: float) -> None:
        priorities = (errors.abs() + _LEAST_ERROR) ** alpha
        # A row that was drawn twice keeps the higher of its priorities, whichever is written first.
        self._priorities.scatter_reduce_(0, rows, priorities, "amax", include_self=False)
        self._highest.clamp_(min=priorities.max())

    def state(self) -> State:
        return super().state() | {"max_priority": self._highest}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._highest.copy_(state["max_priority"])

    def _columns(self) -> dict[str, Tensor]:
        return super()._columns() | {"priorities": self._priorities}
