"""Build MuZero's training batches: the policy, value and reward targets along an unroll. Tensors are time first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.cuda_graphs import is_capturing
from worldloom.agents.muzero.buffer import MuZeroReplayBuffer
from worldloom.universe.universe import Symmetry


class SymmetryTables(NamedTuple):
    """A game's S symmetries, as permutations on the learner's device."""

    inputs: Tensor  # [S, I]: the source index of each transformed input
    actions: Tensor  # [S, A]: the source index of each transformed action
    new_actions: Tensor  # [S, A]: what each action becomes
    new_codes: Tensor  # [S, C]: what each chance code becomes

    @classmethod
    def from_symmetries(cls, symmetries: Sequence[Symmetry], device: torch.device) -> Self:
        inputs, actions, codes = (
            torch.from_numpy(np.stack(rows)).to(device)
            for rows in zip(*((each.inputs, each.actions, each.chance_codes) for each in symmetries), strict=True)
        )
        return cls(inputs, actions, actions.argsort(), codes.argsort())


class UnrollBatch(NamedTuple):
    """B sequences of K actions, and so of K + 1 states. Past the end of an episode the actions are random."""

    inputs: Tensor  # [K + 1, B, I]: not normalised
    actions: Tensor  # [K, B] or [K, B, A]
    chance_codes: Tensor  # [K, B]
    rewards: Tensor  # [K, B]
    values: Tensor  # [K + 1, B]
    policy_target: Tensor  # [K + 1, B, slots]
    sampled_actions: Tensor | None  # [K + 1, B, slots] or [K + 1, B, slots, A], if actions are sampled
    step_mask: Tensor  # [K + 1, B] bool: the state is within its episode, and has a policy target
    value_mask: Tensor  # [K + 1, B] bool: `step_mask`, or an absorbing state, whose reward and value are 0

    def transformed(self, symmetries: SymmetryTables, index: int | Tensor) -> "UnrollBatch":
        """Return the batch under one of the symmetries, whose index may be a tensor of shape [1]."""
        inputs, actions, new_actions, new_codes = (table[index].flatten() for table in symmetries)
        return self._replace(
            inputs=self.inputs.index_select(2, inputs),
            actions=new_actions[self.actions],
            chance_codes=new_codes[self.chance_codes] if len(new_codes) else self.chance_codes,
            policy_target=self.policy_target.index_select(2, actions)
            if self.sampled_actions is None
            else self.policy_target,
            sampled_actions=None if self.sampled_actions is None else new_actions[self.sampled_actions],
        )


def make_unroll_batch(
    buffer: MuZeroReplayBuffer,
    starts: Tensor,
    *,
    unroll: int,
    n_step: int,
    discount: float,
    value_fn: Callable[[Tensor], Tensor],
    generator: torch.Generator,
) -> UnrollBatch:
    """Build the batch of unrolls that begin at the buffer's rows `starts` [B].

    `discount` is negative where players take turns. `value_fn` values inputs [N, I] for the player to move. At a time
    limit, or at the newest step, values bootstrap from the last observation, and later steps are masked.
    """
    transitions, sequences = buffer.transitions, buffer.sequences(starts, unroll + n_step)
    rewards, terminated = transitions.rewards[sequences.rows] * sequences.valid, transitions.terminated[sequences.rows]
    returns, bootstrap_discounts, ends = n_step_returns(
        rewards, discount * ~terminated, sequences.valid, unroll + 1, n_step
    )
    bootstraps, last_rows = bootstrap_discounts != 0, sequences.rows.gather(0, ends)
    if is_capturing() or not bootstraps.is_cpu:
        values = value_fn(transitions.next_inputs[last_rows.flatten()].float()).view_as(returns)
        returns += torch.where(bootstraps, bootstrap_discounts * values, 0)
    elif bootstraps.any():  # Few do in a game, but selecting them would sync with a GPU.
        returns[bootstraps] += bootstrap_discounts[bootstraps] * value_fn(
            transitions.next_inputs[last_rows[bootstraps]].float()
        )
    rows, step_mask = sequences.rows[: unroll + 1], sequences.valid[: unroll + 1]
    actions, num_actions = transitions.actions[rows[:-1]], transitions.next_action_mask.shape[1]
    if actions.is_floating_point():
        random_actions = torch.randn(actions.shape, generator=generator, device=actions.device)
        actions = torch.where(step_mask[:-1, :, None], actions, random_actions)
    else:
        random_actions = torch.randint(num_actions, actions.shape, generator=generator, device=actions.device)
        actions = torch.where(step_mask[:-1], actions, random_actions)
    return UnrollBatch(
        inputs=torch.cat([transitions.inputs[rows[:1]], transitions.next_inputs[rows[:-1]]]).float(),
        actions=actions,
        chance_codes=buffer.chance_codes[rows[:-1]],
        rewards=rewards[:unroll],
        values=returns,
        policy_target=buffer.search_targets.policy_target[rows],
        sampled_actions=None
        if buffer.search_targets.sampled_actions is None
        else buffer.search_targets.sampled_actions[rows],
        step_mask=step_mask,
        value_mask=step_mask | terminated[: unroll + 1],
    )


def n_step_returns(
    rewards: Tensor, discounts: Tensor, valid: Tensor, count: int, n: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the parts of the n-step returns of the first `count` of L = count + n - 1 steps, each [count, B].

    They are the discounted sum of up to n rewards, the discount on the bootstrap value, and the step whose next state
    has that value.

    rewards, discounts, valid: [L, B]. A discount is 0 at termination. Padding comes last, and has no reward.
    """
    cumulative_discounts = torch.where(valid, discounts, 1).unfold(0, n, 1).cumprod(2)
    reward_windows = rewards.unfold(0, n, 1)
    returns = reward_windows[..., 0] + (reward_windows[..., 1:] * cumulative_discounts[..., :-1]).sum(2)
    ends = torch.arange(n - 1, n - 1 + count, device=valid.device)[:, None].minimum(valid.sum(0) - 1)
    return returns, cumulative_discounts[..., -1] * valid[:count], ends
