"""The Elo view: the rating of each checkpoint of a board game, from a tournament among them."""

from PySide6.QtWidgets import QProgressBar

from worldloom_studio.models.formatting import join_dotted
from worldloom_studio.models.inspect.elo import EloModel
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.decision import expanding_label
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Button, hbox, vbox
from worldloom_studio.ui.widgets.plots.chart_view import ChartView


class EloView(InspectView):
    def __init__(
        self, workspace: Workspace, inspection: InspectionModel, elo: EloModel, inspect_commands: InspectCommands
    ) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace = workspace
        self._model = elo
        self._shown_state: object = None
        self.chart, self.note, self.run_button = ChartView("Elo over checkpoints"), expanding_label("small"), Button("")
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Progress of the tournament")
        self.run_button.clicked.connect(self._toggle_tournament)
        self.setLayout(layout := vbox(self.chart, spacing=4))
        layout.setStretch(0, 1)
        layout.addLayout(hbox(self.note, self._progress, self.run_button, spacing=10))

    def refresh(self) -> None:
        assert self.inspection.inspected
        model = self._model
        model.sync(self.inspection.inspected.run)
        ratings, is_running = model.ratings, model.is_running
        if (state := (ratings, is_running, self._workspace.theme)) == self._shown_state:
            return
        self._shown_state = state
        self.chart.set_chart(model.chart(self._workspace.theme.accent))
        self.run_button.set_label(*(("Cancel", "close") if is_running else ("Rate again", "refresh")))
        self._progress.setVisible(is_running)
        self._progress.setValue(round(100 * ratings.progress) if ratings else 0)
        self.note.setVisible(not is_running)
        if ratings and ratings.elo:
            self.note.setText(join_dotted(f"Elo {[*ratings.elo.values()][-1]:z,.0f}", f"{ratings.games:,} games"))

    def _toggle_tournament(self) -> None:
        assert self.inspection.inspected
        if self._model.is_running:
            self._model.cancel()
        else:
            self._model.start_tournament(self.inspection.inspected.run)
        self.refresh()
