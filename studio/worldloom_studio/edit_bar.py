"""The bar that appears when the pack has edits that the open run lacks, and offers to apply them."""

from PySide6.QtWidgets import QFrame, QLabel

from worldloom_studio.commands import Commands
from worldloom_studio.controls import CommandButton, ElidedLabel, column, icon, plain_tip, row
from worldloom_studio.models.wording import some_of

_MOST_LISTED = 20


class EditBar(QFrame):
    def __init__(self, commands: Commands) -> None:
        super().__init__()
        self.setObjectName("edits")
        self._studio = commands.studio
        self._shown: object = None
        self._mark, self.heading, self.message = QLabel(), ElidedLabel(tone="title"), ElidedLabel(tone="muted")
        self._apply = CommandButton(commands.apply_edits, "primary")
        self._from_weights = CommandButton(commands.new_run_from_weights)
        buttons = (self._apply, self._from_weights, CommandButton(commands.new_run))
        self.setLayout(layout := row(self._mark, *buttons, margins=(14, 5, 8, 5), gap=10))
        layout.insertLayout(1, column(self.heading, self.message, gap=0), stretch=1)
        self.hide()

    def refresh(self) -> None:
        studio, run = self._studio, self._studio.run
        edits = studio.edits if studio.can_steer and run else None
        if (edits, run, studio.theme) == self._shown:
            return
        self._shown = edits, run, studio.theme
        self.setVisible(edits is not None)
        if edits and run:
            fits, lines = not edits.obstacles, edits.obstacles or edits.changes
            self._mark.setPixmap(icon("pencil" if fits else "alert", studio.theme.warning).pixmap(20))
            self.heading.setText(f"{run.name} does not have your edits yet" if fits else "Your edits need a new run")
            self.message.setText(some_of(lines, 3, "; "))
            self.message.setToolTip(plain_tip(some_of(lines, _MOST_LISTED, "\n")))
            self._apply.setVisible(fits)
            self._from_weights.setVisible(not fits)
