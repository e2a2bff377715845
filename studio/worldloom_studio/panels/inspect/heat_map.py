"""A zoomable heat map, and the base class of the network views' custom-painted widgets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QToolTip, QWidget

from worldloom_studio.controls import Button, plain_tip
from worldloom_studio.models.inspect.brain.span import Span, pooled
from worldloom_studio.models.scales import round_up
from worldloom_studio.render.canvas import CENTER, LEFT, RIGHT, Canvas, Layer, Typesetter, inset
from worldloom_studio.render.heat import Numbers, paint_heat, tiled
from worldloom_studio.theme import DARK, Theme

ARROWS = {Qt.Key.Key_Up: (-1, 0), Qt.Key.Key_Down: (1, 0), Qt.Key.Key_Left: (0, -1), Qt.Key.Key_Right: (0, 1)}

_NOTCH = 0.7
_ZOOM_KEYS = {Qt.Key.Key_Plus: _NOTCH, Qt.Key.Key_Equal: _NOTCH, Qt.Key.Key_Minus: 1 / _NOTCH, Qt.Key.Key_0: 1e9}
_LINE = 12
_SPACIOUS = 8
"""Tiles of at least this many pixels have gaps between them."""
_MEASURED_NAMES = 50


class Picture(QWidget):
    """A themed widget that paints on a `Canvas`. A subclass implements `draw`, and `tooltip_at` if it has tooltips."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.theme, self.type = DARK, Typesetter()
        self.setAccessibleName(name)

    def restyle(self, theme: Theme) -> None:
        self.theme = theme
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        raise NotImplementedError

    def tip_at(self, point: QPointF) -> str:
        return ""

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.draw(Canvas(painter, self.theme, self.type), QRectF(self.rect()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.tip_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)


@dataclass(frozen=True, eq=False)
class Sheet:
    """The labelled matrix of a heat map. Each cell holds one value, or a tile such as a convolution kernel."""

    values: Numbers
    limit: float
    rows: Sequence[str]
    columns: Sequence[str]

    @property
    def tile(self) -> tuple[int, int]:
        return self.values.shape[0] // len(self.rows), self.values.shape[1] // len(self.columns)

    def block(self, rows: Span, columns: Span) -> Numbers:
        high, wide = self.tile
        return self.values[rows.first * high : rows.end * high, columns.first * wide : columns.end * wide]


class HeatMap(Picture):
    """A heat map. The wheel or + and - zoom, dragging or the arrows pan, and a double click or 0 resets."""

    clicked = Signal(int, int)
    """Emitted with a clicked cell's row and column; the column is -1 for a click on a row's label."""

    def __init__(self, name: str, reading: str) -> None:
        """`cell_template` names a cell in tooltips, and is formatted with its `row` and `column` labels."""
        super().__init__(name)
        self.sheet: Sheet | None = None
        self.rows = self.columns = Span(1)
        self.cells = QRectF()
        """The rectangle in which the cells were last drawn."""
        self._reading, self._still = reading, Layer()
        self._pressed: tuple[QPointF, Span, Span] | None = None
        self._is_dragged = False
        self._unzoom = Button("Show all", "magnify-minus-outline", "overlay")
        self._unzoom.clicked.connect(self.show_all)
        self._unzoom.setParent(self)
        self._unzoom.hide()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(120, 50)

    def show_sheet(self, sheet: Sheet | None) -> None:
        """Show a matrix, keeping the zoom if its shape is unchanged."""
        self.sheet = sheet
        if sheet and (len(sheet.rows), len(sheet.columns)) != (self.rows.total, self.columns.total):
            self.look_at(Span(len(sheet.rows)), Span(len(sheet.columns)))
        self.update()

    def look_at(self, rows: Span, columns: Span) -> None:
        self.rows, self.columns = rows, columns
        self._unzoom.setVisible(not (rows.is_whole and columns.is_whole))
        self.update()

    def show_all(self) -> None:
        self.look_at(Span(self.rows.total), Span(self.columns.total))

    def box_of(self, row: int, column: int) -> QRectF:
        width, height = self.cells.width() / self.columns.count, self.cells.height() / self.rows.count
        corner = QPointF((column - self.columns.first) * width, (row - self.rows.first) * height)
        return QRectF(self.cells.x() + corner.x(), self.cells.y() + corner.y(), width, height)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        if sheet := self.sheet:
            key = sheet, self.rows, self.columns, self.hasFocus()
            self._still.paint(canvas, rect, key, lambda canvas: self._draw_sheet(canvas, rect, sheet))

    def tip_at(self, point: QPointF) -> str:
        if not self.sheet or not self.cells.contains(point):
            return ""
        (down, across), (high, wide) = self._shares(point), self.sheet.tile
        row, column = self.rows.at(down, high), self.columns.at(across, wide)
        place = self._reading.format(row=self.sheet.rows[row // high], column=self.sheet.columns[column // wide])
        return f"{place}: {self.sheet.values[row, column]:.4g}"

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom(_NOTCH ** (event.angleDelta().y() / 120), *self._shares(event.position()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed, self._is_dragged = (event.position(), self.rows, self.columns), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed:
            start, rows, columns = self._pressed
            self._is_dragged |= (event.position() - start).manhattanLength() > 4
            down, across = np.subtract(self._shares(start), self._shares(event.position()))
            self.look_at(rows.moved(round(down * rows.count)), columns.moved(round(across * columns.count)))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        down, across = self._shares(event.position())
        if self._pressed and not self._is_dragged and self.sheet and 0 <= down <= 1:
            self.clicked.emit(self.rows.at(down), self.columns.at(across) if across >= 0 else -1)
        self._pressed = None

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.show_all()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rows, columns = Qt.Key(event.key()), self.rows, self.columns
        if key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], 0.5, 0.5)
        elif key in ARROWS and not (rows.is_whole and columns.is_whole):
            down, across = ARROWS[key]
            self.look_at(rows.moved(down * (rows.count // 5 + 1)), columns.moved(across * (columns.count // 5 + 1)))
        else:
            event.ignore()

    def _zoom(self, factor: float, down: float, across: float) -> None:
        self.look_at(self.rows.scaled(factor, down), self.columns.scaled(factor, across))

    def _shares(self, point: QPointF) -> tuple[float, float]:
        offset = point - self.cells.topLeft()
        return offset.y() / max(1, self.cells.height()), offset.x() / max(1, self.cells.width())

    def _draw_sheet(self, canvas: Canvas, rect: QRectF, sheet: Sheet) -> None:
        rows, columns = (
            sheet.rows[self.rows.first : self.rows.end],
            sheet.columns[self.columns.first : self.columns.end],
        )
        left, widest = min(self._widest(rows) + 7, 0.36 * rect.width()), self._widest(columns) + 4
        is_upright = _LINE <= (rect.width() - left) / len(columns) < widest and not columns[0].isdigit()
        below = min(widest + 3, 0.3 * rect.height()) if is_upright else _LINE + 3
        cells, block = rect.adjusted(math.ceil(left), 5, -1, -math.ceil(below)), sheet.block(self.rows, self.columns)
        if has_tiles := sheet.tile != (1, 1):
            cells.setSize(QSizeF(*block.shape[::-1]).scaled(cells.size(), Qt.AspectRatioMode.KeepAspectRatio))
        self.cells, ratio = cells, self.devicePixelRatioF()
        is_spacious = min(cells.width() / len(columns), cells.height() / len(rows)) >= _SPACIOUS
        if has_tiles and is_spacious:
            block = tiled(block.reshape(len(rows), sheet.tile[0], len(columns), -1))
        else:
            block = pooled(block, int(cells.height() * ratio), int(cells.width() * ratio))
        paint_heat(canvas, cells, block, sheet.limit)
        self._draw_row_names(canvas, rows)
        if is_upright:
            self._draw_upright_names(canvas, columns, below - 3)
        else:
            self._draw_column_names(canvas, columns, widest)
        self._unzoom.move(round(cells.right()) - self._unzoom.sizeHint().width() - 3, 8)
        if self.hasFocus():
            canvas.stroke(canvas.theme.muted, 1).drawRect(inset(cells, -0.5))

    def _widest(self, names: Sequence[str]) -> float:
        return max(self.type.width(name, 10) for name in (*names[:: len(names) // _MEASURED_NAMES + 1], names[-1]))

    def _draw_row_names(self, canvas: Canvas, names: Sequence[str]) -> None:
        for index in _labelled(names, self.cells.height(), _LINE):
            middle = self.cells.y() + (index + 0.5) * self.cells.height() / len(names)
            line = QRectF(0, middle - _LINE / 2, self.cells.x() - 5, _LINE)
            canvas.text(line, names[index], 10, canvas.theme.muted, RIGHT)

    def _draw_column_names(self, canvas: Canvas, names: Sequence[str], widest: float) -> None:
        pitch = self.cells.width() / len(names)
        for index in _labelled(names, self.cells.width(), widest):
            line = QRectF(self.cells.x() + index * pitch, self.cells.bottom() + 3, max(pitch, widest), _LINE)
            if line.left() + self.type.width(names[index], 10) <= self.width():
                canvas.text(line, names[index], 10, canvas.theme.muted, CENTER if pitch >= widest else LEFT)

    def _draw_upright_names(self, canvas: Canvas, names: Sequence[str], height: float) -> None:
        for index, name in enumerate(names):
            with canvas.saved():
                canvas.painter.translate(
                    self.box_of(0, self.columns.first + index).center().x(), self.cells.bottom() + 3
                )
                canvas.painter.rotate(-90)
                canvas.text(QRectF(-height, -_LINE / 2, height, _LINE), name, 10, canvas.theme.muted, RIGHT)


def _labelled(names: Sequence[str], length: float, room: float) -> range:
    """Return which labels to draw along an axis: all, round numbers, or else one every half, quarter and so on."""
    if len(names) * room <= length:
        return range(len(names))
    if names[0].isdigit():
        return range(0, len(names), math.ceil(round_up(1.5 * room * len(names) / length)))
    return range(0, len(names), math.ceil(len(names) / 2 ** int(math.log2(max(1, length / room)))))
