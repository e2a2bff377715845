"""Action heads, which give meaning to a network's action outputs. There is one for each form of `ActionSpec`.

Outputs and masks are [B, A]. Every method but `greedy` may be captured in a CUDA graph.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from worldloom.agents.networks import action_selection
from worldloom.agents.networks.distributions import Categorical, ChoiceBlocks, Distribution, Gaussian, MultiCategorical
from worldloom.errors import WorldloomError
from worldloom.universe.spaces import ActionAxis, ActionSpec


class ActionHead(ABC):
    """Turns action outputs into a distribution to explore with, or into the greedy action."""

    dtype = torch.int64

    def __init__(self, spec: ActionSpec) -> None:
        super().__init__()
        self.action_spec = spec

    @abstractmethod
    def distribution(self, outputs: Tensor, action_mask: Tensor, std_scale: Tensor | None = None) -> Distribution:
        """Return the policy under an `effective_mask`. `std_scale` [B] multiplies any standard deviation."""

    @abstractmethod
    def greedy(self, outputs: Tensor, action_masks: ArrayLike | None) -> Tensor:
        """Return the best allowed actions for outputs on the CPU that have been through `to_world`."""

    @abstractmethod
    def normalised_entropy(self, entropy: Tensor, action_masks: Tensor) -> Tensor:
        """Return a mean entropy as a fraction of that of a uniform policy under effective masks [T, W, A]."""

    @abstractmethod
    def encode(self, actions: Tensor) -> Tensor:
        """Return actions as floats [B, A] for a model to read: one-hot for each choice, and numbers as they are."""

    @abstractmethod
    def prediction_loss(self, outputs: Tensor, encoded_actions: Tensor) -> Tensor:
        """Return the loss [B] of outputs that are meant to predict actions which `encode` gave."""

    def effective_mask(self, action_mask: Tensor) -> Tensor:
        """Return a world's mask as an agent obeys it: a choice with no allowed option allows all of its own."""
        return action_mask >= action_mask.any(1, keepdim=True)

    def to_world(self, values: Tensor) -> Tensor:
        """Convert actions or outputs from the network's units to the world's. Indices and logits have no units."""
        return values

    def mask_tensor(self, action_masks: ArrayLike | None, shape: torch.Size) -> Tensor:
        """Return the effective masks for those that a caller gave, which must have this shape. None allows all."""
        try:
            masks = torch.from_numpy(np.ones(shape, bool) if action_masks is None else np.array(action_masks, bool))
        except ValueError:
            raise WorldloomError(f"the action masks must be one array of the shape {tuple(shape)}") from None
        if masks.shape != shape:
            raise WorldloomError(f"the action masks must have the shape {tuple(shape)}, not {tuple(masks.shape)}")
        return self.effective_mask(masks)


class CategoricalHead(ActionHead):
    """The outputs are the logits, or the Q-values, of one list of actions."""

    def distribution(self, outputs: Tensor, action_mask: Tensor, std_scale: Tensor | None = None) -> Categorical:
        return Categorical(outputs, action_mask)

    def greedy(self, outputs: Tensor, action_masks: ArrayLike | None) -> Tensor:
        return action_selection.masked_argmax(outputs, self.mask_tensor(action_masks, outputs.shape))

    def normalised_entropy(self, entropy: Tensor, action_masks: Tensor) -> Tensor:
        return entropy / action_masks.sum(2).log().mean().clamp(min=1e-8)

    def encode(self, actions: Tensor) -> Tensor:
        return action_selection.one_hot(actions, self.action_spec.size)

    def prediction_loss(self, outputs: Tensor, encoded_actions: Tensor) -> Tensor:
        return functional.cross_entropy(outputs, encoded_actions, reduction="none")


class MultiCategoricalHead(ActionHead):
    """The outputs are the logits of several choices, side by side."""

    def __init__(self, spec: ActionSpec) -> None:
        super().__init__(spec)
        self.blocks = ChoiceBlocks([choice.size for choice in spec.choices])

    def distribution(self, outputs: Tensor, action_mask: Tensor, std_scale: Tensor | None = None) -> MultiCategorical:
        return MultiCategorical(outputs, action_mask, self.blocks)

    def greedy(self, outputs: Tensor, action_masks: ArrayLike | None) -> Tensor:
        logits = action_selection.mask_logits(outputs, self.mask_tensor(action_masks, outputs.shape))
        return self.blocks.join(block.argmax(1) for block in self.blocks.split_options(logits))

    def normalised_entropy(self, entropy: Tensor, action_masks: Tensor) -> Tensor:
        allowed = self.blocks.join(block.sum(1) for block in self.blocks.split_options(action_masks.flatten(0, 1)))
        return entropy / allowed.log().sum(1).mean().clamp(min=1e-8)

    def encode(self, actions: Tensor) -> Tensor:
        return self.blocks.join(map(action_selection.one_hot, self.blocks.split_actions(actions), self.blocks.sizes))

    def prediction_loss(self, outputs: Tensor, encoded_actions: Tensor) -> Tensor:
        pairs = zip(self.blocks.split_options(outputs), self.blocks.split_options(encoded_actions), strict=True)
        return self.blocks.join(functional.cross_entropy(*pair, reduction="none") for pair in pairs).sum(1)

    def effective_mask(self, action_mask: Tensor) -> Tensor:
        return self.blocks.join(map(action_selection.allow_all_if_empty, self.blocks.split_options(action_mask)))


class GaussianHead(ActionHead, nn.Module):
    """The outputs are the means of a Gaussian over continuous actions, whose log standard deviation is learned.

    A network works in units in which the bounds are -1 and 1. An unbounded axis keeps the world's units. With
    `squashes`, actions pass through a tanh, and the standard deviation applies before it.
    """

    dtype = torch.float32
    low: Tensor
    high: Tensor
    centre: Tensor
    radius: Tensor

    def __init__(self, spec: ActionSpec) -> None:
        super().__init__(spec)
        self.squashes = False
        self.log_std = nn.Parameter(torch.zeros(spec.size))
        for name in ("low", "high", "centre", "radius"):
            self.register_buffer(name, torch.zeros(spec.size))

    def set_bounds(self, axes: Sequence[ActionAxis]) -> None:
        low, high = torch.tensor([(axis.low, axis.high) for axis in axes], dtype=torch.float32).unbind(1)
        self.low.copy_(low.nan_to_num())
        self.high.copy_(high.nan_to_num())
        bounded = (high - low).isfinite()
        self.centre.copy_(torch.where(bounded, (low + high) / 2, 0))
        self.radius.copy_(torch.where(bounded, (high - low) / 2, 1))

    def distribution(self, outputs: Tensor, action_mask: Tensor, std_scale: Tensor | None = None) -> Gaussian:
        return Gaussian(outputs, self.log_std if std_scale is None else self.log_std + std_scale.log()[:, None])

    def greedy(self, outputs: Tensor, action_masks: ArrayLike | None) -> Tensor:
        return outputs

    def normalised_entropy(self, entropy: Tensor, action_masks: Tensor) -> Tensor:
        """This is the width of a uniform distribution of equal entropy, as a fraction of the range from -1 to 1."""
        return (entropy / self.action_spec.size).exp() / 2

    def encode(self, actions: Tensor) -> Tensor:
        return actions

    def prediction_loss(self, outputs: Tensor, encoded_actions: Tensor) -> Tensor:
        return (outputs - encoded_actions).square().mean(1)

    def to_world(self, values: Tensor) -> Tensor:
        """Numbers are rescaled, and clipped to their bounds."""
        return (self.centre + self.radius * (values.tanh() if self.squashes else values)).clamp(self.low, self.high)


_HEADS: dict[str, type[ActionHead]] = {
    "discrete": CategoricalHead,
    "multi-discrete": MultiCategoricalHead,
    "continuous": GaussianHead,
}


def build_action_head(spec: ActionSpec) -> ActionHead:
    return _HEADS[spec.form](spec)
