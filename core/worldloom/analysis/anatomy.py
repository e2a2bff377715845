"""Describe a network as a graph of layers, read from its modules, for a diagram to draw."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import torch
from torch import nn

from worldloom.agents.blueprint import Blueprint, Lookahead
from worldloom.agents.layers import Filters, Layer, Stack, Streams, Tower, Vision
from worldloom.agents.networks import Network
from worldloom.agents.planning.values import Appraisal
from worldloom.universe import Universe
from worldloom.universe.schema.brain import Architecture

__all__ = ["Anatomy", "Part", "layer_name"]

Kind = Literal["input", "linear", "convolution", "memory", "output"]

_NAMES = {
    r"input:": "Inputs",
    r"input:(?P<sense>.+)": "{sense}",
    r"encoders\.(?P<sense>.+)\.filters\.(?P<index>\d+)": "{sense} conv {number}",
    r"encoders\.(?P<sense>.+)\.summary": "{sense} summary",
    r"encoders\.(?P<sense>.+)\.(?P<index>\d+)": "{sense} encoder {number}",
    r"lstm\.cells\.(?P<index>\d+)": "LSTM {number}",
    r"layers\.(?P<index>\d+)": "Layer {number}",
    r"head\.value_layers\.(?P<index>\d+)": "Value stream {number}",
    r"head\.advantage_layers\.(?P<index>\d+)": "Action stream {number}",
    r"head[.:]value": "Value output",
    r"dynamics\.(?P<sense>.+)": "Model: {sense}",
    r"head\.(advantage|policy)": "Action output",
    r"head": "Output",
}


def layer_name(key: str) -> str:
    """Return the display name of the layer with this key, such as "Layer 1" for `layers.0`."""
    for pattern, name in _NAMES.items():
        if match := re.fullmatch(pattern, key):
            found = match.groupdict()
            return name.format(sense=found.get("sense"), number=int(found.get("index", 0)) + 1)
    return key


@dataclass(frozen=True)
class Part:
    """One node of a `LayerGraph`: a group of inputs, a hidden layer or an output."""

    key: str
    """A unique id. For a hidden layer or an output it is the module's name, as `Network.get_submodule` takes it. A
    critic that shares its module with the policy adds `:value`, and inputs begin with `input:`."""
    label: str
    kind: Kind
    shape: tuple[int, ...]
    """The shape of the layer's output, without the batch dimension."""
    parameters: int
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
    def module(self) -> str:
        return self.key.removesuffix(":value")


@dataclass(frozen=True)
class Anatomy:
    """The layers of a network, and the connections between them."""

    parts: tuple[Part, ...]
    """The layers in topological order."""
    model_parameters: int = 0
    """The parameter count of a learned dynamics model. Its layers run only in a search, and are not in the graph."""

    @property
    def parameters(self) -> int:
        return sum(part.parameters for part in self.parts)

    @classmethod
    def of(cls, network: Network) -> Self:
        survey = _Survey(network)
        survey.head(survey.stack(network.layers, survey.memory(survey.senses())))
        return cls(tuple(survey.parts), _count(network.dynamics) if network.dynamics else 0)

    @classmethod
    def planned(
        cls, universe: Universe, architecture: Architecture, *, critic: bool, lookahead: Lookahead | None = None
    ) -> Self:
        """Return the graph of the network that a learner would build. It allocates no weights, so any size is quick."""
        with torch.device("meta"):
            return cls.of(Network(Blueprint.of(universe, architecture, critic=critic, lookahead=lookahead)))


class _Survey:
    """Each `add_` method adds the layers of one section of the network, and returns the keys that feed the next."""

    def __init__(self, network: Network) -> None:
        self.parts: list[Part] = []
        self._network = network
        self._names = {module: name for name, module in network.named_modules()}

    def senses(self) -> list[str]:
        blueprint, encoders = self._network.blueprint, self._network.encoders
        if encoders is None:
            return self._add(Part("input:", "inputs", "input", (blueprint.inputs,), 0, ()))
        ends = []
        for sense, encoder in zip(blueprint.input_groups, encoders.values(), strict=True):
            read = self._add(Part(f"input:{sense.name}", sense.name, "input", sense.image or (sense.size,), 0, ()))
            if isinstance(encoder, Vision):
                ends += self._module(encoder.summary, "linear", "linear", (encoder.width,), self.filters(encoder, read))
            elif isinstance(encoder, Tower):
                ends += self.filters(encoder, read)
            else:
                assert isinstance(encoder, Stack)
                ends += self.stack(encoder, read)
        return ends

    def filters(self, encoder: Vision | Tower, read: list[str]) -> list[str]:
        for filters in encoder.filters:
            assert isinstance(filters, Filters)
            read = self._module(filters, "filters", "convolution", filters.shape, read)
            if filters.closes:
                self.parts[-1] = replace(self.parts[-1], label="residual", skip=self.parts[-3].key)
        return read

    def memory(self, read: list[str]) -> list[str]:
        if lstm := self._network.lstm:
            for cell in lstm.cells:
                norm = _count(lstm.norm) if cell is lstm.cells[-1] else 0
                read = self._module(cell, "LSTM", "memory", (lstm.width,), read, norm)
        return read

    def stack(self, layers: Stack, read: list[str]) -> list[str]:
        for layer in layers:
            assert isinstance(layer, Layer)
            read = self._module(layer, "linear", "linear", (layer.linear.out_features,), read)
        return read

    def head(self, read: list[str]) -> None:
        head, blueprint = self._network.head, self._network.blueprint
        scores = "policy" if blueprint.critic else "advantages" if isinstance(head, Streams) else "Q-values"
        shape, spread = (blueprint.actions,), _count(self._network.gaussian_head) if self._network.gaussian_head else 0
        if isinstance(head, Appraisal):
            self._module(head.policy, scores, "output", shape, read, spread)
            self._module(head.value, "value", "output", (1,), read)
            return
        if isinstance(head, Streams):
            self._module(head.advantage, scores, "output", shape, self.stack(head.advantage_layers, read), spread)
            self._module(head.value, "value", "output", (1,), self.stack(head.value_layers, read))
            return
        value = head.in_features + 1 if blueprint.critic else 0
        self._module(head, scores, "output", shape, read, spread - value)
        if blueprint.critic:
            self._add(Part("head:value", "value", "output", (1,), value, tuple(read)))

    def _module(
        self, module: nn.Module, label: str, kind: Kind, shape: Sequence[int], read: list[str], further: int = 0
    ) -> list[str]:
        key, activation = self._names[module], getattr(module, "activation_name", "")
        return self._add(Part(key, label, kind, tuple(shape), _count(module) + further, tuple(read), activation))

    def _add(self, part: Part) -> list[str]:
        self.parts.append(part)
        return [part.key]


def _count(module: nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())
