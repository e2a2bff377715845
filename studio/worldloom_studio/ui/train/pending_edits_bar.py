"""The bar that appears when the pack has edits that the open run lacks, and offers to apply them."""

from PySide6.QtWidgets import QFrame, QLabel

from worldloom_studio.models.formatting import join_truncated
from worldloom_studio.models.train.model import TrainingModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.train.commands import TrainCommands
from worldloom_studio.ui.widgets.controls import CommandButton, ElidedLabel, hbox, icon, plain_tooltip, vbox

_MAX_LISTED = 20


class PendingEditsBar(QFrame):
    def __init__(self, workspace: Workspace, training: TrainingModel, train_commands: TrainCommands) -> None:
        super().__init__()
        self._workspace, self._training = workspace, training
        self.setObjectName("edits")
        self._shown_state: object = None
        self._icon, self.heading, self.message = QLabel(), ElidedLabel(tone="title"), ElidedLabel(tone="muted")
        self._apply = CommandButton(train_commands.apply_edits, "primary")
        self._from_weights = CommandButton(train_commands.new_run_from_weights)
        buttons = (self._apply, self._from_weights, CommandButton(train_commands.new_run))
        self.setLayout(layout := hbox(self._icon, *buttons, margins=(14, 5, 8, 5), spacing=10))
        layout.insertLayout(1, vbox(self.heading, self.message, spacing=0), stretch=1)
        self.hide()

    def refresh(self) -> None:
        run = self._training.run
        edits = self._training.pending_edits if self._training.can_control_run and run else None
        if (edits, run, self._workspace.theme) == self._shown_state:
            return
        self._shown_state = edits, run, self._workspace.theme
        self.setVisible(edits is not None)
        if edits and run:
            can_apply, lines = not edits.incompatibilities, edits.incompatibilities or edits.changes
            self._icon.setPixmap(icon("pencil" if can_apply else "alert", self._workspace.theme.warning).pixmap(20))
            self.heading.setText(
                f"{run.name} does not have your edits yet" if can_apply else "Your edits need a new run"
            )
            self.message.setText(join_truncated(lines, 3, "; "))
            self.message.setToolTip(plain_tooltip(join_truncated(lines, _MAX_LISTED, "\n")))
            self._apply.setVisible(can_apply)
            self._from_weights.setVisible(not can_apply)
