"""A warning bar for a view that shows the pack's last valid state, because its text now has an error."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, hbox
from worldloom_studio.ui.workspace.navigation import Navigation


class StaleBar(QFrame):
    def __init__(self, workspace: Workspace, navigation: Navigation, *, shows_whole_pack: bool = False) -> None:
        """With `shows_whole_pack`, warn of an error in any file, not only in those that the view edits."""
        super().__init__()
        self._workspace = workspace
        self._shows_whole_pack = shows_whole_pack
        self.message = ElidedLabel(tone="warning")
        self.setLayout(hbox(self.message, None, CommandButton(navigation.show_problems), margins=(4, 0, 0, 4)))
        self.hide()

    def update_for(self, stems: Sequence[str]) -> bool:
        """Show or hide the bar for a view that edits the files `stems`, and return whether an error blocks editing."""
        document = self._workspace.document
        draft = document.draft
        blocking = [stem for stem in draft.errors if stem in stems or (stems and draft.pack is None)]
        broken = blocking or (list(draft.errors) if stems and self._shows_whole_pack else [])
        if broken:
            state = "there is nothing to show yet" if draft.pack is None else "this is its last good state"
            self.message.setText(f"{document.source.file_name(broken[0])} has an error, so {state}.")
        self.setVisible(bool(broken))
        return bool(blocking)
