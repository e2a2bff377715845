"""Show where the row that is being dragged through a list would land."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListWidget


def paint_drop_line(rows: QListWidget, target: int | None, color: str) -> None:
    if target is not None and target != rows.currentRow():
        place = rows.visualItemRect(rows.item(target))
        y = place.top() if target < rows.currentRow() else place.bottom() - 1
        with QPainter(rows.viewport()) as painter:
            painter.fillRect(place.left() + 4, y, place.width() - 8, 2, color)
