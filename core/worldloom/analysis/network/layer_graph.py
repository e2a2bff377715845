"""Describe a network as a graph of layers, read from its modules, for a diagram to draw."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import torch
from torch import nn

from worldloom.agents.networks.layers import MLP, ConvEncoder, ConvLayer, DenseLayer, DuelingHead, ResidualTower
from worldloom.agents.networks.network import Network
from worldloom.agents.networks.prediction import PredictionHead
from worldloom.agents.networks.spec import NetworkSpec, SearchSpec
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture

__all__ = ["GraphLayer", "LayerGraph", "layer_name"]

LayerKind = Literal["input", "linear", "convolution", "encoder", "memory", "output"]

ENCODER_PREFIX = "encoder.module."
"""How the key of a layer or a parameter inside a plug-in encoder begins."""

_DISPLAY_NAMES = {
    r"input:": "Inputs",
    r"input:(?P<name>.+)": "{name}",
    r"encoders\.(?P<name>.+)\.filters\.(?P<index>\d+)": "{name} conv {number}",
    r"encoders\.(?P<name>.+)\.summary": "{name} summary",
    r"encoders\.(?P<name>.+)\.(?P<index>\d+)": "{name} encoder {number}",
    r"encoder": "Encoder output",
    r"encoder\.module\.(?P<name>.+)": "Encoder: {name}",
    r"encoder\.module": "Encoder",
    r"lstm\.cells\.(?P<index>\d+)": "LSTM {number}",
    r"layers\.(?P<index>\d+)": "Layer {number}",
    r"head\.value_layers\.(?P<index>\d+)": "Value stream {number}",
    r"head\.advantage_layers\.(?P<index>\d+)": "Action stream {number}",
    r"head[.:]value": "Value output",
    r"dynamics\.(?P<name>.+)": "Model: {name}",
    r"head\.(advantage|policy)": "Action output",
    r"head": "Output",
}


def layer_name(key: str) -> str:
    """Return the display name of the layer with this key, such as "Layer 1" for `layers.0`."""
    for pattern, template in _DISPLAY_NAMES.items():
        if match := re.fullmatch(pattern, key):
            groups = match.groupdict()
            return template.format(name=groups.get("name"), number=int(groups.get("index", 0)) + 1)
    return key


@dataclass(frozen=True)
class GraphLayer:
    """One node of a `LayerGraph`: a group of inputs, a hidden layer or an output."""

    key: str
    """A unique id. For a hidden layer or an output it is the module's name, as `Network.get_submodule` takes it. A
    critic that shares its module with the policy adds `:value`, and inputs begin with `input:`."""
    label: str
    kind: LayerKind
    shape: tuple[int, ...]
    """The shape of the layer's output, without the batch dimension."""
    parameter_count: int
    sources: tuple[str, ...]
    """The keys of the layers that feed this one."""
    activation: str = ""
    skip: str | None = None
    """At the end of a residual block, the key of the layer from which the skip connection comes."""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_image(self) -> bool:
        """Whether the output is a feature map, whose units are channels."""
        return len(self.shape) > 1

    @property
    def module_name(self) -> str:
        return self.key.removesuffix(":value")


@dataclass(frozen=True)
class LayerGraph:
    """The layers of a network, and the connections between them."""

    layers: tuple[GraphLayer, ...]
    """The layers in topological order."""
    model_parameter_count: int = 0
    """The parameter count of a learned dynamics model. Its layers run only in a search, and are not in the graph."""
    encoder_layers: tuple[GraphLayer, ...] = ()
    """The layers inside a plug-in encoder, in the order that it calls them. In the graph it is a single node."""

    @property
    def parameter_count(self) -> int:
        return sum(layer.parameter_count for layer in self.layers)

    @classmethod
    def of(cls, network: Network) -> Self:
        builder = _GraphBuilder(network)
        builder.add_head(builder.add_stack(network.layers, builder.add_lstm(builder.add_encoders())))
        encoder_layers = tuple(
            GraphLayer(
                ENCODER_PREFIX + name,
                name,
                "encoder",
                tuple(layer.output.shape),
                layer.parameter_count,
                (),
                layer.activation,
            )
            for name, layer in (network.encoder.layers.items() if network.encoder else ())
        )
        return cls(
            tuple(builder.layers), _count_parameters(network.dynamics) if network.dynamics else 0, encoder_layers
        )

    @classmethod
    def from_architecture(
        cls, universe: Universe, architecture: Architecture, *, critic: bool, search_spec: SearchSpec | None = None
    ) -> Self:
        """Return the graph of the network that a learner would build. Only a plug-in's weights are allocated."""
        with torch.device("meta"):
            return cls.of(
                Network(NetworkSpec.from_universe(universe, architecture, critic=critic, search_spec=search_spec))
            )


class _GraphBuilder:
    """Each `add_` method adds the layers of one section of the network, and returns the keys that feed the next."""

    def __init__(self, network: Network) -> None:
        self.layers: list[GraphLayer] = []
        self._network = network
        self._module_names = {module: name for name, module in network.named_modules()}

    def add_encoders(self) -> list[str]:
        spec, encoders = self._network.spec, self._network.encoders
        if encoders is None:
            sources = self._add(GraphLayer("input:", "inputs", "input", (spec.num_inputs,), 0, ()))
            plugin = self._network.encoder
            return self._add_module(plugin, plugin.name, "encoder", (plugin.width,), sources) if plugin else sources
        outputs = []
        for group, encoder in zip(spec.input_groups, encoders.values(), strict=True):
            sources = self._add(
                GraphLayer(f"input:{group.name}", group.name, "input", group.image or (group.size,), 0, ())
            )
            if isinstance(encoder, ConvEncoder):
                outputs += self._add_module(
                    encoder.summary, "linear", "linear", (encoder.width,), self.add_convolutions(encoder, sources)
                )
            elif isinstance(encoder, ResidualTower):
                outputs += self.add_convolutions(encoder, sources)
            else:
                assert isinstance(encoder, MLP)
                outputs += self.add_stack(encoder, sources)
        return outputs

    def add_convolutions(self, encoder: ConvEncoder | ResidualTower, sources: list[str]) -> list[str]:
        for convolution in encoder.filters:
            assert isinstance(convolution, ConvLayer)
            sources = self._add_module(convolution, "filters", "convolution", convolution.shape, sources)
            if convolution.adds_skip:
                self.layers[-1] = replace(self.layers[-1], label="residual", skip=self.layers[-3].key)
        return sources

    def add_lstm(self, sources: list[str]) -> list[str]:
        if lstm := self._network.lstm:
            for cell in lstm.cells:
                norm_parameters = _count_parameters(lstm.norm) if cell is lstm.cells[-1] else 0
                sources = self._add_module(cell, "LSTM", "memory", (lstm.width,), sources, norm_parameters)
        return sources

    def add_stack(self, layers: MLP, sources: list[str]) -> list[str]:
        for layer in layers:
            assert isinstance(layer, DenseLayer)
            sources = self._add_module(layer, "linear", "linear", (layer.linear.out_features,), sources)
        return sources

    def add_head(self, sources: list[str]) -> None:
        head, spec = self._network.head, self._network.spec
        label = "policy" if spec.critic else "advantages" if isinstance(head, DuelingHead) else "Q-values"
        shape, std_parameters = (
            (spec.num_actions,),
            _count_parameters(self._network.gaussian_head) if self._network.gaussian_head else 0,
        )
        if isinstance(head, PredictionHead):
            self._add_module(head.policy, label, "output", shape, sources, std_parameters)
            self._add_module(head.value, "value", "output", (1,), sources)
            return
        if isinstance(head, DuelingHead):
            self._add_module(
                head.advantage, label, "output", shape, self.add_stack(head.advantage_layers, sources), std_parameters
            )
            self._add_module(head.value, "value", "output", (1,), self.add_stack(head.value_layers, sources))
            return
        value_parameters = head.in_features + 1 if spec.critic else 0
        self._add_module(head, label, "output", shape, sources, std_parameters - value_parameters)
        if spec.critic:
            self._add(GraphLayer("head:value", "value", "output", (1,), value_parameters, tuple(sources)))

    def _add_module(
        self,
        module: nn.Module,
        label: str,
        kind: LayerKind,
        shape: Sequence[int],
        sources: list[str],
        extra_parameters: int = 0,
    ) -> list[str]:
        key, activation = self._module_names[module], getattr(module, "activation_name", "")
        return self._add(
            GraphLayer(
                key, label, kind, tuple(shape), _count_parameters(module) + extra_parameters, tuple(sources), activation
            )
        )

    def _add(self, layer: GraphLayer) -> list[str]:
        self.layers.append(layer)
        return [layer.key]


def _count_parameters(module: nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())
