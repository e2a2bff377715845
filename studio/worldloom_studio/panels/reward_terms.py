"""What each term of the reward pays per step."""

import html

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSizePolicy, QWidget

from worldloom.universe import Universe
from worldloom_studio.commands import Commands
from worldloom_studio.controls import column
from worldloom_studio.models.session import Snapshot
from worldloom_studio.panels.metrics import MetricsPanel
from worldloom_studio.panels.plot import Plot

_LONGEST_NAME = 28


class RewardTermsPanel(MetricsPanel):
    title = "Reward by term"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.plot = Plot("Reward per step, by term")
        self._legend = QLabel(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._legend.setProperty("tone", "small")
        self._legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        content = QWidget()
        content.setLayout(layout := column(self.plot, self._legend, gap=2))
        layout.setStretch(0, 1)
        self.assemble_around(content)

    def choices(self) -> object:
        return self._is_logged

    def promise(self) -> str:
        if not self._is_logged:
            return "Set composition.log_components in drive_as_code.yaml to see the reward's terms here."
        return "What each part of the reward pays per step is plotted here as the agent trains."

    def draw(self, snapshot: Snapshot, universe: Universe) -> bool:
        colors = self.studio.theme.series
        logged = {
            term: curve for term in universe.reward_terms if len((curve := snapshot.metric(f"reward/{term}")).steps)
        }
        if not logged:
            return False
        largest = sorted(logged, key=lambda term: -abs(logged[term].values).mean())[: len(colors)]
        terms = [term for term in logged if term in largest]
        self.plot.draw([logged[term] for term in terms])
        entries = [_legend_entry(term, color) for term, color in zip(terms, colors, strict=False)]
        if len(logged) > len(terms):
            entries.append(f"and {len(logged) - len(terms)} smaller")
        self._legend.setText(" &nbsp; ".join(entries))
        return True

    @property
    def _is_logged(self) -> bool:
        universe = self.studio.watched_universe
        return universe is None or universe.log_reward_terms


def _legend_entry(term: str, color: str) -> str:
    name = term if len(term) <= _LONGEST_NAME else term[: _LONGEST_NAME - 1] + "…"
    return f"<span style='color: {color}'>●</span>&nbsp;{html.escape(name).replace(' ', '&nbsp;')}"
