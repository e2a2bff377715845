"""Summarise a network as the few nodes that fit in a diagram, with their activations at one moment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.agents.networks.prediction import ScalarHead
from worldloom.analysis.activations import read_moments
from worldloom.analysis.episodes import Moment
from worldloom.analysis.network.layer_graph import GraphLayer
from worldloom.analysis.network.reader import NORMED_SUFFIX, ActivationReader, LayerOutputs, output_rows
from worldloom.worlds.protocol import Floats

_SAMPLED_MOMENTS = 48
_MAX_NODES_PER_FIELD = 12
"""An observation field that would have more nodes than this is merged into one."""
_COORDINATE_SUFFIX = re.compile(r"(,?\b[xyz]-?\d+)+$")
_LABEL_TEMPLATES = {"meters": "{}", "affordance_offsets": "to {}", "affordance_at_position": "at {}"}
_NEVER_MERGED = ("meters", "affordance_offsets")


@dataclass(frozen=True, eq=False)
class UnitNode:
    """One node of the diagram: a unit, a channel, an action, or a group of related inputs."""

    name: str
    unit: int
    """The node's row in its layer's weight matrix."""
    columns: NDArray[np.intp]
    """The indices of the node's values in its layer's flattened output."""


@dataclass(frozen=True, eq=False)
class GraphActivations:
    """The activations of a `Subgraph`'s nodes and edges at one moment."""

    outputs: LayerOutputs
    node_values: dict[str, Floats]
    """The value of each node, by layer. A node with several values takes the one of largest magnitude."""
    contributions: dict[tuple[str, str], Floats]
    """Weight times input for each edge, [target nodes, source nodes], by the keys of the source and target layers."""


class SummaryGraph:
    """The nodes of each layer of a network, ranked by importance.

    Units and inputs rank by the norm of their outgoing weights, times their standard deviation over `moments`. Actions
    rank by how often they are chosen.
    """

    def __init__(self, policy: Policy, moments: Sequence[Moment] = ()) -> None:
        self.reader = ActivationReader(policy)
        self.layers = {layer.key: layer for layer in self.reader.graph.layers}
        self._weights = {
            edge: weights for layer in self.layers.values() for edge, weights in self._incoming_weights(layer)
        }
        count = min(_SAMPLED_MOMENTS, self.reader.batch_size)
        sampled = read_moments(self.reader, moments[:: len(moments) // count + 1]) if len(moments) > 1 else {}
        names = iter(policy.network.spec.input_names)
        self.nodes: dict[str, list[UnitNode]] = {}
        for key, layer in self.layers.items():
            nodes = self._all_nodes(layer, [next(names) for _ in range(layer.size)] if layer.kind == "input" else [])
            if layer.kind == "output":
                chosen = [output for moment in moments for output in moment.chosen_outputs]
                importance = np.bincount(np.array(chosen, np.intp), minlength=layer.size)
            else:
                importance = self._outgoing_norms(layer) * (sampled[key].std(0).ravel() if sampled else 1)
            self.nodes[key] = sorted(nodes, key=lambda node: -np.linalg.norm(importance[node.columns]))

    def subgraph(self, max_nodes: Mapping[str, int]) -> "Subgraph":
        """Return the most important nodes of each layer, at most `max_nodes[key]` of them, in the network's order."""
        return Subgraph(
            {key: self._top_nodes(self.layers[key], limit) for key, limit in max_nodes.items()}, self._weights
        )

    def _top_nodes(self, layer: GraphLayer, limit: int) -> list[UnitNode]:
        """Return a layer's top nodes. Inputs beyond the limit are merged into one last node."""
        nodes = self.nodes[layer.key]
        if layer.kind != "input" or layer.is_image or not 1 < limit < len(nodes):
            return sorted(nodes[:limit], key=lambda node: node.unit)
        rest = np.concatenate([node.columns for node in nodes[limit - 1 :]])
        return [
            *sorted(nodes[: limit - 1], key=lambda node: node.unit),
            UnitNode(f"{len(rest):,} others", rest[0], rest),
        ]

    def _incoming_weights(self, layer: GraphLayer) -> list[tuple[tuple[str, str], Floats]]:
        """Return the weights [units, source values] from each of a layer's sources.

        For an LSTM they are those of the cell candidate. A convolution's kernel is spread evenly over its channel.
        """
        if layer.kind == "input":
            return []
        if layer.kind == "encoder":  # No weight matrix says how a plug-in's outputs follow from its inputs.
            source = self.layers[layer.sources[0]]
            return [((source.key, layer.key), np.broadcast_to(np.float32(0), (layer.size, source.size)))]
        module = self.reader.network.get_submodule(layer.module_name)
        weights = (
            (module.effective_weights() if isinstance(module, ScalarHead) else next(module.parameters()))
            .detach()
            .numpy()
        )
        if layer.is_image:
            source = self.layers[layer.sources[0]]
            channel_size = source.size // source.shape[0]
            weights = np.repeat(weights.reshape(*weights.shape[:2], -1).sum(2) / channel_size, channel_size, axis=1)
        weights = np.split(weights, 4)[2] if layer.kind == "memory" else weights[output_rows(layer)]
        blocks = np.split(weights, np.cumsum([self.layers[key].size for key in layer.sources])[:-1], axis=1)
        return [((key, layer.key), block) for key, block in zip(layer.sources, blocks, strict=True)]

    def _outgoing_norms(self, layer: GraphLayer) -> Floats:
        if layer.kind == "input" and self.reader.network.encoder:
            return np.ones(layer.size, np.float32)
        outgoing = [np.einsum("ij,ij->j", w, w) for (source, _), w in self._weights.items() if source == layer.key]
        return np.sqrt(np.sum(outgoing, axis=0))

    def _all_nodes(self, layer: GraphLayer, input_names: Sequence[str]) -> list[UnitNode]:
        if layer.kind == "input" and not layer.is_image:
            return [
                UnitNode(name, columns[0], np.array(columns)) for name, columns in group_inputs(input_names).items()
            ]
        channel_size = layer.size // layer.shape[0]
        if layer.kind == "output":
            names = ["value"] if layer.label == "value" else list(self.reader.network.spec.action_names)
        elif input_names:
            names = channel_names(input_names, layer.shape[0])
        else:
            names = [f"{'channel' if layer.is_image else 'unit'} {unit + 1}" for unit in range(layer.shape[0])]
        return [
            UnitNode(name, unit, np.arange(unit * channel_size, (unit + 1) * channel_size))
            for unit, name in enumerate(names)
        ]


class Subgraph:
    """A selection of nodes from every layer, and the weights between them."""

    def __init__(self, nodes: dict[str, list[UnitNode]], weights: Mapping[tuple[str, str], Floats]) -> None:
        self.nodes = nodes
        self._columns = {key: np.concatenate([node.columns for node in kept]) for key, kept in nodes.items()}
        self._offsets = {key: _node_offsets(kept) for key, kept in nodes.items()}
        self._weights = {
            (source, target): matrix[np.ix_(np.array([node.unit for node in nodes[target]]), self._columns[source])]
            for (source, target), matrix in weights.items()
        }

    def activations(self, outputs: LayerOutputs) -> GraphActivations:
        node_values, contributions = {}, {}
        for key, offsets in self._offsets.items():
            shown = outputs[key].ravel()[self._columns[key]]
            high, low = np.maximum.reduceat(shown, offsets), np.minimum.reduceat(shown, offsets)
            node_values[key] = np.where(high >= -low, high, low)
        for (source, target), weights in self._weights.items():
            inputs = outputs.get(source + NORMED_SUFFIX, outputs[source]).ravel()[self._columns[source]]
            contributions[source, target] = np.add.reduceat(weights * inputs, self._offsets[source], axis=1)
        return GraphActivations(outputs, node_values, contributions)


def _node_offsets(nodes: Sequence[UnitNode]) -> NDArray[np.intp]:
    sizes = np.array([len(node.columns) for node in nodes])
    return sizes.cumsum() - sizes


def group_inputs(names: Sequence[str]) -> dict[str, list[int]]:
    """Return input indices by a readable group name: both axes of an offset are one group, and so is a whole map."""
    fields: dict[str, dict[str, list[int]]] = {}
    for column, name in enumerate(names):
        field, _, index = name.removesuffix("]").partition("[")
        entry = "" if _COORDINATE_SUFFIX.search(index) else index.rsplit(",", 1)[0]
        fields.setdefault(field, {}).setdefault(entry, []).append(column)
    groups: dict[str, list[int]] = {}
    for field, entries in fields.items():
        is_merged = len(entries) > _MAX_NODES_PER_FIELD and field not in _NEVER_MERGED
        for entry, columns in entries.items():
            name = _LABEL_TEMPLATES.get(field, "{1} {0}").format(entry, field) if entry and not is_merged else field
            groups.setdefault(name, []).extend(columns)
    return groups


def channel_names(inputs: Sequence[str], channels: int) -> list[str]:
    """Return the name of each channel of an image, given the names of all its inputs."""
    firsts = (name.removesuffix("]").partition("[") for name in inputs[:: len(inputs) // channels])
    return [_COORDINATE_SUFFIX.sub("", index) or field for field, _, index in firsts]
