"""Says that a view shows the pack as it last was, because its text is now broken."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, row


class StaleBar(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self._studio = commands.studio
        self.message = ElidedLabel(tone="warning")
        self.setLayout(row(self.message, None, CommandButton(commands.show_problems), margins=(4, 0, 0, 4)))
        self.hide()

    def show_for(self, stems: Sequence[str]) -> bool:
        """Appear while any file is broken, for a view that edits those files. Returns whether it cannot."""
        document = self._studio.document
        draft = document.draft
        broken = sorted(draft.broken, key=lambda stem: stem not in stems) if stems else []
        if broken:
            state = "there is nothing to show yet" if draft.pack is None else "this is its last good state"
            self.message.setText(f"{document.source.file_name(broken[0])} has an error, so {state}.")
        self.setVisible(bool(broken))
        return bool(broken) and (broken[0] in stems or draft.pack is None)
