"""Check, before training, that a plug-in encoder would learn, save and resume as the built-in layers do."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Generator, Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from worldloom.agents.networks.plugin_encoder import PluginEncoder
from worldloom.global_rng import GlobalRngState, seeded_global_rng

_ROWS = 8
_STORED_TYPES = (
    *(torch.float16, torch.float32, torch.float64, torch.bool),
    *(torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64),
)
_REGISTER_IT = "keep what it must remember in parameters, or in persistent buffers made by `register_buffer`"


def require_trainable(build: Callable[[int], PluginEncoder]) -> None:
    """Raise WorldloomError unless the encoder that `build` makes from a seed can be trained. The checks use copies."""
    encoder = build(0)
    inputs = encoder.example_inputs(_ROWS)
    _check_tensors(encoder)
    if changed := _first_difference(encoder.state_dict(), build(0).state_dict()):
        raise encoder.refusal(
            f"the seed does not decide its initial {changed}", "draw from torch's, numpy's or Python's global generator"
        )
    _check_evaluation(encoder, inputs)
    with torch.enable_grad():
        _check_training(encoder, inputs)
    _check_reloading(encoder, build(1), inputs)


def _check_tensors(encoder: PluginEncoder) -> None:
    for name, weights in encoder.module.named_parameters():
        if weights.requires_grad and weights.dtype != torch.float32:
            raise encoder.refusal(f"its parameter {name} is {weights.dtype}", "the optimiser trains only torch.float32")
    for name, tensor in encoder.module.state_dict().items():
        is_dense = isinstance(tensor, Tensor) and tensor.layout == torch.strided
        if "/" in name or not is_dense or tensor.dtype not in _STORED_TYPES:
            hint = "it holds dense tensors of numpy's real types, under names with no slash"
            raise encoder.refusal(f"a checkpoint cannot hold its {name}", hint)


@torch.no_grad()
def _check_evaluation(encoder: PluginEncoder, inputs: Tensor) -> None:
    """An action must follow from one observation and the weights, or replays and exports would differ."""
    before, features = _copy(encoder.state_dict()), encoder(inputs)
    if not features.isfinite().all():
        raise encoder.refusal("its output is not finite", "look for a logarithm, a root or a division of an input")
    if changed := _first_difference(before, encoder.state_dict()):
        raise encoder.refusal(f"its {changed} changes in evaluation mode", "change it only `if self.training`")
    if not torch.equal(features, encoder(inputs)):
        raise encoder.refusal(
            "it gives different outputs for the same input in evaluation mode",
            "draw random numbers only `if self.training`. For memory, choose the recurrent type of network.",
        )
    if not _are_close(features, torch.cat([encoder(part) for part in inputs.split([1, _ROWS - 1])])):
        raise encoder.refusal(
            "in evaluation mode its output for one observation depends on the rest of the batch",
            "give attention `batch_first=True`, and let batch norm keep running statistics",
        )


def _check_training(encoder: PluginEncoder, inputs: Tensor) -> None:
    """Take a step as the optimiser would, and require that a pass can be repeated from what a checkpoint holds."""
    trainable = {name: weights for name, weights in encoder.module.named_parameters() if weights.requires_grad}
    if trainable:
        vector_to_parameters(flat := parameters_to_vector(trainable.values()).detach(), trainable.values())
    with seeded_global_rng(0), (global_rng := GlobalRngState()):
        features = encoder(inputs, Generator().manual_seed(0))
    if encoder.capturable and global_rng.was_used:
        raise encoder.refusal("it says that it is capturable, but draws random numbers", "remove `capturable`")
    if trainable and features.requires_grad:
        with encoder.reporting("in its backward pass"):
            gradients = torch.autograd.grad(features.sum(), [*trainable.values()], materialize_grads=True)
        for name, gradient in zip(trainable, gradients, strict=True):
            if gradient.layout != torch.strided:
                raise encoder.refusal(f"the gradient of its {name} is sparse", "remove `sparse=True`")
        flat.add_(torch.randn(flat.shape, generator=Generator().manual_seed(0)), alpha=0.01)
    state, attributes = _copy(encoder.state_dict()), _attributes(encoder)
    features = encoder(inputs, Generator().manual_seed(1))
    if changed := _first_difference(attributes, _attributes(encoder)):
        raise encoder.refusal(f"training changes or replaces its {changed}, which no checkpoint holds", _REGISTER_IT)
    encoder.load_state_dict(state)
    if not _are_close(features, encoder(inputs, Generator().manual_seed(1))):
        raise encoder.refusal(
            "a pass in training mode cannot be repeated, so a run would not resume exactly",
            f"draw only from the global generators, and {_REGISTER_IT}",
        )


@torch.no_grad()
def _check_reloading(trained: PluginEncoder, other: PluginEncoder, inputs: Tensor) -> None:
    other.load_state_dict(trained.state_dict())
    if not _are_close(trained(inputs), other(inputs)):
        raise trained.refusal("its output depends on something that its `state_dict` leaves out", _REGISTER_IT)


def _attributes(encoder: PluginEncoder) -> dict[str, Any]:
    """Return every module's plain numbers, such as a count of steps, and the identity of each parameter."""
    numbers = {
        f"{path}.{name}".lstrip("."): value
        for path, module in encoder.module.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, int | float)
    }
    return numbers | {name: id(weights) for name, weights in encoder.module.named_parameters()}


def _copy(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in state.items()}


def _first_difference(before: Mapping[str, Any], after: Mapping[str, Any]) -> str | None:
    def is_same(first: Any, second: Any) -> bool:
        return torch.equal(first, second) if isinstance(first, Tensor) else first is second or first == second

    changed = (name for name in after if name not in before or not is_same(before[name], after[name]))
    return next((name.removeprefix("module.") for name in changed), None)


def _are_close(first: Tensor, second: Tensor) -> bool:
    tolerance = 1e-4 * float(first.detach().nan_to_num().abs().max())
    return first.shape == second.shape and torch.allclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
