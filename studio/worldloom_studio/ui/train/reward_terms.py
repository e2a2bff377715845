"""The "Reward by term" panel: a plot of each reward term's mean per step over training."""

from worldloom_studio.models.plots.chart import Chart
from worldloom_studio.models.train.learning_charts import reward_chart
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.train.metrics_panel import ChartPanel


class RewardTermsPanel(ChartPanel):
    title = "Reward by term"

    def __init__(self, commands: StudioCommands) -> None:
        super().__init__(commands, "Reward per step, by term")
        self.set_content(self.view, self.heading, None, self.options_button, gap=0)

    def extra_state(self) -> object:
        return self._is_logged

    def placeholder_text(self) -> str:
        if not self._is_logged:
            return "Set composition.log_components in drive_as_code.yaml to see the reward's terms here."
        return "What each part of the reward pays per step is plotted here as the agent trains."

    def chart(self) -> Chart:
        return reward_chart(self.studio)

    @property
    def _is_logged(self) -> bool:
        universe = self.studio.shown_universe
        return universe is None or universe.log_reward_terms
