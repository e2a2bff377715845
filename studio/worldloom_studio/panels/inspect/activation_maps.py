"""The widgets of the Activations view: the layer list, the grid of units, and the heat map over the episode."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QModelIndex, QPersistentModelIndex, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from worldloom.analysis.activations import Activity
from worldloom_studio.controls import plain_tip
from worldloom_studio.models.inspect.brain.units import unit_name
from worldloom_studio.noted_list import NotedList
from worldloom_studio.panels.inspect.heat_map import ARROWS, HeatMap, Picture
from worldloom_studio.render.canvas import Canvas, Layer, Typesetter, inset
from worldloom_studio.render.heat import Numbers, paint_heat, paint_legend, tiled
from worldloom_studio.theme import DARK, Theme

_WIDEST_UNIT = 26
_WIDEST_IMAGE = 32
"""The most cells along a side of a channel's image. A larger channel is subsampled."""


class Heading(Picture):
    """A caption, with the colour scale beside it once a limit is set."""

    def __init__(self, text: str) -> None:
        super().__init__(text.capitalize())
        self._text, self._limit = text, 0.0
        self.setFixedHeight(16)

    def show_limit(self, limit: float) -> None:
        self._limit = limit
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        canvas.text(rect, self._text, 11, canvas.theme.muted, bold=True)
        if self._limit:
            paint_legend(canvas, rect, self._limit)


class LayerList(NotedList):
    """A list of layers, each with its fractions of dead and saturated units under its name."""

    def __init__(self) -> None:
        super().__init__("Layers")
        self._rows = _TwoLines(self)
        self.setItemDelegate(self._rows)
        self.setFixedWidth(146)

    def restyle(self, theme: Theme) -> None:
        self._rows.theme = theme

    def show_layers(self, layers: Sequence[tuple[str, str]]) -> None:
        chosen = max(0, min(self.currentRow(), len(layers) - 1))
        self.show_rows(layers)
        for index, lines in enumerate(layers):
            self.item(index).setToolTip(plain_tip("\n".join(lines)))
        self.setCurrentRow(chosen)


class _TwoLines(QStyledItemDelegate):
    def __init__(self, parent: LayerList) -> None:
        super().__init__(parent)
        self.theme, self._type = DARK, Typesetter()

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return QSize(0, 36)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        option.widget.style().drawPrimitive(
            QStyle.PrimitiveElement.PE_PanelItemViewItem, option, painter, option.widget
        )
        canvas, line = Canvas(painter, self.theme, self._type), QRectF(option.rect).adjusted(6, 3, -2, -18)
        canvas.text(line, index.data(), 12, self.theme.text)
        canvas.text(line.translated(0, 15), index.data(Qt.ItemDataRole.AccessibleDescriptionRole), 10, self.theme.muted)


class UnitGrid(Picture):
    """A layer's current activations, as a square per unit or an image per channel. A click or an arrow selects one."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__("The layer's units now")
        self.unit: int | None = None
        self.values: Numbers | None = None
        self._activity: Activity | None = None
        self._limit, self._gaps = 1.0, Layer()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 40)

    def show_layer(self, activity: Activity, limit: float, values: Numbers | None) -> None:
        self._activity, self._limit, self.unit = activity, limit, None
        self.show_values(values)

    def show_values(self, values: Numbers | None) -> None:
        self.values = values
        self.update()

    def box_of(self, unit: int) -> QRectF:
        across, side = self._grid()
        return QRectF(1 + unit % across * side, 1 + unit // across * side, side, side)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if self.values is None:
            return
        (across, side), count = self._grid(), len(self.values)
        down = math.ceil(count / across)
        whole = QRectF(1, 1, across * side, down * side)
        paint_heat(canvas, whole, _mosaic(self.values, down, across), self._limit)
        self._gaps.paint(canvas, rect, (count, across, side), lambda canvas: self._draw_gaps(canvas, whole, count))
        if self.unit is not None:
            canvas.stroke(canvas.theme.text, 1.5).drawRect(self.box_of(self.unit))
        elif self.hasFocus():
            canvas.stroke(canvas.theme.muted, 1).drawRect(whole)

    def tip_at(self, point: QPointF) -> str:
        if (unit := self._unit_at(point)) is None or not (activity := self._activity) or self.values is None:
            return ""
        state = " (dead)" if activity.dead[unit] else " (saturated)" if activity.saturated[unit] else ""
        value = activity.signal.by_unit(self.values[None])[0, unit]
        return f"{unit_name(activity.signal, unit).capitalize()}: {value:.3g}{state}"

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (unit := self._unit_at(event.position())) is not None:
            self.chosen.emit(unit)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.values is None or (key := Qt.Key(event.key())) not in ARROWS:
            event.ignore()
            return
        down, across = ARROWS[key]
        unit = 0 if self.unit is None else self.unit + down * self._grid()[0] + across
        if 0 <= unit < len(self.values):
            self.chosen.emit(unit)

    def _grid(self) -> tuple[int, float]:
        """Return the number of columns and the side of a cell, for the largest squares that fit."""
        assert self.values is not None
        count, width, height = len(self.values), self.width() - 2, self.height() - 2
        across = np.arange(1, count + 1)
        sides = np.minimum(width / across, height / np.ceil(count / across))
        side = min(float(sides.max()), _WIDEST_UNIT if self.values.ndim == 1 else math.inf)
        side = math.floor(side) if side >= 4 else side
        return min(count, int(width / side + 1e-6)), side

    def _unit_at(self, point: QPointF) -> int | None:
        if self.values is None:
            return None
        across, side = self._grid()
        row, column = int((point.y() - 1) / side), int((point.x() - 1) / side)
        return unit if column < across and (unit := row * across + column) < len(self.values) else None

    def _draw_gaps(self, canvas: Canvas, whole: QRectF, count: int) -> None:
        painter, (across, side), last = canvas.painter, self._grid(), self.box_of(count - 1)
        painter.fillRect(QRectF(last.topRight(), whole.bottomRight()), canvas.theme.panel)
        if side >= 6:
            painter.setPen(QPen(QColor(canvas.theme.panel), 2 if side >= 12 else 1))
            for at in (1 + side * index for index in range(max(across, math.ceil(count / across)) + 1)):
                painter.drawLines([QLineF(at, 0, at, whole.bottom()), QLineF(0, at, whole.right(), at)])


class EpisodeMap(HeatMap):
    """A heat map of activations, units by steps, with the playhead and the selected unit marked."""

    def __init__(self) -> None:
        super().__init__("The layer's units across the episode", "Unit {row} at step {column}")
        self.playhead = 0
        self._unit: int | None = None

    def show_playhead(self, column: int) -> None:
        self.playhead = column
        self.update()

    def show_unit(self, unit: int | None) -> None:
        self._unit = unit
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        super().draw(canvas, rect)
        cells, box = self.cells, self.box_of(self._unit or 0, self.playhead)
        if self._unit is not None and self.rows.first <= self._unit < self.rows.end:
            stripe = QRectF(cells.x(), box.y(), cells.width(), box.height())
            canvas.stroke(canvas.theme.text, 1).drawRect(inset(stripe, -0.5))
        if self.sheet and self.columns.first <= self.playhead < self.columns.end:
            x = box.center().x()
            canvas.painter.fillRect(QRectF(x - 0.75, cells.top(), 1.5, cells.height()), canvas.theme.text)


def _mosaic(values: Numbers, down: int, across: int) -> Numbers:
    """Tile activations of shape [units, ...] into one image. The slices of a 3-D channel are stacked vertically."""
    images = values.reshape(len(values), -1, values.shape[-1] if values.ndim > 1 else 1)
    images = images[:, :: images.shape[1] // _WIDEST_IMAGE + 1, :: images.shape[2] // _WIDEST_IMAGE + 1]
    padded = np.zeros((down * across, *images.shape[1:]), np.float32)
    padded[: len(images)] = images
    tiles = padded.reshape(down, across, *images.shape[1:]).swapaxes(1, 2)
    return tiled(tiles) if values.ndim > 1 else tiles.reshape(down, across)
