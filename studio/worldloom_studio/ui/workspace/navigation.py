"""The commands and signals by which a view sends the user to another perspective, editor or report."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.workspace.command_group import CommandGroup


class Navigation(CommandGroup):
    perspective_requested = Signal(str)
    editor_requested = Signal(str)
    editor_closed = Signal()
    """The Design perspective should go back from an editor that has no tab."""
    play_toggled = Signal()

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window, workspace)
        self.play = self.add_command(
            self.play_toggled.emit, "Play", "gamepad-variant", "Ctrl+P", "Drive the agent, or stop"
        )
        self.play.long_name = "Play, or stop playing"
        self.show_problems = Command(window, "Show problems", shortcut="F8")
        self.show_problems.triggered.connect(self._go_to_problem)
        self.show_log = Command(window, "Show the log")

    def show_editor(self, title: str) -> None:
        """Switch to the Design perspective, and to its tab with this title."""
        self.editor_requested.emit(title)
        self.perspective_requested.emit("Design")

    def show_errors_if_any(self) -> None:
        if self._workspace.checker.report.universe is None:
            self.show_problems.trigger()

    def _go_to_problem(self) -> None:
        if problems := self._workspace.checker.problems:
            self._workspace.document.go_to_problem(problems[0])
        self.perspective_requested.emit("Design")
