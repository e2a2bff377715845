"""Export a feed-forward network as one C99 file, which needs only the standard library."""

import re
import textwrap
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor, nn

import worldloom
from worldloom.agents.layers import Layer, Stack, Streams
from worldloom.agents.networks import Network
from worldloom.agents.normalisers import INPUT_LIMIT
from worldloom.agents.planning.values import Appraisal
from worldloom.deploy import c_parts
from worldloom.deploy.trained import Trained
from worldloom.errors import WorldloomError
from worldloom.migrations import FORMAT
from worldloom.universe.members import image_order, value_order

_MOST_WEIGHTS = 10_000_000
"""This many weights make about 130 MB of source."""
_MOST_ON_STACK = 16_384
_NUMBERS_IN_A_LINE = 8


class _Program:
    """Collects the constant tables, the buffers and the statements of `policy_act`."""

    def __init__(self) -> None:
        self.tables: list[str] = []
        self.buffers: dict[str, int] = {}
        self.statements: list[str] = []
        self.functions: dict[str, None] = {}

    def table(self, name: str, values: Tensor) -> str:
        """Add a constant array, and return its name in C."""
        name, flat = f"policy_{name}_{len(self.tables)}", values.numpy(force=True).reshape(-1)
        kind, mark = ("float", "f") if values.is_floating_point() else ("long", "")
        lines = (flat[start : start + _NUMBERS_IN_A_LINE] for start in range(0, len(flat), _NUMBERS_IN_A_LINE))
        body = "".join("    " + " ".join(f"{number!s}{mark}," for number in line) + "\n" for line in lines)
        self.tables.append(f"static const {kind} {name}[{len(flat)}] = {{\n{body}}};\n")
        return name

    def buffer(self, size: int) -> str:
        """Add a working array of floats, and return its name in C."""
        self.buffers[name := f"x{len(self.buffers)}"] = size
        return name

    def call(self, function: str, *arguments: object, returning: bool = False) -> None:
        self.functions[function] = None
        self.statements.append(f"{'return ' * returning}policy_{function}({', '.join(map(str, arguments))});")


def c_source(trained: Trained) -> str:
    """Return the text of the C file for a policy."""
    network, universe, program = trained.network, trained.universe, _Program()
    _require_expressible(network)
    observation, encoder, forms = _inputs(program, network)
    scores, actions = _scores(program, network, observation), network.blueprint.actions
    if box := network.gaussian_head:
        bounds = [program.table(name, getattr(box, name)) for name in ("centre", "radius", "low", "high")]
        if box.squashes:
            program.call("tanh", scores, actions)
        program.call("bound", scores, *bounds, actions, "action")
    else:
        program.call("best", scores, "action_mask", actions, returning=True)
    is_reentrant = sum(program.buffers.values()) <= _MOST_ON_STACK
    buffers = [f"{'' if is_reentrant else 'static '}float {name}[{size}];" for name, size in program.buffers.items()]
    signature, usage = c_parts.CONTINUOUS if box else c_parts.DISCRETE
    return c_parts.FILE.substitute(
        version=worldloom.__version__,
        format=FORMAT,
        pack=_quoted(universe.name),
        pack_hash=_quoted(universe.hash),
        steps=f"{trained.steps:,}",
        signature=signature,
        usage=forms + usage,
        threads=c_parts.REENTRANT if is_reentrant else c_parts.NOT_REENTRANT,
        inputs=universe.observation.size,
        actions=actions,
        input_names=_strings(universe.observation.names),
        action_names=_strings(universe.action_names),
        tables="\n".join(program.tables),
        functions="\n".join([*(c_parts.FUNCTIONS[name] for name in program.functions), *filter(None, [encoder])]),
        body=textwrap.indent("\n".join([*buffers, "", *program.statements]), "    "),
    )


def _require_expressible(network: Network) -> None:
    if network.lstm:
        raise WorldloomError(
            "this policy is recurrent: it carries an LSTM's memory from step to step, and the C file is a function "
            "of one observation. Export it as ONNX, which takes and returns that memory."
        )
    if network.blueprint.architecture.type == "residual":
        raise WorldloomError("this policy has convolutions, and the C file has only plain layers. Export it as ONNX.")
    if (weights := sum(tensor.numel() for tensor in network.parameters())) > _MOST_WEIGHTS:
        raise WorldloomError(f"{weights:,} weights are too many for a C file. Export them as ONNX.")


def _inputs(program: _Program, network: Network) -> tuple[str, str, str]:
    """Emit the decoding of native observations, if there is any.

    Return the name of the inputs within `policy_act`, the source of `policy_encode`, and the comment on its use.
    """
    members = network.blueprint.observation_members
    if all(member.encoding == "flat" for member in members):
        return "observation", "", ""
    (places, classes), (pixel_places, is_pixel) = value_order(members), image_order(members)
    kinds = program.table("kinds", torch.tensor(np.where(is_pixel, 1, np.where(np.isnan(classes), 0, 2))))
    encoder = c_parts.ENCODER.substitute(
        type="unsigned char" if is_pixel.all() else "float",
        places=program.table("places", torch.tensor(places)),
        kinds=kinds,
        classes=program.table("classes", torch.tensor(np.nan_to_num(classes))),
    )
    listing = "".join(f" *     {_quoted(member.name)}, of shape {list(member.shape)}\n" for member in members)
    manual = c_parts.ENCODER_USAGE.substitute(members=listing)
    if not is_pixel.any():
        return "observation", encoder, manual
    inputs, order = program.buffer(len(places)), program.table("order", torch.tensor(pixel_places))
    limit = network.pixel_limit()
    program.call("pixels", "observation", order, kinds, f"{limit}f", inputs)
    return inputs, encoder, manual + c_parts.PIXELS_USAGE.substitute(limit=f"{limit:g}")


def _scores(program: _Program, network: Network, observation: str) -> str:
    """Emit the forward pass, and return the name of the buffer that holds its logits."""
    blueprint, head = network.blueprint, network.head
    statistics = [program.table(name, getattr(network.normaliser, name)) for name in ("columns", "mean", "scale")]
    values = program.buffer(blueprint.inputs)
    program.call("prepare", observation, *statistics, f"{INPUT_LIMIT}f", blueprint.inputs, values)
    if network.encoders is not None:
        encoders = [encoder for encoder in network.encoders.values() if isinstance(encoder, Stack)]
        joined, read, written = program.buffer(sum(encoder.width for encoder in encoders)), 0, 0
        for sense, encoder in zip(blueprint.input_groups, encoders, strict=True):
            _stack(program, encoder, f"{values} + {read}", into=f"{joined} + {written}")
            read, written = read + sense.size, written + encoder.width
        values = joined
    values = _stack(program, network.layers, values)
    if isinstance(head, Streams):  # The value stream adds the same to every action, so it cannot change the choice.
        return _linear(program, head.advantage, _stack(program, head.advantage_layers, values))
    return _linear(program, head.policy if isinstance(head, Appraisal) else head, values)


def _stack(program: _Program, stack: Stack, values: str, into: str | None = None) -> str:
    for layer in stack:
        assert isinstance(layer, Layer)
        values = _linear(program, layer.linear, values, into if layer is stack[-1] else None)
        width = layer.linear.out_features
        if norm := layer.norm:
            gain, shift = program.table("gain", norm.weight), program.table("shift", norm.bias)
            program.call("layer_norm", values, gain, shift, f"{norm.eps}f", width)
        program.call(layer.activation_name, values, width)
    return values


def _linear(program: _Program, linear: nn.Linear, values: str, into: str | None = None) -> str:
    weights, bias = program.table("weights", linear.weight.T), program.table("bias", linear.bias)
    result = into or program.buffer(linear.out_features)
    program.call("linear", values, weights, bias, linear.in_features, linear.out_features, result)
    return result


def _strings(names: Iterable[str]) -> str:
    return "\n".join(f"    {_quoted(name)}," for name in names)


def _quoted(text: str) -> str:
    """Return a C string literal that is safe in a comment too: it can hold no quote, star, trigraph or newline."""
    encoded = text.encode(errors="replace")
    escaped = re.sub(rb"[^\w .,:=+()\[\]-]", lambda byte: b"\\%03o" % byte[0][0], encoded)
    return f'"{escaped.decode("ascii")}"'
