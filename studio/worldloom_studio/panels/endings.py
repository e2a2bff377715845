"""The "How episodes end" panel: the fraction of recent episodes with each ending."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from worldloom_studio.commands import Commands
from worldloom_studio.controls import ElidedLabel, column
from worldloom_studio.panels.metrics import MetricsPanel
from worldloom_studio.theme import DARK, Theme

_LEAST_ROW, _MOST_ROW = 20, 42
_BAR = 9
_PERCENT_WIDTH = 50


@dataclass(frozen=True)
class Share:
    label: str
    value: float
    color: str


class EndingsPanel(MetricsPanel):
    title = "How episodes end"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.bars = ShareBars(self.title)
        self.basis = ElidedLabel("small")
        (content := QWidget()).setLayout(layout := column(self.bars, self.basis, gap=2))
        layout.setStretch(0, 1)
        self.assemble_around(content)

    def promise(self) -> str:
        return "How often episodes end in each way appears here as the agent trains."

    def draw(self) -> bool:
        if not (snapshot := self.studio.snapshot):
            return False
        shares = [
            Share(
                ending.label,
                snapshot.metric(f"ending/{ending.label}").last_value,
                ending.color or self.studio.theme.accent,
            )
            for ending in snapshot.lesson.world.endings
        ]
        if snapshot.lesson.world.players == 2:  # Self-play and play against a bot each have endings of their own.
            shares = [share for share in shares if snapshot.metric(f"ending/{share.label}").values.any()] or shares
        self.bars.show_shares(shares)
        self.basis.setText(
            f"In training, now {where}" if (where := snapshot.lesson.where) else "In training, which explores"
        )
        return any(share.value for share in shares)


class ShareBars(QWidget):
    """A labelled bar for each ending. If they do not all fit, the smallest are summed in the last row."""

    def __init__(self, name: str) -> None:
        super().__init__(accessibleName=name)
        self.shares: list[Share] = []
        self._theme = DARK
        self.setMinimumSize(180, 2 * _LEAST_ROW)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def show_shares(self, shares: list[Share]) -> None:
        self.shares = shares
        self.setAccessibleDescription(", ".join(f"{share.label} {share.value:.0%}" for share in shares))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        shares, metrics = self._fitting(), self.fontMetrics()
        height = min(_MOST_ROW, self.height() / len(shares))
        label_width = min(max(metrics.horizontalAdvance(share.label) for share in shares) + 2, self.width() * 2 // 5)
        left, right = label_width + 20, self.width() - _PERCENT_WIDTH - _BAR / 2
        centred = Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, share in enumerate(shares):
                line = QRectF(0, index * height, self.width(), height)
                painter.setPen(QColor(self._theme.muted))
                painter.drawText(
                    line, centred, metrics.elidedText(share.label, Qt.TextElideMode.ElideRight, label_width)
                )
                painter.setPen(QColor(self._theme.text))
                painter.drawText(line, centred | Qt.AlignmentFlag.AlignRight, f"{share.value:.0%}")
                for length, color in ((1.0, self._theme.raised), (share.value, share.color)):
                    if length >= 0.005:
                        y = line.center().y()
                        painter.setPen(QPen(QColor(color), _BAR, c=Qt.PenCapStyle.RoundCap))
                        painter.drawLine(QPointF(left, y), QPointF(left + (right - left) * length, y))

    def _fitting(self) -> list[Share]:
        rows = self.height() // _LEAST_ROW
        if len(self.shares) <= rows:
            return self.shares
        smallest = sorted(self.shares, key=lambda share: -share.value)[rows - 1 :]
        rest = Share(f"{len(smallest)} others", sum(share.value for share in smallest), self._theme.muted)
        return [*(share for share in self.shares if share not in smallest), rest]
