"""The doctor's score table: each player's survival as a bar against the lifespan, with its return."""

from PySide6.QtCore import QLineF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QSizePolicy, QWidget

from worldloom.kinds.town.doctor.diagnosis import ConfidenceInterval, Diagnosis, Player, PlayerScore
from worldloom_studio.models.formatting import format_score
from worldloom_studio.models.town.doctor.formatting import (
    PLAYERS,
    format_margin,
    player_details,
    player_name,
)
from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache, inset, square
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.canvas_widget import CanvasWidget
from worldloom_studio.ui.widgets.controls import plain_tooltip, vbox

_MEAN_WIDTH, _INTERVAL_WIDTH, _WATCH_WIDTH, _BAR_HEIGHT = 44, 34, 20, 5


def player_color(player: Player, theme: Theme) -> str:
    colors = {"planner": theme.good, "reward_planner": theme.accent, "best_constant": theme.warning}
    return colors.get(player, theme.muted)


class ScoreTable(QWidget):
    watch_requested = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.rows = {player: ScoreRow(player) for player in PLAYERS}
        self._header = _ScoreHeader()
        for player, score_row in self.rows.items():
            score_row.clicked.connect(lambda _=False, player=player: self.watch_requested.emit(player))
        self.setLayout(layout := vbox(self._header, spacing=0))
        for score_row in self.rows.values():
            layout.addWidget(score_row, 1)
        layout.addStretch()

    def set_diagnosis(self, diagnosis: Diagnosis, *, is_stale: bool) -> None:
        self._header.lifespan = diagnosis.town.lifespan
        self._header.update()
        for player, score_row in self.rows.items():
            score_row.set_score(diagnosis.scores.get(player), diagnosis.town.lifespan, is_stale=is_stale)


class ScoreRow(QAbstractButton):
    """One player's scores, as a button that asks to watch that player."""

    def __init__(self, player: Player) -> None:
        super().__init__()
        self.score: PlayerScore | None = None
        self._player, self._lifespan, self._is_stale = player, 1, False
        self._theme, self._fonts = DARK, FontCache()
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Preferred)
        self.setMinimumSize(250, 26)
        self.setMaximumHeight(40)

    def sizeHint(self) -> QSize:
        return QSize(self.minimumWidth(), 30)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_score(self, score: PlayerScore | None, lifespan: int, *, is_stale: bool) -> None:
        self.score, self._lifespan, self._is_stale = score, lifespan, is_stale
        self.setEnabled(score is not None)
        self.setAccessibleName(f"Watch {player_name(self._player, score)}")
        self.setAccessibleDescription(player_details(self._player, score) if score else "Not measured yet")
        self.setToolTip(plain_tooltip(self.accessibleDescription() + ("\nClick to watch." if score else "")))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, score, rect = self._theme, self.score, QRectF(self.rect())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            if self.hasFocus() or (self.underMouse() and score):
                canvas.stroke(theme.accent if self.hasFocus() else theme.line, 1)
                painter.drawRoundedRect(inset(rect, 0.5), 6, 6)
            painter.setOpacity(0.5 if self._is_stale else 1)
            name, bar, survival, returns, watch = _column_rects(rect)
            canvas.text(name, player_name(self._player, score), 12, theme.text if score else theme.muted)
            canvas.pill(bar, theme.raised)
            if score:
                self._paint_bar(canvas, bar, score.survival)
                canvas.icon(square(watch.center(), 16), "play-circle-outline", theme.accent)
            for cell, estimate in ((survival, score and score.survival), (returns, score and score.returns)):
                mean = cell.adjusted(0, 0, -_INTERVAL_WIDTH, 0)
                canvas.text(mean, format_score(estimate.mean) if estimate else "…", 13, theme.text, RIGHT)
                canvas.text(
                    cell.adjusted(_MEAN_WIDTH + 3, 1, 6, 1),
                    format_margin(estimate) if estimate else "",
                    10,
                    theme.muted,
                )

    def _paint_bar(self, canvas: Canvas, bar: QRectF, survival: ConfidenceInterval) -> None:
        canvas.pill(bar, player_color(self._player, self._theme), survival.mean / self._lifespan)
        low, high = (bar.x() + bar.width() * end / self._lifespan for end in (survival.low, survival.high))
        if high - low >= 1:
            lines = [QLineF(x, bar.top() - 1, x, bar.bottom() + 1) for x in (low, high)]
            canvas.stroke(self._theme.text, 1).drawLines(
                [*lines, QLineF(low, bar.center().y(), high, bar.center().y())]
            )


class _ScoreHeader(CanvasWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lifespan = 0
        self.setFixedHeight(20)

    def draw(self, canvas: Canvas, rect: QRectF) -> None:
        name, _, survival, returns, _ = (QRectF(cell.x(), 0, cell.width(), 18) for cell in _column_rects(rect))
        muted = self.theme.muted
        canvas.text(name, f"Lifespan {self.lifespan:,}", 11, muted, bold=True)
        for cell, title in ((survival, "Survival"), (returns, "Return")):
            canvas.text(cell.adjusted(-10, 0, -_INTERVAL_WIDTH, 0), title, 11, muted, RIGHT, bold=True)


def _column_rects(rect: QRectF) -> tuple[QRectF, QRectF, QRectF, QRectF, QRectF]:
    """Return a row's rectangles for the name, the bar, the survival, the return and the watch icon."""
    line = QRectF(rect.x() + 6, rect.center().y() - 12, rect.width() - _WATCH_WIDTH - 8, 17)
    returns = QRectF(
        line.right() - _MEAN_WIDTH - _INTERVAL_WIDTH, line.y(), _MEAN_WIDTH + _INTERVAL_WIDTH, line.height()
    )
    survival = returns.translated(-returns.width(), 0)
    name = QRectF(line.x(), line.y(), survival.x() - line.x() + 12, line.height())
    bar = QRectF(line.x(), line.bottom() + 1, line.width() - 8, _BAR_HEIGHT)
    return name, bar, survival, returns, QRectF(line.right(), rect.y(), _WATCH_WIDTH, rect.height())
