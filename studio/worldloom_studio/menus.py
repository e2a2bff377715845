"""The menus of the top bar and the welcome page."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from worldloom.universe import bundled_names
from worldloom.universe.source import BUNDLED
from worldloom_studio.commands import Commands
from worldloom_studio.controls import Command


def open_menu(parent: QWidget, commands: Commands) -> QMenu:
    menu = QMenu(parent)
    menu.addAction(commands.new_universe)
    menu.addMenu(copy_menu(menu, commands))
    menu.addSeparator()
    menu.addActions([commands.open_pack, commands.open_zip, commands.browse_runs, commands.open_gym])
    menu.addSeparator()
    menu.addAction("Bundled universes").setEnabled(False)
    for name in bundled_names():
        menu.addAction(name, partial(commands.open, BUNDLED / name))
    return menu


def copy_menu(parent: QWidget, commands: Commands) -> QMenu:
    menu = QMenu("New as a copy of", parent)
    menu.addAction("A folder…", commands.copy_folder.trigger)
    menu.addSeparator()
    for name in bundled_names():
        menu.addAction(name, partial(commands.open_copy, BUNDLED / name))
    return menu


def grouped_menu(parent: QWidget, *groups: Sequence[Command]) -> QMenu:
    menu = QMenu(parent)
    for group in groups:
        menu.addActions(group)
        menu.addSeparator()
    return menu
