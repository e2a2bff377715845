"""The Environment tab of a Gymnasium pack: the environment's id, its arguments, and its spaces."""

from typing import Any

from worldloom_studio.models.design.curriculum.overrides import to_yaml_text
from worldloom_studio.models.formatting import pluralise
from worldloom_studio.models.gym import environment
from worldloom_studio.models.gym.environment import ARGUMENTS, GYM
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.observation_view import ObservationView
from worldloom_studio.ui.forms import SectionHeading
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Button, ElidedLabel, hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable, wrapped_label
from worldloom_studio.ui.widgets.entry_list import ListEntry
from worldloom_studio.ui.widgets.search_popup import SearchPopup
from worldloom_studio.ui.workspace.edit_commands import EditCommands

_MAX_LISTED_ACTIONS = 24


class EnvironmentEditor(Editor):
    title = "Environment"
    file_stems = ("gym",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self._name, self._choose_button = ElidedLabel("name"), Button("Choose another", "swap-horizontal")
        self._choose_button.clicked.connect(self._show_environment_popup)
        self.environment_popup = SearchPopup(self, "Find an environment")
        self.environment_popup.picked.connect(
            lambda name: self.try_edit(lambda: environment.set_environment(self.document, name))
        )
        self.form = FilteredForm(workspace, edit_commands)
        self._add_argument_button = Button("Set one of its arguments", "plus")
        self._add_argument_button.clicked.connect(self._show_argument_popup)
        self.argument_popup = SearchPopup(self, "Find an argument")
        self.argument_popup.picked.connect(lambda name: self.try_edit(lambda: self._set_argument(name)))
        self._heading, self.actions_label, self.observation_view = (
            SectionHeading(""),
            wrapped_label(tone=""),
            ObservationView(),
        )

        body = hbox(spacing=16)
        body.addWidget(
            scrollable(container(vbox(self.form, self._add_argument_button, None, margins=(0, 8, 6, 0), spacing=8))), 1
        )
        body.addLayout(vbox(self._heading, self.actions_label, self.observation_view, spacing=4), 1)
        layout = vbox(container(hbox(self._name, 6, self._choose_button, None)), margins=(4, 4, 0, 0))
        layout.addLayout(body, 1)
        self.setLayout(layout)

    def show_pack(self, pack: Any) -> None:
        universe = environment.compiled_gym_universe(self.workspace.checker.universe, pack)
        self._name.setText(pack.gym.id)
        self.form.set_keys(GYM, environment.relevant_keys(pack, universe), environment.effective_pack(pack, universe))
        self._add_argument_button.setVisible(bool(self._unset_arguments()))
        self.observation_view.set_observation_layout(universe.observation if universe else None, "")
        if universe:
            self._heading.set_title(universe.action_spec.summary)
            self.actions_label.setText(environment.describe_actions(universe, _MAX_LISTED_ACTIONS))
        else:
            self._heading.set_title("Actions")
            self.actions_label.setText("They appear once Gymnasium can make this environment.")

    def _unset_arguments(self) -> dict[str, Any]:
        pack = self.document.draft.pack
        defaults = environment.default_arguments(
            environment.compiled_gym_universe(self.workspace.checker.universe, pack)
        )
        return {name: value for name, value in defaults.items() if name not in pack.gym.arguments}

    def _show_environment_popup(self) -> None:
        limits = environment.time_limits()
        entries = [ListEntry(name, pluralise(steps, "step") if steps else "") for name, steps in limits.items()]
        self.environment_popup.show_below(entries, self._choose_button)

    def _show_argument_popup(self) -> None:
        entries = [ListEntry(name, to_yaml_text(value)) for name, value in self._unset_arguments().items()]
        self.argument_popup.show_below(entries, self._add_argument_button)

    def _set_argument(self, name: str) -> None:
        self.document.put((*ARGUMENTS, name), self._unset_arguments()[name])
        self.document.select((*ARGUMENTS, name))
        self.refresh()
        if row_widget := self.form.row_widget_at((*ARGUMENTS, name)):
            row_widget.focus_control()
