"""A pyqtgraph plot of curves over training steps, which can be zoomed to single samples."""

from math import ceil, log10

from PySide6.QtCore import QEvent, QPointF, Qt  # isort: skip  (pyqtgraph uses the binding that is imported first)

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QGraphicsPathItem, QToolTip

from worldloom_studio.models.formatting import format_compact
from worldloom_studio.models.plots.chart import Chart, ChartZoom
from worldloom_studio.models.plots.curve import PlotPoints
from worldloom_studio.models.plots.ticks import nice_ticks
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import Theme
from worldloom_studio.ui.widgets.controls import Button, plain_tooltip
from worldloom_studio.ui.widgets.plots.annotations import PlotAnnotations

_GRID_Z = -1000
_MAX_DOTTED_POINTS = 12
"""A curve with at most this many points gets a dot on each, so that a single step of training can be seen."""
_ZOOM_PER_NOTCH = 0.75
"""The fraction of the visible range that remains after one notch of the wheel."""
_ZOOM_KEYS = {
    Qt.Key.Key_Plus: _ZOOM_PER_NOTCH,
    Qt.Key.Key_Equal: _ZOOM_PER_NOTCH,
    Qt.Key.Key_Minus: 1 / _ZOOM_PER_NOTCH,
}
_PAN_KEYS = {Qt.Key.Key_Left: -0.2, Qt.Key.Key_Right: 0.2}


class CurvePlot(pg.PlotWidget):
    """A plot of a `Chart`. The wheel or + and - zoom, dragging or the arrows pan, and a double click or 0 resets."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.chart = Chart("")
        self.zoom = ChartZoom()
        self.pixel_ratio: float | None = None
        """The paint device's pixel ratio, if not the screen's. pyqtgraph measures pens in device pixels."""
        self.series: list[PlotPoints] = []
        """The downsampled points that are drawn for each of the chart's lines."""
        self._items: list[tuple[pg.PlotDataItem, QGraphicsPathItem]] = []
        self._last_axes: object = None
        self._drag_start_step = 0.0
        self._annotations = PlotAnnotations(self.getViewBox())
        self._reset_zoom_button = Button("Show all", "magnify-minus-outline", "overlay")
        self._reset_zoom_button.clicked.connect(lambda: self.set_zoom(ChartZoom()))
        self._reset_zoom_button.setParent(self)
        self._reset_zoom_button.hide()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(160, 60)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 2, 0, 0)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=ui_font(11), tickLength=0, hideOverlappingLabels=False)
        self.getAxis("left").setGrid(255)
        self.getAxis("left").setZValue(_GRID_Z)

    def restyle(self, theme: Theme) -> None:
        self._annotations.theme = theme
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(pg.mkPen(None))
            self.getAxis(side).setTickPen(theme.line)
            self.getAxis(side).setTextPen(theme.muted)

    def set_chart(self, chart: Chart) -> None:
        self.chart = self._annotations.chart = chart
        self.set_zoom(self.zoom)

    def set_zoom(self, zoom: ChartZoom) -> None:
        self.zoom = zoom.clamped(self.chart)
        first, last = self.zoom.visible_steps(self.chart)
        self.series = [line.downsampled(first, last) for line in self.chart.lines]
        self._update_curves()
        self._update_axes(first, last)
        self._annotations.update()
        self._reset_zoom_button.move(round(self.getAxis("left").width()) + 4, 0)
        self._reset_zoom_button.setVisible(not self.zoom.shows_all)

    def wheelEvent(self, event: QWheelEvent) -> None:
        factor = _ZOOM_PER_NOTCH ** (event.angleDelta().y() / 120)
        self.set_zoom(self.zoom.scaled(self.chart, factor, self._step_at(event.position())))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag_start_step = self._step_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self.set_zoom(self.zoom.panned(self._drag_start_step - self._step_at(event.position())))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Swallow the release, as pyqtgraph never saw the press."""

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.set_zoom(ChartZoom())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, (first, last) = Qt.Key(event.key()), self.zoom.visible_steps(self.chart)
        if key in _ZOOM_KEYS:
            middle = (first + min(last, self.chart.last_step)) / 2
            self.set_zoom(self.zoom.scaled(self.chart, _ZOOM_KEYS[key], middle))
        elif key in _PAN_KEYS:
            self.set_zoom(self.zoom.panned(_PAN_KEYS[key] * (last - first)))
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Escape):
            self.set_zoom(ChartZoom())
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), plain_tooltip(self.tooltip_at(QPointF(event.pos()))), self)
            return True
        return bool(super().viewportEvent(event))

    def tooltip_at(self, point: QPointF) -> str:
        """Return the tooltip for a point in the widget: the marks near it, or else the curves' values at its step."""
        if marks := self._annotations.marks_near(point.x() - self.getViewBox().scenePos().x()):
            return "\n".join(f"Step {mark.step:,}: {mark.text}" for mark in marks[-10:])
        step = self._step_at(point)
        values = [
            f"{line.label}: {self.chart.value_at(np.interp(step, points.steps, points.values)):.4g}"
            for line, points in zip(self.chart.lines, self.series, strict=True)
            if len(points.steps) and points.steps[0] <= step <= points.steps[-1]
        ]
        return "\n".join([f"Step {step:,.0f}", *values] if values else ["Scroll to zoom; double-click to see it all"])

    def _step_at(self, point: QPointF) -> float:
        return float(self.getViewBox().mapSceneToView(point).x())

    def _update_curves(self) -> None:
        while len(self._items) > len(self.series):
            for item in self._items.pop():
                self.removeItem(item)
        while len(self._items) < len(self.series):
            self._items.append(self._add_items())
        for (curve, band), line, points in zip(self._items, self.chart.lines, self.series, strict=True):
            pen = pg.mkPen(line.color, width=1.7 * (self.pixel_ratio or self.devicePixelRatioF()))
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            symbol = "o" if len(points.steps) <= _MAX_DOTTED_POINTS else None
            dots = {"symbol": symbol, "symbolSize": 5, "symbolPen": None, "symbolBrush": line.color}
            curve.setData(points.steps, points.values, pen=pen, **dots)
            band_color = QColor(line.color)
            band_color.setAlphaF(0.2)
            band.setBrush(band_color)
            band.setVisible(points.low is not points.high)
            band.setPath(pg.arrayToQPath(np.r_[points.steps, points.steps[::-1]], np.r_[points.low, points.high[::-1]]))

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

    def _update_axes(self, first: float, last: float) -> None:
        y_ticks = self.chart.y_ticks(self.series, shows_all=self.zoom.shows_all)
        if (first, last, y_ticks) == self._last_axes:
            return
        self._last_axes = first, last, y_ticks
        steps = [step for step in nice_ticks(first, last, 4) if first <= step <= last - 0.05 * (last - first)]
        self.getAxis("bottom").setTicks([_tick_labels(steps)])
        log_labels = self.chart.is_logarithmic and [(tick, f"{self.chart.value_at(tick):g}") for tick in y_ticks]
        self.getAxis("left").setTicks([labels := log_labels or _tick_labels(y_ticks)])
        self.getAxis("left").setWidth(max(40, 7 * max(len(label) for _, label in labels) + 6))
        margin = 0.12 * (y_ticks[-1] - y_ticks[0])
        self.setRange(xRange=(first, last), yRange=(y_ticks[0] - margin, y_ticks[-1] + margin), padding=0)


def _tick_labels(values: list[float]) -> list[tuple[float, str]]:
    """Pair each tick with a label that has enough digits to tell it from its neighbours."""
    gap = min(np.diff(values), default=0)
    digits = max(3, ceil(log10(max(map(abs, values)) / gap)) + 1) if gap else 3
    return [(value, format_compact(value, digits)) for value in values]
