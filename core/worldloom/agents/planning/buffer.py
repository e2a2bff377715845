"""The memory of a learner that searches: each step, with what the search made of it."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.networks import Network
from worldloom.agents.replay import PrioritisedReplay, Steps


class Advice(NamedTuple):
    """What N searches found."""

    shares: Tensor  # [N, K]: the policy target
    moves: Tensor | None  # [N, K] or [N, K, A]: the actions that the shares are of, where those are drawn


class GameBuffer(PrioritisedReplay):
    """Episodes lie whole in the ring, so a target reaches as far as it needs with no segments to stitch."""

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
        """One step of every world."""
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
