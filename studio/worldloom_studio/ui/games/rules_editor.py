"""The Board and Tiles tabs: a form for a game's rules, beside a preview of the board."""

from typing import Any

from worldloom_studio.models.games import rules as game_rules
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.render import Frame
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.forms.filtered_form import FilteredForm
from worldloom_studio.ui.widgets.controls import Label, Picker, hbox, vbox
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
        self.form.set_keys(self.file_stems, game_rules.relevant_keys(pack, rules))
        self.view.set_frame(Frame(game_rules.preview_scene(rules), has_status=False))


class TilesEditor(RulesEditor):
    title = "Tiles"
    file_stems = ("tiles",)


class BoardEditor(RulesEditor):
    title = "Board"
    file_stems = ("board",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.preset_picker = Picker("Known game")
        self.preset_picker.picked.connect(
            lambda name: self.try_edit(lambda: game_rules.apply_preset(self.document, name))
        )
        self._form_layout.insertLayout(0, hbox(Label("Game", "muted"), self.preset_picker, None))

    def show_pack(self, pack: Any) -> None:
        super().show_pack(pack)
        preset = game_rules.matching_preset(pack.board)
        self.preset_picker.set_choices({name: name for name in game_rules.BOARD_PRESETS}, preset, preset or "Your own")
