"""Lay out and paint the layers of a network, from the inputs on the left to the outputs on the right."""

import math
from collections import Counter
from collections.abc import Collection
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainterPath

from worldloom_studio.render.canvas import CENTER, Canvas, inset, mix, translucent

if TYPE_CHECKING:
    from worldloom.analysis.anatomy import Anatomy, Part

_LEAST_CELL = QSizeF(74, 36)
_MOST_CELL = QSizeF(170, 150)
_WIDEST_BOX = 92
_TALLEST = 1024
"""A layer with this many outputs fills the height of its cell."""


class Diagram:
    """A block diagram of a network. After `lay_out`, `boxes` holds each layer's rectangle."""

    def __init__(self, anatomy: "Anatomy") -> None:
        self.parts = {part.key: part for part in anatomy.parts}
        self.boxes: dict[str, QRectF] = {}
        self._columns = _columns(anatomy)
        self._rows = _rows(anatomy)
        self._across, self._down = max(self._columns.values()) + 1, max(Counter(self._columns.values()).values())

    @property
    def least_size(self) -> QSizeF:
        return QSizeF(_LEAST_CELL.width() * self._across, _LEAST_CELL.height() * self._down)

    def fit(self, rect: QRectF) -> None:
        cell = QSizeF(rect.width() / self._across, rect.height() / self._down).boundedTo(_MOST_CELL)
        width, least = min(cell.width() - 12, _WIDEST_BOX), _LEAST_CELL.height() - 4
        for key, part in self.parts.items():
            share = min(1, math.log(math.prod(part.shape), _TALLEST))
            box = QRectF(0, 0, width, least + (cell.height() - 4 - least) * share)
            column = self._columns[key] - (self._across - 1) / 2
            box.moveCenter(rect.center() + QPointF(column * cell.width(), self._rows[key] * cell.height()))
            self.boxes[key] = box

    def part_at(self, point: QPointF) -> "Part | None":
        return next((self.parts[key] for key, box in self.boxes.items() if box.contains(point)), None)

    def paint(self, canvas: Canvas, selected: Collection[str] = ()) -> None:
        for key, part in self.parts.items():
            for source in part.sources:
                canvas.painter.fillPath(
                    _band(self.boxes[source], self.boxes[key]), translucent(canvas.theme.muted, 0.16)
                )
        for key, part in self.parts.items():
            _paint_part(canvas, part, self.boxes[key], key in selected)


def shape_text(part: "Part") -> str:
    return "×".join(map(str, part.shape))


def _columns(anatomy: "Anatomy") -> dict[str, int]:
    """Return each layer's column: the one after its last source, except that the outputs share the last."""
    columns: dict[str, int] = {}
    for part in anatomy.parts:
        columns[part.key] = max((columns[source] + 1 for source in part.sources), default=0)
    return columns | {part.key: max(columns.values()) for part in anatomy.parts if part.kind == "output"}


def _rows(anatomy: "Anatomy") -> dict[str, float]:
    """Return each layer's row, counted from the middle. A branch keeps to one row, and branches join in the middle."""
    branches: dict[tuple[str, ...], list[str]] = {}
    for part in anatomy.parts:
        branches.setdefault(part.sources, []).append(part.key)
    rows: dict[str, float] = {}
    for part in anatomy.parts:
        siblings = branches[part.sources]
        middle = rows[part.sources[0]] if len(part.sources) == 1 else 0
        rows[part.key] = middle + siblings.index(part.key) - (len(siblings) - 1) / 2
    return rows


def _band(source: QRectF, target: QRectF) -> QPainterPath:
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


def _paint_part(canvas: Canvas, part: "Part", box: QRectF, is_selected: bool) -> None:
    theme = canvas.theme
    color = {"input": theme.muted, "output": theme.good, "memory": theme.warning}.get(part.kind, theme.accent)
    canvas.box(box, mix(theme.panel, color, 0.34 if is_selected else 0.18), 6)
    outline = canvas.stroke(mix(theme.panel, color, 1 if is_selected else 0.5), 2 if is_selected else 1)
    outline.drawRoundedRect(inset(box, 0.5), 6, 6)
    line = QRectF(box.x() + 2, box.center().y() - 14, box.width() - 4, 14)
    canvas.text(line, shape_text(part), 12, theme.text, CENTER, bold=True)
    canvas.text(line.translated(0, 14), part.label, 11, mix(theme.muted, theme.text, 0.4), CENTER)
