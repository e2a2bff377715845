"""The buffer of demonstrations that behaviour cloning cycles through."""

from dataclasses import dataclass

import torch
from torch import Tensor

from worldloom.agents.graphs import index, on_host
from worldloom.agents.networks import Network
from worldloom.agents.state import Stateful

_STEPS_A_READING = 256


@dataclass(frozen=True)
class Examples:
    """N demonstrated steps, in order, with one episode following another."""

    observations: Tensor  # [N, O]
    allowed: Tensor  # [N, A] bool
    actions: Tensor  # [N]
    last: Tensor  # [N] bool: True on an episode's last step


class Tape(Stateful):
    """Reads demonstrations in order with evenly spaced cursors, each of which carries its own recurrent state."""

    saved = {"_moved": "offset", "_memory": "hidden_state"}

    def __init__(self, examples: Examples, network: Network, length: int) -> None:
        """Each batch advances the cursors by `sequence_length` steps."""
        self._examples, self._network, self._length = examples, network, length
        steps, heads = len(examples.actions), max(1, _STEPS_A_READING // length)
        self._heads = torch.arange(heads, device=examples.actions.device) * steps // heads
        self._moved = 0
        self._memory = network.blank_memory(heads)

    def read(self) -> tuple[Tensor, Tensor, Tensor]:
        """Run the network on the next steps. Return its logits [B, A], the masks [B, A] and the expert actions [B]."""
        examples, network, heads = self._examples, self._network, self._heads + index(lambda: self._moved)
        memory = None if self._memory is None else self._memory.clone()
        rows, outputs = [], []
        for step in range(self._length):
            rows.append(row := (heads + step) % len(examples.actions))
            output, memory = network(network.prepare(examples.observations[row]), memory)
            outputs.append(output)
            memory = None if memory is None else memory.masked_fill(examples.last[row, None, None], 0)
        on_host(self._move_on)
        if self._memory is not None and memory is not None:
            self._memory.copy_(memory.detach())
        read = torch.cat(rows)
        return torch.cat(outputs)[:, : network.blueprint.actions], examples.allowed[read], examples.actions[read]

    def _move_on(self) -> None:
        self._moved += self._length
