"""The layout of the meter graph: a node for each meter, and an arrow for each cascade or modulation."""

import math
from collections import Counter
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPolygonF

from worldloom.kinds.town.schema.cascades import Cascade, Modulation
from worldloom.kinds.town.schema.pack import TownPack
from worldloom.universe.findings import PackPath
from worldloom_studio.models.town.entries import MODULATION_ENTRIES
from worldloom_studio.models.town.outline import OutlineRow, cascade_rows, meter_rows
from worldloom_studio.render.canvas import inset

_NODE_SIZE = QSizeF(122, 40)
_CHIP_SIZE, _CELL_SIZE = QSizeF(100, 26), QSize(124, 48)
_MAX_RING_NODES = 8
"""With more meters than this, the nodes are laid out in rows, as small chips without numbers."""
_MAX_ARROWS = 40
"""With more arrows than this, only the selected meter's are drawn."""
_MAX_RING_SIZE = QSizeF(620, 340)
_MAX_BEND, _HEAD_LENGTH, _HIT_WIDTH = 44, 9, 12
_MAX_SAMPLES = 96


@dataclass(frozen=True)
class MeterNode:
    row: OutlineRow
    label: str
    rect: QRectF

    @property
    def is_chip(self) -> bool:
        return self.rect.height() < _NODE_SIZE.height() - 1

    def contains(self, point: QPointF) -> bool:
        return self.rect.contains(point)


@dataclass(frozen=True)
class CouplingArrow:
    """The arrow of a cascade or a modulation."""

    row: OutlineRow
    source: MeterNode
    target: MeterNode
    label: str
    curve: QPainterPath

    @property
    def is_modulation(self) -> bool:
        return self.row.path[:-1] == MODULATION_ENTRIES

    def contains(self, point: QPointF) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(_HIT_WIDTH)
        return stroker.createStroke(self.curve).contains(point)


@dataclass(frozen=True)
class MeterGraphLayout:
    """The positioned nodes and arrows, and which of them is selected."""

    nodes: tuple[MeterNode, ...] = ()
    arrows: tuple[CouplingArrow, ...] = ()
    selected: MeterNode | CouplingArrow | None = None
    is_partial: bool = False
    """Whether there are too many arrows to draw them all."""

    @property
    def selected_node(self) -> MeterNode | None:
        """The selected meter, or the one at which the selected arrow begins."""
        return self.selected.source if isinstance(self.selected, CouplingArrow) else self.selected

    def is_highlighted(self, arrow: CouplingArrow) -> bool:
        """Whether the arrow, or a meter at either end of it, is selected."""
        return any(item is self.selected for item in (arrow, arrow.source, arrow.target))

    def item_at(self, point: QPointF) -> MeterNode | CouplingArrow | None:
        items: list[MeterNode | CouplingArrow] = [
            *self.nodes,
            *sorted(self.arrows, key=self.is_highlighted, reverse=True),
        ]
        return next((item for item in items if item.contains(point)), None)

    def next_item(self, step: int, *, with_arrows: bool) -> MeterNode | CouplingArrow:
        """Return the item `step` places from the selection, with each meter followed by its outgoing arrows."""
        items: list[MeterNode | CouplingArrow] = []
        for node in self.nodes:
            items += [node, *(arrow for arrow in self.arrows if with_arrows and arrow.source is node)]
        return items[(items.index(self.selected) + step) % len(items) if self.selected in items else 0]

    def vertical_neighbour(self, step: int) -> MeterNode:
        """Return the nearest meter below the selection, or above it for a negative `step`."""
        if not self.selected_node:
            return self.nodes[0]
        here = self.selected_node.rect.center()
        further = [node for node in self.nodes if (node.rect.center().y() - here.y()) * step > 1]
        return min(further, key=lambda node: (node.rect.center() - here).manhattanLength(), default=self.selected_node)


def min_height(meter_count: int, width: int) -> int:
    """Return the least height at which the nodes do not overlap."""
    if meter_count <= _MAX_RING_NODES:
        return 110 if meter_count <= 4 else 210
    return math.ceil(meter_count / _column_count(meter_count, width)) * _CELL_SIZE.height()


def lay_out_graph(pack: TownPack, bounds: QRectF, selection: PackPath) -> MeterGraphLayout:
    """Lay out a pack's graph. Nodes stay put as arrows change, and an arrow to an unknown meter is left out."""
    nodes, bars, file = [], pack.bars.bars, pack.cascades
    for row, bar, centre in zip(meter_rows(pack), bars, _node_centres(len(bars), bounds), strict=True):
        rect = QRectF(QPointF(), _NODE_SIZE if len(bars) <= _MAX_RING_NODES else _CHIP_SIZE)
        rect.moveCenter(centre)
        nodes.append(MeterNode(row, f"−{bar.base_depletion:g} a step" if bar.base_depletion else "steady", rect))
    by_name = {node.row.name: node for node in nodes}
    couplings: list[Cascade | Modulation] = [*file.cascades, *file.modulations]
    links = list(zip(cascade_rows(pack), couplings, strict=True))
    if is_partial := len(links) > _MAX_ARROWS:
        focus = {node.row.name for node in nodes if node.row.path == selection[:3]}
        focus |= {link.source for row, link in links if row.path == selection[:3]}
        links = [(row, link) for row, link in links if link.source in focus or link.target in focus]
    arrows, pair_counts = [], Counter[tuple[str, str]]()
    for row, link in links:
        if (source := by_name.get(link.source)) and (target := by_name.get(link.target)):
            pair_counts[link.source, link.target] += 1
            curve = curve_between(source.rect, target.rect, pair_counts[link.source, link.target])
            arrows.append(
                CouplingArrow(row, source, target, "never fires" if row.inactive_reason else _arrow_label(link), curve)
            )
    items: list[MeterNode | CouplingArrow] = [*nodes, *arrows]
    selected = next((item for item in items if item.row.path == selection[:3]), None)
    return MeterGraphLayout(tuple(nodes), tuple(arrows), selected, is_partial)


def curve_between(source: QRectF, target: QRectF, rank: int = 1) -> QPainterPath:
    """Return a curve between the boxes' edges. It bends left, further with each `rank`, so that no two coincide."""
    start, end = source.center(), target.center()
    full_curve = QPainterPath(start)
    if start == end:
        full_curve.cubicTo(start + QPointF(-60, -40 - 12 * rank), start + QPointF(60, -40 - 12 * rank), end)
    else:
        line = QLineF(start, end)
        left, bend = line.normalVector().unitVector(), min(line.length() / 6, _MAX_BEND) + _MAX_BEND * (rank - 1)
        full_curve.quadTo(line.center() + QPointF(left.dx(), left.dy()) * bend, end)
    samples = round(min(max(full_curve.length() / 3, 24), _MAX_SAMPLES))
    # Samples crowd towards the ends, where the curve is cut at the boxes.
    points = [full_curve.pointAtPercent((1 - math.cos(math.pi * n / samples)) / 2) for n in range(samples + 1)]
    source_box, target_box = inset(source, -1), inset(target, -3)
    outside = [point for point in points if not source_box.contains(point) and not target_box.contains(point)]
    curve = QPainterPath()
    curve.addPolygon(QPolygonF(outside if len(outside) > 1 else points))
    return curve


def arrow_head(curve: QPainterPath) -> QPolygonF:
    tip, angle = curve.pointAtPercent(1), curve.angleAtPercent(1)
    barbs = [tip + QLineF.fromPolar(_HEAD_LENGTH, angle + 180 + turn).p2() for turn in (-26, 26)]
    return QPolygonF([tip, *barbs])


def _arrow_label(link: Cascade | Modulation) -> str:
    if isinstance(link, Cascade):
        return f"up to −{link.strength:g} below {link.threshold:g}"
    return f"up to −{link.baseline_depletion * (link.base_multiplier + link.range):.3g}"


def _column_count(count: int, width: float) -> int:
    return max(1, min(int(width // _CELL_SIZE.width()), math.ceil(math.sqrt(count))))


def _node_centres(count: int, bounds: QRectF) -> list[QPointF]:
    if count > _MAX_RING_NODES:
        columns = _column_count(count, bounds.width())
        width, height = bounds.width() / columns, bounds.height() / math.ceil(count / columns)
        return [QPointF((n % columns + 0.5) * width, (n // columns + 0.5) * height) for n in range(count)]
    # The first meter is top left, and the ring is stretched until it touches each side of its box.
    angles = [2 * math.pi * (n - 0.5) / count for n in range(count)]
    xs, ys = _normalised([math.sin(a) for a in angles]), _normalised([-math.cos(a) for a in angles])
    box = (bounds.size() - _NODE_SIZE - QSizeF(48, 28)).boundedTo(_MAX_RING_SIZE * min(1, (count + 4) / 12))
    return [bounds.center() + QPointF(x * box.width(), y * box.height()) for x, y in zip(xs, ys, strict=True)]


def _normalised(values: list[float]) -> list[float]:
    """Rescale the values to run from -0.5 to 0.5, or to 0 if they are all equal."""
    low, span = min(values), max(values) - min(values)
    return [(value - low) / span - 0.5 if span > 1e-6 else 0.0 for value in values]
