"""The Elo view: the rating of each checkpoint of a board game, from a tournament among them."""

from PySide6.QtWidgets import QProgressBar

from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button, column, row
from worldloom_studio.models.wording import dotted
from worldloom_studio.panels.chart_view import ChartView
from worldloom_studio.panels.inspect.decision import steady_label
from worldloom_studio.panels.inspect.view import InspectView


class EloView(InspectView):
    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self._league = self.studio.league
        self._drawn: object = None
        self.chart, self.note, self.again = ChartView("Elo over checkpoints"), steady_label("small"), Button("")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the tournament")
        self.again.clicked.connect(self._toggle)
        self.setLayout(layout := column(self.chart, gap=4))
        layout.setStretch(0, 1)
        layout.addLayout(row(self.note, self._progress, self.again, gap=10))

    def refresh(self) -> None:
        assert self.inspection.subject
        league = self._league
        league.follow(self.inspection.subject.run)
        ratings, is_playing = league.ratings, league.is_playing
        if (state := (ratings, is_playing, self.studio.theme)) == self._drawn:
            return
        self._drawn = state
        self.chart.draw(league.chart(self.studio.theme.accent))
        self.again.relabel(*(("Cancel", "close") if is_playing else ("Rate again", "refresh")))
        self._progress.setVisible(is_playing)
        self._progress.setValue(round(100 * ratings.done) if ratings else 0)
        self.note.setVisible(not is_playing)
        if ratings and ratings.elo:
            self.note.setText(dotted(f"Elo {[*ratings.elo.values()][-1]:z,.0f}", f"{ratings.games:,} games"))

    def _toggle(self) -> None:
        assert self.inspection.subject
        if self._league.is_playing:
            self._league.cancel()
        else:
            self._league.play(self.inspection.subject.run)
        self.refresh()
