"""The activations of every layer of a network, for a batch of observations.

The layers are called one by one, and those of a plug-in encoder are traced, so any number of threads may share the
network.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from worldloom.agents import Policy
from worldloom.analysis.network.layer_graph import ENCODER_PREFIX, GraphLayer, LayerGraph, layer_name
from worldloom.worlds.protocol import Flags, Floats

CELL_SUFFIX, NORMED_SUFFIX = ":cell", ":passed"
"""Suffixes of an LSTM layer's key, for its cell state and for its output after the layer norm."""

LayerOutputs = dict[str, Floats]
"""The output of each layer of a network, by the layer's key."""

_INACTIVE_BELOW = 0.01
_SATURATED_ABOVE = 0.95
_MAX_BATCH_VALUES = 2**20


@dataclass(frozen=True)
class HiddenOutput:
    """One output of a hidden layer. An LSTM has two: its hidden state and its cell state."""

    key: str
    name: str
    layer: GraphLayer

    @property
    def units(self) -> int:
        return self.layer.shape[0]

    @property
    def can_saturate(self) -> bool:
        return self.layer.kind == "memory" or self.layer.activation in ("tanh", "elu")

    def per_unit(self, values: Floats) -> Floats:
        """Reduce [B, *shape] to [B, units]. A channel counts as its strongest response anywhere in the image."""
        flattened = values.reshape(len(values), self.units, -1)
        return np.take_along_axis(flattened, np.abs(flattened).argmax(2)[..., None], 2)[..., 0]

    def is_inactive(self, values: Floats) -> Flags:
        return np.abs(values) <= (0 if self.layer.activation == "relu" else _INACTIVE_BELOW)

    def is_saturated(self, values: Floats) -> Flags:
        """Whether each value lies on a flat end of the activation function, where its gradient is nearly 0."""
        if self.layer.activation == "elu":
            return values < -_SATURATED_ABOVE
        squashed = np.tanh(values) if self.key.endswith(CELL_SUFFIX) else values
        return (np.abs(squashed) > _SATURATED_ABOVE) & self.can_saturate


class ActivationReader:
    """Runs a policy's network layer by layer, and returns every layer's output."""

    def __init__(self, policy: Policy) -> None:
        self.network = policy.network
        self.graph = LayerGraph.of(self.network)
        self._layers = (*self.graph.encoder_layers, *self.graph.layers)
        self.hidden_outputs = tuple(hidden for layer in self._layers for hidden in _hidden_outputs(layer))
        self._modules = dict(self.network.named_modules())

    @property
    def batch_size(self) -> int:
        """The number of observations whose activations fit in a few megabytes."""
        return max(1, min(256, _MAX_BATCH_VALUES // sum(layer.size for layer in self._layers)))

    @torch.inference_mode()
    def read(self, observations: Floats, recurrent_state: Tensor | None = None) -> LayerOutputs:
        """Return each layer's output [B, *shape] for observations [B, O]. A recurrent state of one is broadcast."""
        network, count = self.network, len(observations)
        remaining = network.preprocess(torch.tensor(observations, dtype=torch.float32))
        recurrent_state = network.initial_recurrent_state(1) if recurrent_state is None else recurrent_state
        states = iter(() if recurrent_state is None else recurrent_state.expand(count, -1, -1).unbind(1))
        outputs = self._read_encoder(remaining)
        for layer in self.graph.layers:
            if layer.kind == "input":
                outputs[layer.key], remaining = (
                    remaining[:, : layer.size].unflatten(1, layer.shape),
                    remaining[:, layer.size :],
                )
                continue
            module, sources = (
                self._modules[layer.module_name],
                [outputs.get(key + NORMED_SUFFIX, outputs[key]) for key in layer.sources],
            )
            inputs = sources[0] if layer.is_image else torch.cat([values.flatten(1) for values in sources], 1)
            if layer.kind == "memory":
                outputs[layer.key], outputs[layer.key + CELL_SUFFIX] = module(inputs, (next(states), next(states)))
                if network.lstm and module is network.lstm.cells[-1]:
                    outputs[layer.key + NORMED_SUFFIX] = network.lstm.norm(outputs[layer.key])
            elif layer.skip:
                outputs[layer.key] = module(inputs, outputs[layer.skip])
            else:
                outputs[layer.key] = module(inputs)[:, output_rows(layer)]
        return {key: values.numpy() for key, values in outputs.items()}

    def _read_encoder(self, inputs: Tensor) -> dict[str, Tensor]:
        """Return the outputs of the layers inside a plug-in encoder. Positions that a row does not reach are 0."""
        outputs = {layer.key: inputs.new_zeros(len(inputs), *layer.shape) for layer in self.graph.encoder_layers}
        if outputs and (encoder := self.network.encoder):
            for index, row in enumerate(inputs.split(1)):
                for name, layer in encoder.trace(row).items():
                    if (batch := outputs.get(ENCODER_PREFIX + name)) is not None:
                        target, source = (
                            each.view(len(each), -1) for each in (batch[index], layer.output.contiguous())
                        )
                        units, positions = map(min, target.shape, source.shape)
                        target[:units, :positions] = source[:units, :positions]
        return outputs


def output_rows(layer: GraphLayer) -> slice:
    """Return the rows of its module's output that belong to a layer. A critic may be the policy head's last row."""
    return slice(-1, None) if layer.module_name != layer.key else slice(layer.shape[0])


def _hidden_outputs(layer: GraphLayer) -> list[HiddenOutput]:
    name = layer_name(layer.key)
    if layer.kind == "memory":
        return [
            HiddenOutput(layer.key, f"{name} hidden", layer),
            HiddenOutput(layer.key + CELL_SUFFIX, f"{name} cell", layer),
        ]
    return [] if layer.kind in ("input", "output") else [HiddenOutput(layer.key, name, layer)]
