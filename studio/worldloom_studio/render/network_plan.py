"""The layout of a network's activation view. Each encoder, and each stream of a head, has a horizontal lane."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.analysis.anatomy import Part
from worldloom.analysis.circuit import Circuit
from worldloom_studio.render.canvas import Typesetter, clamp

CAPTION = 26
"""The height of the two-line caption under a layer."""
_MOST_UNITS, _MOST_NAMED, _MOST_CHANNELS = 14, 24, 6
_LEAST_PITCH = {"input": 12, "output": 12, "convolution": 19}
_MOST_PITCH = 64


@dataclass(frozen=True)
class Slot:
    """Where one layer's nodes and caption are drawn."""

    part: Part
    area: QRectF
    """The bounds of the nodes and the caption."""
    centers: list[QPointF]
    radius: float
    caption: QRectF


class Plan:
    """A slot for each layer within a rectangle, and the subgraph of the nodes that fit."""

    def __init__(self, circuit: Circuit, rect: QRectF, type: Typesetter) -> None:
        self._circuit, self._parts = circuit, circuit.parts
        rect = rect.adjusted(0, 4, 0, 0)
        columns = self._columns()
        self.size = 11 if rect.width() >= 440 else 10
        """The pixel size of the input and output names."""
        self.margins = [self._margin(kind, rect, type) for kind in ("input", "output")]
        """The distance from the left and the right edge to the nearest column of nodes."""
        pitch = (rect.width() - sum(self.margins)) / max(columns.values())
        self.slots: dict[str, Slot] = {}
        for key, (top, height) in self._lanes(rect).items():
            x = rect.x() + self.margins[0] + columns[key] * pitch
            self.slots[key] = self._slot(self._parts[key], QRectF(x - pitch / 2, top, pitch, height), rect)
        self.excerpt = circuit.keeping({key: len(slot.centers) for key, slot in self.slots.items()})

    def _margin(self, kind: str, rect: QRectF, type: Typesetter) -> float:
        nodes = [self._circuit.nodes[key][:_MOST_NAMED] for key, part in self._parts.items() if part.kind == kind]
        widest = max(type.width(node.name, self.size, kind == "output") for kept in nodes for node in kept)
        return clamp(max(widest + 18, 62), 44, 0.2 * rect.width())

    def _slot(self, part: Part, area: QRectF, whole: QRectF) -> Slot:
        caption = min(CAPTION, area.height() / 2)
        room = area.height() - caption - 2
        count = int(clamp(room // _LEAST_PITCH.get(part.kind, 11), 1, self._wanted(part)))
        pitch = min(room / count, _MOST_PITCH)
        first = area.y() + (room - pitch * (count - 1)) / 2
        centers = [QPointF(area.center().x(), first + pitch * index) for index in range(count)]
        radius = clamp(min(0.4 * pitch, 0.3 * area.width()), 2, 13 if part.is_image else 7.5)
        under = QRectF(area.x(), area.bottom() - caption - 2, area.width(), caption)
        # The edges of a lower lane pass on the inner side of the column.
        is_over_edges = area.bottom() < whole.bottom() - 1
        if part.kind == "input":
            under.setLeft(whole.left())
            under.setRight(area.center().x() if is_over_edges else under.right())
        elif part.kind == "output":
            under.setRight(whole.right())
            under.setLeft(area.center().x() if is_over_edges else under.left())
        return Slot(part, area, centers, radius, under)

    def _wanted(self, part: Part) -> int:
        most = _MOST_CHANNELS if part.is_image else _MOST_NAMED if part.kind in ("input", "output") else _MOST_UNITS
        return min(most, len(self._circuit.nodes[part.key]))

    def _readers(self, sources: tuple[str, ...]) -> list[Part]:
        return [part for part in self._parts.values() if part.sources == sources]

    def _columns(self) -> dict[str, int]:
        """Return each layer's column.

        Inputs are first, outputs last, and any other is just before its first consumer.
        """
        before_end: dict[str, int] = {}
        for key, part in reversed(self._parts.items()):
            for source in part.sources:
                before_end[source] = max(before_end.get(source, 0), before_end.setdefault(key, 0) + 1)
        last = max(before_end.values())
        return {key: 0 if part.kind == "input" else last - before_end[key] for key, part in self._parts.items()}

    def _lanes(self, rect: QRectF) -> dict[str, tuple[float, float]]:
        """Return the top and height of each layer. Layers with the same sources divide the height by `_lane_weight`."""
        lanes: dict[str, tuple[float, float]] = {}
        for key, part in self._parts.items():
            if key in lanes:
                continue
            top, height = lanes[part.sources[0]] if len(part.sources) == 1 else (rect.y(), rect.height())
            siblings = self._readers(part.sources)
            needs = [self._need(sibling) for sibling in siblings]
            least = min(CAPTION + 14, height / len(siblings))
            for sibling, need in zip(siblings, needs, strict=True):
                share = least + (height - least * len(siblings)) * need / sum(needs)
                lanes[sibling.key] = top, share
                top += share
        return lanes

    def _need(self, part: Part) -> float:
        """Return how many nodes beyond the first the lane that begins with this layer should hold."""
        own = self._wanted(part) - 0.9 if part.kind in ("input", "output") else 5 if part.is_image else 2
        readers = self._readers((part.key,))
        return max(own, self._need(readers[0])) if len(readers) == 1 else own
