"""The drop indicator of a list whose rows are reordered by dragging."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListWidget


def paint_drop_line(rows: QListWidget, target: int | None, color: str) -> None:
    """Paint a line where the current row would land if it were dropped on `target_row`."""
    if target is not None and target != rows.currentRow():
        place = rows.visualItemRect(rows.item(target))
        y = place.top() if target < rows.currentRow() else place.bottom() - 1
        with QPainter(rows.viewport()) as painter:
            painter.fillRect(place.left() + 4, y, place.width() - 8, 2, color)
