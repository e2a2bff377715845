"""A bar chart of the percentage of training time spent in each phase."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.benchmark.measurement import Measurement
from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache
from worldloom_studio.theme import DARK, Theme

_ROW_HEIGHT, _NAME_WIDTH, _PERCENT_WIDTH, _DESCRIPTION_WIDTH = 24, 100, 52, 220
_DESCRIPTIONS = {
    "simulation": "stepping and resetting the worlds",
    "acting": "choosing actions, storing experience",
    "searching": "tree search, and evaluation games",
    "novelty": "the reward for what is new",
    "learning": "gradient updates",
    "bookkeeping": "metrics, curriculum and recordings",
}


class PhaseBars(QWidget):
    """A bar for each phase of training, empty until the profile has been measured."""

    def __init__(self) -> None:
        super().__init__(accessibleName="Where training time goes")
        self.percents: dict[str, float] = {}
        self._theme, self._fonts = DARK, FontCache()
        self.setFixedHeight(_ROW_HEIGHT * len(self.phases))

    @property
    def phases(self) -> list[str]:
        """The phases that have a bar. Searching has one only if the learner was seen to search."""
        return [phase for phase in _DESCRIPTIONS if phase != "searching" or phase in self.percents]

    def set_phases(self, phases: Sequence[Measurement]) -> None:
        if (percents := {phase.name: phase.value for phase in phases}) != self.percents:
            self.percents = percents
            self.setFixedHeight(_ROW_HEIGHT * len(self.phases))
            self.setAccessibleDescription(", ".join(f"{name} {percent:.0f}%" for name, percent in percents.items()))
            self.update()

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, bar_width = self._theme, self.width() - _NAME_WIDTH - _PERCENT_WIDTH - _DESCRIPTION_WIDTH - 16
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            for index, phase in enumerate(self.phases):
                top, percent = index * _ROW_HEIGHT, self.percents.get(phase)
                canvas.text(QRectF(0, top, _NAME_WIDTH, _ROW_HEIGHT), phase.capitalize(), 13, theme.text)
                canvas.progress_bar(
                    QRectF(_NAME_WIDTH, top + _ROW_HEIGHT / 2 - 5, bar_width, 10),
                    (percent or 0) / 100,
                    theme.series[index],
                )
                text, color = ("–", theme.muted) if percent is None else (f"{percent:.1f}%", theme.text)
                canvas.text(QRectF(_NAME_WIDTH + bar_width, top, _PERCENT_WIDTH, _ROW_HEIGHT), text, 13, color, RIGHT)
                canvas.text(
                    QRectF(self.width() - _DESCRIPTION_WIDTH, top, _DESCRIPTION_WIDTH, _ROW_HEIGHT),
                    _DESCRIPTIONS[phase],
                    12,
                    theme.muted,
                )
