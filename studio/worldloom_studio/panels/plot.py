"""A pyqtgraph plot of curves over training steps, which can be zoomed to single samples."""

from math import ceil, log10

from PySide6.QtCore import QEvent, QPointF, Qt  # isort: skip  (pyqtgraph uses the binding that is imported first)

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsPathItem, QToolTip

from worldloom_studio.controls import Button, plain_tip
from worldloom_studio.models.chart import Chart, Zoom
from worldloom_studio.models.curve import Trace
from worldloom_studio.models.scales import ticks
from worldloom_studio.models.wording import compact
from worldloom_studio.panels.plot_notes import PlotNotes
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import Theme

_BEHIND_CURVES = -1000
_FEW_POINTS = 12
"""A curve with at most this many points gets a dot on each, so that a single step of training can be seen."""
_NOTCH = 0.75
"""The fraction of the visible range that remains after one notch of the wheel."""
_ZOOM_KEYS = {Qt.Key.Key_Plus: _NOTCH, Qt.Key.Key_Equal: _NOTCH, Qt.Key.Key_Minus: 1 / _NOTCH}
_PAN_KEYS = {Qt.Key.Key_Left: -0.2, Qt.Key.Key_Right: 0.2}


class Plot(pg.PlotWidget):
    """A plot of a `Chart`. The wheel or + and - zoom, dragging or the arrows pan, and a double click or 0 resets."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.chart = Chart("")
        self.zoom = Zoom()
        self.pixel_ratio: float | None = None
        """The paint device's pixel ratio, if not the screen's. pyqtgraph measures pens in device pixels."""
        self.traces: list[Trace] = []
        """The downsampled points that are drawn for each of the chart's lines."""
        self._items: list[tuple[pg.PlotDataItem, QGraphicsPathItem]] = []
        self._scales: object = None
        self._dragged_from = 0.0
        self._notes = PlotNotes(self.getViewBox())
        self._unzoom = Button("Show all", "magnify-minus-outline", "overlay")
        self._unzoom.clicked.connect(lambda: self.look_at(Zoom()))
        self._unzoom.setParent(self)
        self._unzoom.hide()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(160, 60)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 2, 0, 0)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=ui_font(11), tickLength=0, hideOverlappingLabels=False)
        self.getAxis("left").setGrid(255)
        self.getAxis("left").setZValue(_BEHIND_CURVES)

    def restyle(self, theme: Theme) -> None:
        self._notes.theme = theme
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(pg.mkPen(None))
            self.getAxis(side).setTickPen(theme.line)
            self.getAxis(side).setTextPen(theme.muted)

    def draw(self, chart: Chart) -> None:
        self.chart = self._notes.chart = chart
        self.look_at(self.zoom)

    def look_at(self, zoom: Zoom) -> None:
        self.zoom = zoom.within(self.chart)
        first, last = self.zoom.steps_of(self.chart)
        self.traces = [line.trace(first, last) for line in self.chart.lines]
        self._show_traces()
        self._set_scales(first, last)
        self._notes.update()
        self._unzoom.move(round(self.getAxis("left").width()) + 4, 0)
        self._unzoom.setVisible(not self.zoom.shows_all)

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = _NOTCH ** (event.angleDelta().y() / 120)
        self.look_at(self.zoom.scaled(self.chart, factor, self._step_at(event.position())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged_from = self._step_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.look_at(self.zoom.moved(self._dragged_from - self._step_at(event.position())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Swallow the release, as pyqtgraph never saw the press."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.look_at(Zoom())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (first, last) = Qt.Key(event.key()), self.zoom.steps_of(self.chart)
        if key in _ZOOM_KEYS:
            middle = (first + min(last, self.chart.last_step)) / 2
            self.look_at(self.zoom.scaled(self.chart, _ZOOM_KEYS[key], middle))
        elif key in _PAN_KEYS:
            self.look_at(self.zoom.moved(_PAN_KEYS[key] * (last - first)))
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Escape):
            self.look_at(Zoom())
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tip(self.reading_at(QPointF(event.pos()))), self)
            return True
        return bool(super().viewportEvent(event))

    def reading_at(self, position: QPointF) -> str:
        """Return the tooltip for a point in the widget: the marks near it, or else the curves' values at its step."""
        if marks := self._notes.marks_near(position.x() - self.getViewBox().scenePos().x()):
            return "\n".join(f"Step {mark.step:,}: {mark.text}" for mark in marks[-10:])
        step = self._step_at(position)
        values = [
            f"{line.label}: {self.chart.value(np.interp(step, trace.steps, trace.values)):.4g}"
            for line, trace in zip(self.chart.lines, self.traces, strict=True)
            if len(trace.steps) and trace.steps[0] <= step <= trace.steps[-1]
        ]
        return "\n".join([f"Step {step:,.0f}", *values] if values else ["Scroll to zoom; double-click to see it all"])

    def _step_at(self, position: QPointF) -> float:
        return float(self.getViewBox().mapSceneToView(position).x())

    def _show_traces(self) -> None:
        while len(self._items) > len(self.traces):
            for item in self._items.pop():
                self.removeItem(item)
        while len(self._items) < len(self.traces):
            self._items.append(self._add_items())
        for (curve, band), line, trace in zip(self._items, self.chart.lines, self.traces, strict=True):
            pen = pg.mkPen(line.color, width=1.7 * (self.pixel_ratio or self.devicePixelRatioF()))
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            symbol = "o" if len(trace.steps) <= _FEW_POINTS else None
            dots = {"symbol": symbol, "symbolSize": 5, "symbolPen": None, "symbolBrush": line.color}
            curve.setData(trace.steps, trace.values, pen=pen, **dots)
            tint = QColor(line.color)
            tint.setAlphaF(0.2)
            band.setBrush(tint)
            band.setVisible(trace.low is not trace.high)
            band.setPath(pg.arrayToQPath(np.r_[trace.steps, trace.steps[::-1]], np.r_[trace.low, trace.high[::-1]]))

    def _add_items(self) -> tuple[pg.PlotDataItem, QGraphicsPathItem]:
        band = QGraphicsPathItem()
        band.setPen(Qt.PenStyle.NoPen)
        self.addItem(band, ignoreBounds=True)
        band.setZValue(0)
        curve = self.plot(antialias=True, useCache=False)  # Cached dots would be bitmaps in an SVG.
        # As one wide, smoothed path, a noisy curve would take a hundred times as long to draw.
        curve.curve.setSegmentedLineMode("on")
        curve.setZValue(-len(self._items) / 100 + 1)  # The first line is the one that matters most.
        return curve, band

    def _set_scales(self, first: float, last: float) -> None:
        levels = self.chart.scale(self.traces, is_whole=self.zoom.shows_all)
        if (first, last, levels) == self._scales:
            return
        self._scales = first, last, levels
        steps = [step for step in ticks(first, last, 4) if first <= step <= last - 0.05 * (last - first)]
        self.getAxis("bottom").setTicks([_labelled(steps)])
        powers = self.chart.is_logarithmic and [(level, f"{self.chart.value(level):g}") for level in levels]
        self.getAxis("left").setTicks([labels := powers or _labelled(levels)])
        self.getAxis("left").setWidth(max(40, 7 * max(len(label) for _, label in labels) + 6))
        room = 0.12 * (levels[-1] - levels[0])
        self.setRange(xRange=(first, last), yRange=(levels[0] - room, levels[-1] + room), padding=0)


def _labelled(values: list[float]) -> list[tuple[float, str]]:
    """Pair each tick with a label that has enough digits to tell it from its neighbours."""
    gap = min(np.diff(values), default=0)
    digits = max(3, ceil(log10(max(map(abs, values)) / gap)) + 1) if gap else 3
    return [(value, compact(value, digits)) for value in values]
