"""A bar chart of the percentage of training time spent in each phase."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.bench.figures import Figure
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter
from worldloom_studio.theme import DARK, Theme

_ROW, _NAME, _SHARE, _MEANING = 24, 100, 52, 220
_MEANINGS = {
    "simulation": "stepping and resetting the worlds",
    "acting": "choosing actions, storing experience",
    "novelty": "the reward for what is new",
    "learning": "gradient updates",
    "bookkeeping": "metrics, curriculum and recordings",
}


class PhaseBars(QWidget):
    """A bar for each phase of training, empty until the profile has been measured."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Where training time goes")
        self.percents: dict[str, float] = {}
        self._theme, self._type = DARK, Typesetter()
        self.setFixedHeight(_ROW * len(_MEANINGS))

    def show_phases(self, phases: Sequence[Figure]) -> None:
        if (percents := {phase.name: phase.value for phase in phases}) != self.percents:
            self.percents = percents
            self.setAccessibleDescription(", ".join(f"{name} {percent:.0f}%" for name, percent in percents.items()))
            self.update()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, room = self._theme, self.width() - _NAME - _SHARE - _MEANING - 16
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            for number, (phase, meaning) in enumerate(_MEANINGS.items()):
                top, percent = number * _ROW, self.percents.get(phase)
                canvas.text(QRectF(0, top, _NAME, _ROW), phase.capitalize(), 13, theme.text)
                canvas.bar(QRectF(_NAME, top + _ROW / 2 - 5, room, 10), (percent or 0) / 100, theme.series[number])
                words, color = ("–", theme.muted) if percent is None else (f"{percent:.1f}%", theme.text)
                canvas.text(QRectF(_NAME + room, top, _SHARE, _ROW), words, 13, color, RIGHT)
                canvas.text(QRectF(self.width() - _MEANING, top, _MEANING, _ROW), meaning, 12, theme.muted)
