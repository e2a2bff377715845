"""A zoomable heat map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent

from worldloom_studio.models.inspect.network.viewport import AxisViewport, max_pooled
from worldloom_studio.models.plots.ticks import nice_ceiling
from worldloom_studio.render.canvas import CENTER, LEFT, RIGHT, CachedLayer, Canvas, inset
from worldloom_studio.render.colormap import Array, paint_heatmap, tile_images
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import Button

ARROW_STEPS = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}

_ZOOM_PER_NOTCH = 0.7
_ZOOM_KEYS = {
    Qt.Key.Key_Plus: _ZOOM_PER_NOTCH,
    Qt.Key.Key_Equal: _ZOOM_PER_NOTCH,
    Qt.Key.Key_Minus: 1 / _ZOOM_PER_NOTCH,
    Qt.Key.Key_0: 1e9,
}
_LINE_HEIGHT = 12
_MIN_GAPPED_TILE = 8
"""Tiles of at least this many pixels have gaps between them."""
_MAX_MEASURED_LABELS = 50


@dataclass(frozen=True, eq=False)
class HeatMapMatrix:
    """The labelled matrix of a heat map. Each cell holds one value, or a tile such as a convolution kernel."""

    values: Array
    limit: float
    row_labels: Sequence[str]
    column_labels: Sequence[str]

    @property
    def tile_shape(self) -> tuple[int, int]:
        return self.values.shape[0] // len(self.row_labels), self.values.shape[1] // len(self.column_labels)

    def block(self, rows: AxisViewport, columns: AxisViewport) -> Array:
        tile_height, tile_width = self.tile_shape
        return self.values[
            rows.first * tile_height : rows.end * tile_height, columns.first * tile_width : columns.end * tile_width
        ]


class HeatMap(CanvasWidget):
    """A heat map. The wheel or + and - zoom, dragging or the arrows pan, and a double click or 0 resets."""

    clicked = Signal(int, int)
    """Emitted with a clicked cell's row and column; the column is -1 for a click on a row's label."""

    def __init__(self, name: str, cell_template: str) -> None:
        """`cell_template` names a cell in tooltips, and is formatted with its `row` and `column` labels."""
        super().__init__(name)
        self.matrix: HeatMapMatrix | None = None
        self.rows = self.columns = AxisViewport(1)
        self.cells_rect = QRectF()
        """The rectangle in which the cells were last drawn."""
        self._cell_template, self._cache = cell_template, CachedLayer()
        self._drag_start: tuple[QPointF, AxisViewport, AxisViewport] | None = None
        self._is_dragging = False
        self._reset_zoom_button = Button("Show all", "magnify-minus-outline", "overlay")
        self._reset_zoom_button.clicked.connect(self.reset_zoom)
        self._reset_zoom_button.setParent(self)
        self._reset_zoom_button.hide()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 50)

    def set_matrix(self, matrix: HeatMapMatrix | None) -> None:
        """Show a matrix, keeping the zoom if its shape is unchanged."""
        self.matrix = matrix
        if matrix and (len(matrix.row_labels), len(matrix.column_labels)) != (self.rows.total, self.columns.total):
            self.set_visible_range(AxisViewport(len(matrix.row_labels)), AxisViewport(len(matrix.column_labels)))
        self.update()

    def set_visible_range(self, rows: AxisViewport, columns: AxisViewport) -> None:
        self.rows, self.columns = rows, columns
        self._reset_zoom_button.setVisible(not (rows.shows_all and columns.shows_all))
        self.update()

    def reset_zoom(self) -> None:
        self.set_visible_range(AxisViewport(self.rows.total), AxisViewport(self.columns.total))

    def cell_rect(self, row: int, column: int) -> QRectF:
        width, height = self.cells_rect.width() / self.columns.count, self.cells_rect.height() / self.rows.count
        corner = QPointF((column - self.columns.first) * width, (row - self.rows.first) * height)
        return QRectF(self.cells_rect.x() + corner.x(), self.cells_rect.y() + corner.y(), width, height)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if matrix := self.matrix:
            key = matrix, self.rows, self.columns, self.hasFocus()
            self._cache.paint(canvas, rect, key, lambda canvas: self._draw_matrix(canvas, rect, matrix))

    def tooltip_at(self, point: QPointF) -> str:
        if not self.matrix or not self.cells_rect.contains(point):
            return ""
        (y, x), (tile_height, tile_width) = self._fractions_at(point), self.matrix.tile_shape
        row, column = self.rows.index_at(y, tile_height), self.columns.index_at(x, tile_width)
        cell_name = self._cell_template.format(
            row=self.matrix.row_labels[row // tile_height], column=self.matrix.column_labels[column // tile_width]
        )
        return f"{cell_name}: {self.matrix.values[row, column]:.4g}"

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(_ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120), *self._fractions_at(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag_start, self._is_dragging = (event.position(), self.rows, self.columns), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag_start:
            start, rows, columns = self._drag_start
            self._is_dragging |= (event.position() - start).manhattanLength() > 4
            y, x = np.subtract(self._fractions_at(start), self._fractions_at(event.position()))
            self.set_visible_range(rows.panned(round(y * rows.count)), columns.panned(round(x * columns.count)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        y, x = self._fractions_at(event.position())
        if self._drag_start and not self._is_dragging and self.matrix and 0 <= y <= 1:
            self.clicked.emit(self.rows.index_at(y), self.columns.index_at(x) if x >= 0 else -1)
        self._drag_start = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.reset_zoom()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rows, columns = Qt.Key(event.key()), self.rows, self.columns
        if key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], 0.5, 0.5)
        elif key in ARROW_STEPS and not (rows.shows_all and columns.shows_all):
            y, x = ARROW_STEPS[key]
            self.set_visible_range(rows.panned(y * (rows.count // 5 + 1)), columns.panned(x * (columns.count // 5 + 1)))
        else:
            event.ignore()

    def _zoom(self, factor: float, y: float, x: float) -> None:
        self.set_visible_range(self.rows.scaled(factor, y), self.columns.scaled(factor, x))

    def _fractions_at(self, point: QPointF) -> tuple[float, float]:
        offset = point - self.cells_rect.topLeft()
        return offset.y() / max(1, self.cells_rect.height()), offset.x() / max(1, self.cells_rect.width())

    def _draw_matrix(self, canvas: Canvas, rect: QRectF, matrix: HeatMapMatrix) -> None:
        rows, columns = (
            matrix.row_labels[self.rows.first : self.rows.end],
            matrix.column_labels[self.columns.first : self.columns.end],
        )
        left, label_width = (
            min(self._max_label_width(rows) + 7, 0.36 * rect.width()),
            self._max_label_width(columns) + 4,
        )
        is_rotated = _LINE_HEIGHT <= (rect.width() - left) / len(columns) < label_width and not columns[0].isdigit()
        bottom = min(label_width + 3, 0.3 * rect.height()) if is_rotated else _LINE_HEIGHT + 3
        cells, block = rect.adjusted(math.ceil(left), 5, -1, -math.ceil(bottom)), matrix.block(self.rows, self.columns)
        if has_tiles := matrix.tile_shape != (1, 1):
            cells.setSize(QSizeF(*block.shape[::-1]).scaled(cells.size(), Qt.AspectRatioMode.KeepAspectRatio))
        self.cells_rect, ratio = cells, self.devicePixelRatioF()
        has_gaps = min(cells.width() / len(columns), cells.height() / len(rows)) >= _MIN_GAPPED_TILE
        if has_tiles and has_gaps:
            block = tile_images(block.reshape(len(rows), matrix.tile_shape[0], len(columns), -1))
        else:
            block = max_pooled(block, int(cells.height() * ratio), int(cells.width() * ratio))
        paint_heatmap(canvas, cells, block, matrix.limit)
        self._draw_row_labels(canvas, rows)
        if is_rotated:
            self._draw_rotated_labels(canvas, columns, bottom - 3)
        else:
            self._draw_column_labels(canvas, columns, label_width)
        self._reset_zoom_button.move(round(cells.right()) - self._reset_zoom_button.sizeHint().width() - 3, 8)
        if self.hasFocus():
            canvas.stroke(canvas.theme.muted, 1).drawRect(inset(cells, -0.5))

    def _max_label_width(self, labels: Sequence[str]) -> float:
        return max(
            self.fonts.text_width(name, 10)
            for name in (*labels[:: len(labels) // _MAX_MEASURED_LABELS + 1], labels[-1])
        )

    def _draw_row_labels(self, canvas: Canvas, labels: Sequence[str]) -> None:
        for index in _labelled_indices(labels, self.cells_rect.height(), _LINE_HEIGHT):
            middle = self.cells_rect.y() + (index + 0.5) * self.cells_rect.height() / len(labels)
            label_rect = QRectF(0, middle - _LINE_HEIGHT / 2, self.cells_rect.x() - 5, _LINE_HEIGHT)
            canvas.text(label_rect, labels[index], 10, canvas.theme.muted, RIGHT)

    def _draw_column_labels(self, canvas: Canvas, labels: Sequence[str], label_width: float) -> None:
        pitch = self.cells_rect.width() / len(labels)
        for index in _labelled_indices(labels, self.cells_rect.width(), label_width):
            label_rect = QRectF(
                self.cells_rect.x() + index * pitch, self.cells_rect.bottom() + 3, max(pitch, label_width), _LINE_HEIGHT
            )
            if label_rect.left() + self.fonts.text_width(labels[index], 10) <= self.width():
                canvas.text(label_rect, labels[index], 10, canvas.theme.muted, CENTER if pitch >= label_width else LEFT)

    def _draw_rotated_labels(self, canvas: Canvas, labels: Sequence[str], height: float) -> None:
        for index, name in enumerate(labels):
            with canvas.saved_state():
                canvas.painter.translate(
                    self.cell_rect(0, self.columns.first + index).center().x(), self.cells_rect.bottom() + 3
                )
                canvas.painter.rotate(-90)
                canvas.text(
                    QRectF(-height, -_LINE_HEIGHT / 2, height, _LINE_HEIGHT), name, 10, canvas.theme.muted, RIGHT
                )


def _labelled_indices(labels: Sequence[str], length: float, label_size: float) -> range:
    """Return which labels to draw along an axis: all, round numbers, or else one every half, quarter and so on."""
    if len(labels) * label_size <= length:
        return range(len(labels))
    if labels[0].isdigit():
        return range(0, len(labels), math.ceil(nice_ceiling(1.5 * label_size * len(labels) / length)))
    return range(0, len(labels), math.ceil(len(labels) / 2 ** int(math.log2(max(1, length / label_size)))))
