import gc
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtWidgets import QApplication, QPushButton

from worldloom_studio.models.studio import Studio
from worldloom_studio.window import Window


@dataclass
class Answers:
    """Stands in for the dialogs."""

    path: Path | None = None
    decision: str = "discard"
    asked_about: list = field(default_factory=list)

    def folder_to_open(self, window, suggestion):
        return self.path

    folder_for_copy = video_file = folder_to_open

    def about_unsaved(self, window, files):
        self.asked_about.append(files)
        return self.decision


class User:
    """Works a window with the mouse and the keyboard."""

    def __init__(self, qtbot, window, answers):
        self.qtbot, self.window, self.answers, self.studio = qtbot, window, answers, window.studio

    def buttons(self, name):
        found = self.window.findChildren(QPushButton)
        return [button for button in found if button.isVisible() and button.accessibleName().startswith(name)]

    def button(self, name, within=None):
        self.until(lambda: self.buttons(name))
        found = [button for button in self.buttons(name) if (within or self.window).isAncestorOf(button)]
        return next(button for button in found if not button.isCheckable() or len(found) == 1)

    def click(self, name, within=None):
        button = self.button(name, within)
        self.until(button.isEnabled)
        self.qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    def choose(self, name, entry):
        """Click a button that has a menu, and then an entry of the menu."""
        menu = self.button(name).menu()

        def pick():
            action = next(action for action in menu.actions() if action.text() == entry)
            self.qtbot.mouseClick(menu, Qt.MouseButton.LeftButton, pos=menu.actionGeometry(action).center())

        QTimer.singleShot(0, pick)
        self.click(name)
        self.until(lambda: not menu.isVisible())
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def click_row(self, view, row):
        place = view.visualItemRect(view.item(row)).center()
        self.qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)

    def press(self, key, modifiers=Qt.KeyboardModifier.ControlModifier):
        self.qtbot.keyClick(self.window.focusWidget() or self.window, key, modifiers)

    def panel(self, kind):
        return next(panel for panel in self.window.area.panels if isinstance(panel, kind))

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=30_000)

    def notice(self):
        self.until(self.window.notice_bar.isVisible)
        return self.window.notice_bar.message.text()


@pytest.fixture
def open_window(qtbot, runs, engine):
    """Open the window on a pack, and return its user."""
    windows = []

    def open_on(reference):
        answers = Answers()
        windows.append(window := Window(Studio(reference, engine=engine), answers))
        window.resize(1100, 700)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return User(qtbot, window, answers)

    # A collection on a worker thread would destroy the Qt objects of earlier tests there.
    gc.collect()
    yield open_on
    for window in windows:
        window.hide()
        assert window.studio.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
