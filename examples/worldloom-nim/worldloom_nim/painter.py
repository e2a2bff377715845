"""Paint the heaps, and tell which stone is under the pointer."""

from string import ascii_uppercase

from PySide6.QtCore import QPointF, QRectF

from worldloom_nim.pack import stones_of
from worldloom_studio.extend import CENTER, Canvas, Frame, WorldPainter


class NimPainter(WorldPainter):
    has_caption = True

    def __init__(self) -> None:
        self.cells: list[QRectF] = []
        """Where each stone was last painted, by its action."""

    def aspect_ratio(self, frame: Frame) -> float:
        start = frame.scene.stage.start
        return len(start) / (max(start) + 1)

    def paint(self, canvas: Canvas, rect: QRectF, frame: Frame) -> None:
        now, before, theme = frame.scene.stage, frame.start_scene.stage, canvas.theme
        stones, columns, rows = stones_of(now.start), len(now.start), max(now.start) + 1
        side = min(rect.width() / columns, rect.height() / rows, 96)
        left, floor = rect.center().x() - side * columns / 2, rect.center().y() + side * (rows / 2 - 0.5)
        self.cells = [QRectF(left + heap * side, floor - (height + 1) * side, side, side) for heap, height in stones]
        hovered = (-1, 0) if frame.hovered_action is None else stones[frame.hovered_action]
        numbers = {action: turn for turn, action in enumerate(frame.variation, 1)} or frame.visits
        size = max(1, round(side / 5))
        for action, ((heap, height), cell) in enumerate(zip(stones, self.cells, strict=True)):
            radius = 0.42 * side * frame.lerp(height < before.heaps[heap], height < now.heaps[heap])
            is_picked = heap == hovered[0] and height >= hovered[1]
            canvas.disc(cell.center(), 0.42 * side, theme.raised)
            canvas.disc(cell.center(), radius, theme.warning if is_picked else theme.accent)
            if radius and action in numbers:
                canvas.disc(cell.center(), 0.6 * radius, theme.good)
                canvas.text(cell, str(numbers[action]), size, theme.on_accent, CENTER, bold=True)
            if height == 0:
                canvas.text(cell.translated(0, 0.75 * side), ascii_uppercase[heap], size, theme.muted, CENTER)
        if ending := frame.scene.ending:
            caption = QRectF(rect.x(), floor - side * (rows - 0.5), rect.width(), side / 2)
            canvas.text(caption, ending.capitalize(), size, theme.text, CENTER, bold=True)

    def action_at(self, point: QPointF) -> int | None:
        return next((action for action, cell in enumerate(self.cells) if cell.contains(point)), None)
