"""The widgets of the Activations view: the layer list, the grid of units, and the heat map over the episode."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.analysis.activations import LayerActivations
from worldloom_studio.models.inspect.network.units import unit_name
from worldloom_studio.render.canvas import CachedLayer, Canvas, FontCache, inset
from worldloom_studio.render.colormap import Array, paint_colorbar, paint_heatmap, tile_images
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.inspect.network.heat_map import ARROW_STEPS, HeatMap
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import plain_tooltip
from worldloom_studio.ui.widgets.detail_list import DetailList

_MAX_UNIT_SIDE = 26
_MAX_IMAGE_SIDE = 32
"""The most cells along a side of a channel's image. A larger channel is subsampled."""


class ColorScaleHeading(CanvasWidget):
    """A caption, with the colour scale beside it once a limit is set."""

    def __init__(self, text: str) -> None:
        super().__init__(text.capitalize())
        self._text, self._limit = text, 0.0
        self.setFixedHeight(16)

    def set_limit(self, limit: float) -> None:
        self._limit = limit
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        canvas.text(rect, self._text, 11, canvas.theme.muted, bold=True)
        if self._limit:
            paint_colorbar(canvas, rect, self._limit)


class LayerListWidget(DetailList):
    """A list of layers, each with its fractions of dead and saturated units under its name."""

    def __init__(self) -> None:
        super().__init__("Layers")
        self._delegate = _LayerDelegate(self)
        self.setItemDelegate(self._delegate)
        self.setFixedWidth(146)

    def restyle(self, theme: Theme) -> None:
        self._delegate.theme = theme

    def set_layers(self, layers: Sequence[tuple[str, str]]) -> None:
        current = max(0, min(self.currentRow(), len(layers) - 1))
        self.set_rows(layers)
        for index, lines in enumerate(layers):
            self.item(index).setToolTip(plain_tooltip("\n".join(lines)))
        self.setCurrentRow(current)


class _LayerDelegate(QStyledItemDelegate):
    def __init__(self, parent: LayerListWidget) -> None:
        super().__init__(parent)
        self.theme, self._fonts = DARK, FontCache()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 36)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        canvas, line = Canvas(painter, self.theme, self._fonts), QRectF(option.rect).adjusted(6, 3, -2, -18)
        canvas.text(line, index.data(), 12, self.theme.text)
        canvas.text(line.translated(0, 15), index.data(Qt.ItemDataRole.AccessibleDescriptionRole), 10, self.theme.muted)


class UnitGrid(CanvasWidget):
    """A layer's current activations, as a square per unit or an image per channel. A click or an arrow selects one."""

    unit_selected = Signal(int)

    def __init__(self) -> None:
        super().__init__("The layer's units now")
        self.unit: int | None = None
        self.values: Array | None = None
        self._activity: LayerActivations | None = None
        self._limit, self._gaps_cache = 1.0, CachedLayer()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 40)

    def set_layer(self, activity: LayerActivations, limit: float, values: Array | None) -> None:
        self._activity, self._limit, self.unit = activity, limit, None
        self.set_values(values)

    def set_values(self, values: Array | None) -> None:
        self.values = values
        self.update()

    def unit_rect(self, unit: int) -> QRectF:
        columns, side = self._grid()
        return QRectF(1 + unit % columns * side, 1 + unit // columns * side, side, side)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if self.values is None:
            return
        (columns, side), count = self._grid(), len(self.values)
        rows = math.ceil(count / columns)
        grid_rect = QRectF(1, 1, columns * side, rows * side)
        paint_heatmap(canvas, grid_rect, _mosaic(self.values, rows, columns), self._limit)
        self._gaps_cache.paint(
            canvas, rect, (count, columns, side), lambda canvas: self._draw_gaps(canvas, grid_rect, count)
        )
        if self.unit is not None:
            canvas.stroke(canvas.theme.text, 1.5).drawRect(self.unit_rect(self.unit))
        elif self.hasFocus():
            canvas.stroke(canvas.theme.muted, 1).drawRect(grid_rect)

    def tooltip_at(self, point: QPointF) -> str:
        if (unit := self._unit_at(point)) is None or not (activity := self._activity) or self.values is None:
            return ""
        state = " (dead)" if activity.dead[unit] else " (saturated)" if activity.saturated[unit] else ""
        value = activity.hidden.per_unit(self.values[None])[0, unit]
        return f"{unit_name(activity.hidden, unit).capitalize()}: {value:.3g}{state}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (unit := self._unit_at(event.position())) is not None:
            self.unit_selected.emit(unit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.values is None or (key := Qt.Key(event.key())) not in ARROW_STEPS:
            event.ignore()
            return
        row_step, column_step = ARROW_STEPS[key]
        unit = 0 if self.unit is None else self.unit + row_step * self._grid()[0] + column_step
        if 0 <= unit < len(self.values):
            self.unit_selected.emit(unit)

    def _grid(self) -> tuple[int, float]:
        """Return the number of columns and the side of a cell, for the largest squares that fit."""
        assert self.values is not None
        count, width, height = len(self.values), self.width() - 2, self.height() - 2
        columns = np.arange(1, count + 1)
        sides = np.minimum(width / columns, height / np.ceil(count / columns))
        side = min(float(sides.max()), _MAX_UNIT_SIDE if self.values.ndim == 1 else math.inf)
        side = math.floor(side) if side >= 4 else side
        return min(count, int(width / side + 1e-6)), side

    def _unit_at(self, point: QPointF) -> int | None:
        if self.values is None:
            return None
        columns, side = self._grid()
        row, column = int((point.y() - 1) / side), int((point.x() - 1) / side)
        return unit if column < columns and (unit := row * columns + column) < len(self.values) else None

    def _draw_gaps(self, canvas: Canvas, grid_rect: QRectF, count: int) -> None:
        painter, (columns, side), last = canvas.painter, self._grid(), self.unit_rect(count - 1)
        painter.fillRect(QRectF(last.topRight(), grid_rect.bottomRight()), canvas.theme.panel)
        if side >= 6:
            painter.setPen(QPen(QColor(canvas.theme.panel), 2 if side >= 12 else 1))
            for offset in (1 + side * index for index in range(max(columns, math.ceil(count / columns)) + 1)):
                painter.drawLines(
                    [QLineF(offset, 0, offset, grid_rect.bottom()), QLineF(0, offset, grid_rect.right(), offset)]
                )


class EpisodeHeatMap(HeatMap):
    """A heat map of activations, units by steps, with the playhead and the selected unit marked."""

    def __init__(self) -> None:
        super().__init__("The layer's units across the episode", "Unit {row} at step {column}")
        self.playhead = 0
        self._unit: int | None = None

    def set_playhead(self, column: int) -> None:
        self.playhead = column
        self.update()

    def set_unit(self, unit: int | None) -> None:
        self._unit = unit
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        super().draw(canvas, rect)
        cells, cell = self.cells_rect, self.cell_rect(self._unit or 0, self.playhead)
        if self._unit is not None and self.rows.first <= self._unit < self.rows.end:
            stripe = QRectF(cells.x(), cell.y(), cells.width(), cell.height())
            canvas.stroke(canvas.theme.text, 1).drawRect(inset(stripe, -0.5))
        if self.matrix and self.columns.first <= self.playhead < self.columns.end:
            x = cell.center().x()
            canvas.painter.fillRect(QRectF(x - 0.75, cells.top(), 1.5, cells.height()), canvas.theme.text)


def _mosaic(values: Array, rows: int, columns: int) -> Array:
    """Tile activations of shape [units, ...] into one image. The slices of a 3-D channel are stacked vertically."""
    images = values.reshape(len(values), -1, values.shape[-1] if values.ndim > 1 else 1)
    images = images[:, :: images.shape[1] // _MAX_IMAGE_SIDE + 1, :: images.shape[2] // _MAX_IMAGE_SIDE + 1]
    padded = np.zeros((rows * columns, *images.shape[1:]), np.float32)
    padded[: len(images)] = images
    tiles = padded.reshape(rows, columns, *images.shape[1:]).swapaxes(1, 2)
    return tile_images(tiles) if values.ndim > 1 else tiles.reshape(rows, columns)
