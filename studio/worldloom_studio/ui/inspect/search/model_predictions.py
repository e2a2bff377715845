"""The Model view: the learned model's predictions from the inspected moment, beside what happened."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from worldloom.analysis.search.forecasts import Forecast, forecasts
from worldloom_studio.models.formatting import format_value
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.inspect.throttled_job import ThrottledJob
from worldloom_studio.render.canvas import RIGHT, Canvas, FontCache
from worldloom_studio.theme import DARK, Theme
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import vbox
from worldloom_studio.ui.widgets.editor_widgets import scrollable, wrapped_label

_LINE_HEIGHT, _GAP, _VALUE_WIDTH = 18, 8, 70

_ForecastRow = tuple[str, str, str]


class ForecastView(InspectView):
    def __init__(self, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self._job = ThrottledJob[list[Forecast]](self.inspection)
        self.table, self.note = ForecastTable(), wrapped_label()
        table_area = scrollable(self.table)
        table_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(vbox(self.note, table_area, spacing=4))

    def refresh(self) -> None:
        inspected, index = self.inspection.inspected, self.inspection.timeline.index
        assert inspected
        predictions = self._job.latest(inspected, index, lambda: forecasts(inspected.episode, index))
        self.table.set_forecasts(predictions or [])
        is_last = index == self.inspection.timeline.last_index
        self.note.setText(
            "No step follows, so there is nothing to predict."
            if is_last
            else "The model sees this moment, and from then on only the actions."
        )


class ForecastTable(QWidget):
    def __init__(self) -> None:
        super().__init__(accessibleName="Predicted, and what happened")
        self.forecasts: list[Forecast] = []
        self._theme, self._fonts = DARK, FontCache()
        self.setToolTip(
            "Value: what the model expected of the state, and what the network made of it on seeing it.\n"
            "To come: the discounted rewards that really followed.\n"
            "Favourite: the action that the network likes best in the imagined state, and in the real one.\n"
            "Probability: how likely the model found the chance outcome that occurred."
        )

    def restyle(self, theme: Theme) -> None:
        self._theme = theme
        self.update()

    def set_forecasts(self, predictions: list[Forecast]) -> None:
        if predictions != self.forecasts:
            self.forecasts = predictions
            self.setMinimumHeight(
                _LINE_HEIGHT + sum(_LINE_HEIGHT * (len(_rows(forecast)) + 1) + _GAP for forecast in predictions)
            )
            lines = (f"{forecast.action}, {' '.join(row)}" for forecast in predictions for row in _rows(forecast))
            self.setAccessibleDescription("\n".join(lines))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, rect = self._theme, QRectF(4, 0, self.width() - 12, _LINE_HEIGHT)
        with QPainter(self) as painter:
            canvas = Canvas(painter, theme, self._fonts)
            if self.forecasts:
                _paint_row(canvas, rect, ("", "PREDICTED", "HAPPENED"), 10, theme.muted)
            for number, forecast in enumerate(self.forecasts, 1):
                rect.translate(0, _LINE_HEIGHT)
                canvas.text(rect, f"{number}.  {forecast.action}", 12, theme.text, bold=True)
                for row in _rows(forecast):
                    rect.translate(0, _LINE_HEIGHT)
                    _paint_row(canvas, rect, row, 12, theme.text)
                rect.translate(0, _GAP)
                canvas.rounded_rect(QRectF(rect.x(), rect.bottom() - _GAP / 2, rect.width(), 1), theme.line, 0)


def _paint_row(canvas: Canvas, rect: QRectF, row: _ForecastRow, size: int, color: str) -> None:
    name, predicted, actual = row
    right = rect.adjusted(rect.width() - _VALUE_WIDTH, 0, 0, 0)
    canvas.text(rect.adjusted(0, 0, -2 * _VALUE_WIDTH, 0), name, size, canvas.theme.muted)
    canvas.text(right.translated(-_VALUE_WIDTH, 0), predicted, size, canvas.theme.accent, RIGHT)
    canvas.text(right, actual, size, color, RIGHT)


def _rows(forecast: Forecast) -> list[_ForecastRow]:
    rows = [
        (name, format_value(predicted), format_value(actual))
        for name, (predicted, actual) in (("reward", forecast.reward), ("value", forecast.value))
    ]
    if forecast.earned is not None:
        rows.append(("to come", "", format_value(forecast.earned)))
    if forecast.favourite:
        rows.append(("favourite", *forecast.favourite))
    return rows if forecast.odds is None else [*rows, ("probability", f"{forecast.odds:.0%}", "")]
