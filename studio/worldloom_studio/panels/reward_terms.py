"""The "Reward by term" panel: a plot of each reward term's mean per step over training."""

from worldloom_studio.commands import Commands
from worldloom_studio.models.chart import Chart
from worldloom_studio.models.charts import reward_chart
from worldloom_studio.panels.metrics import ChartPanel


class RewardTermsPanel(ChartPanel):
    title = "Reward by term"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands, "Reward per step, by term")
        self.assemble_around(self.view, self.heading, None, self.options, gap=0)

    def choices(self) -> object:
        return self._is_logged

    def promise(self) -> str:
        if not self._is_logged:
            return "Set composition.log_components in drive_as_code.yaml to see the reward's terms here."
        return "What each part of the reward pays per step is plotted here as the agent trains."

    def chart(self) -> Chart:
        return reward_chart(self.studio)

    @property
    def _is_logged(self) -> bool:
        universe = self.studio.watched_universe
        return universe is None or universe.log_reward_terms
