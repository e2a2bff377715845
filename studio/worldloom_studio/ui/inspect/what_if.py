"""The "What if" view: sliders that change the inspected moment's meters or inputs, under the resulting action bars."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from worldloom.analysis.episodes import Moment
from worldloom_studio.models.inspect.inspection import InspectedEpisode, InspectionModel
from worldloom_studio.models.inspect.what_if import WhatIfSlider, what_if_sliders
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.forms.slider import NumberSlider
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.decision import ActionBarsView
from worldloom_studio.ui.widgets.controls import ElidedLabel, Label, set_style_property, vbox
from worldloom_studio.ui.widgets.editor_widgets import scrollable
from worldloom_studio.ui.widgets.style import restyle_all

_MAX_LABEL_WIDTH = 86


class WhatIfView(ActionBarsView):
    def __init__(self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(workspace, inspection, inspect_commands, can_pick=False)
        self.sliders: list[NumberSlider] = []
        self._slider_models: list[WhatIfSlider] = []
        self._labels: list[ElidedLabel] = []
        self._scroll_area = scrollable(QWidget())
        self._scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll_area.verticalScrollBar().valueChanged.connect(self._update_sliders)
        self._layout = vbox(self.headline, self.action_bars, 4, self._scroll_area, spacing=2)
        self._layout.setStretchFactor(self.action_bars, 2)
        self._layout.setStretchFactor(self._scroll_area, 3)
        self.setLayout(self._layout)

    def on_episode_changed(self, inspected: InspectedEpisode) -> None:
        self.action_bars.limit_height(len(inspected.episode.universe.action_names))
        self._slider_models, self.sliders, self._labels = what_if_sliders(inspected.episode), [], []
        content = QWidget()
        grid = QGridLayout(content)
        grid.setContentsMargins(4, 0, 0, 0)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(1, 1)
        for index, slider_model in enumerate(self._slider_models):
            label, slider = ElidedLabel("muted"), NumberSlider(slider_model.name)
            label.setText(slider_model.name)
            label.setMaximumWidth(_MAX_LABEL_WIDTH)
            slider.set_range(slider_model.value_range)
            slider.set_color(slider_model.color)
            slider.set_value(None)
            slider.value_changed.connect(partial(self._on_slider_changed, slider_model))
            grid.addWidget(label, index, 0)
            grid.addWidget(slider, index, 1)
            self._labels.append(label)
            self.sliders.append(slider)
        hint = Label(_hint(inspected, has_sliders=bool(self._slider_models)), "small")
        hint.setWordWrap(True)
        grid.addWidget(hint, len(self._slider_models), 0, 1, 2, Qt.AlignmentFlag.AlignTop)
        grid.setRowStretch(len(self._slider_models), 1)
        self._scroll_area.setWidget(content)
        restyle_all(content, self._workspace.theme)

    def on_moment_changed(self, moment: Moment) -> None:
        self.update_action_bars()

    def refresh(self) -> None:
        super().refresh()
        self._update_sliders()

    def _update_sliders(self) -> None:
        """Update the values of the visible sliders only, as there may be hundreds."""
        if not self.inspection.inspected:
            return
        top, height = self._scroll_area.verticalScrollBar().value(), self._scroll_area.height()
        moment, actual = self.inspection.moment, self.inspection.actual_moment
        for slider_model, label, slider in zip(self._slider_models, self._labels, self.sliders, strict=True):
            if top - slider.height() <= slider.y() <= top + height or slider.track.hasFocus():
                if (value := slider_model.read(moment)) != slider.value:
                    slider.set_value(value)
                set_style_property(label, "tone", "muted" if value == slider_model.read(actual) else "warning")

    def _on_slider_changed(self, slider_model: WhatIfSlider, value: float, _gesture: object) -> None:
        self.apply_what_if(lambda moment: slider_model.with_value(moment, value))


def _hint(inspected: InspectedEpisode, *, has_sliders: bool) -> str:
    if inspected.episode.moments[0].scene.position:
        return "You can also drag the agent on the map."
    return "" if has_sliders else "This agent sees only pictures, so there is no number to change."
