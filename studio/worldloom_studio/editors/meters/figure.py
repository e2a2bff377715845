"""Where the meters and the arrows between them lie in the graph."""

import math
from collections import Counter
from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, QSizeF
from PySide6.QtGui import QPainterPath, QPainterPathStroker, QPolygonF

from worldloom.universe.schema.pack import Pack
from worldloom_studio.models.entries import MODULATION_LIST
from worldloom_studio.models.outline import Row, cascade_rows, meter_rows
from worldloom_studio.render.canvas import inset

_NODE = QSizeF(122, 40)
_CELL = QSize(160, 68)
_MOST_IN_A_RING = 8
"""More meters than this stand in rows."""
_WIDEST_RING = QSizeF(620, 340)
_BEND, _HEAD, _REACH = 26, 9, 12
_SAMPLES = 48


@dataclass(frozen=True)
class Node:
    row: Row
    note: str
    rect: QRectF

    def holds(self, point: QPointF) -> bool:
        return self.rect.contains(point)


@dataclass(frozen=True)
class Arrow:
    row: Row
    source: Node
    note: str
    curve: QPainterPath

    @property
    def is_modulation(self) -> bool:
        return self.row.path[:-1] == MODULATION_LIST

    def holds(self, point: QPointF) -> bool:
        stroker = QPainterPathStroker()
        stroker.setWidth(_REACH)
        return stroker.createStroke(self.curve).contains(point)


def height_for(meters: int, width: int) -> int:
    """The least that keeps the meters apart."""
    if meters <= _MOST_IN_A_RING:
        return 110 if meters <= 4 else 190
    return math.ceil(meters / max(1, width // _CELL.width())) * _CELL.height()


def lay_out(pack: Pack, room: QRectF) -> tuple[list[Node], list[Arrow]]:
    """Meters keep their places as arrows come and go. An arrow to a meter that does not exist is left out."""
    nodes = []
    for row, bar, centre in zip(meter_rows(pack), pack.bars.bars, _centres(len(pack.bars.bars), room), strict=True):
        rect = QRectF(QPointF(), _NODE)
        rect.moveCenter(centre)
        nodes.append(Node(row, f"−{bar.base_depletion:g} a step" if bar.base_depletion else "steady", rect))
    named, file = {node.row.name: node for node in nodes}, pack.cascades
    notes = [f"up to −{cascade.strength:g} below {cascade.threshold:g}" for cascade in file.cascades]
    notes += [f"up to −{m.baseline_depletion * (m.base_multiplier + m.range):.3g}" for m in file.modulations]
    ends = [(entry.source, entry.target) for entry in (*file.cascades, *file.modulations)]
    arrows, drawn = [], Counter[tuple[str, str]]()
    for row, note, (source, target) in zip(cascade_rows(pack), notes, ends, strict=True):
        if source in named and target in named:
            drawn[source, target] += 1
            curve = curve_between(named[source].rect, named[target].rect, drawn[source, target])
            arrows.append(Arrow(row, named[source], note, curve))
    return nodes, arrows


def curve_between(source: QRectF, target: QRectF, rank: int = 1) -> QPainterPath:
    """From edge to edge. It bends to its left, and further with each `rank`, so that no two arrows coincide."""
    start, end = source.center(), target.center()
    whole = QPainterPath(start)
    if start == end:
        whole.cubicTo(start + QPointF(-60, -40 - 12 * rank), start + QPointF(60, -40 - 12 * rank), end)
    else:
        left = QLineF(start, end).normalVector().unitVector()
        whole.quadTo((start + end) / 2 + QPointF(left.dx(), left.dy()) * _BEND * (1.5 * rank - 0.5), end)
    points = [whole.pointAtPercent(sample / _SAMPLES) for sample in range(_SAMPLES + 1)]
    outside = [
        point for point in points if not inset(source, 4).contains(point) and not inset(target, -2).contains(point)
    ]
    curve = QPainterPath()
    curve.addPolygon(QPolygonF(outside if len(outside) > 1 else points))
    return curve


def head_of(curve: QPainterPath) -> QPolygonF:
    tip, angle = curve.pointAtPercent(1), curve.angleAtPercent(1)
    barbs = [tip + QLineF.fromPolar(_HEAD, angle + 180 + turn).p2() for turn in (-26, 26)]
    return QPolygonF([tip, *barbs])


def _centres(count: int, room: QRectF) -> list[QPointF]:
    if count > _MOST_IN_A_RING:
        columns = max(1, int(room.width() // _CELL.width()))
        width, height = room.width() / columns, room.height() / math.ceil(count / columns)
        return [QPointF((n % columns + 0.5) * width, (n // columns + 0.5) * height) for n in range(count)]
    # The first meter is top left, and the ring is stretched until it touches each side of its box.
    angles = [2 * math.pi * (n - 0.5) / count for n in range(count)]
    xs, ys = _spread([math.sin(a) for a in angles]), _spread([-math.cos(a) for a in angles])
    box = (room.size() - _NODE - QSizeF(48, 28)).boundedTo(_WIDEST_RING * min(1, (count + 4) / 12))
    return [room.center() + QPointF(x * box.width(), y * box.height()) for x, y in zip(xs, ys, strict=True)]


def _spread(values: list[float]) -> list[float]:
    """From -0.5 to 0.5, or all 0."""
    low, span = min(values), max(values) - min(values)
    return [(value - low) / span - 0.5 if span > 1e-6 else 0.0 for value in values]
