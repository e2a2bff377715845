"""A bar and values for each term of a reward, which also serve as the legend of its plots."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF

from worldloom_studio.render.canvas import RIGHT, Canvas
from worldloom_studio.theme import Theme
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import plain_tooltip

_ROW_HEIGHT, _FONT_SIZE, _VALUE_WIDTH = 19, 12, 48


@dataclass(frozen=True)
class TermBar:
    name: str
    color: str
    fraction: float | None
    """The bar's length, from 0 to 1. None for a total, which has no bar and is never hidden."""
    value_texts: tuple[str, str]

    @property
    def description(self) -> str:
        return f"{self.name}: {', '.join(filter(None, self.value_texts))}"


def term_color(theme: Theme, index: int) -> str:
    return theme.series[index % len(theme.series)]


class TermBars(CanvasWidget):
    """A table of reward terms. If there are more than `max_rows`, it shows the largest."""

    def __init__(self, name: str, headings: tuple[str, str], max_rows: int) -> None:
        super().__init__(name)
        self.bars: list[TermBar] = []
        self._headings, self._max_rows, self._hidden_count = headings, max_rows, 0

    def set_bars(self, bars: Sequence[TermBar], theme: Theme) -> None:
        sizes = [math.inf if bar.fraction is None else bar.fraction for bar in bars]
        largest = heapq.nlargest(self._max_rows, range(len(bars)), key=sizes.__getitem__)
        self.bars, self.theme = [bars[index] for index in sorted(largest)], theme
        self._hidden_count = len(bars) - len(self.bars)
        description = "\n".join(bar.description for bar in self.bars)
        self.setAccessibleDescription(description)
        self.setToolTip(plain_tooltip(description))
        self.setFixedHeight(_ROW_HEIGHT * (len(self.bars) + 1))
        self.update()

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        theme, values_left = self.theme, self.width() - 2 * _VALUE_WIDTH
        name_width = min(
            values_left - 14, max((self.fonts.text_width(bar.name, _FONT_SIZE) for bar in self.bars), default=0) + 1
        )
        note = f"and {self._hidden_count} smaller" if self._hidden_count else ""
        canvas.text(QRectF(0, 0, values_left, _ROW_HEIGHT), note, _FONT_SIZE - 1, theme.muted)
        for column, heading in enumerate(self._headings):
            canvas.text(
                QRectF(values_left + column * _VALUE_WIDTH, 0, _VALUE_WIDTH, _ROW_HEIGHT),
                heading,
                _FONT_SIZE - 1,
                theme.muted,
                RIGHT,
            )
        for number, bar in enumerate(self.bars, start=1):
            top = number * _ROW_HEIGHT
            canvas.disc(QPointF(4, top + _ROW_HEIGHT / 2), 3.5, bar.color)
            canvas.text(QRectF(14, top, name_width, _ROW_HEIGHT), bar.name, _FONT_SIZE, theme.text)
            if bar.fraction is not None and (bar_width := values_left - name_width - 22) > 16:
                canvas.progress_bar(
                    QRectF(values_left - bar_width, top + _ROW_HEIGHT / 2 - 3, bar_width, 6),
                    bar.fraction,
                    bar.color,
                )
            for column, value_text in enumerate(bar.value_texts):
                canvas.text(
                    QRectF(values_left + column * _VALUE_WIDTH, top, _VALUE_WIDTH, _ROW_HEIGHT),
                    value_text,
                    _FONT_SIZE,
                    theme.text,
                    RIGHT,
                )
