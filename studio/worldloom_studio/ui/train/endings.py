"""The "How episodes end" panel: the fraction of recent episodes with each ending."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.train.metrics_panel import MetricsPanel
from worldloom_studio.ui.widgets.controls import ElidedLabel, vbox

_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT = 20, 42
_BAR_HEIGHT = 9
_PERCENT_WIDTH = 50


@dataclass(frozen=True)
class EndingBar:
    label: str
    fraction: float
    color: str


class EndingsPanel(MetricsPanel):
    title = "How episodes end"

    def __init__(self, workspace: Workspace, training: TrainingModel, train_commands: TrainCommands) -> None:
        super().__init__(workspace, training, train_commands)
        self.bars = EndingBars(self.title)
        self.caption = ElidedLabel("small")
        (content := QWidget()).setLayout(layout := vbox(self.bars, self.caption, spacing=2))
        layout.setStretch(0, 1)
        self.set_content(content)

    def placeholder_text(self) -> str:
        return "How often episodes end in each way appears here as the agent trains."

    def redraw(self) -> bool:
        if not (snapshot := self._training.snapshot):
            return False
        bars = [
            EndingBar(
                ending.label,
                snapshot.metric(f"ending/{ending.label}").last_value,
                ending.color or self._workspace.theme.accent,
            )
            for ending in snapshot.active_stage.stage_universe.endings
        ]
        # Self-play and play against a bot each have endings of their own.
        if snapshot.active_stage.stage_universe.players == 2:
            bars = [bar for bar in bars if snapshot.metric(f"ending/{bar.label}").values.any()] or bars
        self.bars.set_bars(bars)
        self.caption.setText(
            f"In training, now {where}" if (where := snapshot.active_stage.label) else "In training, which explores"
        )
        return any(bar.fraction for bar in bars)


class EndingBars(QWidget):
    """A labelled bar for each ending. If they do not all fit, the smallest are summed in the last row."""

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.bars: list[EndingBar] = []
        self._theme = DARK
        self.setMinimumSize(180, 2 * _MIN_ROW_HEIGHT)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_bars(self, bars: list[EndingBar]) -> None:
        self.bars = bars
        self.setAccessibleDescription(", ".join(f"{bar.label} {bar.fraction:.0%}" for bar in bars))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        bars, metrics = self._visible_bars(), self.fontMetrics()
        height = min(_MAX_ROW_HEIGHT, self.height() / len(bars))
        label_width = min(max(metrics.horizontalAdvance(bar.label) for bar in bars) + 2, self.width() * 2 // 5)
        left, right = label_width + 20, self.width() - _PERCENT_WIDTH - _BAR_HEIGHT / 2
        centred = Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, bar in enumerate(bars):
                rect = QRectF(0, index * height, self.width(), height)
                painter.setPen(QColor(self._theme.muted))
                painter.drawText(rect, centred, metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, label_width))
                painter.setPen(QColor(self._theme.text))
                painter.drawText(rect, centred | Qt.AlignmentFlag.AlignRight, f"{bar.fraction:.0%}")
                for length, color in ((1.0, self._theme.raised), (bar.fraction, bar.color)):
                    if length >= 0.005:
                        y = rect.center().y()
                        painter.setPen(QPen(QColor(color), _BAR_HEIGHT, c=Qt.PenCapStyle.RoundCap))
                        painter.drawLine(QPointF(left, y), QPointF(left + (right - left) * length, y))

    def _visible_bars(self) -> list[EndingBar]:
        rows = self.height() // _MIN_ROW_HEIGHT
        if len(self.bars) <= rows:
            return self.bars
        smallest = sorted(self.bars, key=lambda bar: -bar.fraction)[rows - 1 :]
        rest = EndingBar(f"{len(smallest)} others", sum(bar.fraction for bar in smallest), self._theme.muted)
        return [*(bar for bar in self.bars if bar not in smallest), rest]
