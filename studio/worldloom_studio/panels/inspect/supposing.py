"""The base class of the views that can apply a what-if to the inspected moment."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button
from worldloom_studio.panels.inspect.spare_keys import SpareKeys
from worldloom_studio.panels.inspect.view import InspectView


class SupposingView(InspectView):
    """A view with an `end_button`, visible while a what-if is active. The subclass adds the button to its layout."""

    def __init__(self, commands: Commands) -> None:
        super().__init__(commands)
        self.end_button = Button("What if  ×", tone="supposing")
        self.end_button.setAccessibleName("End the what-if")
        self.end_button.setToolTip("This moment is supposed. Go back to the real one  (Esc)")
        self.end_button.clicked.connect(self._end)
        SpareKeys(self.end_button, commands.window, self._take_key)

    def refresh(self) -> None:
        super().refresh()
        self.end_button.setVisible(self.inspection.is_supposing)

    def suppose(self, alter: Callable[[Moment], Moment | None]) -> None:
        """Apply `alter` to the shown moment, on top of any active what-if. If it returns None, the what-if ends."""
        self.commands.try_to(lambda: self.inspection.suppose(alter(self.inspection.moment)))
        self.commands.moment_changed.emit()

    def _end(self) -> None:
        self.suppose(lambda moment: None)

    def _take_key(self, event: QKeyEvent) -> bool:
        if is_taken := event.key() == Qt.Key.Key_Escape and event.type() == QEvent.Type.KeyPress:
            self._end()
        return is_taken
