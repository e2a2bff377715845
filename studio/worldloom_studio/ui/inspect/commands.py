"""The command and signals that the views of an inspected episode share."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from worldloom_studio.ui.widgets.controls import Command


class InspectCommands(QObject):
    moment_changed = Signal()
    """The inspected moment has changed, and every view of it should update in this frame."""
    move_picked = Signal(int)
    """The user has clicked a move on the inspected board."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.window = window
        """The widget to which a view adds its own commands and keys."""
        self.take_over = Command(
            window, "Take over from here", "gamepad-variant", "Ctrl+T", "Drive on from this moment"
        )
        self.take_over.setEnabled(False)
