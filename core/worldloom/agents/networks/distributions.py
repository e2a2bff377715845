"""Action distributions: a masked categorical for discrete actions, and a diagonal Gaussian for continuous ones."""

import math

import torch
from torch import Tensor

from worldloom.agents import losses
from worldloom.agents.networks import action_selection

LOG_SQRT_2PI = math.log(math.tau) / 2


class Categorical:
    """A softmax over the allowed actions. Logits and masks are [B, A], and actions [B]."""

    def __init__(self, logits: Tensor, action_mask: Tensor) -> None:
        self._log_probs = action_selection.mask_logits(logits, action_mask).log_softmax(1)

    def sample(self, generator: torch.Generator) -> Tensor:
        return action_selection.sample(self._log_probs, generator)

    def log_prob(self, actions: Tensor) -> Tensor:
        return self._log_probs.gather(1, actions[:, None]).squeeze(1)

    def mean_entropy(self) -> Tensor:
        return losses.entropy(self._log_probs).mean()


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
