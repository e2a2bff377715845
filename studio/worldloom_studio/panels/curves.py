"""How learning is going: survival, return, loss and exploration."""

from PySide6.QtWidgets import QTabBar

from worldloom.universe import Universe
from worldloom_studio.commands import Commands
from worldloom_studio.models.session import Snapshot
from worldloom_studio.panels.metrics import MetricsPanel
from worldloom_studio.panels.plot import Plot

_MEANINGS = {
    "survival": "How many steps the agent lives",
    "return": "The reward of a whole episode",
    "loss": "The error that the learner is reducing",
    "entropy": "How undecided the policy is",
    "epsilon": "The chance of a random action",
}
_TABS = ("survival", "return", "loss", "entropy")


class CurvesPanel(MetricsPanel):
    title = "Curves"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.plot = Plot("Learning curve")
        self.tabs = QTabBar(usesScrollButtons=False)
        self.tabs.setAccessibleName("Curve shown")
        for metric in _TABS:
            self._name_tab(self.tabs.addTab(""), metric)
        self.tabs.currentChanged.connect(self.refresh)
        self.assemble_around(self.plot, self.tabs, None)

    @property
    def _metric(self) -> str:
        return str(self.tabs.tabData(self.tabs.currentIndex()))

    @property
    def _random_play(self) -> float | None:
        return self.studio.random_play.latest if self.studio.random_play else None

    def choices(self) -> object:
        return self._metric, self._random_play

    def promise(self) -> str:
        return f"{_MEANINGS[self._metric]} is plotted here as it trains."

    def draw(self, snapshot: Snapshot, universe: Universe) -> bool:
        self._name_tab(len(_TABS) - 1, "epsilon" if "epsilon" in snapshot.curves else "entropy")
        curve = snapshot.metric(self._metric)
        if not len(curve.steps):
            return False
        if self._metric == "survival":
            marks: dict[str, float] = {"lifespan": universe.lifespan}
            if self._random_play is not None:
                marks[f"random {self._random_play:.0f}"] = self._random_play
            self.plot.draw([curve], marks, top=universe.lifespan)
        else:
            self.plot.draw([curve])
        return True

    def _name_tab(self, index: int, metric: str) -> None:
        if self.tabs.tabData(index) != metric:
            self.tabs.setTabData(index, metric)
            self.tabs.setTabText(index, metric.capitalize())
            self.tabs.setTabToolTip(index, _MEANINGS[metric])
