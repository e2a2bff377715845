"""Says that a view shows the pack as it last was, because its text is now broken."""

from collections.abc import Sequence

from PySide6.QtWidgets import QFrame

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, row


class StaleBar(QFrame):
    def __init__(self, commands: Commands, *, of_whole_pack: bool = False) -> None:
        """A view `of_whole_pack` shows more files than it edits."""
        super().__init__()
        self._studio, self._of_whole_pack = commands.studio, of_whole_pack
        self.message = ElidedLabel(tone="warning")
        self.setLayout(row(self.message, None, CommandButton(commands.show_problems), margins=(4, 0, 0, 4)))
        self.hide()

    def show_for(self, stems: Sequence[str]) -> bool:
        """Appear if a view that edits those files is stale. Returns whether it cannot edit them."""
        document = self._studio.document
        draft = document.draft
        locking = [stem for stem in draft.broken if stem in stems or (stems and draft.pack is None)]
        broken = locking or (list(draft.broken) if stems and self._of_whole_pack else [])
        if broken:
            state = "there is nothing to show yet" if draft.pack is None else "this is its last good state"
            self.message.setText(f"{document.source.file_name(broken[0])} has an error, so {state}.")
        self.setVisible(bool(broken))
        return bool(locking)
