"""The Model view: the learned model's predictions from the inspected moment, beside what happened."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom.analysis.forecasts import Forecast, forecasts
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.editors.parts import remark, scrolling
from worldloom_studio.models.inspect.pursuit import Pursuit
from worldloom_studio.models.wording import valued
from worldloom_studio.panels.inspect.view import InspectView
from worldloom_studio.render.canvas import RIGHT, Canvas, Typesetter
from worldloom_studio.theme import DARK, Theme

_LINE, _GAP, _FIGURE = 18, 8, 70

Row = tuple[str, str, str]


class ForecastView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._pursuit = Pursuit[list[Forecast]](self.inspection)
        self.table, self.note = ForecastTable(), remark()
        scroller = scrolling(self.table)
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(self.note, scroller, gap=4))

    def refresh(self) -> None:
        subject, index = self.inspection.subject, self.inspection.timeline.index
        assert subject
        found = self._pursuit.latest(subject, index, lambda: forecasts(subject.episode, index))
        self.table.show_forecasts(found or [])
        is_last = index == self.inspection.timeline.last
        self.note.setText(
            "No step follows, so there is nothing to predict."
            if is_last
            else "The model sees this moment, and from then on only the actions."
        )


class ForecastTable(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Predicted, and what happened")
        self.forecasts: list[Forecast] = []
        self._theme, self._type = DARK, Typesetter()
        self.setToolTip(
            "Value: what the model expected of the state, and what the network made of it on seeing it.\n"
            "To come: the discounted rewards that really followed.\n"
            "Favourite: the action that the network likes best in the imagined state, and in the real one.\n"
            "Odds: the chance that the model gave to what the dice did."
        )

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def show_forecasts(self, found: list[Forecast]) -> None:
        if found != self.forecasts:
            self.forecasts = found
            self.setMinimumHeight(_LINE + sum(_LINE * (len(_rows(each)) + 1) + _GAP for each in found))
            lines = (f"{each.action}, {' '.join(row)}" for each in found for row in _rows(each))
            self.setAccessibleDescription("\n".join(lines))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, line = self._theme, QRectF(4, 0, self.width() - 12, _LINE)
        with QPainter(self) as painter:
            canvas = Canvas(painter, theme, self._type)
            if self.forecasts:
                _paint_row(canvas, line, ("", "PREDICTED", "HAPPENED"), 10, theme.muted)
            for number, forecast in enumerate(self.forecasts, 1):
                line.translate(0, _LINE)
                canvas.text(line, f"{number}.  {forecast.action}", 12, theme.text, bold=True)
                for row in _rows(forecast):
                    line.translate(0, _LINE)
                    _paint_row(canvas, line, row, 12, theme.text)
                line.translate(0, _GAP)
                canvas.box(QRectF(line.x(), line.bottom() - _GAP / 2, line.width(), 1), theme.line, 0)


def _paint_row(canvas: Canvas, line: QRectF, row: Row, size: int, ink: str) -> None:
    name, predicted, happened = row
    right = line.adjusted(line.width() - _FIGURE, 0, 0, 0)
    canvas.text(line.adjusted(0, 0, -2 * _FIGURE, 0), name, size, canvas.theme.muted)
    canvas.text(right.translated(-_FIGURE, 0), predicted, size, canvas.theme.accent, RIGHT)
    canvas.text(right, happened, size, ink, RIGHT)


def _rows(forecast: Forecast) -> list[Row]:
    rows = [
        (name, valued(guess), valued(fact))
        for name, (guess, fact) in (("reward", forecast.reward), ("value", forecast.value))
    ]
    if forecast.earned is not None:
        rows.append(("to come", "", valued(forecast.earned)))
    if forecast.favourite:
        rows.append(("favourite", *forecast.favourite))
    return rows if forecast.odds is None else [*rows, ("odds", f"{forecast.odds:.0%}", "")]
