"""MuZero's replay buffer, which stores each transition with the policy target from its search."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.replay import PrioritisedReplay, Steps


class Advice(NamedTuple):
    """The training targets from N searches."""

    shares: Tensor  # [N, K]: a probability for each edge of the root
    moves: Tensor | None  # [N, K] or [N, K, A]: each edge's action, if actions are sampled


class GameBuffer(PrioritisedReplay):
    """A replay buffer with search targets. Episodes are not cut into segments, so an n-step target can reach freely."""

    def __init__(self, capacity: int, worlds: int, network: Network, inputs: torch.dtype = torch.float32) -> None:
        super().__init__(capacity, worlds, network, inputs)
        blueprint, actions = network.blueprint, self.steps.actions
        samples = blueprint.search.samples if blueprint.search else None
        self.advice = Advice(
            shares=self.steps.rewards.new_empty(self.capacity, samples or blueprint.actions),
            moves=actions.new_empty(self.capacity, samples, *actions.shape[1:]) if samples else None,
        )
        self.allowed = torch.empty_like(self.steps.next_allowed)
        self.chance = self.steps.rewards.new_zeros(self.capacity, dtype=torch.int64)

    def remember(self, steps: Steps, allowed: Tensor, advice: Advice, chance: Tensor | None) -> None:
        """Add one transition from each world, with its action mask, search targets and chance outcome."""
        self.add(steps)
        self.allowed[self._newest] = allowed
        self.advise(self._newest, advice)
        if chance is not None:
            self.chance[self._newest] = chance

    def advise(self, rows: Tensor | slice, advice: Advice) -> None:
        for column, values in zip(self.advice, advice, strict=True):
            if column is not None and values is not None:
                column[rows] = values

    def _columns(self) -> dict[str, Tensor]:
        own = {"policy_target": self.advice.shares, "action_mask": self.allowed, "chance_codes": self.chance}
        sampled = {} if self.advice.moves is None else {"sampled_actions": self.advice.moves}
        return super()._columns() | own | sampled
