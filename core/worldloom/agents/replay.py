"""Memory of past steps for learners that train off-policy."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from worldloom.agents.graphs import index, on_host
from worldloom.agents.networks import Network
from worldloom.agents.state import State, Stateful

_LEAST_ERROR = 1e-6
_HUGE = 2**62
"""Its remainders are as good as evenly spread, whatever the divisor."""


class Steps(NamedTuple):
    """N steps of experience. Inputs and rewards are as the world gave them, since their normalisers keep moving."""

    inputs: Tensor  # [N, I]
    actions: Tensor  # [N], or [N, A] if they are continuous
    rewards: Tensor  # [N]
    terminated: Tensor  # [N] bool
    ended: Tensor  # [N] bool
    next_inputs: Tensor  # [N, I]
    next_allowed: Tensor  # [N, A] bool
    memories: Tensor | None = None  # [N, ...] with which the action was chosen


class Window(NamedTuple):
    """B runs of up to L consecutive steps, each within one episode. All are [L, B].

    A run that meets the end of its episode, or the present, repeats its last step from there on.
    """

    rows: Tensor
    real: Tensor  # bool: not such a repeat
    last: Tensor  # bool: no real step follows


class Replay(Stateful):
    """A ring of the newest steps of W worlds. The step that followed a row's lies W rows on."""

    def __init__(self, capacity: int, worlds: int, network: Network, inputs: torch.dtype = torch.float32) -> None:
        """The capacity is rounded up to a whole number of steps of every world. `inputs` is how those are kept."""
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
        """How many rows `draw` looks through, if it must. A graph that draws holds only while this stays the same."""
        return 0

    @property
    def _newest_step(self) -> int:
        """Where the newest step of every world lies, in a ring of such steps."""
        return (self.added - self._worlds) % self.capacity // self._worlds

    @property
    def _newest(self) -> slice:
        start = self._newest_step * self._worlds
        return slice(start, start + self._worlds)

    def _newest_rows(self) -> Any:
        """`_newest`, in a form that a graph can follow."""
        start = index(lambda: self._newest.start)
        return self._world_numbers + start if isinstance(start, Tensor) else self._newest

    def _count_step(self) -> None:
        self.added += self._worlds

    def add(self, steps: Steps) -> None:
        """One step of every world."""
        on_host(self._count_step)
        rows = self._newest_rows()
        for column, values in zip(self.steps, steps, strict=True):
            if column is not None and values is not None:
                column[rows] = values.to(column.dtype)

    def end_episodes(self) -> None:
        """Let no window lead from the newest steps into those that are added next."""
        if self.added:
            self.steps.ended[self._newest] = True

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Rows [B], each with the same chance, and with replacement."""
        return torch.randint(_HUGE, (count,), generator=generator, device=generator.device) % index(self.__len__)

    def window(self, starts: Tensor, length: int) -> Window:
        offsets = torch.arange(length, device=starts.device)[:, None]
        rows = starts.add(offsets, alpha=self._worlds) % self.capacity
        stops = self.steps.ended[rows] | (rows // self._worlds == index(lambda: self._newest_step))
        final = torch.where(stops, offsets, length - 1).amin(0)
        return Window(rows.gather(0, offsets.minimum(final)), real=offsets <= final, last=offsets >= final)

    def state(self) -> State:
        """Only the rows in use."""
        return {"added": self.added} | {name: column[: len(self)] for name, column in self._columns().items()}

    def restore(self, state: State) -> None:
        self.added = state["added"]
        for name, column in self._columns().items():
            column[: len(self)] = state[name]

    def _columns(self) -> dict[str, Tensor]:
        """The tensors that have a row for each step, by their stored keys."""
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
    """Draws each step in proportion to a priority that grows with its last error (Schaul et al., 2016)."""

    def __init__(self, capacity: int, worlds: int, network: Network, inputs: torch.dtype = torch.float32) -> None:
        super().__init__(capacity, worlds, network, inputs)
        self._priorities = torch.zeros_like(self.steps.rewards)
        self._highest = self._priorities.new_ones(())

    def add(self, steps: Steps) -> None:
        """New steps get the highest priority so far, so that each is soon tried."""
        super().add(steps)
        self._priorities[self._newest_rows()] = self._highest

    @property
    def reach(self) -> int:
        """It doubles as the ring fills. Rows that are not yet in use have no priority."""
        return min(self.capacity, 1 << (len(self) - 1).bit_length())

    def draw(self, count: int, generator: torch.Generator) -> Tensor:
        """Rows [B]: one from each of B equal shares of the total priority."""
        totals = self._priorities[: self.reach].cumsum(0)
        within = torch.rand(count, generator=generator, device=generator.device)
        points = (torch.arange(count, device=generator.device) + within) * (totals[-1] / count)
        return torch.searchsorted(totals, points).clamp_(max=index(lambda: len(self) - 1))

    def corrections(self, rows: Tensor, beta: float | Tensor) -> Tensor:
        """Weights [B], at most 1, that undo the bias of a draw: not at all with `beta` 0, and fully with 1."""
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
