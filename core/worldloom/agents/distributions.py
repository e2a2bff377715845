"""Action distributions: a masked categorical for discrete actions, and a diagonal Gaussian for continuous ones."""

import math

import torch
from torch import Tensor

from worldloom.agents import choices, losses

HALF_LOG_TAU = math.log(math.tau) / 2


class Categorical:
    """A softmax over the allowed actions. Logits and masks are [B, A], and actions [B]."""

    def __init__(self, scores: Tensor, allowed: Tensor) -> None:
        self._log_probabilities = choices.masked(scores, allowed).log_softmax(1)

    def sample(self, generator: torch.Generator) -> Tensor:
        return choices.sample(self._log_probabilities, generator)

    def log_probability(self, actions: Tensor) -> Tensor:
        return self._log_probabilities.gather(1, actions[:, None]).squeeze(1)

    def mean_entropy(self) -> Tensor:
        return losses.entropy(self._log_probabilities).mean()


class Gaussian:
    """A diagonal Gaussian. Means and actions are [B, A], and the log standard deviations [A] or [B, A]."""

    def __init__(self, means: Tensor, log_spread: Tensor) -> None:
        self._means = means
        self._log_spread = log_spread

    def sample(self, generator: torch.Generator) -> Tensor:
        noise = torch.randn(self._means.shape, generator=generator, device=generator.device)
        return self._means.addcmul(noise, self._log_spread.exp())

    def log_probability(self, actions: Tensor) -> Tensor:
        deviations = (actions - self._means) / self._log_spread.exp()
        return -(deviations.square() / 2 + (self._log_spread + HALF_LOG_TAU)).sum(1)

    def mean_entropy(self) -> Tensor:
        return (self._log_spread + (HALF_LOG_TAU + 0.5)).sum(-1).mean()
