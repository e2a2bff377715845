"""The base class of the Board and Tiles tabs: a form for a game's rules, beside a preview."""

from typing import Any

from worldloom.universe.relevance.settings import relevant_value_keys
from worldloom.worlds import Scene
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import hbox, vbox
from worldloom_studio.ui.widgets.editor_widgets import container, scrollable
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.world.world_view import WorldView


class RulesEditor(Editor):
    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.form, self.view = FilteredForm(workspace, edit_commands), WorldView()
        self._form_layout = vbox(self.form, None, margins=(0, 4, 6, 0), spacing=10)
        body = hbox(margins=(4, 4, 0, 0), spacing=12)
        body.addWidget(scrollable(container(self._form_layout)), 1)
        body.addWidget(self.view, 1)
        self.setLayout(body)

    def show_pack(self, pack: Any) -> None:
        rules = getattr(pack, self.file_stems[0])
        self.form.set_keys(self.file_stems, relevant_value_keys(pack, rules, exclude=("format",)))
        self.view.set_frame(Frame(self.preview_scene(rules), has_status=False))

    def preview_scene(self, rules: Any) -> Scene:
        raise NotImplementedError
