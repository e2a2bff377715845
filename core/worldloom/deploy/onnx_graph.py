"""Export a network as an ONNX graph, layer by layer as `Network.forward` runs it.

Tracing with torch's exporter would take seconds and one more library. This takes milliseconds, and keeps to
operators of opset 17, which runtimes for browsers and phones have too.
"""

import math
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

import worldloom
from worldloom.agents.layers import Box, Filters, Layer, Recurrence, Stack, Streams, Tower, Vision
from worldloom.agents.networks import Network
from worldloom.agents.normalisers import INPUT_LIMIT
from worldloom.agents.planning.values import Appraisal
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.universe.members import BRIGHTEST, image_order, value_order

_OPSET, _IR_VERSION = 17, 8
_MOST_WEIGHTS = 500_000_000
"""One ONNX file holds at most 2 GiB."""

Operand = str | Tensor | NDArray[Any] | float | list[int]
"""The name of a value in the graph, or a constant."""


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, to_name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        result = to_name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [*map(self._named, operands)], [result], **attributes))
        return result

    def columns(self, values: str, start: int, count: int) -> str:
        return self("Slice", values, [start], [start + count], [1])

    def _named(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        if isinstance(operand, Tensor):
            array = operand.numpy(force=True)
        elif isinstance(operand, np.ndarray):
            array = operand
        else:
            array = np.array(operand, np.int64 if isinstance(operand, list) else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def onnx_model(trained: Trained) -> onnx.ModelProto:
    network, blueprint, graph = trained.network, trained.network.blueprint, _Graph()
    if (weights := sum(tensor.numel() for tensor in network.parameters())) > _MOST_WEIGHTS:
        raise WorldloomError(f"{weights:,} weights are too many for one ONNX file. Export them as safetensors.")
    observation, width = _inputs(graph, network)
    scores = _scores(graph, network, observation)
    port, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [
        port("observation", floats, ["batch", width]),
        port("action_mask", TensorProto.BOOL, ["batch", blueprint.actions]),
    ]
    if network.gaussian_head:
        _bounded(graph, network.gaussian_head, scores)
        outputs = [port("action", floats, ["batch", blueprint.actions])]
    else:
        _best_allowed(graph, scores)
        outputs = [port("action", TensorProto.INT64, ["batch"])]
    if (memory := network.blank_memory(1)) is not None:
        inputs.append(port("memory", floats, ["batch", *memory.shape[1:]]))
        outputs.append(port("next_memory", floats, ["batch", *memory.shape[1:]]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="Worldloom",
        producer_version=worldloom.__version__,
    )
    helper.set_model_props(model, trained.metadata())
    return model


def _inputs(graph: _Graph, network: Network) -> tuple[str, str | int]:
    """Emit nodes that accept network inputs or native observations. Return their output, and the width to declare.

    An array comes flattened, because a valid model gives each of its inputs one number of axes.
    """
    members, size, given = network.blueprint.observation_members, network.blueprint.observation_size, "observation"
    if all(member.encoding == "flat" for member in members):
        return given, size
    (places, classes), (pixel_places, is_pixel) = value_order(members), image_order(members)
    values, is_one_hot = int(places.max()) + 1, ~np.isnan(classes)
    is_own: Operand = np.array(False)
    if values != size:
        is_own = graph("Not", graph("Equal", graph("Shape", given, start=1), [size]))
        given = graph("Reshape", given, graph("Where", is_own, [0, values], [0, size]))  # It refuses any other width.
        given = graph("Gather", given, graph("Where", is_own, places, np.arange(size)), axis=1)
        one_hot = graph("Cast", graph("Equal", given, np.nan_to_num(classes)), to=TensorProto.FLOAT)
        given = graph("Where", graph("And", is_own, is_one_hot), one_hot, given)
    if is_pixel.any():
        brightest = graph("ReduceMax", graph("Where", is_pixel, given, 0.0), axes=[1])
        are_bytes = graph("Or", is_own, graph("Greater", brightest, network.pixel_limit()))
        ordered = graph("Where", is_own, given, graph("Gather", given, pixel_places, axis=1))
        scaled = graph("Div", ordered, np.where(is_pixel, BRIGHTEST, 1).astype(np.float32))
        given = graph("Where", are_bytes, scaled, given)
    return given, size if values == size else "values"


def _scores(graph: _Graph, network: Network, observation: str) -> str:
    """Emit the forward pass, and return the name of its logits."""
    normaliser = network.normaliser
    centred = graph("Sub", graph("Gather", observation, normaliser.columns, axis=1), normaliser.mean)
    values = graph("Clip", graph("Mul", centred, normaliser.scale), -INPUT_LIMIT, INPUT_LIMIT)
    if network.encoders is not None:
        start, parts = 0, []
        for sense, encoder in zip(network.blueprint.input_groups, network.encoders.values(), strict=True):
            part = graph.columns(values, start, sense.size)
            if isinstance(encoder, Vision | Tower):
                found = _convolved(graph, encoder, graph("Reshape", part, [0, *(sense.image or ())]))
                parts.append(_layer(graph, encoder.summary, found) if isinstance(encoder, Vision) else found)
            else:
                assert isinstance(encoder, Stack)
                parts.append(_stack(graph, encoder, part))
            start += sense.size
        values = graph("Concat", *parts, axis=1)
    if network.lstm:
        values = _recurrence(graph, network.lstm, values)
    values, head = _stack(graph, network.layers, values), network.head
    if isinstance(head, Streams):  # The value stream adds the same to every action, so it cannot change the choice.
        return _linear(graph, head.advantage, _stack(graph, head.advantage_layers, values))
    return graph.columns(
        _linear(graph, head.policy if isinstance(head, Appraisal) else head, values), 0, network.blueprint.actions
    )


def _best_allowed(graph: _Graph, scores: str) -> None:
    allowed = graph("Cast", "action_mask", to=TensorProto.FLOAT)
    forbidden = graph("Less", allowed, graph("ReduceMax", allowed, axes=[1]))  # so a row of False forbids nothing
    graph("ArgMax", graph("Where", forbidden, -math.inf, scores), axis=1, keepdims=0, to_name="action")


def _bounded(graph: _Graph, box: Box, scores: str) -> None:
    actions = graph("Add", graph("Mul", graph("Tanh", scores) if box.squashes else scores, box.radius), box.centre)
    graph("Min", graph("Max", actions, box.low), box.high, to_name="action")


def _convolved(graph: _Graph, encoder: Vision | Tower, images: str) -> str:
    """Emit an encoder's convolutions, and return the name of their flattened output."""
    earlier = images
    for filters in encoder.filters:
        assert isinstance(filters, Filters)
        each = filters.convolution
        assert each.bias is not None
        convolved = graph("Conv", images, each.weight, each.bias, strides=each.stride, pads=[*each.padding] * 2)
        summed = graph("Add", convolved, earlier) if filters.closes else convolved
        earlier, images = images, _activated(graph, filters, summed)
    return graph("Flatten", images)


def _recurrence(graph: _Graph, lstm: Recurrence, values: str) -> str:
    memory, width, remembered = graph("Flatten", "memory"), lstm.width, []
    for layer, cell in enumerate(lstm.cells):
        assert isinstance(cell, nn.LSTMCell)
        output, kept = (graph.columns(memory, (2 * layer + part) * width, width) for part in range(2))
        gates = graph(
            "Add",
            graph("Gemm", values, cell.weight_ih, cell.bias_ih, transB=1),
            graph("Gemm", output, cell.weight_hh, cell.bias_hh, transB=1),
        )
        admit, keep, news, show = (
            graph(squash, graph.columns(gates, gate * width, width))
            for gate, squash in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        kept = graph("Add", graph("Mul", keep, kept), graph("Mul", admit, news))
        values = graph("Mul", show, graph("Tanh", kept))
        remembered += [values, kept]
    graph("Reshape", graph("Concat", *remembered, axis=1), [0, len(remembered), width], to_name="next_memory")
    return _normed(graph, lstm.norm, values)


def _stack(graph: _Graph, stack: Stack, values: str) -> str:
    for layer in stack:
        assert isinstance(layer, Layer)
        values = _layer(graph, layer, values)
    return values


def _layer(graph: _Graph, layer: Layer, values: str) -> str:
    values = _linear(graph, layer.linear, values)
    return _activated(graph, layer, _normed(graph, layer.norm, values) if layer.norm else values)


def _linear(graph: _Graph, linear: nn.Linear, values: str) -> str:
    return graph("Gemm", values, linear.weight, linear.bias, transB=1)


def _normed(graph: _Graph, norm: nn.LayerNorm, values: str) -> str:
    return graph("LayerNormalization", values, norm.weight, norm.bias, epsilon=norm.eps)


def _activated(graph: _Graph, layer: Layer | Filters, values: str) -> str:
    match layer.activation_name:
        case "swish":
            return graph("Mul", values, graph("Sigmoid", values))
        case "gelu":
            gate = graph("Add", graph("Erf", graph("Div", values, math.sqrt(2))), 1.0)
            return graph("Mul", graph("Mul", values, gate), 0.5)
        case name:
            return graph(name.capitalize(), values)
