"""Export a plug-in encoder as an ONNX graph, by tracing it with torch's exporter."""

import io
import warnings
from typing import Any
from unittest.mock import patch

import onnx
import torch
from torch.onnx.symbolic_helper import parse_args

from worldloom.agents.networks.network import Network
from worldloom.errors import WorldloomError

PREFIX = "encoder/"
INPUTS, FEATURES = f"{PREFIX}inputs", f"{PREFIX}features"
TRACING_HINT = (
    "The encoder is traced once, so write `x.shape[0]` for `len(x)`, and do not branch on values or go through numpy."
)

_TRACED_ROWS = 3


def encoder_graph(network: Network, opset: int) -> onnx.GraphProto:
    """Return the encoder's graph from INPUTS to FEATURES, in which every name begins with PREFIX."""
    encoder, file = network.frozen_copy().encoder, io.BytesIO()
    assert encoder is not None
    for weights in encoder.parameters():  # Or attention would take torch's fused path, which ONNX lacks.
        weights.requires_grad_(weights.is_floating_point())
    quiet = patch.object(torch._C, "_jit_onnx_log")  # On a failure, the exporter would print the whole graph.
    torch.onnx.register_custom_op_symbolic("aten::rms_norm", _rms_norm, opset)
    try:
        with quiet, warnings.catch_warnings(action="ignore"), torch.enable_grad():
            torch.onnx.export(
                encoder.eval(),
                (encoder.example_inputs(_TRACED_ROWS),),
                file,  # type: ignore[arg-type]
                input_names=["inputs"],
                output_names=["features"],
                dynamic_axes={"inputs": [0], "features": [0]},
                opset_version=opset,
                dynamo=False,  # The newer exporter needs onnxscript, and a later opset.
            )
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0].partition("  [Caused by")[0]
        raise WorldloomError(
            f'the encoder "{encoder.name}" cannot be exported as ONNX: {cause}\nhint: export it as safetensors'
        ) from error
    return onnx.compose.add_prefix_graph(onnx.load_from_string(file.getvalue()).graph, PREFIX)


@parse_args("v", "is", "v", "f")
def _rms_norm(graph: Any, values: Any, shape: list[int], weight: Any, epsilon: float | None) -> Any:
    """Write `nn.RMSNorm`, which the exporter does not know, in older operators."""
    floor = graph.op("Constant", value_t=torch.tensor(torch.finfo().eps if epsilon is None else epsilon))
    mean_square = graph.op("ReduceMean", graph.op("Mul", values, values), axes_i=[*range(-len(shape), 0)])
    normed = graph.op("Div", values, graph.op("Sqrt", graph.op("Add", mean_square, floor)))
    return normed if weight.node().mustBeNone() else graph.op("Mul", normed, weight)
