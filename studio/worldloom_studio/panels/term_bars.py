"""A bar and values for each term of a reward, which also serve as the legend of its plots."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.controls import plain_tip
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter
from worldloom_studio.theme import DARK, Theme

_ROW, _SIZE, _FIGURE = 19, 12, 48


@dataclass(frozen=True)
class TermBar:
    name: str
    color: str
    share: float | None
    """The bar's length, from 0 to 1. None for a total, which has no bar and is never hidden."""
    figures: tuple[str, str]

    @property
    def words(self) -> str:
        return f"{self.name}: {', '.join(filter(None, self.figures))}"


def term_color(theme: Theme, index: int) -> str:
    return theme.series[index % len(theme.series)]


class TermBars(QWidget):
    """A table of reward terms. If there are more than `max_rows`, it shows the largest."""

    def __init__(self, name: str, headings: tuple[str, str], most: int) -> None:
        super().__init__(accessibleName=name)
        self.bars: list[TermBar] = []
        self._headings, self._most, self._left_out = headings, most, 0
        self._theme, self._type = DARK, Typesetter()

    def show_bars(self, bars: Sequence[TermBar], theme: Theme) -> None:
        sizes = [math.inf if bar.share is None else bar.share for bar in bars]
        largest = heapq.nlargest(self._most, range(len(bars)), key=sizes.__getitem__)
        self.bars, self._theme = [bars[index] for index in sorted(largest)], theme
        self._left_out = len(bars) - len(self.bars)
        words = "\n".join(bar.words for bar in self.bars)
        self.setAccessibleDescription(words)
        self.setToolTip(plain_tip(words))
        self.setFixedHeight(_ROW * (len(self.bars) + 1))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, figures = self._theme, self.width() - 2 * _FIGURE
        name_width = min(figures - 14, max((self._type.width(bar.name, _SIZE) for bar in self.bars), default=0) + 1)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            remark = f"and {self._left_out} smaller" if self._left_out else ""
            canvas.text(QRectF(0, 0, figures, _ROW), remark, _SIZE - 1, theme.muted)
            for place, heading in enumerate(self._headings):
                canvas.text(QRectF(figures + place * _FIGURE, 0, _FIGURE, _ROW), heading, _SIZE - 1, theme.muted, RIGHT)
            for number, bar in enumerate(self.bars, start=1):
                top = number * _ROW
                canvas.disc(QPointF(4, top + _ROW / 2), 3.5, bar.color)
                canvas.text(QRectF(14, top, name_width, _ROW), bar.name, _SIZE, theme.text)
                if bar.share is not None and (room := figures - name_width - 22) > 16:
                    canvas.bar(QRectF(figures - room, top + _ROW / 2 - 3, room, 6), bar.share, bar.color)
                for place, figure in enumerate(bar.figures):
                    canvas.text(QRectF(figures + place * _FIGURE, top, _FIGURE, _ROW), figure, _SIZE, theme.text, RIGHT)
