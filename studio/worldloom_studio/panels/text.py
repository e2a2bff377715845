"""The Text panel: the YAML of the selected file, beside the visual editors."""

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, column
from worldloom_studio.editors.text.files import FilePicker
from worldloom_studio.editors.text.view import TextView
from worldloom_studio.editors.text.yaml_editor import YamlEditor
from worldloom_studio.panels.panel import Panel


class TextPanel(Panel):
    title = "Text"

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.view, self._files = TextView(commands), FilePicker(commands)
        buttons = (
            CommandButton(each, "quiet", icon_only=True) for each in (commands.undo, commands.redo, commands.save)
        )
        self.assemble(column(self.view, margins=(2, 2, 4, 8)), -8, self._files, None, *buttons, gap=0)

    @property
    def editor(self) -> YamlEditor:
        return self.view.editor

    def refresh(self) -> None:
        self.view.refresh()
        self._files.refresh()
