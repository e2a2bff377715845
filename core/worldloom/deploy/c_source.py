"""Export a feed-forward network as one C99 file, which needs only the standard library."""

import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import worldloom
from worldloom.agents.networks.action_heads import CategoricalHead, GaussianHead, MultiCategoricalHead
from worldloom.agents.networks.layers import MLP, DenseLayer, DuelingHead
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.normalisers import INPUT_CLIP
from worldloom.agents.networks.prediction import PredictionHead
from worldloom.deploy import c_templates
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.migrations import FORMAT
from worldloom.universe.flatten_observation import flat_input_order, image_input_order

_MAX_WEIGHTS = 10_000_000
"""This many weights make about 130 MB of source."""
_MAX_STACK_FLOATS = 16_384
_NUMBERS_PER_LINE = 8


class _CProgram:
    """Collects the constant tables, the buffers and the statements of `policy_act`."""

    def __init__(self) -> None:
        self.tables: list[str] = []
        self.buffers: dict[str, int] = {}
        self.statements: list[str] = []
        self.functions: dict[str, None] = {}

    def add_table(self, name: str, values: Tensor) -> str:
        """Add a constant array, and return its name in C."""
        name, flat = f"policy_{name}_{len(self.tables)}", values.numpy(force=True).reshape(-1)
        c_type, suffix = ("float", "f") if values.is_floating_point() else ("long", "")
        lines = (flat[start : start + _NUMBERS_PER_LINE] for start in range(0, len(flat), _NUMBERS_PER_LINE))
        body = "".join("    " + " ".join(f"{number!s}{suffix}," for number in line) + "\n" for line in lines)
        self.tables.append(f"static const {c_type} {name}[{len(flat)}] = {{\n{body}}};\n")
        return name

    def add_buffer(self, size: int) -> str:
        """Add a working array of floats, and return its name in C."""
        self.buffers[name := f"x{len(self.buffers)}"] = size
        return name

    def add_call(self, function: str, *arguments: object, returning: bool = False) -> None:
        self.functions[function] = None
        self.statements.append(f"{'return ' * returning}policy_{function}({', '.join(map(str, arguments))});")


def c_source(trained: Trained) -> str:
    """Return the text of the C file for a policy."""
    network, universe, program = trained.network, trained.universe, _CProgram()
    _require_supported(network)
    observation, encoder, input_usage = _emit_inputs(program, network)
    logits, num_actions = _emit_logits(program, network, observation), network.spec.num_actions
    signature, usage = _ACTION_EMITTERS[type(network.action_head)](program, network.action_head, logits)
    is_reentrant = sum(program.buffers.values()) <= _MAX_STACK_FLOATS
    buffers = [f"{'' if is_reentrant else 'static '}float {name}[{size}];" for name, size in program.buffers.items()]
    return c_templates.FILE.substitute(
        version=worldloom.__version__,
        format=FORMAT,
        pack=_string_literal(universe.name),
        pack_hash=_string_literal(universe.hash),
        steps=f"{trained.steps:,}",
        signature=signature,
        usage=input_usage + usage,
        threads=c_templates.REENTRANT if is_reentrant else c_templates.NOT_REENTRANT,
        inputs=universe.observation.size,
        actions=num_actions,
        input_names=_string_array(universe.observation.names),
        action_names=_string_array(universe.action_names),
        tables="\n".join(program.tables),
        functions="\n".join([*(c_templates.FUNCTIONS[name] for name in program.functions), *filter(None, [encoder])]),
        body=textwrap.indent("\n".join([*buffers, "", *program.statements]), "    "),
    )


def _require_supported(network: Network) -> None:
    if network.encoder:
        raise WorldloomError(
            f'this policy has the plug-in encoder "{network.encoder.name}", and the C file has only plain layers. '
            "Export it as ONNX."
        )
    if network.lstm:
        raise WorldloomError(
            "this policy is recurrent: it carries an LSTM's memory from step to step, and the C file is a function "
            "of one observation. Export it as ONNX, which takes and returns that memory."
        )
    if network.spec.architecture.type == "residual":
        raise WorldloomError("this policy has convolutions, and the C file has only plain layers. Export it as ONNX.")
    if (weights := sum(tensor.numel() for tensor in network.parameters())) > _MAX_WEIGHTS:
        raise WorldloomError(f"{weights:,} weights are too many for a C file. Export them as ONNX.")


def _emit_inputs(program: _CProgram, network: Network) -> tuple[str, str, str]:
    """Emit the decoding of native observations, if there is any.

    Return the name of the inputs within `policy_act`, the source of `policy_encode`, and the comment on its use.
    """
    members = network.spec.observation_members
    if all(member.encoding == "flat" for member in members):
        return "observation", "", ""
    (indices, classes), (pixel_indices, is_pixel) = flat_input_order(members), image_input_order(members)
    kinds = program.add_table("kinds", torch.tensor(np.where(is_pixel, 1, np.where(np.isnan(classes), 0, 2))))
    encoder = c_templates.ENCODER.substitute(
        type="unsigned char" if is_pixel.all() else "float",
        places=program.add_table("places", torch.tensor(indices)),
        kinds=kinds,
        classes=program.add_table("classes", torch.tensor(np.nan_to_num(classes))),
    )
    listing = "".join(f" *     {_string_literal(member.name)}, of shape {list(member.shape)}\n" for member in members)
    usage = c_templates.ENCODER_USAGE.substitute(members=listing)
    if not is_pixel.any():
        return "observation", encoder, usage
    inputs, order = program.add_buffer(len(indices)), program.add_table("order", torch.tensor(pixel_indices))
    limit = network.pixel_limit()
    program.add_call("pixels", "observation", order, kinds, f"{limit}f", inputs)
    return inputs, encoder, usage + c_templates.PIXELS_USAGE.substitute(limit=f"{limit:g}")


def _emit_logits(program: _CProgram, network: Network, observation: str) -> str:
    """Emit the forward pass, and return the name of the buffer that holds its logits."""
    spec, head = network.spec, network.head
    statistics = [program.add_table(name, getattr(network.normaliser, name)) for name in ("columns", "mean", "scale")]
    values = program.add_buffer(spec.num_inputs)
    program.add_call("prepare", observation, *statistics, f"{INPUT_CLIP}f", spec.num_inputs, values)
    if network.encoders is not None:
        encoders = [encoder for encoder in network.encoders.values() if isinstance(encoder, MLP)]
        joined, read, written = program.add_buffer(sum(encoder.width for encoder in encoders)), 0, 0
        for group, encoder in zip(spec.input_groups, encoders, strict=True):
            _emit_mlp(program, encoder, f"{values} + {read}", into=f"{joined} + {written}")
            read, written = read + group.size, written + encoder.width
        values = joined
    values = _emit_mlp(program, network.layers, values)
    if isinstance(head, DuelingHead):  # The value stream adds the same to every action, so it cannot change the choice.
        return _emit_linear(program, head.advantage, _emit_mlp(program, head.advantage_layers, values))
    return _emit_linear(program, head.policy if isinstance(head, PredictionHead) else head, values)


def _emit_best_action(program: _CProgram, head: CategoricalHead, logits: str) -> tuple[str, str]:
    program.add_call("best", logits, "action_mask", head.action_spec.size, returning=True)
    return c_templates.DISCRETE


def _emit_best_options(program: _CProgram, head: MultiCategoricalHead, logits: str) -> tuple[str, str]:
    choices = head.action_spec.choices
    program.tables.append(f"#define POLICY_CHOICES {len(choices)}\n")
    sizes = program.add_table("sizes", torch.tensor([choice.size for choice in choices]))
    program.functions["best"] = None
    program.add_call("best_of_each", logits, "action_mask", sizes, "action")
    signature, usage = c_templates.MULTI_DISCRETE
    listing = (f"{_string_literal(choice.name)}, from 0 to {choice.size - 1}" for choice in choices)
    return signature, "\n *     ".join([usage, *listing])


def _emit_bounded_action(program: _CProgram, head: GaussianHead, logits: str) -> tuple[str, str]:
    bounds = [program.add_table(name, getattr(head, name)) for name in ("centre", "radius", "low", "high")]
    if head.squashes:
        program.add_call("tanh", logits, head.action_spec.size)
    program.add_call("bound", logits, *bounds, head.action_spec.size, "action")
    return c_templates.CONTINUOUS


_ACTION_EMITTERS: dict[type, Callable[[_CProgram, Any, str], tuple[str, str]]] = {
    CategoricalHead: _emit_best_action,
    MultiCategoricalHead: _emit_best_options,
    GaussianHead: _emit_bounded_action,
}
"""Each emits the step from the logits to the action, and returns the signature of `policy_act` and its usage."""


def _emit_mlp(program: _CProgram, mlp: MLP, values: str, into: str | None = None) -> str:
    for layer in mlp:
        assert isinstance(layer, DenseLayer)
        values = _emit_linear(program, layer.linear, values, into if layer is mlp[-1] else None)
        width = layer.linear.out_features
        if norm := layer.norm:
            gain, shift = program.add_table("gain", norm.weight), program.add_table("shift", norm.bias)
            program.add_call("layer_norm", values, gain, shift, f"{norm.eps}f", width)
        program.add_call(layer.activation_name, values, width)
    return values


def _emit_linear(program: _CProgram, linear: nn.Linear, values: str, into: str | None = None) -> str:
    weights, bias = program.add_table("weights", linear.weight.T), program.add_table("bias", linear.bias)
    result = into or program.add_buffer(linear.out_features)
    program.add_call("linear", values, weights, bias, linear.in_features, linear.out_features, result)
    return result


def _string_array(names: Iterable[str]) -> str:
    return "\n".join(f"    {_string_literal(name)}," for name in names)


def _string_literal(text: str) -> str:
    """Return a C string literal that is safe in a comment too: it can hold no quote, star, trigraph or newline."""
    encoded = text.encode(errors="replace")
    escaped = re.sub(rb"[^\w .,:=+()\[\]-]", lambda byte: b"\\%03o" % byte[0][0], encoded)
    return f'"{escaped.decode("ascii")}"'
