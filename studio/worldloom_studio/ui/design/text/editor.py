"""The Text tab: a full-size editor for any file of the pack."""

from PySide6.QtWidgets import QWidget

from worldloom.sweeps.sweep import is_pack_of_a_sweep
from worldloom_studio.models.workspace.document import Document
from worldloom_studio.models.workspace.folders import abbreviate_home
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.design.editor import Editor
from worldloom_studio.ui.design.text.file_picker import FilePicker
from worldloom_studio.ui.design.text.view import PackTextView
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, hbox, vbox
from worldloom_studio.ui.workspace.edit_commands import EditCommands
from worldloom_studio.ui.workspace.navigation import Navigation


class TextEditor(Editor):
    title = "Text"
    file_stems = ()

    def __init__(self, workspace: Workspace, edit_commands: EditCommands) -> None:
        super().__init__(workspace, edit_commands)
        self.view, self._file_picker, self._location = (
            PackTextView(workspace, edit_commands),
            FilePicker(workspace),
            ElidedLabel(tone="small"),
        )
        self.setLayout(layout := vbox(self.view))
        layout.insertLayout(
            0,
            hbox(
                self._file_picker,
                4,
                self._location,
                None,
                CommandButton(edit_commands.find_text, "quiet", icon_only=True),
            ),
        )

    def refresh(self) -> None:
        """Refresh the text, whether or not it parses."""
        self.view.refresh()
        self._file_picker.refresh()
        self._location.setText(_location_text(self.document))


def open_find_bar(window: QWidget, navigation: Navigation) -> None:
    """Open the find bar of the text view that has the focus, or else that of the Text tab."""
    focused = window.focusWidget()
    views = [view for view in window.findChildren(PackTextView) if focused and view.isAncestorOf(focused)]
    if not views:
        navigation.show_editor(TextEditor.title)
        views = [tab.view for tab in window.findChildren(TextEditor)]
    views[0].find_bar.open()


def _location_text(document: Document) -> str:
    if document.is_untitled:
        return "Not saved anywhere yet"
    if document.saves_as_copy:
        if is_pack_of_a_sweep(document.source.folder):
            return "Part of a sweep"
        return "Part of a run" if document.run_path else "Bundled with Worldloom"
    if document.focus.file in document.source.inherited:
        return "Shared with the packs beside this one"
    return abbreviate_home(document.source.folder)
