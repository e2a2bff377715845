"""Lay out and paint the layers of a network, from the inputs on the left to the outputs on the right."""

import math
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

from worldloom_studio.render.canvas import CENTER, Canvas, inset, mix, translucent

if TYPE_CHECKING:
    from worldloom.analysis.network.layer_graph import GraphLayer, LayerGraph

_MIN_CELL = QSizeF(74, 36)
_MAX_CELL = QSizeF(170, 150)
_MAX_BOX_WIDTH = 92
_FULL_HEIGHT_UNITS = 1024
"""A layer with this many outputs fills the height of its cell."""


class NetworkDiagram:
    """A block diagram of a network. After `lay_out`, `boxes` holds each layer's rectangle."""

    def __init__(self, layer_graph: "LayerGraph") -> None:
        self.layers = {layer.key: layer for layer in layer_graph.layers}
        self.boxes: dict[str, QRectF] = {}
        self._columns = _columns(layer_graph)
        self._rows = _rows(layer_graph)
        self._column_count, self._row_count = (
            max(self._columns.values()) + 1,
            max(Counter(self._columns.values()).values()),
        )

    @property
    def minimum_size(self) -> QSizeF:
        return QSizeF(_MIN_CELL.width() * self._column_count, _MIN_CELL.height() * self._row_count)

    def lay_out(self, rect: QRectF) -> None:
        cell = QSizeF(rect.width() / self._column_count, rect.height() / self._row_count).boundedTo(_MAX_CELL)
        width, min_height = min(cell.width() - 12, _MAX_BOX_WIDTH), _MIN_CELL.height() - 4
        for key, layer in self.layers.items():
            fraction = min(1, math.log(math.prod(layer.shape), _FULL_HEIGHT_UNITS))
            box = QRectF(0, 0, width, min_height + (cell.height() - 4 - min_height) * fraction)
            column = self._columns[key] - (self._column_count - 1) / 2
            box.moveCenter(rect.center() + QPointF(column * cell.width(), self._rows[key] * cell.height()))
            self.boxes[key] = box

    def layer_at(self, point: QPointF) -> "GraphLayer | None":
        return next((self.layers[key] for key, box in self.boxes.items() if box.contains(point)), None)

    def paint(self, canvas: Canvas, selected: Collection[str] = ()) -> None:
        for key, layer in self.layers.items():
            for source in layer.sources:
                canvas.painter.fillPath(
                    _connector_path(self.boxes[source], self.boxes[key]), translucent(canvas.theme.muted, 0.16)
                )
        for key, layer in self.layers.items():
            _paint_layer(canvas, layer, self.boxes[key], key in selected)


def shape_text(layer: "GraphLayer") -> str:
    return "×".join(map(str, layer.shape))


def _columns(layer_graph: "LayerGraph") -> dict[str, int]:
    """Return each layer's column: the one after its last source, except that the outputs share the last."""
    columns: dict[str, int] = {}
    for layer in layer_graph.layers:
        columns[layer.key] = max((columns[source] + 1 for source in layer.sources), default=0)
    return columns | {layer.key: max(columns.values()) for layer in layer_graph.layers if layer.kind == "output"}


def _rows(layer_graph: "LayerGraph") -> dict[str, float]:
    """Return each layer's row, counted from the middle. A branch keeps to one row, and branches join in the middle."""
    branches: dict[tuple[str, ...], list[str]] = {}
    for layer in layer_graph.layers:
        branches.setdefault(layer.sources, []).append(layer.key)
    rows: dict[str, float] = {}
    for layer in layer_graph.layers:
        siblings = branches[layer.sources]
        middle = rows[layer.sources[0]] if len(layer.sources) == 1 else 0
        rows[layer.key] = middle + siblings.index(layer.key) - (len(siblings) - 1) / 2
    return rows


def _connector_path(source: QRectF, target: QRectF) -> QPainterPath:
    left, right = source.right(), target.left()
    bend = max(left, right - 60)
    middle = (bend + right) / 2
    tops, bottoms = (source.top() + 6, target.top() + 6), (source.bottom() - 6, target.bottom() - 6)
    path = QPainterPath(QPointF(left, tops[0]))
    path.lineTo(bend, tops[0])
    path.cubicTo(middle, tops[0], middle, tops[1], right, tops[1])
    path.lineTo(right, bottoms[1])
    path.cubicTo(middle, bottoms[1], middle, bottoms[0], bend, bottoms[0])
    path.lineTo(left, bottoms[0])
    return path


def _paint_layer(canvas: Canvas, layer: "GraphLayer", box: QRectF, is_selected: bool) -> None:
    theme = canvas.theme
    color = {"input": theme.muted, "output": theme.good, "memory": theme.warning}.get(layer.kind, theme.accent)
    canvas.rounded_rect(box, mix(theme.panel, color, 0.34 if is_selected else 0.18), 6)
    outline = canvas.stroke(mix(theme.panel, color, 1 if is_selected else 0.5), 2 if is_selected else 1)
    outline.drawRoundedRect(inset(box, 0.5), 6, 6)
    line = QRectF(box.x() + 2, box.center().y() - 14, box.width() - 4, 14)
    canvas.text(line, shape_text(layer), 12, theme.text, CENTER, bold=True)
    canvas.text(line.translated(0, 14), layer.label, 11, mix(theme.muted, theme.text, 0.4), CENTER)
