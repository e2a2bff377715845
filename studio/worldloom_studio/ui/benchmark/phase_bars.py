"""A bar chart of the percentage of training time spent in each phase."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF

from worldloom_studio.models.benchmark.measurement import Measurement
from worldloom_studio.render.canvas import RIGHT, Canvas
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget

_ROW_HEIGHT, _NAME_WIDTH, _PERCENT_WIDTH, _DESCRIPTION_WIDTH = 24, 100, 52, 220
_DESCRIPTIONS = {
    "simulation": "stepping and resetting the worlds",
    "acting": "choosing actions, storing experience",
    "searching": "tree search, and evaluation games",
    "novelty": "the reward for what is new",
    "learning": "gradient updates",
    "bookkeeping": "metrics, curriculum and recordings",
}


class PhaseBars(CanvasWidget):
    """A bar for each phase of training, empty until the profile has been measured."""

    def __init__(self) -> None:
        super().__init__("Where training time goes")
        self.percents: dict[str, float] = {}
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

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        theme, bar_width = self.theme, self.width() - _NAME_WIDTH - _PERCENT_WIDTH - _DESCRIPTION_WIDTH - 16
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
