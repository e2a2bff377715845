"""What the views that can suppose something have in common."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from worldloom.analysis.episodes import Moment
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Button
from worldloom_studio.panels.inspect.spare_keys import SpareKeys
from worldloom_studio.panels.inspect.view import InspectView


class SupposingView(InspectView):
    """A subclass finds a place for `end_button`, which is in sight for as long as something is supposed."""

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
        """Add to whatever is supposed already."""
        self.commands.try_to(lambda: self.inspection.suppose(alter(self.inspection.moment)))
        self.commands.moment_changed.emit()

    def _end(self) -> None:
        self.suppose(lambda moment: None)

    def _take_key(self, event: QKeyEvent) -> bool:
        if is_taken := event.key() == Qt.Key.Key_Escape and event.type() == QEvent.Type.KeyPress:
            self._end()
        return is_taken
