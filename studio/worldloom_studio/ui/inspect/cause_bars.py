"""A scrolling list of causes, each with a bar and its values, activated by a click or Enter."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from worldloom_studio.render.canvas import RIGHT, Canvas, Color, FontCache, clamp, inset
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.widgets.controls import plain_tooltip

_MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT, _FONT_SIZE, _BAR_HEIGHT = 20, 32, 12, 8
_MAX_DESCRIBED_ROWS = 12


@dataclass(frozen=True)
class CauseBar:
    name: str
    fraction: float
    color: Color
    value_texts: tuple[str, ...]

    @property
    def description(self) -> str:
        return f"{self.name}: {', '.join(filter(None, self.value_texts))}"


class CauseBars(QAbstractScrollArea):
    activated = Signal(int)

    def __init__(self, name: str, hint: str, value_width: int = 40) -> None:
        """`hint` ends each row's tooltip, and says what a click does."""
        super().__init__()
        self.bars: Sequence[CauseBar] = ()
        self._hint, self._value_width, self._current = hint, value_width, 0
        self._theme, self._fonts = DARK, FontCache()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMinimumHeight(_MIN_ROW_HEIGHT)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)

    def restyle(self, theme: Theme) -> None:
        self._theme = theme

    def set_bars(self, bars: Sequence[CauseBar]) -> None:
        self.bars, self._current = bars, min(self._current, max(0, len(bars) - 1))
        self.setAccessibleDescription("; ".join(bar.description for bar in bars[:_MAX_DESCRIBED_ROWS]))
        self._update_scroll_bar()

    def row_rect(self, index: int) -> QRectF:
        height = self._row_height()
        return QRectF(0, (index - self.verticalScrollBar().value()) * height, self.viewport().width(), height)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_bar()

    def paintEvent(self, event: QPaintEvent) -> None:
        first, theme = self.verticalScrollBar().value(), self._theme
        visible = self.bars[first : first + self._visible_row_count()]
        if not visible:
            return
        values_left = self.viewport().width() - len(visible[0].value_texts) * self._value_width
        name_width = min(values_left - 28, max(self._fonts.text_width(bar.name, _FONT_SIZE) for bar in visible) + 1)
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            canvas = Canvas(painter, theme, self._fonts)
            for index, bar in enumerate(visible, first):
                rect = self.row_rect(index)
                top, height = rect.top(), rect.height()
                if index == self._current and self.hasFocus():
                    canvas.stroke(theme.accent, 1).drawRoundedRect(inset(rect, 0.5), 4, 4)
                canvas.text(QRectF(0, top, name_width, height), bar.name, _FONT_SIZE, theme.muted)
                canvas.progress_bar(
                    QRectF(
                        name_width + 10, top + (height - _BAR_HEIGHT) / 2, values_left - name_width - 10, _BAR_HEIGHT
                    ),
                    bar.fraction,
                    bar.color,
                )
                for column, value_text in enumerate(bar.value_texts):
                    cell = QRectF(values_left + column * self._value_width, top, self._value_width, height)
                    canvas.text(cell, value_text, _FONT_SIZE, theme.text, RIGHT)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (index := self._row_at(event.position().y())) is not None:
            self._current = index
            self.activated.emit(index)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, scroll_bar = event.key(), self.verticalScrollBar()
        if self.bars and key in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._current = int(clamp(self._current + (1 if key == Qt.Key.Key_Down else -1), 0, len(self.bars) - 1))
            scroll_bar.setValue(
                int(clamp(scroll_bar.value(), self._current - self._visible_row_count() + 1, self._current))
            )
            self.viewport().update()
        elif self.bars and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.activated.emit(self._current)
        else:
            event.ignore()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (index := self._row_at(event.pos().y())) is not None:
            QToolTip.showText(event.globalPos(), plain_tooltip(f"{self.bars[index].description}\n{self._hint}"), self)
            return True
        return super().viewportEvent(event)

    def _visible_row_count(self) -> int:
        return max(1, min(len(self.bars), self.viewport().height() // _MIN_ROW_HEIGHT))

    def _row_height(self) -> float:
        return clamp(self.viewport().height() / self._visible_row_count(), _MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT)

    def _row_at(self, y: float) -> int | None:
        row = int(y // self._row_height())
        return self.verticalScrollBar().value() + row if self.bars and 0 <= row < self._visible_row_count() else None

    def _update_scroll_bar(self) -> None:
        scroll_bar, rows = self.verticalScrollBar(), self._visible_row_count()
        scroll_bar.setRange(0, max(0, len(self.bars) - rows))
        scroll_bar.setPageStep(rows)
        self.viewport().update()
