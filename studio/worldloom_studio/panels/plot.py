"""A quiet plot of curves over training steps."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt  # isort: skip  (pyqtgraph uses the binding that is imported first)

import pyqtgraph as pg

from worldloom_studio.models.curve import Curve
from worldloom_studio.models.scales import ticks
from worldloom_studio.models.wording import compact
from worldloom_studio.render.fonts import ui_font
from worldloom_studio.theme import DARK, Theme

_BEHIND_CURVES = -1000
_ABOVE, _BELOW = (1, 0.9), (1, 0.15)
"""Anchors of a mark's label."""
_FEW_POINTS = 12
"""Up to this many, each point of a curve gets a dot, so that a single step of training can be seen."""


class Plot(pg.PlotWidget):
    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self._theme = DARK
        self._lines: list[pg.PlotDataItem] = []
        self.marks: dict[str, pg.InfiniteLine] = {}
        self._ticks: tuple[list[float], list[float]] = ([], [])
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(160, 60)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getPlotItem().layout.setContentsMargins(0, 2, 0, 0)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(tickFont=ui_font(11), tickLength=0, hideOverlappingLabels=False)
        self.getAxis("left").setWidth(40)
        self.getAxis("left").setGrid(255)
        self.getAxis("left").setZValue(_BEHIND_CURVES)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.setBackground(theme.panel)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(pg.mkPen(None))
            self.getAxis(side).setTickPen(theme.line)
            self.getAxis(side).setTextPen(theme.muted)
        self._show_marks({})

    def draw(self, curves: Sequence[Curve], marks: Mapping[str, float] | None = None, top: float | None = None) -> None:
        """`marks` are named levels. With `top`, the scale runs from 0 to it; without, it fits the curves."""
        self._show_curves(curves)
        self._show_marks(marks or {})
        low = min(0, *(curve.values.min() for curve in curves))
        high = max(0, *(curve.values.max() for curve in curves))
        levels = [0, round(top / 2), top] if top else ticks(low, high, 3)
        self._set_scales(ticks(0, max(curve.last_step for curve in curves), 3), levels, margin=0.12 if marks else 0.07)

    def _show_curves(self, curves: Sequence[Curve]) -> None:
        while len(self._lines) > len(curves):
            self.removeItem(self._lines.pop())
        while len(self._lines) < len(curves):
            self._lines.append(self.plot(antialias=True))
            # As one wide, smoothed path, a noisy curve would take a hundred times as long to draw.
            self._lines[-1].curve.setSegmentedLineMode("on")
        for line, curve, color in zip(self._lines, curves, self._theme.series, strict=False):
            pen = pg.mkPen(color, width=1.7)
            pen.setCapStyle(Qt.PenCapStyle.RoundCap)
            symbol = "o" if len(curve.steps) <= _FEW_POINTS else None
            line.setData(
                curve.steps, curve.values, pen=pen, symbol=symbol, symbolSize=5, symbolPen=None, symbolBrush=color
            )

    def _show_marks(self, marks: Mapping[str, float]) -> None:
        for name in self.marks.keys() - marks.keys():
            self.removeItem(self.marks.pop(name))
        for name, level in marks.items():
            if name not in self.marks:
                self.marks[name] = self._add_mark(name)
            self.marks[name].setValue(level)
            # Curves run between the marks, so the labels keep to the outside.
            anchor = _ABOVE if level == max(marks.values()) else _BELOW
            self.marks[name].label.anchors = [anchor, anchor]
            self.marks[name].label.updatePosition()

    def _add_mark(self, name: str) -> pg.InfiniteLine:
        pen = pg.mkPen(self._theme.muted, dash=[4, 3])
        mark = pg.InfiniteLine(angle=0, pen=pen, label=name, labelOpts={"color": self._theme.muted, "position": 1})
        mark.label.setFont(ui_font(11))
        self.addItem(mark)
        return mark

    def _set_scales(self, steps: list[float], levels: list[float], margin: float) -> None:
        if (steps, levels) == self._ticks:
            return
        self._ticks = steps, levels
        for side, values in (("bottom", steps), ("left", levels)):
            self.getAxis(side).setTicks([[(value, compact(value)) for value in values]])
        room = margin * (levels[-1] - levels[0])
        self.setRange(xRange=(0, 1.06 * steps[-1]), yRange=(levels[0] - room, levels[-1] + room), padding=0)
