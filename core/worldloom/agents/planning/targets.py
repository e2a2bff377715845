"""Build MuZero's training batches: the policy, value and reward targets along an unroll. Tensors are time first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from worldloom.agents.graphs import is_capturing
from worldloom.agents.planning.buffer import GameBuffer
from worldloom.universe.universe import Symmetry


class Symmetries(NamedTuple):
    """A game's S symmetries, as permutations on the learner's device."""

    inputs: Tensor  # [S, I]: the source index of each transformed input
    actions: Tensor  # [S, A]: the source index of each transformed action
    new_actions: Tensor  # [S, A]: what each action becomes
    new_codes: Tensor  # [S, C]: what each chance code becomes

    @classmethod
    def of(cls, symmetries: Sequence[Symmetry], device: torch.device) -> Self:
        inputs, actions, codes = (
            torch.from_numpy(np.stack(rows)).to(device)
            for rows in zip(*((each.inputs, each.actions, each.chance_codes) for each in symmetries), strict=True)
        )
        return cls(inputs, actions, actions.argsort(), codes.argsort())


class Lesson(NamedTuple):
    """B sequences of K actions, and so of K + 1 states. Past the end of an episode the actions are random."""

    inputs: Tensor  # [K + 1, B, I]: not normalised
    moves: Tensor  # [K, B] or [K, B, A]
    chance: Tensor  # [K, B]
    rewards: Tensor  # [K, B]
    values: Tensor  # [K + 1, B]
    shares: Tensor  # [K + 1, B, slots]
    candidates: Tensor | None  # [K + 1, B, slots] or [K + 1, B, slots, A], if actions are sampled
    is_real: Tensor  # [K + 1, B] bool: the state is within its episode, and has a policy target
    is_known: Tensor  # [K + 1, B] bool: `step_mask`, or an absorbing state, whose reward and value are 0

    def rearranged(self, symmetries: Symmetries, number: int | Tensor) -> "Lesson":
        """Return the batch under one of the symmetries, whose index may be a tensor of shape [1]."""
        inputs, actions, new_actions, new_codes = (table[number].flatten() for table in symmetries)
        return self._replace(
            inputs=self.inputs.index_select(2, inputs),
            moves=new_actions[self.moves],
            chance=new_codes[self.chance] if len(new_codes) else self.chance,
            shares=self.shares.index_select(2, actions) if self.candidates is None else self.shares,
            candidates=None if self.candidates is None else new_actions[self.candidates],
        )


def lesson_from(
    buffer: GameBuffer,
    starts: Tensor,
    *,
    unroll: int,
    n_step: int,
    discount: float,
    value_of: Callable[[Tensor], Tensor],
    generator: torch.Generator,
) -> Lesson:
    """Build the batch of unrolls that begin at the buffer's rows `starts` [B].

    `discount` is negative where players take turns. `value_fn` values inputs [N, I] for the player to move. At a time
    limit, or at the newest step, values bootstrap from the last observation, and later steps are masked.
    """
    steps, window = buffer.steps, buffer.window(starts, unroll + n_step)
    rewards, terminated = steps.rewards[window.rows] * window.real, steps.terminated[window.rows]
    sums, factors, ends = n_step_returns(rewards, discount * ~terminated, window.real, unroll + 1, n_step)
    leaning, last_rows = factors != 0, window.rows.gather(0, ends)
    if is_capturing() or not leaning.is_cpu:
        values = value_of(steps.next_inputs[last_rows.flatten()].float()).view_as(sums)
        sums += torch.where(leaning, factors * values, 0)
    elif leaning.any():  # Few do in a game, but selecting them would sync with a GPU.
        sums[leaning] += factors[leaning] * value_of(steps.next_inputs[last_rows[leaning]].float())
    rows, is_real = window.rows[: unroll + 1], window.real[: unroll + 1]
    moves, actions = steps.actions[rows[:-1]], steps.next_allowed.shape[1]
    if moves.is_floating_point():
        arbitrary = torch.randn(moves.shape, generator=generator, device=moves.device)
        moves = torch.where(is_real[:-1, :, None], moves, arbitrary)
    else:
        arbitrary = torch.randint(actions, moves.shape, generator=generator, device=moves.device)
        moves = torch.where(is_real[:-1], moves, arbitrary)
    return Lesson(
        inputs=torch.cat([steps.inputs[rows[:1]], steps.next_inputs[rows[:-1]]]).float(),
        moves=moves,
        chance=buffer.chance[rows[:-1]],
        rewards=rewards[:unroll],
        values=sums,
        shares=buffer.advice.shares[rows],
        candidates=None if buffer.advice.moves is None else buffer.advice.moves[rows],
        is_real=is_real,
        is_known=is_real | terminated[: unroll + 1],
    )


def n_step_returns(
    rewards: Tensor, discounts: Tensor, real: Tensor, count: int, n: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the parts of the n-step returns of the first `count` of L = count + n - 1 steps, each [count, B].

    They are the discounted sum of up to n rewards, the discount on the bootstrap value, and the step whose next state
    has that value.

    rewards, discounts, valid: [L, B]. A discount is 0 at termination. Padding comes last, and has no reward.
    """
    products = torch.where(real, discounts, 1).unfold(0, n, 1).cumprod(2)
    ahead = rewards.unfold(0, n, 1)
    sums = ahead[..., 0] + (ahead[..., 1:] * products[..., :-1]).sum(2)
    ends = torch.arange(n - 1, n - 1 + count, device=real.device)[:, None].minimum(real.sum(0) - 1)
    return sums, products[..., -1] * real[:count], ends
