"""DQN's loss and its targets, as pure functions of tensors."""

from typing import NamedTuple

import torch
from torch import Tensor

from worldloom.agents.buffers.replay import ReplayBuffer, TransitionBatch
from worldloom.agents.losses import value_loss
from worldloom.agents.networks import action_selection
from worldloom.universe.schema.brain import Loss


class DQNBatch(NamedTuple):
    """B steps from the replay buffer. For a recurrent network they are sequences, flattened with time first."""

    inputs: Tensor  # [B, I]: normalised
    actions: Tensor  # [B]
    targets: Tensor  # [B]: the n-step returns
    weights: Tensor  # [B]: each step's share of the loss, times any importance weight; 0 for a sequence's padding
    replay: ReplayBuffer
    rows: Tensor  # [B]

    @property
    def rewards(self) -> Tensor:
        """The rewards [B], not normalised."""
        return self.replay.transitions.rewards[self.rows]

    @property
    def transitions(self) -> TransitionBatch:
        """All that is stored of these steps, such as the next inputs."""
        return self.replay.gather(self.rows)


class DQNOutputs(NamedTuple):
    """What the online network computes for the B steps of a batch."""

    features: Tensor  # [B, F]: what the head reads
    q_values: Tensor  # [B, A]
    q_taken: Tensor  # [B]: the Q-values of the batch's actions


def dqn_loss(batch: DQNBatch, outputs: DQNOutputs, loss: Loss) -> Tensor:
    """DQN's whole loss, a scalar: the weighted regression of the Q-values of the actions taken on their targets."""
    return (value_loss(outputs.q_taken, batch.targets, loss) * batch.weights).sum()


def n_step_targets(rewards: Tensor, discounts: Tensor, next_values: Tensor, *, last: Tensor, n: int) -> Tensor:
    """The n-step return of each step: up to `n` discounted rewards, then a bootstrap value. All are [T, B], time first.

    discounts: 0 at termination, but not at truncation.
    next_values: the value of each step's next state.
    last: bool, True where the next row is not the next step, as in the whole of the last row.
    """
    targets = rewards + discounts * next_values
    for _ in range(min(n, len(rewards)) - 1):
        targets = rewards + discounts * torch.where(last, next_values, targets.roll(-1, 0))
    return targets


def greedy_values(selector_q: Tensor, target_q: Tensor, action_mask: Tensor) -> Tensor:
    """The Q-value [B] of the greedy allowed action, from Q-values [B, A].

    `selector_q` picks the action and `target_q` evaluates it. They come from the online and the target network in
    Double DQN (van Hasselt et al., 2016), and both from the target network otherwise.
    """
    return target_q.gather(1, action_selection.masked_argmax(selector_q, action_mask)[:, None]).squeeze(1)
