"""The layout of a network's activation view. Each encoder, and each stream of a head, has a horizontal lane."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.analysis.network.layer_graph import GraphLayer
from worldloom.analysis.summary_graph import SummaryGraph
from worldloom_studio.render.canvas import FontCache, clamp

CAPTION_HEIGHT = 26
"""The height of the two-line caption under a layer."""
_MAX_UNITS, _MAX_NAMED, _MAX_CHANNELS = 14, 24, 6
_MIN_PITCH = {"input": 12, "output": 12, "convolution": 19}
_MAX_PITCH = 64


@dataclass(frozen=True)
class LayerSlot:
    """Where one layer's nodes and caption are drawn."""

    layer: GraphLayer
    rect: QRectF
    """The bounds of the nodes and the caption."""
    centers: list[QPointF]
    radius: float
    caption_rect: QRectF


class NetworkLayout:
    """A slot for each layer within a rectangle, and the subgraph of the nodes that fit."""

    def __init__(self, graph: SummaryGraph, rect: QRectF, fonts: FontCache) -> None:
        self._graph, self._layers = graph, graph.layers
        rect = rect.adjusted(0, 4, 0, 0)
        columns = self._columns()
        self.font_size = 11 if rect.width() >= 440 else 10
        """The pixel size of the input and output names."""
        self.margins = [self._margin(kind, rect, fonts) for kind in ("input", "output")]
        """The distance from the left and the right edge to the nearest column of nodes."""
        pitch = (rect.width() - sum(self.margins)) / max(columns.values())
        self.slots: dict[str, LayerSlot] = {}
        for key, (top, height) in self._lanes(rect).items():
            x = rect.x() + self.margins[0] + columns[key] * pitch
            self.slots[key] = self._slot(self._layers[key], QRectF(x - pitch / 2, top, pitch, height), rect)
        self.subgraph = graph.subgraph({key: len(slot.centers) for key, slot in self.slots.items()})

    def _margin(self, kind: str, rect: QRectF, fonts: FontCache) -> float:
        nodes = [self._graph.nodes[key][:_MAX_NAMED] for key, layer in self._layers.items() if layer.kind == kind]
        widest = max(fonts.text_width(node.name, self.font_size, kind == "output") for kept in nodes for node in kept)
        return clamp(max(widest + 18, 62), 44, 0.2 * rect.width())

    def _slot(self, layer: GraphLayer, area: QRectF, bounds: QRectF) -> LayerSlot:
        caption = min(CAPTION_HEIGHT, area.height() / 2)
        node_height = area.height() - caption - 2
        count = int(clamp(node_height // _MIN_PITCH.get(layer.kind, 11), 1, self._node_count(layer)))
        pitch = min(node_height / count, _MAX_PITCH)
        first = area.y() + (node_height - pitch * (count - 1)) / 2
        centers = [QPointF(area.center().x(), first + pitch * index) for index in range(count)]
        radius = clamp(min(0.4 * pitch, 0.3 * area.width()), 2, 13 if layer.is_image else 7.5)
        caption_rect = QRectF(area.x(), area.bottom() - caption - 2, area.width(), caption)
        # The edges of a lower lane pass on the inner side of the column.
        is_over_edges = area.bottom() < bounds.bottom() - 1
        if layer.kind == "input":
            caption_rect.setLeft(bounds.left())
            caption_rect.setRight(area.center().x() if is_over_edges else caption_rect.right())
        elif layer.kind == "output":
            caption_rect.setRight(bounds.right())
            caption_rect.setLeft(area.center().x() if is_over_edges else caption_rect.left())
        return LayerSlot(layer, area, centers, radius, caption_rect)

    def _node_count(self, layer: GraphLayer) -> int:
        limit = _MAX_CHANNELS if layer.is_image else _MAX_NAMED if layer.kind in ("input", "output") else _MAX_UNITS
        return min(limit, len(self._graph.nodes[layer.key]))

    def _consumers(self, sources: tuple[str, ...]) -> list[GraphLayer]:
        return [layer for layer in self._layers.values() if layer.sources == sources]

    def _columns(self) -> dict[str, int]:
        """Return each layer's column.

        Inputs are first, outputs last, and any other is just before its first consumer.
        """
        distance_to_output: dict[str, int] = {}
        for key, layer in reversed(self._layers.items()):
            for source in layer.sources:
                distance_to_output[source] = max(
                    distance_to_output.get(source, 0), distance_to_output.setdefault(key, 0) + 1
                )
        last = max(distance_to_output.values())
        return {
            key: 0 if layer.kind == "input" else last - distance_to_output[key] for key, layer in self._layers.items()
        }

    def _lanes(self, rect: QRectF) -> dict[str, tuple[float, float]]:
        """Return the top and height of each layer. Layers with the same sources divide the height by `_lane_weight`."""
        lanes: dict[str, tuple[float, float]] = {}
        for key, layer in self._layers.items():
            if key in lanes:
                continue
            top, height = lanes[layer.sources[0]] if len(layer.sources) == 1 else (rect.y(), rect.height())
            siblings = self._consumers(layer.sources)
            weights = [self._lane_weight(sibling) for sibling in siblings]
            min_height = min(CAPTION_HEIGHT + 14, height / len(siblings))
            for sibling, weight in zip(siblings, weights, strict=True):
                lane_height = min_height + (height - min_height * len(siblings)) * weight / sum(weights)
                lanes[sibling.key] = top, lane_height
                top += lane_height
        return lanes

    def _lane_weight(self, layer: GraphLayer) -> float:
        """Return how many nodes beyond the first the lane that begins with this layer should hold."""
        own = self._node_count(layer) - 0.9 if layer.kind in ("input", "output") else 5 if layer.is_image else 2
        consumers = self._consumers((layer.key,))
        return max(own, self._lane_weight(consumers[0])) if len(consumers) == 1 else own
