"""The base class of a feature's commands (QActions), which buttons, menus, shortcuts and the palette all trigger."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.widgets.pending_text import commit_pending_text


class CommandGroup(QObject):
    """One feature's commands. A window has one group of each class, and passes it to the views that name it."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.commands: list[Command] = []
        """The commands that `add_command` has made, in order."""

    def add_command(
        self,
        callback: Callable[[], object],
        text: str,
        icon_name: str = "",
        shortcut: str | QKeySequence.StandardKey = "",
        tip: str = "",
    ) -> Command:
        """Return a new command that commits any half-typed field, and runs `callback` with `Workspace.execute`."""
        command = Command(self._window, text, icon_name, shortcut, tip)

        def run() -> None:
            commit_pending_text(self._window)
            callback()

        command.triggered.connect(lambda: self._workspace.execute(run))
        self.commands.append(command)
        return command
