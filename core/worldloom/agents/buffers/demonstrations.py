"""The buffer of demonstrations that behaviour cloning cycles through."""

from dataclasses import dataclass

import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import graph_index, increment_on_host
from worldloom.agents.networks.network import Network
from worldloom.agents.state import Stateful

_BATCH_STEPS = 256


@dataclass(frozen=True)
class DemoSteps:
    """N demonstrated steps, in order, with one episode following another."""

    observations: Tensor  # [N, O]
    action_mask: Tensor  # [N, A] bool
    actions: Tensor  # [N]
    last: Tensor  # [N] bool: True on an episode's last step


class DemoBuffer(Stateful):
    """Reads demonstrations in order with evenly spaced cursors, each of which carries its own recurrent state."""

    saved = {"_offset": "offset", "_recurrent_state": "hidden_state"}

    def __init__(self, demo_steps: DemoSteps, network: Network, sequence_length: int) -> None:
        """Each batch advances the cursors by `sequence_length` steps."""
        self._steps, self._network, self._sequence_length = demo_steps, network, sequence_length
        num_steps, num_cursors = len(demo_steps.actions), max(1, _BATCH_STEPS // sequence_length)
        self._cursors = torch.arange(num_cursors, device=demo_steps.actions.device) * num_steps // num_cursors
        self._offset = 0
        self._recurrent_state = network.initial_recurrent_state(num_cursors)

    def predict_next_batch(self) -> tuple[Tensor, Tensor, Tensor]:
        """Run the network on the next steps. Return its logits [B, A], the masks [B, A] and the expert actions [B]."""
        demo_steps, network, cursors = self._steps, self._network, self._cursors + graph_index(lambda: self._offset)
        recurrent_state = None if self._recurrent_state is None else self._recurrent_state.clone()
        rows, outputs = [], []
        for step in range(self._sequence_length):
            rows.append(row := (cursors + step) % len(demo_steps.actions))
            output, recurrent_state = network(network.preprocess(demo_steps.observations[row]), recurrent_state)
            outputs.append(output)
            recurrent_state = (
                None if recurrent_state is None else recurrent_state.masked_fill(demo_steps.last[row, None, None], 0)
            )
        increment_on_host(self, "_offset", self._sequence_length)
        if self._recurrent_state is not None and recurrent_state is not None:
            self._recurrent_state.copy_(recurrent_state.detach())
        indices = torch.cat(rows)
        return (
            torch.cat(outputs)[:, : network.spec.num_actions],
            demo_steps.action_mask[indices],
            demo_steps.actions[indices],
        )
