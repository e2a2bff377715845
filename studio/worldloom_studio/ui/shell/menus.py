"""The menus of the top bar and the welcome page."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe import bundled_names
from worldloom.universe.source.pack_source import BUNDLED_FOLDER
from worldloom_studio.models.workspace.workspace import Workspace
from worldloom_studio.ui.shell.commands import StudioCommands
from worldloom_studio.ui.workspace.file_commands import FileCommands


def file_menu(parent: QWidget, workspace: Workspace, commands: StudioCommands) -> QMenu:
    files = commands.files
    bundled = _bundled_menu("Open a bundled universe", parent, workspace, files.open)
    return _grouped_menu(
        parent,
        (files.new_universe, copy_menu(parent, workspace, files).menuAction()),
        (files.open_pack, bundled.menuAction(), files.open_zip, files.open_run, files.open_gym),
        (files.save, files.save_as, files.save_zip, commands.live_view.export_video),
        commands.deploy.export_policy,
        (commands.welcome, commands.quit),
    )


def more_menu(parent: QWidget, commands: StudioCommands) -> QMenu:
    return _grouped_menu(
        parent,
        (commands.edits.undo, commands.edits.redo, commands.edits.find_text),
        (commands.open_palette, commands.show_shortcuts, commands.navigation.show_log, commands.show_runs_folder),
        (commands.doctor.show, *commands.doctor.menu_commands),
        (commands.sweep, commands.benchmark),
        (commands.reset_layout, commands.reset_window),
        (commands.about,),
    )


def copy_menu(parent: QWidget, workspace: Workspace, files: FileCommands) -> QMenu:
    """Return the "New as a copy of" menu, which lists the bundled universes."""
    menu = _bundled_menu("New as a copy of", parent, workspace, files.open_copy)
    menu.addSeparator()
    menu.addAction("A folder…", files.copy_folder.trigger)
    return menu


def _bundled_menu(title: str, parent: QWidget, workspace: Workspace, open_pack: Callable[[Path], None]) -> QMenu:
    menu = QMenu(title, parent)
    for name in bundled_names():
        menu.addAction(name, partial(workspace.execute, partial(open_pack, BUNDLED_FOLDER / name)))
    return menu


def _grouped_menu(parent: QWidget, *groups: Sequence[QAction]) -> QMenu:
    menu = QMenu(parent)
    for group in groups:
        menu.addActions(group)
        menu.addSeparator()
    return menu
