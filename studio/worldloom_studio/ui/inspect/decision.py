"""The Decision view: the action chosen at the inspected moment, and its attribution to the inputs."""

from functools import partial

from PySide6.QtWidgets import QSizePolicy, QWidget

from worldloom.analysis.attribution import Attribution, explain
from worldloom.analysis.episodes import Moment
from worldloom_studio.models.formatting import format_signed, join_dotted
from worldloom_studio.models.inspect.action_bars import action_rows, attribution_rows, outcome_text, value_text
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.throttled_job import ThrottledJob
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.decision_bars import DecisionBars
from worldloom_studio.ui.inspect.what_if_base import WhatIfBaseView
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, hbox, set_style_property, vbox


class ActionBarsView(WhatIfBaseView):
    """A base for views that show the state's value and a bar for each action. The subclass lays them out."""

    def __init__(
        self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands, *, can_pick: bool
    ) -> None:
        super().__init__(workspace, inspection, inspect_commands)
        self.action_bars, self.value_label, self.headline = (
            DecisionBars("Actions", can_pick=can_pick),
            expanding_label("small"),
            QWidget(),
        )
        self.headline.setLayout(hbox(self.value_label, self.end_button, margins=(4, 0, 0, 0)))
        self.headline.setFixedHeight(22)

    def update_action_bars(self, selected: int | None = None) -> None:
        assert self.inspection.inspected
        value = value_text(self.inspection.moment, self.inspection.inspected.episode.policy)
        self.value_label.setText(join_dotted(value, outcome_text(self.inspection)))
        self.action_bars.set_rows(action_rows(self.inspection), selected)


class DecisionView(ActionBarsView):
    def __init__(self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(workspace, inspection, inspect_commands, can_pick=True)
        self._selected_action: int | None = None
        self._job = ThrottledJob[Attribution](self.inspection)
        self._attribution: Attribution | None = None
        self.attribution_heading, self.attribution_bars = (
            expanding_label("heading"),
            DecisionBars("Inputs that drove the choice", is_signed=True),
        )
        self.action_bars.picked.connect(self._select_action)
        take_over = CommandButton(inspect_commands.take_over)
        take_over.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._layout = vbox(self.headline, self.action_bars, spacing=2)
        self._layout.addLayout(hbox(self.attribution_heading, margins=(4, 6, 0, 0)))
        self._layout.addWidget(self.attribution_bars, 7)
        self._layout.addSpacing(4)
        self._layout.addWidget(take_over)
        self.setLayout(self._layout)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        action_count, self._selected_action = len(inspected.episode.universe.action_names), None
        self.action_bars.limit_height(action_count)
        self._layout.setStretchFactor(self.action_bars, min(action_count + 2, 12))

    def on_moment_changed(self, moment: Moment) -> None:
        self.update_action_bars(self._explained_action)

    def refresh(self) -> None:
        super().refresh()
        inspected, moment, action = self.inspection.inspected, self.inspection.moment, self._explained_action
        assert inspected
        attribution = self._job.latest(
            inspected, (moment, action), partial(explain, moment, inspected.episode.policy, action)
        )
        if attribution is not self._attribution or not self.attribution_heading.text():
            self._attribution = attribution
            self.attribution_bars.set_rows(attribution_rows(attribution, moment) if attribution else [])
            heading = f"WHY {moment.universe.action_labels[attribution.action].upper()}" if attribution else "WHY"
            warning = (
                ""
                if not attribution or attribution.is_complete
                else f"sum off by {format_signed(attribution.completeness_error)}"
            )
            self.attribution_heading.setText(join_dotted(warning, heading))
            set_style_property(self.attribution_heading, "tone", "warning" if warning else "heading")

    @property
    def _explained_action(self) -> int:
        return self.inspection.moment.default_output if self._selected_action is None else self._selected_action

    def _select_action(self, action: int) -> None:
        """Select the action to explain. Selecting the policy's own action goes back to following the policy."""
        self._selected_action = None if action == self.inspection.moment.default_output else action
        self.update_action_bars(self._explained_action)
        self.refresh()


def expanding_label(tone: str) -> ElidedLabel:
    """Return an elided label that fills the available width, whatever its text."""
    label = ElidedLabel(tone, preferred_width=1)
    label.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    return label
