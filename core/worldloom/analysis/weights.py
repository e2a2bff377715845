"""One layer's weights as a table with named rows and columns, and how they differ between two policies."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.agents.planning.values import Estimate, unsqueezed
from worldloom.analysis.activations import own_rows
from worldloom.analysis.anatomy import Anatomy, Part, layer_name
from worldloom.analysis.circuit import channel_names
from worldloom.errors import WorldloomError
from worldloom.worlds.protocol import Floats

__all__ = ["Table", "weights_of"]

_GATES = ("input", "forget", "cell", "output")


@dataclass(frozen=True, eq=False)
class Table:
    """A layer's weights, with a row for each input and a column for each unit. The last row holds the biases.

    A convolution has no bias row, and each of its entries is a tile that holds a whole kernel. A 3-D kernel is laid out
    slice by slice.
    """

    values: Floats  # [rows × tile height, columns × tile width]
    rows: tuple[str, ...]
    columns: tuple[str, ...]

    @property
    def tile(self) -> tuple[int, int]:
        return self.values.shape[0] // len(self.rows), self.values.shape[1] // len(self.columns)

    @property
    def norm(self) -> float:
        return float(np.linalg.norm(self.values))

    def since(self, earlier: "Table") -> "Table":
        """Return the change of each weight since an earlier table of the same layer."""
        if earlier.values.shape != self.values.shape:
            raise WorldloomError("the two layers differ in shape, so their weights cannot be compared")
        return replace(self, values=self.values - earlier.values)

    def histogram(self, limit: float, bins: int = 41) -> NDArray[np.intp]:
        """Return counts in equal bins from -limit to limit. The end bins also take what lies beyond."""
        return np.histogram(self.values.clip(-limit, limit), bins, (-limit, limit))[0]


def weights_of(policy: Policy, key: str) -> Table:
    """Return the weights of the layer with this key in the policy's `LayerGraph`."""
    parts = {part.key: part for part in Anatomy.of(policy.network).parts}
    if key not in parts or parts[key].kind == "input":
        layers = ", ".join(key for key, part in parts.items() if part.kind != "input")
        raise WorldloomError(f"the network has no layer {key!r}. It has {layers}.")
    part = parts[key]
    module = policy.network.get_submodule(part.module)
    arrays = [weights.detach().numpy() for weights in module.parameters()]
    rows = [name for source in part.sources for name in _read_names(policy, parts, parts[source], part)]
    units = _numbered("", part.shape[0])
    if part.is_image:
        return Table(_tiled(arrays[0]), tuple(rows), units)
    if part.kind == "memory":
        inputs, own, *biases = arrays
        gates = tuple(f"{gate} {unit}" for gate in _GATES for unit in units)
        rows += _numbered("memory ", part.size)
        return Table(np.vstack([inputs.T, own.T, np.add(*biases)]), (*rows, "bias"), gates)
    if isinstance(module, Estimate) and module.support:
        bins = tuple(f"value {value:z.3g}" for value in unsqueezed(module.bins).tolist())
        return Table(np.vstack([arrays[0].T, arrays[1]]), (*rows, "bias"), bins)
    if part.kind == "output":
        units = ("value",) if part.label == "value" else policy.network.blueprint.action_names
    return Table(np.vstack([arrays[0][own_rows(part)].T, arrays[1][own_rows(part)]]), (*rows, "bias"), units)


def _read_names(policy: Policy, parts: dict[str, Part], source: Part, reader: Part) -> tuple[str, ...]:
    if source.kind == "input":
        inputs = [part for part in parts.values() if part.kind == "input"]
        start = sum(part.size for part in inputs[: inputs.index(source)])
        names = policy.network.blueprint.input_names[start : start + source.size]
        return tuple(channel_names(names, source.shape[0])) if reader.is_image else names
    if source.is_image and not reader.is_image:
        places = itertools.product(*(_numbered("", side) for side in source.shape))
        return tuple(f"channel {channel} at {','.join(place)}" for channel, *place in places)
    return _numbered(f"{layer_name(source.key)}: " if len(reader.sources) > 1 else "", source.shape[0])


def _numbered(prefix: str, count: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(1, count + 1))


def _tiled(kernels: Floats) -> Floats:
    """Lay kernels [out, in, [depth,] height, width] out as one image [in × depth × height, out × width]."""
    outputs, width = len(kernels), kernels.shape[-1]
    return kernels.reshape(outputs, -1, width).transpose(1, 0, 2).reshape(-1, outputs * width)
