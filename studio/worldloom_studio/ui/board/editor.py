"""The Board tab: the rules of a board game, and presets of well-known ones."""

from typing import Any

from worldloom.worlds import Scene
from worldloom_studio.models.board.rules import BOARD_PRESETS, apply_preset, matching_preset, preview_scene
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.games.rules_editor import RulesEditor
from worldloom_studio.ui.widgets.controls import Label, Picker, hbox
from worldloom_studio.ui.workspace.edit_commands import EditCommands


class BoardEditor(RulesEditor):
    title = "Board"
    file_stems = ("board",)

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.preset_picker = Picker("Known game")
        self.preset_picker.picked.connect(lambda name: self.try_edit(lambda: apply_preset(self.document, name)))
        self._form_layout.insertLayout(0, hbox(Label("Game", "muted"), self.preset_picker, None))

    def show_pack(self, pack: Any) -> None:
        super().show_pack(pack)
        preset = matching_preset(pack.board)
        self.preset_picker.set_choices({name: name for name in BOARD_PRESETS}, preset, preset or "Your own")

    def preview_scene(self, rules: Any) -> Scene:
        return preview_scene(rules)
