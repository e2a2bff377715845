"""The "Reward by term" panel: a plot of each reward term's mean per step over training."""

from worldloom_studio.models.plots.chart import Chart
from worldloom_studio.models.runs.learning_charts import LearningCharts
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.train.metrics_panel import ChartPanel
from worldloom_studio.ui.workspace.file_commands import FileCommands


class RewardTermsPanel(ChartPanel):
    title = "Reward by term"

    def __init__(
        self,
        workspace: Workspace,
        training: TrainingModel,
        learning_charts: LearningCharts,
        file_commands: FileCommands,
        train_commands: TrainCommands,
    ) -> None:
        super().__init__(workspace, training, file_commands, train_commands, "Reward per step, by term")
        self._learning_charts = learning_charts
        self.set_content(self.view, self.heading, None, self.options_button, gap=0)

    def extra_state(self) -> object:
        return self._is_logged

    def placeholder_text(self) -> str:
        if not self._is_logged:
            return "Set composition.log_components in drive_as_code.yaml to see the reward's terms here."
        return "What each part of the reward pays per step is plotted here as the agent trains."

    def chart(self) -> Chart:
        return self._learning_charts.reward_chart()

    @property
    def _is_logged(self) -> bool:
        universe = self._training.shown_universe
        return universe is None or universe.log_reward_terms
