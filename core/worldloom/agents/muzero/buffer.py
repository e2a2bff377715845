"""MuZero's replay buffer, which stores each transition with the policy target from its search."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.buffers.replay import PrioritisedReplayBuffer, TransitionBatch
from worldloom.agents.networks.network import Network


class SearchTargets(NamedTuple):
    """The training targets from N searches."""

    policy_target: Tensor  # [N, K]: a probability for each edge of the root
    sampled_actions: Tensor | None  # [N, K] or [N, K, A]: each edge's action, if actions are sampled


class MuZeroReplayBuffer(PrioritisedReplayBuffer):
    """A replay buffer with search targets. Episodes are not cut into segments, so an n-step target can reach freely."""

    def __init__(self, capacity: int, worlds: int, network: Network, input_dtype: torch.dtype = torch.float32) -> None:
        super().__init__(capacity, worlds, network, input_dtype)
        spec, actions = network.spec, self.transitions.actions
        samples = spec.search.samples if spec.search else None
        self.search_targets = SearchTargets(
            policy_target=self.transitions.rewards.new_empty(self.capacity, samples or spec.num_actions),
            sampled_actions=actions.new_empty(self.capacity, samples, *actions.shape[1:]) if samples else None,
        )
        self.action_mask = torch.empty_like(self.transitions.next_action_mask)
        self.chance_codes = self.transitions.rewards.new_zeros(self.capacity, dtype=torch.int64)

    def add_with_targets(
        self, transitions: TransitionBatch, action_mask: Tensor, targets: SearchTargets, chance_codes: Tensor | None
    ) -> None:
        """Add one transition from each world, with its action mask, search targets and chance outcome."""
        self.add(transitions)
        rows = self._newest_rows()
        self.action_mask[rows] = action_mask
        self.set_targets(rows, targets)
        if chance_codes is not None:
            self.chance_codes[rows] = chance_codes

    def set_targets(self, rows: Tensor | slice, targets: SearchTargets) -> None:
        for column, values in zip(self.search_targets, targets, strict=True):
            if column is not None and values is not None:
                column[rows] = values

    def _columns(self) -> dict[str, Tensor]:
        extra = {
            "policy_target": self.search_targets.policy_target,
            "action_mask": self.action_mask,
            "chance_codes": self.chance_codes,
        }
        sampled = (
            {}
            if self.search_targets.sampled_actions is None
            else {"sampled_actions": self.search_targets.sampled_actions}
        )
        return super()._columns() | extra | sampled
