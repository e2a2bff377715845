"""The base class of the views that can apply a what-if to the inspected moment."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from worldloom.analysis.episodes import Moment
from worldloom_studio.models.inspect.inspection import InspectionModel
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.inspect.commands import InspectCommands
from worldloom_studio.ui.inspect.fallback_keys import FallbackKeyFilter
from worldloom_studio.ui.inspect.view import InspectView
from worldloom_studio.ui.widgets.controls import Button


class WhatIfBaseView(InspectView):
    """A view with an `end_button`, visible while a what-if is active. The subclass adds the button to its layout."""

    def __init__(self, workspace: Workspace, inspection: InspectionModel, inspect_commands: InspectCommands) -> None:
        super().__init__(inspection, inspect_commands)
        self._workspace = workspace
        self.end_button = Button("What if  ×", tone="supposing")
        self.end_button.setAccessibleName("End the what-if")
        self.end_button.setToolTip("This moment is supposed. Go back to the real one  (Esc)")
        self.end_button.clicked.connect(self._end_what_if)
        FallbackKeyFilter(self.end_button, inspect_commands.window, self._handle_key)

    def refresh(self) -> None:
        super().refresh()
        self.end_button.setVisible(self.inspection.has_what_if)

    def apply_what_if(self, alter: Callable[[Moment], Moment | None]) -> None:
        """Apply `alter` to the shown moment, on top of any active what-if. If it returns None, the what-if ends."""
        self._workspace.run_catching(lambda: self.inspection.set_what_if(alter(self.inspection.moment)))
        self.inspect_commands.moment_changed.emit()

    def _end_what_if(self) -> None:
        self.apply_what_if(lambda moment: None)

    def _handle_key(self, event: QKeyEvent) -> bool:
        if is_handled := event.key() == Qt.Key.Key_Escape and event.type() == QEvent.Type.KeyPress:
            self._end_what_if()
        return is_handled
