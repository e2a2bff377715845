"""A scrolling list of causes, each with a bar and its values, activated by a click or Enter."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from worldloom_studio.controls import plain_tip
from worldloom_studio.render.canvas import RIGHT, Canvas, Color, Typesetter, clamp, inset
from worldloom_studio.theme import DARK, Theme

_LEAST_ROW, _MOST_ROW, _SIZE, _BAR = 20, 32, 12, 8
_MOST_DESCRIBED = 12


@dataclass(frozen=True)
class CauseBar:
    name: str
    share: float
    color: Color
    figures: tuple[str, ...]

    @property
    def words(self) -> str:
        return f"{self.name}: {', '.join(filter(None, self.figures))}"


class CauseBars(QAbstractScrollArea):
    activated = Signal(int)

    def __init__(self, name: str, hint: str, figure_width: int = 40) -> None:
        """`hint` ends each row's tooltip, and says what a click does."""
        super().__init__()
        self.bars: Sequence[CauseBar] = ()
        self._hint, self._figure_width, self._current = hint, figure_width, 0
        self._theme, self._type = DARK, Typesetter()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(_LEAST_ROW)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def show_bars(self, bars: Sequence[CauseBar]) -> None:
        self.bars, self._current = bars, min(self._current, max(0, len(bars) - 1))
        self.setAccessibleDescription("; ".join(bar.words for bar in bars[:_MOST_DESCRIBED]))
        self._fit()

    def row_rect(self, number: int) -> QRectF:
        height = self._row_height()
        return QRectF(0, (number - self.verticalScrollBar().value()) * height, self.viewport().width(), height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def paintEvent(self, event: QPaintEvent) -> None:
        first, theme = self.verticalScrollBar().value(), self._theme
        shown = self.bars[first : first + self._rows_in_sight()]
        if not shown:
            return
        figures = self.viewport().width() - len(shown[0].figures) * self._figure_width
        names = min(figures - 28, max(self._type.width(bar.name, _SIZE) for bar in shown) + 1)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._type)
            for number, bar in enumerate(shown, first):
                rect = self.row_rect(number)
                top, height = rect.top(), rect.height()
                if number == self._current and self.hasFocus():
                    canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 0.5), 4, 4)
                canvas.text(QRectF(0, top, names, height), bar.name, _SIZE, theme.muted)
                canvas.bar(
                    QRectF(names + 10, top + (height - _BAR) / 2, figures - names - 10, _BAR), bar.share, bar.color
                )
                for place, figure in enumerate(bar.figures):
                    cell = QRectF(figures + place * self._figure_width, top, self._figure_width, height)
                    canvas.text(cell, figure, _SIZE, theme.text, RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (number := self._row_at(event.position().y())) is not None:
            self._current = number
            self.activated.emit(number)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scroll = event.key(), self.verticalScrollBar()
        if self.bars and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._current = int(clamp(self._current + (1 if key == Qt.Key.Key_Down else -1), 0, len(self.bars) - 1))
            scroll.setValue(int(clamp(scroll.value(), self._current - self._rows_in_sight() + 1, self._current)))
            self.viewport().update()
        elif self.bars and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self._current)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (number := self._row_at(event.pos().y())) is not None:
            QToolTip.showText(event.globalPos(), plain_tip(f"{self.bars[number].words}\n{self._hint}"), self)
            return True
        return super().viewportEvent(event)

    def _rows_in_sight(self) -> int:
        return max(1, min(len(self.bars), self.viewport().height() // _LEAST_ROW))

    def _row_height(self) -> float:
        return clamp(self.viewport().height() / self._rows_in_sight(), _LEAST_ROW, _MOST_ROW)

    def _row_at(self, y: float) -> int | None:
        row = int(y // self._row_height())
        return self.verticalScrollBar().value() + row if self.bars and 0 <= row < self._rows_in_sight() else None

    def _fit(self) -> None:
        scroll, rows = self.verticalScrollBar(), self._rows_in_sight()
        scroll.setRange(0, max(0, len(self.bars) - rows))
        scroll.setPageStep(rows)
        self.viewport().update()
