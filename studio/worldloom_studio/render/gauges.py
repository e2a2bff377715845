"""Paint what surrounds any world: a gauge for each meter, and the status line with the step, action and reward."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Gauge, Scene
from worldloom_studio.render.canvas import RIGHT, CachedLayer, Canvas, clamp, square
from worldloom_studio.render.frame import Frame

_MIN_LABELLED_WIDTH = 116
_MIN_LABELLED_HEIGHT = 14


@dataclass(frozen=True)
class GaugeGrid:
    """The rows and columns of the gauges. Where there is no room for their names, they are bare bars."""

    columns: int
    rows: int
    row_height: float
    labelled: bool

    @property
    def height(self) -> float:
        return self.rows * self.row_height

    @classmethod
    def fit(cls, count: int, width: float, height: float, *, columns: int, row_height: float) -> "GaugeGrid":
        """Return the grid for `count` gauges that is as near to `columns` and `row_height` as the space allows."""
        if not count:
            return cls(1, 0, row_height, labelled=False)
        max_columns = int(width // _MIN_LABELLED_WIDTH)
        for min_height in (22, 17, _MIN_LABELLED_HEIGHT):
            for column_count in range(min(columns, count), max_columns + 1):
                rows = math.ceil(count / column_count)
                if rows * min_height <= height:
                    return cls(column_count, rows, min(row_height, height / rows), labelled=True)
        column_count = min(count, max(4, math.ceil(math.sqrt(count * width / max(height, 1) / 4))))
        rows = math.ceil(count / column_count)
        return cls(column_count, rows, min(9, height / rows), labelled=False)


@dataclass(frozen=True)
class _GaugeRects:
    """The rectangles of one gauge, its name and its bar."""

    bounds: QRectF
    name: QRectF
    bar: QRectF


class GaugePainter:
    """Paints gauges. Names, icons and empty bars are cached, so each frame draws only the values."""

    def __init__(self) -> None:
        self._static_layer = CachedLayer()
        self._rects: list[_GaugeRects] = []

    def paint(self, canvas: Canvas, rect: QRectF, grid: GaugeGrid, frame: Frame) -> None:
        gauges = frame.scene.gauges
        size = int(
            clamp(min(grid.row_height * 0.75, rect.width() / grid.columns / 13), 10, 13 if grid.row_height < 34 else 15)
        )

        def draw_static(canvas: Canvas) -> None:
            self._rects = _lay_out(canvas, rect, grid, gauges, size)
            for rects, gauge in zip(self._rects, gauges, strict=True):
                canvas.pill(rects.bar, canvas.theme.raised)
                if grid.labelled:
                    canvas.text(rects.name, gauge.name, size, canvas.theme.muted)
                if rects.name.x() > rects.bounds.x() and gauge.icon and canvas.has_icon(gauge.icon):
                    center = QPointF(rects.bounds.x() + 0.6 * size, rects.bounds.center().y())
                    canvas.icon(square(center, 1.2 * size), gauge.icon, canvas.legible(gauge.color))

        self._static_layer.paint(canvas, rect, (grid, tuple((g.name, g.icon, g.color) for g in gauges)), draw_static)
        for rects, before, gauge in zip(self._rects, frame.start_scene.gauges, gauges, strict=True):
            start, end = sorted((gauge.zero, frame.lerp(before.value, gauge.value)))
            canvas.pill(rects.bar.translated(start * rects.bar.width(), 0), gauge.color, end - start)
            if grid.labelled:
                canvas.text(rects.bounds, gauge.text or f"{gauge.value:.2f}", size, canvas.theme.text, RIGHT)


def _lay_out(canvas: Canvas, rect: QRectF, grid: GaugeGrid, gauges: Sequence[Gauge], size: int) -> list[_GaugeRects]:
    gap = clamp(rect.width() / grid.columns * 0.09, 1, 28)
    width, height = (rect.width() + gap) / grid.columns - gap, grid.row_height
    name_width = min(0.4 * width, max((canvas.fonts.text_width(gauge.name, size) for gauge in gauges), default=0))
    icon_width = 1.7 * size if grid.labelled and width > 200 and any(gauge.icon for gauge in gauges) else 0
    value_width = (4 if any(gauge.text for gauge in gauges) else 3) * size
    before, after = (icon_width + name_width + 0.8 * size, value_width) if grid.labelled else (0, 0)
    above = (height - min(0.65 * size, 0.6 * height)) / 2
    all_rects = []
    for index in range(len(gauges)):
        row, column = divmod(index, grid.columns)
        bounds = QRectF(rect.x() + column * (width + gap), rect.y() + row * height, width, height)
        name = QRectF(bounds.x() + icon_width, bounds.y(), name_width, height)
        all_rects.append(_GaugeRects(bounds, name, bounds.adjusted(before, above, -after, -above)))
    return all_rects


def status_parts(scene: Scene) -> list[str]:
    parts = [f"Step {scene.step:,}" + f" of {scene.lifespan:,}" * scene.has_time_limit]
    if scene.hour is not None:
        parts.append(f"{scene.hour:02d}:00")
    if scene.action is not None:
        parts += [scene.action, f"reward {scene.reward:+z.2f}"]
    return parts


def paint_status_line(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    """Paint as many parts of the status as fit on one line."""
    size = 13 if rect.width() > 320 else 11
    x = rect.x()
    for index, part in enumerate(status_parts(scene)):
        width = min(canvas.fonts.text_width(part, size), rect.width() / 2 if index else rect.width())
        if index:
            if x + 2 * size + width > rect.right():
                return
            canvas.disc(QPointF(x + size, rect.center().y()), 1, canvas.theme.muted)
            x += 2 * size
        canvas.text(QRectF(x, rect.y(), width, rect.height()), part, size, canvas.theme.muted)
        x += width
