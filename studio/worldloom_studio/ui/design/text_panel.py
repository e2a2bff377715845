"""The Text panel: the YAML of the selected file, beside the visual editors."""

from worldloom_studio.ui.design.text.file_picker import FilePicker
from worldloom_studio.ui.design.text.view import PackTextView
from worldloom_studio.ui.design.text.yaml_editor import YamlEditor
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.widgets.controls import CommandButton, vbox
from worldloom_studio.ui.widgets.panel import Panel


class TextPanel(Panel):
    title = "Text"

    def __init__(self, commands: StudioCommands) -> None:
        super().__init__(commands)
        self.view, self._file_picker = PackTextView(commands), FilePicker(commands)
        buttons = (
            CommandButton(command, "quiet", icon_only=True) for command in (commands.undo, commands.redo, commands.save)
        )
        self.set_body(vbox(self.view, margins=(2, 2, 4, 8)), -8, self._file_picker, None, *buttons, gap=0)

    @property
    def editor(self) -> YamlEditor:
        return self.view.editor

    def refresh(self) -> None:
        self.view.refresh()
        self._file_picker.refresh()
