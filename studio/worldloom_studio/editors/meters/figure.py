"""The layout of the meter graph: a node for each meter, and an arrow for each cascade or modulation."""

import math
from collections import Counter
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPolygonF

from worldloom.universe.findings import Path
from worldloom.universe.schema.cascades import Cascade, Modulation
from worldloom.universe.schema.pack import Pack
from worldloom_studio.models.entries import MODULATION_LIST
from worldloom_studio.models.outline import Row, cascade_rows, meter_rows
from worldloom_studio.render.canvas import inset

_NODE = QSizeF(122, 40)
_CHIP, _CELL = QSizeF(100, 26), QSize(124, 48)
_MOST_IN_A_RING = 8
"""With more meters than this, the nodes are laid out in rows, as small chips without numbers."""
_MOST_ARROWS = 40
"""With more arrows than this, only the selected meter's are drawn."""
_WIDEST_RING = QSizeF(620, 340)
_BEND, _HEAD, _REACH = 44, 9, 12
_MOST_SAMPLES = 96


@dataclass(frozen=True)
class Node:
    row: Row
    note: str
    rect: QRectF

    @property
    def is_chip(self) -> bool:
        return self.rect.height() < _NODE.height() - 1

    def holds(self, point: QPointF) -> bool:
        return self.rect.contains(point)


@dataclass(frozen=True)
class Arrow:
    """The arrow of a cascade or a modulation."""

    row: Row
    source: Node
    target: Node
    note: str
    curve: QPainterPath

    @property
    def is_modulation(self) -> bool:
        return self.row.path[:-1] == MODULATION_LIST

    def holds(self, point: QPointF) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(_REACH)
        return stroker.createStroke(self.curve).contains(point)


@dataclass(frozen=True)
class Figure:
    """The positioned nodes and arrows, and which of them is selected."""

    nodes: tuple[Node, ...] = ()
    arrows: tuple[Arrow, ...] = ()
    selected: Node | Arrow | None = None
    is_partial: bool = False
    """Whether there are too many arrows to draw them all."""

    @property
    def anchor(self) -> Node | None:
        """The selected meter, or the one at which the selected arrow begins."""
        return self.selected.source if isinstance(self.selected, Arrow) else self.selected

    def is_lit(self, arrow: Arrow) -> bool:
        """Whether the arrow, or a meter at either end of it, is selected."""
        return any(part is self.selected for part in (arrow, arrow.source, arrow.target))

    def part_at(self, point: QPointF) -> Node | Arrow | None:
        parts: list[Node | Arrow] = [*self.nodes, *sorted(self.arrows, key=self.is_lit, reverse=True)]
        return next((part for part in parts if part.holds(point)), None)

    def following(self, step: int, *, with_arrows: bool) -> Node | Arrow:
        """Return the item `step` places from the selection, with each meter followed by its outgoing arrows."""
        parts: list[Node | Arrow] = []
        for node in self.nodes:
            parts += [node, *(arrow for arrow in self.arrows if with_arrows and arrow.source is node)]
        return parts[(parts.index(self.selected) + step) % len(parts) if self.selected in parts else 0]

    def beyond(self, step: int) -> Node:
        """Return the nearest meter below the selection, or above it for a negative `step`."""
        if not self.anchor:
            return self.nodes[0]
        here = self.anchor.rect.center()
        further = [node for node in self.nodes if (node.rect.center().y() - here.y()) * step > 1]
        return min(further, key=lambda node: (node.rect.center() - here).manhattanLength(), default=self.anchor)


def height_for(meters: int, width: int) -> int:
    """Return the least height at which the nodes do not overlap."""
    if meters <= _MOST_IN_A_RING:
        return 110 if meters <= 4 else 210
    return math.ceil(meters / _columns(meters, width)) * _CELL.height()


def lay_out(pack: Pack, room: QRectF, selection: Path) -> Figure:
    """Lay out a pack's graph. Nodes stay put as arrows change, and an arrow to an unknown meter is left out."""
    nodes, bars, file = [], pack.bars.bars, pack.cascades
    for row, bar, centre in zip(meter_rows(pack), bars, _centres(len(bars), room), strict=True):
        rect = QRectF(QPointF(), _NODE if len(bars) <= _MOST_IN_A_RING else _CHIP)
        rect.moveCenter(centre)
        nodes.append(Node(row, f"−{bar.base_depletion:g} a step" if bar.base_depletion else "steady", rect))
    named = {node.row.name: node for node in nodes}
    couplings: list[Cascade | Modulation] = [*file.cascades, *file.modulations]
    links = list(zip(cascade_rows(pack), couplings, strict=True))
    if is_partial := len(links) > _MOST_ARROWS:
        focus = {node.row.name for node in nodes if node.row.path == selection[:3]}
        focus |= {link.source for row, link in links if row.path == selection[:3]}
        links = [(row, link) for row, link in links if link.source in focus or link.target in focus]
    arrows, drawn = [], Counter[tuple[str, str]]()
    for row, link in links:
        if (source := named.get(link.source)) and (target := named.get(link.target)):
            drawn[link.source, link.target] += 1
            curve = curve_between(source.rect, target.rect, drawn[link.source, link.target])
            arrows.append(Arrow(row, source, target, "never fires" if row.idleness else _note(link), curve))
    parts: list[Node | Arrow] = [*nodes, *arrows]
    selected = next((part for part in parts if part.row.path == selection[:3]), None)
    return Figure(tuple(nodes), tuple(arrows), selected, is_partial)


def curve_between(source: QRectF, target: QRectF, rank: int = 1) -> QPainterPath:
    """Return a curve between the boxes' edges. It bends left, further with each `rank`, so that no two coincide."""
    start, end = source.center(), target.center()
    whole = QPainterPath(start)
    if start == end:
        whole.cubicTo(start + QPointF(-60, -40 - 12 * rank), start + QPointF(60, -40 - 12 * rank), end)
    else:
        line = QLineF(start, end)
        left, bend = line.normalVector().unitVector(), min(line.length() / 6, _BEND) + _BEND * (rank - 1)
        whole.quadTo(line.center() + QPointF(left.dx(), left.dy()) * bend, end)
    samples = round(min(max(whole.length() / 3, 24), _MOST_SAMPLES))
    # Samples crowd towards the ends, where the curve is cut at the boxes.
    points = [whole.pointAtPercent((1 - math.cos(math.pi * n / samples)) / 2) for n in range(samples + 1)]
    inner, outer = inset(source, -1), inset(target, -3)
    outside = [point for point in points if not inner.contains(point) and not outer.contains(point)]
    curve = QPainterPath()
    curve.addPolygon(QPolygonF(outside if len(outside) > 1 else points))
    return curve


def head_of(curve: QPainterPath) -> QPolygonF:
    tip, angle = curve.pointAtPercent(1), curve.angleAtPercent(1)
    barbs = [tip + QLineF.fromPolar(_HEAD, angle + 180 + turn).p2() for turn in (-26, 26)]
    return QPolygonF([tip, *barbs])


def _note(link: Cascade | Modulation) -> str:
    if isinstance(link, Cascade):
        return f"up to −{link.strength:g} below {link.threshold:g}"
    return f"up to −{link.baseline_depletion * (link.base_multiplier + link.range):.3g}"


def _columns(count: int, width: float) -> int:
    return max(1, min(int(width // _CELL.width()), math.ceil(math.sqrt(count))))


def _centres(count: int, room: QRectF) -> list[QPointF]:
    if count > _MOST_IN_A_RING:
        columns = _columns(count, room.width())
        width, height = room.width() / columns, room.height() / math.ceil(count / columns)
        return [QPointF((n % columns + 0.5) * width, (n // columns + 0.5) * height) for n in range(count)]
    # The first meter is top left, and the ring is stretched until it touches each side of its box.
    angles = [2 * math.pi * (n - 0.5) / count for n in range(count)]
    xs, ys = _spread([math.sin(a) for a in angles]), _spread([-math.cos(a) for a in angles])
    box = (room.size() - _NODE - QSizeF(48, 28)).boundedTo(_WIDEST_RING * min(1, (count + 4) / 12))
    return [room.center() + QPointF(x * box.width(), y * box.height()) for x, y in zip(xs, ys, strict=True)]


def _spread(values: list[float]) -> list[float]:
    """Rescale the values to run from -0.5 to 0.5, or to 0 if they are all equal."""
    low, span = min(values), max(values) - min(values)
    return [(value - low) / span - 0.5 if span > 1e-6 else 0.0 for value in values]
