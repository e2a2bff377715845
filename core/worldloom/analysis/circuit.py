"""Summarise a network as the few nodes that fit in a diagram, with their activations at one moment."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldloom.agents import Policy
from worldloom.agents.planning.values import Estimate
from worldloom.analysis.activations import PASSED, Probe, Values, own_rows
from worldloom.analysis.anatomy import Part
from worldloom.analysis.episodes import Moment
from worldloom.worlds.protocol import Floats

_SAMPLED_MOMENTS = 48
_MOST_IN_FIELD = 12
"""An observation field that would have more nodes than this is merged into one."""
_PLACE = re.compile(r"(,?\b[xyz]-?\d+)+$")
_PLAINER = {"meters": "{}", "affordance_offsets": "to {}", "affordance_at_position": "at {}"}
_NEVER_MERGED = ("meters", "affordance_offsets")


@dataclass(frozen=True, eq=False)
class Node:
    """One node of the diagram: a unit, a channel, an action, or a group of related inputs."""

    name: str
    unit: int
    """The node's row in its layer's weight matrix."""
    columns: NDArray[np.intp]
    """The indices of the node's values in its layer's flattened output."""


@dataclass(frozen=True, eq=False)
class Flow:
    """The activations of a `Subgraph`'s nodes and edges at one moment."""

    values: Values
    levels: dict[str, Floats]
    """The value of each node, by layer. A node with several values takes the one of largest magnitude."""
    pushes: dict[tuple[str, str], Floats]
    """Weight times input for each edge, [target nodes, source nodes], by the keys of the source and target layers."""


class Circuit:
    """The nodes of each layer of a network, ranked by importance.

    Units and inputs rank by the norm of their outgoing weights, times their standard deviation over `moments`. Actions
    rank by how often they are chosen.
    """

    def __init__(self, policy: Policy, moments: Sequence[Moment] = ()) -> None:
        self.probe = Probe(policy)
        self.parts = {part.key: part for part in self.probe.anatomy.parts}
        self._weights = {link: weights for part in self.parts.values() for link, weights in self._links(part)}
        count = min(_SAMPLED_MOMENTS, self.probe.batch_size)
        sampled = self.probe.at(moments[:: len(moments) // count + 1]) if len(moments) > 1 else {}
        names = iter(policy.network.blueprint.input_names)
        self.nodes: dict[str, list[Node]] = {}
        for key, part in self.parts.items():
            nodes = self._all_nodes(part, [next(names) for _ in range(part.size)] if part.kind == "input" else [])
            if part.kind == "output":
                chosen = [moment.thought.choice.item() for moment in moments if not moment.thought.choice.ndim]
                sway = np.bincount(np.array(chosen, np.intp), minlength=part.size)
            else:
                sway = self._sway(part) * (sampled[key].std(0).ravel() if sampled else 1)
            self.nodes[key] = sorted(nodes, key=lambda node: -np.linalg.norm(sway[node.columns]))

    def keeping(self, room: Mapping[str, int]) -> "Excerpt":
        """Return the most important nodes of each layer, at most `max_nodes[key]` of them, in the network's order."""
        return Excerpt({key: self._kept(self.parts[key], most) for key, most in room.items()}, self._weights)

    def _kept(self, part: Part, most: int) -> list[Node]:
        """Return a layer's top nodes. Inputs beyond the limit are merged into one last node."""
        nodes = self.nodes[part.key]
        if part.kind != "input" or part.is_image or not 1 < most < len(nodes):
            return sorted(nodes[:most], key=lambda node: node.unit)
        rest = np.concatenate([node.columns for node in nodes[most - 1 :]])
        return [*sorted(nodes[: most - 1], key=lambda node: node.unit), Node(f"{len(rest):,} others", rest[0], rest)]

    def _links(self, part: Part) -> list[tuple[tuple[str, str], Floats]]:
        """Return the weights [units, source values] from each of a layer's sources.

        For an LSTM they are those of the cell candidate. A convolution's kernel is spread evenly over its channel.
        """
        if part.kind == "input":
            return []
        module = self.probe.network.get_submodule(part.module)
        weights = (module.slopes() if isinstance(module, Estimate) else next(module.parameters())).detach().numpy()
        if part.is_image:
            source = self.parts[part.sources[0]]
            places = source.size // source.shape[0]
            weights = np.repeat(weights.reshape(*weights.shape[:2], -1).sum(2) / places, places, axis=1)
        weights = np.split(weights, 4)[2] if part.kind == "memory" else weights[own_rows(part)]
        blocks = np.split(weights, np.cumsum([self.parts[key].size for key in part.sources])[:-1], axis=1)
        return [((key, part.key), block) for key, block in zip(part.sources, blocks, strict=True)]

    def _sway(self, part: Part) -> Floats:
        outgoing = [np.einsum("ij,ij->j", w, w) for (source, _), w in self._weights.items() if source == part.key]
        return np.sqrt(np.sum(outgoing, axis=0))

    def _all_nodes(self, part: Part, input_names: Sequence[str]) -> list[Node]:
        if part.kind == "input" and not part.is_image:
            return [Node(name, columns[0], np.array(columns)) for name, columns in grouped(input_names).items()]
        places = part.size // part.shape[0]
        if part.kind == "output":
            names = ["value"] if part.label == "value" else list(self.probe.network.blueprint.action_names)
        elif input_names:
            names = channel_names(input_names, part.shape[0])
        else:
            names = [f"{'channel' if part.is_image else 'unit'} {unit + 1}" for unit in range(part.shape[0])]
        return [Node(name, unit, np.arange(unit * places, (unit + 1) * places)) for unit, name in enumerate(names)]


class Excerpt:
    """A selection of nodes from every layer, and the weights between them."""

    def __init__(self, nodes: dict[str, list[Node]], weights: Mapping[tuple[str, str], Floats]) -> None:
        self.nodes = nodes
        self._columns = {key: np.concatenate([node.columns for node in kept]) for key, kept in nodes.items()}
        self._starts = {key: _starts(kept) for key, kept in nodes.items()}
        self._weights = {
            (source, target): whole[np.ix_(np.array([node.unit for node in nodes[target]]), self._columns[source])]
            for (source, target), whole in weights.items()
        }

    def flow(self, values: Values) -> Flow:
        levels, pushes = {}, {}
        for key, starts in self._starts.items():
            shown = values[key].ravel()[self._columns[key]]
            high, low = np.maximum.reduceat(shown, starts), np.minimum.reduceat(shown, starts)
            levels[key] = np.where(high >= -low, high, low)
        for (source, target), weights in self._weights.items():
            read = values.get(source + PASSED, values[source]).ravel()[self._columns[source]]
            pushes[source, target] = np.add.reduceat(weights * read, self._starts[source], axis=1)
        return Flow(values, levels, pushes)


def _starts(nodes: Sequence[Node]) -> NDArray[np.intp]:
    sizes = np.array([len(node.columns) for node in nodes])
    return sizes.cumsum() - sizes


def grouped(names: Sequence[str]) -> dict[str, list[int]]:
    """Return input indices by a readable group name: both axes of an offset are one group, and so is a whole map."""
    fields: dict[str, dict[str, list[int]]] = {}
    for column, name in enumerate(names):
        field, _, index = name.removesuffix("]").partition("[")
        entry = "" if _PLACE.search(index) else index.rsplit(",", 1)[0]
        fields.setdefault(field, {}).setdefault(entry, []).append(column)
    groups: dict[str, list[int]] = {}
    for field, entries in fields.items():
        is_whole = len(entries) > _MOST_IN_FIELD and field not in _NEVER_MERGED
        for entry, columns in entries.items():
            name = _PLAINER.get(field, "{1} {0}").format(entry, field) if entry and not is_whole else field
            groups.setdefault(name, []).extend(columns)
    return groups


def channel_names(inputs: Sequence[str], channels: int) -> list[str]:
    """Return the name of each channel of an image, given the names of all its inputs."""
    firsts = (name.removesuffix("]").partition("[") for name in inputs[:: len(inputs) // channels])
    return [_PLACE.sub("", index) or field for field, _, index in firsts]
