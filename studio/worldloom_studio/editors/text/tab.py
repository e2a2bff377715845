"""The Text tab: a full-size editor for any file of the pack."""

from PySide6.QtWidgets import QWidget

from worldloom.sweeps.folder import is_pack_of_a_sweep
from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, column, row
from worldloom_studio.editors.editor import Editor
from worldloom_studio.editors.text.files import FilePicker
from worldloom_studio.editors.text.view import TextView
from worldloom_studio.models.document import Document
from worldloom_studio.models.folders import shortened


class TextEditor(Editor):
    title = "Text"
    stems = ()

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.view, self._files, self._home = TextView(commands), FilePicker(commands), ElidedLabel(tone="small")
        self.setLayout(layout := column(self.view))
        layout.insertLayout(
            0, row(self._files, 4, self._home, None, CommandButton(commands.find_text, "quiet", icon_only=True))
        )

    def refresh(self) -> None:
        """Refresh the text, whether or not it parses."""
        self.view.refresh()
        self._files.refresh()
        self._home.setText(_home_of(self.document))


def open_search(window: QWidget, commands: Commands) -> None:
    """Open the find bar of the text view that has the focus, or else that of the Text tab."""
    focused = window.focusWidget()
    views = [view for view in window.findChildren(TextView) if focused and view.isAncestorOf(focused)]
    if not views:
        commands.show_editor(TextEditor.title)
        views = [tab.view for tab in window.findChildren(TextEditor)]
    views[0].find_bar.open()


def _home_of(document: Document) -> str:
    if document.is_untitled:
        return "Not saved anywhere yet"
    if document.saves_as_copy:
        if is_pack_of_a_sweep(document.source.folder):
            return "Part of a sweep"
        return "Part of a run" if document.run else "Bundled with Worldloom"
    if document.focus.file in document.source.inherited:
        return "Shared with the packs beside this one"
    return shortened(document.source.folder)
