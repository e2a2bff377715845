"""The figures around any stage: a gauge for each meter, and the line that says what just happened."""

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom.worlds.scene import Gauge, Scene
from worldloom_studio.render.canvas import RIGHT, Canvas, clamp, square
from worldloom_studio.render.frame import Frame

_NARROWEST_LABELLED = 116
_LOWEST_LABELLED = 14


@dataclass(frozen=True)
class GaugeGrid:
    """Rows and columns of gauges. Where there is no room for their names, they are bare bars."""

    columns: int
    rows: int
    row_height: float
    labelled: bool

    @property
    def height(self) -> float:
        return self.rows * self.row_height

    @classmethod
    def fit(cls, count: int, width: float, height: float, *, columns: int, row_height: float) -> "GaugeGrid":
        """Keep as near to the wished-for `columns` and `row_height` as the room allows."""
        count = max(count, 1)
        most = int(width // _NARROWEST_LABELLED)
        for lowest in (22, 17, _LOWEST_LABELLED):
            for across in range(min(columns, count), most + 1):
                rows = math.ceil(count / across)
                if rows * lowest <= height:
                    return cls(across, rows, min(row_height, height / rows), labelled=True)
        across = min(count, max(4, math.ceil(math.sqrt(count * width / max(height, 1) / 4))))
        rows = math.ceil(count / across)
        return cls(across, rows, min(9, height / rows), labelled=False)


def paint_gauges(canvas: Canvas, rect: QRectF, grid: GaugeGrid, frame: Frame) -> None:
    gauges = frame.scene.gauges
    gap = clamp(rect.width() / grid.columns * 0.09, 1, 28)
    width = (rect.width() + gap) / grid.columns - gap
    size = int(clamp(min(grid.row_height * 0.75, width / 12), 10, 13 if grid.row_height < 34 else 15))
    name_width = min(0.4 * width, max((canvas.type.width(gauge.name, size) for gauge in gauges), default=0))
    icon_width = size * 1.7 if width > 200 and any(gauge.icon for gauge in gauges) else 0
    for index, (before, gauge) in enumerate(zip(frame.origin.gauges, gauges, strict=True)):
        row, column = divmod(index, grid.columns)
        slot = QRectF(rect.x() + column * (width + gap), rect.y() + row * grid.row_height, width, grid.row_height)
        value = frame.between(before.value, gauge.value)
        if grid.labelled:
            slot = _paint_labels(canvas, slot, gauge, size, icon_width, name_width)
        thickness = min(0.65 * size, 0.6 * grid.row_height)
        canvas.bar(QRectF(slot.x(), slot.center().y() - thickness / 2, slot.width(), thickness), value, gauge.color)


def _paint_labels(
    canvas: Canvas, slot: QRectF, gauge: Gauge, size: int, icon_width: float, name_width: float
) -> QRectF:
    """Returns the room that is left for the bar."""
    if icon_width and gauge.icon and canvas.has_icon(gauge.icon):
        center = QPointF(slot.x() + 0.6 * size, slot.center().y())
        canvas.icon(square(center, 1.2 * size), gauge.icon, canvas.legible(gauge.color))
    canvas.text(
        QRectF(slot.x() + icon_width, slot.y(), name_width, slot.height()), gauge.name, size, canvas.theme.muted
    )
    canvas.text(slot, f"{gauge.value:.2f}", size, canvas.theme.text, RIGHT)
    return slot.adjusted(icon_width + name_width + 0.8 * size, 0, -3 * size, 0)


def status_parts(scene: Scene) -> list[str]:
    parts = [f"Step {scene.step:,} of {scene.lifespan:,}"]
    if scene.hour is not None:
        parts.append(f"{scene.hour:02d}:00")
    if scene.action is not None:
        parts += [scene.action, f"reward {scene.reward:+z.2f}"]
    return parts


def paint_status(canvas: Canvas, rect: QRectF, scene: Scene) -> None:
    """As many parts of the status as fit on one line."""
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
