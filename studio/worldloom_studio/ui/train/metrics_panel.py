"""Base classes for the panels that show a run's metrics."""

from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from worldloom_studio.models.notice import Notice
from worldloom_studio.models.plots.chart import Chart, ChartZoom
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.train.session import SessionPhase
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import Button, vbox
from worldloom_studio.ui.widgets.panel import BODY_MARGINS, Panel, Placeholder
from worldloom_studio.ui.widgets.plots.chart_view import IMAGE_SUFFIXES, ChartView
from worldloom_studio.ui.workspace.file_commands import FileCommands


class MetricsPanel(Panel):
    """A panel that redraws when the metrics, the theme or `extra_state` change, and shows a placeholder while empty."""

    def __init__(self, workspace: Workspace, training: TrainingModel, train_commands: TrainCommands) -> None:
        super().__init__()
        self._workspace, self._training, self._train_commands = workspace, training, train_commands
        self._shown_state: object = None

    def set_content(self, content: QWidget, *header: QWidget | int | None, gap: int = 8) -> None:
        self._placeholder = Placeholder(content, self._train_commands.train)
        self.set_body(vbox(self._placeholder, margins=BODY_MARGINS), *header, gap=gap)

    def extra_state(self) -> object:
        """Return any further state whose change needs a redraw."""
        return None

    def placeholder_text(self) -> str:
        raise NotImplementedError

    def redraw(self) -> bool:
        """Update the content, and return whether there was anything to draw."""
        raise NotImplementedError

    def refresh(self) -> None:
        snapshot = self._training.snapshot
        state = (
            self._training.session,
            snapshot and snapshot.history,
            self._training.phase,
            self._workspace.theme,
            self.extra_state(),
        )
        if state == self._shown_state:
            return
        self._shown_state = state
        if self.redraw():
            self._placeholder.show_content()
        else:
            self._placeholder.show_message(
                self.placeholder_text(),
                button=not self._training.is_training and self._training.phase is not SessionPhase.FOLLOWING,
            )


class ChartPanel(MetricsPanel):
    """A metrics panel that plots a chart, with a menu to save it."""

    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        file_commands: FileCommands,
        train_commands: TrainCommands,
        name: str,
    ) -> None:
        super().__init__(workspace, training, train_commands)
        self._file_commands = file_commands
        self.view = ChartView(name)
        self.plot = self.view.plot
        self._run: object = None
        self.options_button = Button(f"Options of {self.title}", "dots-horizontal", "quiet", icon_only=True)
        self.options_button.setMenu(menu := QMenu(self.options_button))
        self._save_actions = [
            menu.addAction(f"Save as {suffix[1:].upper()}…", partial(workspace.execute, partial(self._save, suffix)))
            for suffix in IMAGE_SUFFIXES
        ]
        menu.addAction(train_commands.export_csv)

    def chart(self) -> Chart:
        raise NotImplementedError

    def redraw(self) -> bool:
        chart = self.chart()
        if (run := self._training.run) != self._run:
            self._run, self.plot.zoom = run, ChartZoom()
        for action in self._save_actions:
            action.setEnabled(bool(chart.lines))
        self.view.set_chart(chart)
        return bool(chart.lines)

    def _save(self, suffix: str) -> None:
        suffixes = sorted(IMAGE_SUFFIXES, key=lambda other: other != suffix)
        if path := self._file_commands.ask_for_file("Save the plot", self.plot.chart.title, suffixes):
            self.view.save(path, self._workspace.theme)
            self._workspace.notice = Notice(f"The plot is saved as {path}", folder=path.parent)
