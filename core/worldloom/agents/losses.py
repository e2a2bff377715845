"""The losses that several learners share. Each learner's own are in the `losses.py` of its folder."""

from torch import Tensor
from torch.nn import functional

from worldloom.universe.schema.brain import Loss


def entropy(log_probs: Tensor) -> Tensor:
    """The entropy [B], in nats, of categorical distributions [B, A]."""
    # exp is several times slower than softmax on the huge negative numbers that stand for forbidden actions.
    return -(log_probs.softmax(1) * log_probs).sum(1)


def value_loss(predicted: Tensor, target: Tensor, loss: Loss) -> Tensor:
    """The regression loss [B] that the pack chose for values: MSE, Huber or smooth L1."""
    match loss.type:
        case "mse":
            return functional.mse_loss(predicted, target, reduction="none")
        case "huber":
            return functional.huber_loss(predicted, target, reduction="none", delta=loss.huber_delta)
        case "smooth_l1":
            return functional.smooth_l1_loss(predicted, target, reduction="none")
