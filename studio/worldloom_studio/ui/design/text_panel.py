"""The Text panel: the YAML of the selected file, beside the visual editors."""

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.text.file_picker import FilePicker
from worldloom_studio.ui.design.text.view import PackTextView
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.widgets.controls import CommandButton, vbox
from worldloom_studio.ui.widgets.panel import Panel
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.file_commands import FileCommands


class TextPanel(Panel):
    title = "Text"

    def __init__(self, workspace: Workspace, edit_commands: EditCommands, file_commands: FileCommands) -> None:
        super().__init__()
        self.view, self._file_picker = PackTextView(workspace, edit_commands), FilePicker(workspace)
        buttons = (
            CommandButton(command, "quiet", icon_only=True)
            for command in (edit_commands.undo, edit_commands.redo, file_commands.save)
        )
        self.set_body(vbox(self.view, margins=(2, 2, 4, 8)), -8, self._file_picker, None, *buttons, gap=0)

    @property
    def editor(self) -> YamlEditor:
        return self.view.editor

    def refresh(self) -> None:
        self.view.refresh()
        self._file_picker.refresh()
