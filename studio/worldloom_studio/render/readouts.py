"""Paint what surrounds any world: a gauge for each meter, and the status line with the step, action and reward."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Gauge, Scene
from worldloom_studio.render.canvas import RIGHT, Canvas, Layer, clamp, square
from worldloom_studio.render.frame import Frame

_NARROWEST_LABELLED = 116
_LOWEST_LABELLED = 14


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
        most = int(width // _NARROWEST_LABELLED)
        for lowest in (22, 17, _LOWEST_LABELLED):
            for across in range(min(columns, count), most + 1):
                rows = math.ceil(count / across)
                if rows * lowest <= height:
                    return cls(across, rows, min(row_height, height / rows), labelled=True)
        across = min(count, max(4, math.ceil(math.sqrt(count * width / max(height, 1) / 4))))
        rows = math.ceil(count / across)
        return cls(across, rows, min(9, height / rows), labelled=False)


@dataclass(frozen=True)
class _Slot:
    """The rectangles of one gauge, its name and its bar."""

    whole: QRectF
    name: QRectF
    bar: QRectF


class GaugePainter:
    """Paints gauges. Names, icons and empty bars are cached, so each frame draws only the values."""

    def __init__(self) -> None:
        self._fixed = Layer()
        self._slots: list[_Slot] = []

    def paint(self, canvas: Canvas, rect: QRectF, grid: GaugeGrid, frame: Frame) -> None:
        gauges = frame.scene.gauges
        size = int(
            clamp(min(grid.row_height * 0.75, rect.width() / grid.columns / 13), 10, 13 if grid.row_height < 34 else 15)
        )

        def draw_fixed(canvas: Canvas) -> None:
            self._slots = _lay_out(canvas, rect, grid, gauges, size)
            for slot, gauge in zip(self._slots, gauges, strict=True):
                canvas.pill(slot.bar, canvas.theme.raised)
                if grid.labelled:
                    canvas.text(slot.name, gauge.name, size, canvas.theme.muted)
                if slot.name.x() > slot.whole.x() and gauge.icon and canvas.has_icon(gauge.icon):
                    center = QPointF(slot.whole.x() + 0.6 * size, slot.whole.center().y())
                    canvas.icon(square(center, 1.2 * size), gauge.icon, canvas.legible(gauge.color))

        self._fixed.paint(canvas, rect, (grid, tuple((g.name, g.icon, g.color) for g in gauges)), draw_fixed)
        for slot, before, gauge in zip(self._slots, frame.origin.gauges, gauges, strict=True):
            start, end = sorted((gauge.zero, frame.between(before.value, gauge.value)))
            canvas.pill(slot.bar.translated(start * slot.bar.width(), 0), gauge.color, end - start)
            if grid.labelled:
                canvas.text(slot.whole, gauge.text or f"{gauge.value:.2f}", size, canvas.theme.text, RIGHT)


def _lay_out(canvas: Canvas, rect: QRectF, grid: GaugeGrid, gauges: Sequence[Gauge], size: int) -> list[_Slot]:
    gap = clamp(rect.width() / grid.columns * 0.09, 1, 28)
    width, height = (rect.width() + gap) / grid.columns - gap, grid.row_height
    name_width = min(0.4 * width, max((canvas.type.width(gauge.name, size) for gauge in gauges), default=0))
    icon_width = 1.7 * size if grid.labelled and width > 200 and any(gauge.icon for gauge in gauges) else 0
    value_width = (4 if any(gauge.text for gauge in gauges) else 3) * size
    before, after = (icon_width + name_width + 0.8 * size, value_width) if grid.labelled else (0, 0)
    above = (height - min(0.65 * size, 0.6 * height)) / 2
    slots = []
    for index in range(len(gauges)):
        row, column = divmod(index, grid.columns)
        whole = QRectF(rect.x() + column * (width + gap), rect.y() + row * height, width, height)
        name = QRectF(whole.x() + icon_width, whole.y(), name_width, height)
        slots.append(_Slot(whole, name, whole.adjusted(before, above, -after, -above)))
    return slots


def status_parts(scene: Scene) -> list[str]:
    parts = [f"Step {scene.step:,}" + f" of {scene.lifespan:,}" * scene.has_time_limit]
    if scene.hour is not None:
        parts.append(f"{scene.hour:02d}:00")
    if scene.action is not None:
        parts += [scene.action, f"reward {scene.reward:+z.2f}"]
    return parts


def paint_status(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    """Paint as many parts of the status as fit on one line."""
    size = 13 if rect.width() > 320 else 11
    x = rect.x()
    for index, part in enumerate(status_parts(scene)):
        width = min(canvas.type.width(part, size), rect.width() / 2 if index else rect.width())
        if index:
            if x + 2 * size + width > rect.right():
                return
            canvas.disc(QPointF(x + size, rect.center().y()), 1, canvas.theme.muted)
            x += 2 * size
        canvas.text(QRectF(x, rect.y(), width, rect.height()), part, size, canvas.theme.muted)
        x += width
