"""Export a network as an ONNX graph, layer by layer as `Network.forward` runs it.

This takes milliseconds, and keeps to operators of opset 17, which runtimes for browsers and phones have too. Only a
plug-in's encoder is traced by torch's exporter.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

import worldloom
from worldloom.agents.networks.action_heads import CategoricalHead, GaussianHead, MultiCategoricalHead
from worldloom.agents.networks.layers import (
    MLP,
    ConvEncoder,
    ConvLayer,
    DenseLayer,
    DuelingHead,
    ResidualTower,
    StackedLstm,
)
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.normalisers import INPUT_CLIP
from worldloom.agents.networks.prediction import PredictionHead
from worldloom.deploy import onnx_encoder
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.universe.flatten_observation import MAX_PIXEL, flat_input_order, image_input_order

_OPSET, _IR_VERSION = 17, 8
_MAX_WEIGHTS = 500_000_000
"""One ONNX file holds at most 2 GiB."""

Operand = str | Tensor | NDArray[Any] | float | list[int]
"""The name of a value in the graph, or a constant."""


class _GraphBuilder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *operands: Operand, output_name: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        result = output_name or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, [*map(self._operand_name, operands)], [result], **attributes))
        return result

    def slice_columns(self, values: str, start: int, count: int) -> str:
        return self("Slice", values, [start], [start + count], [1])

    def _operand_name(self, operand: Operand) -> str:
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
    network, spec, graph = trained.network, trained.network.spec, _GraphBuilder()
    if (weight_count := sum(tensor.numel() for tensor in network.parameters())) > _MAX_WEIGHTS:
        raise WorldloomError(f"{weight_count:,} weights are too many for one ONNX file. Export them as safetensors.")
    observation, width = _emit_inputs(graph, network)
    logits = _emit_logits(graph, network, observation)
    value_info, floats = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [
        value_info("observation", floats, ["batch", width]),
        value_info("action_mask", TensorProto.BOOL, ["batch", spec.num_actions]),
    ]
    _ACTION_EMITTERS[type(network.action_head)](graph, network.action_head, logits)
    actions = network.action_head.action_spec
    outputs = [
        value_info("action", helper.np_dtype_to_tensor_dtype(np.dtype(actions.dtype)), ["batch", *actions.shape])
    ]
    if (recurrent_state := network.initial_recurrent_state(1)) is not None:
        inputs.append(value_info("memory", floats, ["batch", *recurrent_state.shape[1:]]))
        outputs.append(value_info("next_memory", floats, ["batch", *recurrent_state.shape[1:]]))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="Worldloom",
        producer_version=worldloom.__version__,
    )
    helper.set_model_props(model, trained.metadata())
    return model


def _emit_inputs(graph: _GraphBuilder, network: Network) -> tuple[str, str | int]:
    """Emit nodes that accept network inputs or native observations. Return their output, and the width to declare.

    An array comes flattened, because a valid model gives each of its inputs one number of axes.
    """
    members, size, rows = network.spec.observation_members, network.spec.observation_size, "observation"
    if all(member.encoding == "flat" for member in members):
        return rows, size
    (indices, classes), (pixel_indices, is_pixel) = flat_input_order(members), image_input_order(members)
    native_size, is_one_hot = int(indices.max()) + 1, ~np.isnan(classes)
    is_native: Operand = np.array(False)
    if native_size != size:
        is_native = graph("Not", graph("Equal", graph("Shape", rows, start=1), [size]))
        # This Reshape fails on an input of any other width.
        rows = graph("Reshape", rows, graph("Where", is_native, [0, native_size], [0, size]))
        rows = graph("Gather", rows, graph("Where", is_native, indices, np.arange(size)), axis=1)
        one_hot = graph("Cast", graph("Equal", rows, np.nan_to_num(classes)), to=TensorProto.FLOAT)
        rows = graph("Where", graph("And", is_native, is_one_hot), one_hot, rows)
    if is_pixel.any():
        brightest = graph("ReduceMax", graph("Where", is_pixel, rows, 0.0), axes=[1])
        are_bytes = graph("Or", is_native, graph("Greater", brightest, network.pixel_limit()))
        ordered = graph("Where", is_native, rows, graph("Gather", rows, pixel_indices, axis=1))
        scaled = graph("Div", ordered, np.where(is_pixel, MAX_PIXEL, 1).astype(np.float32))
        rows = graph("Where", are_bytes, scaled, rows)
    return rows, size if native_size == size else "values"


def _emit_logits(graph: _GraphBuilder, network: Network, observation: str) -> str:
    """Emit the forward pass, and return the name of its logits."""
    normaliser = network.normaliser
    values = graph("Gather", observation, normaliser.columns, axis=1)
    if not normaliser.is_raw:
        centred = graph("Sub", values, normaliser.mean)
        values = graph("Clip", graph("Mul", centred, normaliser.scale), -INPUT_CLIP, INPUT_CLIP)
    if network.encoder:
        graph("Identity", values, output_name=onnx_encoder.INPUTS)
        traced, values = onnx_encoder.encoder_graph(network, _OPSET), onnx_encoder.FEATURES
        graph.nodes += traced.node
        graph.constants += traced.initializer
    elif network.encoders is not None:
        start, parts = 0, []
        for group, encoder in zip(network.spec.input_groups, network.encoders.values(), strict=True):
            part = graph.slice_columns(values, start, group.size)
            if isinstance(encoder, ConvEncoder | ResidualTower):
                features = _emit_convolutions(graph, encoder, graph("Reshape", part, [0, *(group.image or ())]))
                parts.append(
                    _emit_dense_layer(graph, encoder.summary, features)
                    if isinstance(encoder, ConvEncoder)
                    else features
                )
            else:
                assert isinstance(encoder, MLP)
                parts.append(_emit_mlp(graph, encoder, part))
            start += group.size
        values = graph("Concat", *parts, axis=1)
    if network.lstm:
        values = _emit_lstm(graph, network.lstm, values)
    values, head = _emit_mlp(graph, network.layers, values), network.head
    if isinstance(head, DuelingHead):  # The value stream adds the same to every action, so it cannot change the choice.
        return _emit_linear(graph, head.advantage, _emit_mlp(graph, head.advantage_layers, values))
    return graph.slice_columns(
        _emit_linear(graph, head.policy if isinstance(head, PredictionHead) else head, values),
        0,
        network.spec.num_actions,
    )


def _emit_masked_argmax(graph: _GraphBuilder, logits: str, action_mask: str, output_name: str = "") -> str:
    """Emit the choice of the best allowed option along the last axis. A mask of all False forbids nothing."""
    allowed = graph("Cast", action_mask, to=TensorProto.FLOAT)
    forbidden = graph("Less", allowed, graph("ReduceMax", allowed, axes=[-1]))
    return graph("ArgMax", graph("Where", forbidden, -math.inf, logits), axis=-1, keepdims=0, output_name=output_name)


def _emit_best_action(graph: _GraphBuilder, _head: CategoricalHead, logits: str) -> None:
    _emit_masked_argmax(graph, logits, "action_mask", "action")


def _emit_best_options(graph: _GraphBuilder, head: MultiCategoricalHead, logits: str) -> None:
    start, parts = 0, []
    for count, size in zip(head.blocks.counts, head.blocks.sizes, strict=True):
        block, mask = (
            graph("Reshape", graph.slice_columns(values, start, count * size), [0, count, size])
            for values in (logits, "action_mask")
        )
        parts.append(_emit_masked_argmax(graph, block, mask))
        start += count * size
    graph("Concat", *parts, axis=1, output_name="action")


def _emit_bounded_action(graph: _GraphBuilder, head: GaussianHead, logits: str) -> None:
    actions = graph("Add", graph("Mul", graph("Tanh", logits) if head.squashes else logits, head.radius), head.centre)
    graph("Min", graph("Max", actions, head.low), head.high, output_name="action")


_ACTION_EMITTERS: dict[type, Callable[[_GraphBuilder, Any, str], None]] = {
    CategoricalHead: _emit_best_action,
    MultiCategoricalHead: _emit_best_options,
    GaussianHead: _emit_bounded_action,
}


def _emit_convolutions(graph: _GraphBuilder, encoder: ConvEncoder | ResidualTower, images: str) -> str:
    """Emit an encoder's convolutions, and return the name of their flattened output."""
    skip = images
    for layer in encoder.filters:
        assert isinstance(layer, ConvLayer)
        conv = layer.convolution
        assert conv.bias is not None
        convolved = graph("Conv", images, conv.weight, conv.bias, strides=conv.stride, pads=[*conv.padding] * 2)
        summed = graph("Add", convolved, skip) if layer.adds_skip else convolved
        skip, images = images, _emit_activation(graph, layer, summed)
    return graph("Flatten", images)


def _emit_lstm(graph: _GraphBuilder, lstm: StackedLstm, values: str) -> str:
    recurrent_state, width, next_states = graph("Flatten", "memory"), lstm.width, []
    for layer, cell in enumerate(lstm.cells):
        assert isinstance(cell, nn.LSTMCell)
        hidden, cell_state = (
            graph.slice_columns(recurrent_state, (2 * layer + part) * width, width) for part in range(2)
        )
        gates = graph(
            "Add",
            graph("Gemm", values, cell.weight_ih, cell.bias_ih, transB=1),
            graph("Gemm", hidden, cell.weight_hh, cell.bias_hh, transB=1),
        )
        input_gate, forget_gate, cell_gate, output_gate = (
            graph(activation, graph.slice_columns(gates, gate * width, width))
            for gate, activation in enumerate(("Sigmoid", "Sigmoid", "Tanh", "Sigmoid"))
        )
        cell_state = graph("Add", graph("Mul", forget_gate, cell_state), graph("Mul", input_gate, cell_gate))
        values = graph("Mul", output_gate, graph("Tanh", cell_state))
        next_states += [values, cell_state]
    graph("Reshape", graph("Concat", *next_states, axis=1), [0, len(next_states), width], output_name="next_memory")
    return _emit_layer_norm(graph, lstm.norm, values)


def _emit_mlp(graph: _GraphBuilder, mlp: MLP, values: str) -> str:
    for layer in mlp:
        assert isinstance(layer, DenseLayer)
        values = _emit_dense_layer(graph, layer, values)
    return values


def _emit_dense_layer(graph: _GraphBuilder, layer: DenseLayer, values: str) -> str:
    values = _emit_linear(graph, layer.linear, values)
    return _emit_activation(graph, layer, _emit_layer_norm(graph, layer.norm, values) if layer.norm else values)


def _emit_linear(graph: _GraphBuilder, linear: nn.Linear, values: str) -> str:
    return graph("Gemm", values, linear.weight, linear.bias, transB=1)


def _emit_layer_norm(graph: _GraphBuilder, norm: nn.LayerNorm, values: str) -> str:
    return graph("LayerNormalization", values, norm.weight, norm.bias, epsilon=norm.eps)


def _emit_activation(graph: _GraphBuilder, layer: DenseLayer | ConvLayer, values: str) -> str:
    match layer.activation_name:
        case "swish":
            return graph("Mul", values, graph("Sigmoid", values))
        case "gelu":
            gate = graph("Add", graph("Erf", graph("Div", values, math.sqrt(2))), 1.0)
            return graph("Mul", graph("Mul", values, gate), 0.5)
        case name:
            return graph(name.capitalize(), values)
