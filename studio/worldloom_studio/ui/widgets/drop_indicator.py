"""The drop indicator of a list whose rows are reordered by dragging."""

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListWidget


def paint_drop_indicator(view: QListWidget, target_row: int | None, color: str) -> None:
    """Paint a line where the current row would land if it were dropped on `target_row`."""
    if target_row is not None and target_row != view.currentRow():
        rect = view.visualItemRect(view.item(target_row))
        y = rect.top() if target_row < view.currentRow() else rect.bottom() - 1
        with QPainter(view.viewport()) as painter:
            painter.fillRect(rect.left() + 4, y, rect.width() - 8, 2, color)
