"""One layer's weights as a table with named rows and columns, and how they differ between two policies."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.agents.networks.prediction import ScalarHead, signed_parabolic
from worldloom.analysis.network.layer_graph import ENCODER_PREFIX, GraphLayer, LayerGraph, layer_name
from worldloom.analysis.network.reader import output_rows
from worldloom.analysis.summary_graph import channel_names
from worldloom.errors import WorldloomError
from worldloom.worlds.protocol import Floats

__all__ = ["WeightTable", "weight_keys", "weights_of"]

_GATES = ("input", "forget", "cell", "output")


@dataclass(frozen=True, eq=False)
class WeightTable:
    """A layer's weights, with a row for each input and a column for each unit. The last row holds the biases.

    A convolution has no bias row, and each of its entries is a tile that holds a whole kernel. A 3-D kernel is laid out
    slice by slice.
    """

    values: Floats  # [rows × tile height, columns × tile width]
    rows: tuple[str, ...]
    columns: tuple[str, ...]

    @property
    def tile_shape(self) -> tuple[int, int]:
        return self.values.shape[0] // len(self.rows), self.values.shape[1] // len(self.columns)

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.values))

    def since(self, earlier: "WeightTable") -> "WeightTable":
        """Return the change of each weight since an earlier table of the same layer."""
        if earlier.values.shape != self.values.shape:
            raise WorldloomError("the two layers differ in shape, so their weights cannot be compared")
        return replace(self, values=self.values - earlier.values)

    def histogram(self, limit: float, bins: int = 41) -> NDArray[np.intp]:
        """Return counts in equal bins from -limit to limit. The end bins also take what lies beyond."""
        return np.histogram(self.values.clip(-limit, limit), bins, (-limit, limit))[0]


def weight_keys(policy: Policy) -> list[str]:
    """Return the keys that `weights_of` takes: each parameter of a plug-in encoder, and then each layer."""
    parameters = policy.network.named_parameters()
    return [
        *(name for name, weights in parameters if name.startswith(ENCODER_PREFIX) and weights.numel()),
        *(layer.key for layer in LayerGraph.of(policy.network).layers if layer.kind not in ("input", "encoder")),
    ]


def weights_of(policy: Policy, key: str) -> WeightTable:
    """Return the weights of the layer with this key in the policy's `LayerGraph`, or of a plug-in's parameter."""
    if key not in (known := weight_keys(policy)):
        raise WorldloomError(f"the network has no layer {key!r}. It has {', '.join(known)}.")
    if key.startswith(ENCODER_PREFIX):
        return _parameter_table(policy.network.get_parameter(key).detach().float().numpy())
    layers = {layer.key: layer for layer in LayerGraph.of(policy.network).layers}
    layer = layers[key]
    module = policy.network.get_submodule(layer.module_name)
    arrays = [weights.detach().numpy() for weights in module.parameters()]
    rows = [name for source in layer.sources for name in _row_names(policy, layers, layers[source], layer)]
    units = _numbered("", layer.shape[0])
    if layer.is_image:
        return WeightTable(_tile_kernels(arrays[0]), tuple(rows), units)
    if layer.kind == "memory":
        inputs, recurrent, *biases = arrays
        gates = tuple(f"{gate} {unit}" for gate in _GATES for unit in units)
        rows += _numbered("memory ", layer.size)
        return WeightTable(np.vstack([inputs.T, recurrent.T, np.add(*biases)]), (*rows, "bias"), gates)
    if isinstance(module, ScalarHead) and module.support:
        bins = tuple(f"value {value:z.3g}" for value in signed_parabolic(module.bins).tolist())
        return WeightTable(np.vstack([arrays[0].T, arrays[1]]), (*rows, "bias"), bins)
    if layer.kind == "output":
        units = ("value",) if layer.label == "value" else policy.network.spec.action_names
    return WeightTable(
        np.vstack([arrays[0][output_rows(layer)].T, arrays[1][output_rows(layer)]]), (*rows, "bias"), units
    )


def _parameter_table(weights: Floats) -> WeightTable:
    """Lay a tensor out with its first axis across, as a layer's units are. Axes beyond the second become tiles."""
    weights = weights.reshape(*weights.shape, *[1] * (3 - weights.ndim))
    return WeightTable(_tile_kernels(weights), _numbered("", weights.shape[1]), _numbered("", len(weights)))


def _row_names(
    policy: Policy, layers: dict[str, GraphLayer], source: GraphLayer, target: GraphLayer
) -> tuple[str, ...]:
    if source.kind == "input":
        inputs = [layer for layer in layers.values() if layer.kind == "input"]
        start = sum(layer.size for layer in inputs[: inputs.index(source)])
        names = policy.network.spec.input_names[start : start + source.size]
        return tuple(channel_names(names, source.shape[0])) if target.is_image else names
    if source.is_image and not target.is_image:
        positions = itertools.product(*(_numbered("", side) for side in source.shape))
        return tuple(f"channel {channel} at {','.join(position)}" for channel, *position in positions)
    return _numbered(f"{layer_name(source.key)}: " if len(target.sources) > 1 else "", source.shape[0])


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(1, count + 1))


def _tile_kernels(kernels: Floats) -> Floats:
    """Lay kernels [out, in, [depth,] height, width] out as one image [in × depth × height, out × width]."""
    outputs, width = len(kernels), kernels.shape[-1]
    return kernels.reshape(outputs, -1, width).transpose(1, 0, 2).reshape(-1, outputs * width)
