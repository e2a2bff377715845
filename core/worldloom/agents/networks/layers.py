"""The building blocks of networks: MLPs, convolutions, an LSTM and output heads.

Nothing here uses torch's global random generator, which other trainers in the process would disturb: weights are left
for `initialise` or a checkpoint to fill, and dropout acts only when it is given a generator.
"""

import itertools
import math
from collections.abc import Callable, Sequence

import torch
from torch import Generator, Tensor, nn
from torch.nn import functional

from worldloom.errors import WorldloomError
from worldloom.universe.schema.brain import Activation, Dueling, Lstm, Residual, VisionEncoder

_ACTIVATIONS: dict[Activation, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "swish": functional.silu,
    "tanh": torch.tanh,
    "elu": functional.elu,
}
_MAX_TOWER_SIDE = 19


class _DeferredInit(nn.Module):
    """A mixin that skips torch's own weight initialisation."""

    gain = 1.0
    """The factor on the standard deviation of the initial weights."""

    def reset_parameters(self) -> None:
        """Do nothing. torch's layers call this from their constructors."""


class Linear(_DeferredInit, nn.Linear): ...


class _Conv2d(_DeferredInit, nn.Conv2d): ...


class _Conv3d(_DeferredInit, nn.Conv3d): ...


class LstmCell(_DeferredInit, nn.LSTMCell): ...


class OutputLayer(Linear):
    """A linear layer that outputs logits, Q-values or a value."""

    gain = 0.01
    """A small gain, so that at first no action is preferred and every value is near 0."""


@torch.no_grad()
def initialise(network: nn.Module, generator: Generator) -> None:
    """Fill the weights from a normal distribution scaled by the fan-in, and zero the biases."""
    for module in network.modules():
        if not isinstance(module, _DeferredInit):
            continue
        for weights in module.parameters():
            if weights.dim() == 1:
                weights.zero_()
            else:
                weights.normal_(std=module.gain / math.sqrt(weights[0].numel()), generator=generator)
        if isinstance(module, LstmCell):
            # An open forget gate lets the first gradients reach far back.
            module.bias_hh.chunk(4)[1].fill_(1)


def _apply_dropout(values: Tensor, probability: float, dropout: Generator | None) -> Tensor:
    if dropout is None or probability == 0:
        return values
    return values * torch.empty_like(values).bernoulli_(1 - probability, generator=dropout) / (1 - probability)


class DenseLayer(nn.Module):
    """A linear layer, followed by optional layer norm, an activation and dropout."""

    def __init__(
        self, in_features: int, out_features: int, activation: Activation, layer_norm: bool, dropout: float
    ) -> None:
        super().__init__()
        self.linear = Linear(in_features, out_features)
        self.norm = nn.LayerNorm(out_features) if layer_norm else None
        self.activation, self.activation_name = _ACTIVATIONS[activation], activation
        self._dropout_probability = dropout

    def forward(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        # With few worlds, calling two more modules would cost more than their arithmetic.
        linear, norm = self.linear, self.norm
        outputs = functional.linear(inputs, linear.weight, linear.bias)
        if norm is not None:
            outputs = torch.layer_norm(outputs, norm.normalized_shape, norm.weight, norm.bias)
        return _apply_dropout(self.activation(outputs), self._dropout_probability, dropout)


class MLP(nn.ModuleList):
    """A multilayer perceptron. `width` is the size of its output."""

    def __init__(
        self,
        in_features: int,
        widths: Sequence[int],
        activation: Activation,
        layer_norm: bool = False,
        dropout: float = 0,
    ) -> None:
        shapes = itertools.pairwise([in_features, *widths])
        super().__init__(DenseLayer(*shape, activation, layer_norm, dropout) for shape in shapes)
        self.widths, self.width = widths, widths[-1] if widths else in_features

    def forward(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        for layer in self:
            inputs = layer(inputs, dropout)
        return inputs


class ConvLayer(nn.Module):
    """A 2D or 3D convolution and an activation. With `adds_skip`, a residual block's input is added in between."""

    def __init__(
        self, image_shape: Sequence[int], settings: VisionEncoder, index: int, *, adds_skip: bool = False
    ) -> None:
        super().__init__()
        self.adds_skip = adds_skip
        channels, *sides = image_shape
        kernel, stride, padding = settings.kernel_sizes[index], settings.strides[index], settings.padding[index]
        if kernel > min(sides) + 2 * padding:
            raise WorldloomError(
                f"layer {index + 1} of vision_encoder has filters {kernel} cells wide, but its input is only "
                f"{' × '.join(map(str, sides))}. Lower kernel_sizes or strides in brain.yaml, or raise padding."
            )
        conv_type = _Conv2d if len(sides) == 2 else _Conv3d
        self.convolution = conv_type(channels, settings.channels[index], kernel, stride, padding)
        self.activation, self.activation_name = _ACTIVATIONS[settings.activation], settings.activation
        self.shape = (settings.channels[index], *((side + 2 * padding - kernel) // stride + 1 for side in sides))

    def forward(self, images: Tensor, skip: Tensor | None = None) -> Tensor:
        features = self.convolution(images)
        return self.activation(features + skip if self.adds_skip else features)


class ConvEncoder(nn.Module):
    """A convolutional encoder for a flattened image, which ends in one dense layer."""

    def __init__(self, image_shape: tuple[int, ...], settings: VisionEncoder) -> None:
        super().__init__()
        self._image_shape = image_shape
        self.filters = nn.Sequential()
        for index in range(len(settings.channels)):
            self.filters.append(conv := ConvLayer(image_shape, settings, index))
            image_shape = conv.shape
        self.summary = DenseLayer(
            math.prod(image_shape), settings.output_size, settings.activation, layer_norm=True, dropout=0
        )
        self.width = settings.output_size

    def forward(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        return self.summary(self.filters(inputs.unflatten(1, self._image_shape)).flatten(1), dropout)


class ResidualTower(nn.Module):
    """Residual blocks (He et al., 2016) over a flattened image, which is first halved until it is no larger than a Go
    board. There is no batch norm, so an output never depends on the rest of the batch."""

    def __init__(self, image_shape: tuple[int, ...], settings: Residual) -> None:
        super().__init__()
        stem = [2] * max(0, math.ceil(math.log2(max(image_shape[1:]) / _MAX_TOWER_SIDE))) or [1]
        strides = stem + [1] * 2 * settings.blocks
        conv_settings = VisionEncoder.model_construct(
            channels=[settings.channels] * len(strides),
            kernel_sizes=[3] * len(strides),
            strides=strides,
            padding=[1] * len(strides),
            activation=settings.activation,
        )
        self._image_shape, self.shape = image_shape, image_shape
        self.filters = nn.ModuleList()
        for index in range(len(strides)):
            adds_skip = index > len(stem) and (index - len(stem)) % 2 == 1
            self.filters.append(conv := ConvLayer(self.shape, conv_settings, index, adds_skip=adds_skip))
            self.shape = conv.shape
        self.width = math.prod(self.shape)

    def forward(self, inputs: Tensor, dropout: Generator | None = None) -> Tensor:
        skip = images = inputs.unflatten(1, self._image_shape)
        for conv in self.filters:
            skip, images = images, conv(images, skip)
        return images.flatten(1)


class StackedLstm(nn.Module):
    """Stacked LSTMs and a layer norm. The recurrent state is [B, 2 × layers, H]: each layer's h, then its c."""

    def __init__(self, in_features: int, settings: Lstm) -> None:
        super().__init__()
        self.width = settings.hidden_size
        widths = [in_features] + [self.width] * (settings.num_layers - 1)
        self.cells = nn.ModuleList(LstmCell(width, self.width) for width in widths)
        self.norm = nn.LayerNorm(self.width)
        self._dropout_probability = settings.dropout

    def forward(
        self, inputs: Tensor, recurrent_state: Tensor, ended: Tensor | None = None, dropout: Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Map inputs [T, B, I] to outputs [T, B, H] and the final state. The state is zeroed where `ended` [T, B]."""
        keep_mask = None if ended is None else (~ended)[:, :, None].to(inputs.dtype)
        final_states: list[Tensor] = []
        for layer, cell in enumerate(self.cells):
            if layer:
                inputs = _apply_dropout(inputs, self._dropout_probability, dropout)
            state, outputs = (recurrent_state[:, 2 * layer], recurrent_state[:, 2 * layer + 1]), []
            for t, step in enumerate(inputs.unbind()):
                state = cell(step, state)
                outputs.append(state[0])
                if keep_mask is not None:
                    state = state[0] * keep_mask[t], state[1] * keep_mask[t]
            inputs = torch.stack(outputs)
            final_states += state
        return self.norm(inputs), torch.stack(final_states, dim=1)


class DuelingHead(nn.Module):
    """A dueling head (Wang et al., 2016). For an actor-critic, the streams give the logits and the value separately."""

    def __init__(self, in_features: int, num_actions: int, settings: Dueling, critic: bool) -> None:
        super().__init__()
        value, advantage = settings.value_stream, settings.advantage_stream
        self.value_layers = MLP(in_features, value.hidden_layers, value.activation, settings.layer_norm)
        self.value = OutputLayer(self.value_layers.width, 1)
        self.advantage_layers = MLP(in_features, advantage.hidden_layers, advantage.activation, settings.layer_norm)
        self.advantage = OutputLayer(self.advantage_layers.width, num_actions)
        self._is_actor_critic = critic

    def forward(self, inputs: Tensor) -> Tensor:
        value, advantages = self.value(self.value_layers(inputs)), self.advantage(self.advantage_layers(inputs))
        if self._is_actor_critic:
            return torch.cat([advantages, value], dim=1)
        return value + advantages - advantages.mean(1, keepdim=True)
