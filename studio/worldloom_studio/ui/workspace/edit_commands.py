"""The commands and signals that all editors and forms share: undo, redo, find and delete."""

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe.findings import PackPath
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.widgets.controls import Command
from worldloom_studio.ui.workspace.command_group import CommandGroup


class EditCommands(CommandGroup):
    text_typed = Signal()
    deletion_requested = Signal(object)
    context_menu_requested = Signal(QMenu, object)
    """The menu of the value at this path is about to show, and any feature may add to it."""

    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        super().__init__(window, workspace)
        self.undo = self.add_command(lambda: workspace.document.undo(), "Undo", "undo", "Ctrl+Z")
        self.redo = self.add_command(lambda: workspace.document.redo(), "Redo", "redo", "Ctrl+Shift+Z")
        self.redo.setShortcuts([self.redo.shortcut(), QKeySequence("Ctrl+Y")])
        self.find_text = Command(window, "Find and replace", "find-replace", QKeySequence.StandardKey.Find)

    def refresh(self) -> None:
        history = self._workspace.document.history
        for command, verb, steps in ((self.undo, "Undo", history.done), (self.redo, "Redo", history.undone)):
            command.setEnabled(bool(steps))
            command.set_tooltip(f"{verb} {steps[-1].label}" if steps else verb)

    def delete_entry(self, path: PackPath) -> None:
        """Delete an entry of the pack. If anything uses it, show that first and let the user decide."""
        self.deletion_requested.emit(path)

    def show_context_menu(self, menu: QMenu, path: PackPath, global_point: QPoint) -> None:
        """Show a single-use context menu for the value at `path`, with whatever other features add to it."""
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.context_menu_requested.emit(menu, path)
        if menu.isEmpty():
            menu.deleteLater()
        else:
            menu.popup(global_point)
