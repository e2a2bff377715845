"""Action distributions: a masked categorical, a product of those for several choices, and a diagonal Gaussian."""

import math
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Protocol

import torch
from torch import Tensor

from worldloom.agents import losses
from worldloom.agents.networks import action_selection

LOG_SQRT_2PI = math.log(math.tau) / 2


class Distribution(Protocol):
    """A policy's distribution over actions in each of B states."""

    def sample(self, generator: torch.Generator) -> Tensor: ...

    def log_prob(self, actions: Tensor) -> Tensor: ...

    def mean_entropy(self) -> Tensor: ...


class Categorical:
    """A softmax over the allowed actions. Logits and masks are [B, A], and actions [B]."""

    def __init__(self, logits: Tensor, action_mask: Tensor) -> None:
        self.log_probs = action_selection.mask_logits(logits, action_mask).log_softmax(1)
        """The log probability [B, A] of every action, which is hugely negative for a masked one."""

    def sample(self, generator: torch.Generator) -> Tensor:
        return action_selection.sample(self.log_probs, generator)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.log_probs.gather(1, actions[:, None]).squeeze(1)

    def mean_entropy(self) -> Tensor:
        return losses.entropy(self.log_probs).mean()


class ChoiceBlocks:
    """Groups consecutive choices of equal size into blocks, so that a hundred buttons cost as few operations as one.

    Within a block, each choice of each of the B samples is a row.
    """

    def __init__(self, choice_sizes: Sequence[int]) -> None:
        runs = [(size, len(list(run))) for size, run in groupby(choice_sizes)]
        self.sizes, self.counts = [size for size, _ in runs], [count for _, count in runs]
        self.widths = [size * count for size, count in runs]

    def split_options(self, values: Tensor) -> list[Tensor]:
        """Split values [B, A], one for each option, into blocks [B × count, size]."""
        return [part.reshape(-1, size) for part, size in zip(values.split(self.widths, 1), self.sizes, strict=True)]

    def split_actions(self, actions: Tensor) -> list[Tensor]:
        """Split actions [B, K] into blocks [B × count]."""
        return [part.reshape(-1) for part in actions.split(self.counts, 1)]

    def join(self, blocks: Iterable[Tensor]) -> Tensor:
        """Undo either split: blocks [B × count] give [B, K], and blocks [B × count, size] give [B, A]."""
        parts = zip(blocks, self.counts, strict=True)
        return torch.cat([block.unflatten(0, (-1, count)).flatten(1) for block, count in parts], 1)


class MultiCategorical:
    """Independent masked categoricals for K choices. Logits and masks are [B, A], and actions [B, K]."""

    def __init__(self, logits: Tensor, action_mask: Tensor, blocks: ChoiceBlocks) -> None:
        self._blocks = blocks
        self._parts = list(map(Categorical, blocks.split_options(logits), blocks.split_options(action_mask)))

    def sample(self, generator: torch.Generator) -> Tensor:
        return self._blocks.join(part.sample(generator) for part in self._parts)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._blocks.join(map(Categorical.log_prob, self._parts, self._blocks.split_actions(actions))).sum(1)

    def mean_entropy(self) -> Tensor:
        parts = zip(self._parts, self._blocks.counts, strict=True)
        return torch.stack([count * part.mean_entropy() for part, count in parts]).sum()


class Gaussian:
    """A diagonal Gaussian. Means and actions are [B, A], and the log standard deviations [A] or [B, A]."""

    def __init__(self, means: Tensor, log_std: Tensor) -> None:
        self._means = means
        self._log_std = log_std

    def sample(self, generator: torch.Generator) -> Tensor:
        noise = torch.randn(self._means.shape, generator=generator, device=generator.device)
        return self._means.addcmul(noise, self._log_std.exp())

    def log_prob(self, actions: Tensor) -> Tensor:
        z_scores = (actions - self._means) / self._log_std.exp()
        return -(z_scores.square() / 2 + (self._log_std + LOG_SQRT_2PI)).sum(1)

    def mean_entropy(self) -> Tensor:
        return (self._log_std + (LOG_SQRT_2PI + 0.5)).sum(-1).mean()
